package query_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"ambit/internal/mail/message"
	"ambit/internal/mail/query"
	"ambit/internal/testkit"
)

var mistakes = map[string]string{
	`hóa "đơn`:                  "character 5: this quotation mark is never closed",
	"a (b c":                    "character 3: this ( is never closed",
	"a b)":                      "character 4: this ) has no (",
	"a OR":                      "character 3: OR needs a term after it",
	"OR a":                      "character 1: OR needs a term before it",
	"a from:":                   "character 3: from: needs a value",
	"a larger:2M":               "character 3: there is no operator larger:",
	"is:purple":                 "character 4: expected is:unread",
	"after:03/04/2026":          `character 7: "03/04/2026" is not a date`,
	"before:2026-02-30":         "character 8:",
	"subject:!!":                "character 9: there is no letter or digit",
	"*":                         "character 1: there is no letter or digit",
	"a ()":                      "character 3: there is no letter or digit",
	strings.Repeat("(", 50):     "nested 10 deep",
	strings.Repeat("a ", 101):   "character 201: a query may have 100 terms",
	strings.Repeat("long", 501): "2000 characters",
}

func TestMistakeSaysWhere(t *testing.T) {
	for text, want := range mistakes {
		_, err := query.Parse(text)
		testkit.Contains(t, fmt.Sprint(err), want)
	}
}

func TestOrBindsMoreTightlyThanASpace(t *testing.T) {
	got, err := query.Parse("Re: a OR -b or 10:30")
	testkit.Must(t, err)
	word := func(tokens ...string) query.Node { return query.Node{Kind: query.Phrase, Tokens: tokens} }
	either := query.Node{Kind: query.Or, Children: []query.Node{word("a"), {Kind: query.Not, Children: []query.Node{word("b")}}}}
	testkit.Equal(t, got.Children, []query.Node{word("re"), either, word("or"), word("10", "30")})
}

// token is what the index may write into a full-text query without escaping.
var token = regexp.MustCompile(`^[a-z0-9_\x{80}-\x{10FFFF}]+$`)

func checkTree(t *testing.T, n query.Node) {
	if n.Kind == query.Phrase && len(n.Tokens) == 0 || n.Kind <= query.Not && len(n.Children) == 0 {
		t.Fatalf("an empty node: %+v", n)
	}
	for _, text := range n.Tokens {
		if !token.MatchString(text) || !utf8.ValidString(text) {
			t.Fatalf("a bad token: %q", text)
		}
	}
	for _, child := range n.Children {
		checkTree(t, child)
	}
}

func FuzzQuery(f *testing.F) {
	for text := range mistakes {
		f.Add(text)
	}
	f.Add(`from:(a@example.com OR "B c") -in:junk NOT is:list 請求書 after:2026-01-31 label:x`)
	f.Fuzz(func(t *testing.T, text string) {
		n, err := query.Parse(text)
		if syntax, ok := errors.AsType[*query.SyntaxError](err); err != nil && (!ok || syntax.Position < 1 || syntax.Position > utf8.RuneCountInString(text)) {
			t.Fatalf("the error has no place in the query: %v", err)
		}
		for _, child := range n.Children {
			checkTree(t, child)
		}
		if quoted, err := query.Parse(`"` + text + `"`); err == nil && !strings.ContainsAny(text, `"“”„`) {
			if run := " " + strings.Join(quoted.Children[0].Tokens, " ") + " "; !strings.Contains(query.Tokens(&message.Message{Text: strings.ToValidUTF8(text, "\uFFFD")}, nil), run) {
				t.Fatalf("a message is not found by its own text: %q", run)
			}
		}
	})
}

func TestTokensGrowNoFasterThanTheirText(t *testing.T) {
	ligatures := strings.Repeat("\uFDFA", 200_000)
	tokens := query.Tokens(&message.Message{Text: "end"}, []string{ligatures, strings.Repeat("a 語", 50_000) + " last"})
	testkit.Equal(t, len(tokens) < 6*len(ligatures), true)
	testkit.Equal(t, [2]int{strings.Count(tokens, "d_語 "), strings.Count(tokens, "d_last ")}, [2]int{50_000, 1})
}
