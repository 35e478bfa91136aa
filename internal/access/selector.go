package access

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// Labels are what a plugin declares about itself, in the form they are compared in.
type Labels struct {
	category string
	tags     []string // sorted

	ofLibrary []string // the categories of the library that holds the plugin
}

// NewLabels returns the labels of a plugin. A tag that holds commas is several
// tags, since no selector could name it otherwise.
func NewLabels(category string, tags []string) Labels {
	l := Labels{category: Fold(category)}
	for _, tag := range tags {
		l.tags = append(l.tags, splitNames(fold(tag))...)
	}
	slices.Sort(l.tags)
	l.tags = slices.Compact(l.tags)
	return l
}

// InLibrary returns l as a scope sees it in a library that has categories of its own.
func (l Labels) InLibrary(categories []string) Labels {
	l.ofLibrary = nil
	for _, category := range categories {
		l.ofLibrary = append(l.ofLibrary, Fold(category))
	}
	return l
}

// Categories returns each that a scope can admit the plugin by, in lower case.
func (l Labels) Categories() []string {
	return slices.DeleteFunc(append([]string{l.category}, l.ofLibrary...), func(name string) bool { return name == "" })
}

// Category returns the category in lower case, or "".
func (l Labels) Category() string { return l.category }

// Tags returns the tags in lower case, sorted.
func (l Labels) Tags() []string { return slices.Clone(l.tags) }

// A Selector picks plugins by their labels. The zero Selector picks them all.
type Selector struct {
	categories, tags choice
}

// NewSelector applies the comma rule to each list of values: a comma inside a
// value means all of, and several values mean any of.
func NewSelector(categories, tags []string) Selector {
	return Selector{categories: newChoice(categories), tags: newChoice(tags)}
}

// IsZero reports whether s selects on nothing.
func (s Selector) IsZero() bool { return len(s.categories) == 0 && len(s.tags) == 0 }

// Matches reports whether s picks a plugin with the labels.
func (s Selector) Matches(l Labels) bool {
	return s.categories.matches(func(name string) bool { return name == l.category || slices.Contains(l.ofLibrary, name) }) &&
		s.tags.matches(func(name string) bool { return slices.Contains(l.tags, name) })
}

// Validate returns an error if s is malformed, whatever plugins exist.
func (s Selector) Validate() error {
	return Scope{selector: s}.Validate()
}

// A choice is satisfied by any one of its branches.
type choice []branch

// A branch needs all of its names. One with no names is never satisfied.
type branch []name

// A name is a category or tag as it was typed and as it is compared.
type name struct{ typed, folded string }

func newChoice(values []string) choice {
	var c choice
	for _, value := range values {
		var b branch
		for _, typed := range splitNames(value) {
			b = append(b, name{typed: typed, folded: fold(typed)})
		}
		c = append(c, b)
	}
	return c
}

func (c choice) matches(has func(folded string) bool) bool {
	if len(c) == 0 {
		return true
	}
	return slices.ContainsFunc(c, func(b branch) bool { return b.matches(has) })
}

func (b branch) matches(has func(folded string) bool) bool {
	for _, n := range b {
		if !has(n.folded) {
			return false
		}
	}
	return len(b) > 0
}

func (c choice) hasEmptyBranch() bool {
	return slices.ContainsFunc(c, func(b branch) bool { return len(b) == 0 })
}

// values is the inverse of newChoice.
func (c choice) values() []string {
	var values []string
	for _, b := range c {
		values = append(values, b.String())
	}
	return values
}

func (b branch) String() string {
	typed := make([]string, len(b))
	for i, n := range b {
		typed[i] = n.typed
	}
	return strings.Join(typed, ",")
}

func splitNames(value string) []string {
	var names []string
	for part := range strings.SplitSeq(value, ",") {
		part = strings.TrimSpace(part)
		if part != "" {
			names = append(names, part)
		}
	}
	return names
}

// Fold returns a name as it is compared: in lower case, with its accents composed, and with no space around it.
func Fold(name string) string { return fold(strings.TrimSpace(name)) }

func fold(s string) string { return norm.NFC.String(strings.ToLower(s)) }
