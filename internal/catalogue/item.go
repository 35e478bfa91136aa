package catalogue

import "context"

// An Item is something whose reads are counted.
type Item struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"` // the URI of a skill's SKILL.md, or the name of a prompt
}

// A Kind is a kind of [Item].
type Kind string

// The kinds.
const (
	KindSkill  Kind = "skill"
	KindPrompt Kind = "prompt"
)

type observerKey struct{}

// Observed returns a context in which a view tells observe of each item that it hands over. With nil, it tells nobody.
func Observed(ctx context.Context, observe func(Item)) context.Context {
	return context.WithValue(ctx, observerKey{}, observe)
}

func noteRead(ctx context.Context, item Item) {
	if observe, _ := ctx.Value(observerKey{}).(func(Item)); observe != nil {
		observe(item)
	}
}

// Items returns every skill and prompt that is served now, whatever anyone's scope. It is for operators.
func (l *Live) Items() []Item {
	everything := newView(l.current.Load(), wholeCatalogue{})
	var items []Item
	for _, p := range everything.skills() {
		items = append(items, Item{Kind: KindSkill, Name: p.uri()})
	}
	for _, p := range everything.prompts() {
		items = append(items, Item{Kind: KindPrompt, Name: p.Name})
	}
	return items
}
