package message_test

import (
	"cmp"
	"strings"
	"testing"

	"ambit/internal/mail/message"
	"ambit/internal/testkit"
)

func trim(earlier, text string) string {
	var h message.History
	h.Add(earlier)
	return h.Trim(text)
}

const outlook = "Yes.\n\nFrom: A\nSent: Monday\nSubject: Invoice\n"

func TestQuoteIsTrimmedOnlyIfTheThreadHoldsIt(t *testing.T) {
	const earlier = "Can you pay\nthe invoice today?\n\nIt is for 50 euros."
	for text, want := range map[string]string{
		"Yes.\n\nA wrote:\n> Can you pay the\n> invoice **today**?\n\n> It is for 50 euros.": "Yes.\n\nA wrote:\n" + message.Trimmed,
		"> On Monday, <a@example.org> wrote:\n> Can you pay\n\nYes.":                         "> On Monday, <a@example.org> wrote:\n" + message.Trimmed + "\n\nYes.",
		outlook + "\n" + earlier: outlook + message.Trimmed,

		outlook + "\n" + earlier + " [No, 40.]":      "",
		"Yes.\n> It is for 5":                        "",
		"Yes.\n> It is for 500 euros.":               "",
		"> Can you pay\nYes.\n> 50 euros.\nToo much": "",
	} {
		testkit.Equal(t, trim(earlier, text), cmp.Or(want, text))
	}
}

func TestSignTypedIntoAQuoteIsKept(t *testing.T) {
	const earlier = "Choose:\n( ) Red\n( ) Blue\nBalance: 12.50 €"
	for _, change := range [][2]string{
		{"( ) Red", "(✔) Red"}, {"( ) Red", "(*) Red"}, {"Blue", "Blue 👍"}, {"Blue", "Blue ?"}, {"Blue", "Blue <--"}, {"Blue", "~~Blue~~"},
		{"12.50", "-12.50"}, {"12.50", "1.250"}, {"€", "$"},
	} {
		text := outlook + "\n" + strings.Replace(earlier, change[0], change[1], 1)
		testkit.Equal(t, trim(earlier, text), text)
	}
}

func TestQuoteIsTrimmedWhateverItsMarkup(t *testing.T) {
	const earlier = "# Plan\n\n- It’s **due** now\n- See [the page](https://example.org/a)\n\n> Asked before"
	const quoted = "> Plan\n>\n>    * It's *due* now\n>    * See the page\n> <https://example.org/a>\n>\n>> Asked before"
	testkit.Equal(t, trim(earlier, "Yes.\n"+quoted), "Yes.\n"+message.Trimmed)
}

func FuzzQuote(f *testing.F) {
	f.Add("a *b* <c@d>", "e\n> a b c@d")
	f.Add("a", outlook+"a")
	f.Fuzz(func(t *testing.T, earlier, text string) {
		before, after, wasTrimmed := strings.Cut(trim(earlier, text), message.Trimmed)
		isKept := strings.HasPrefix(text, before) && strings.HasSuffix(text, after)
		if !strings.Contains(text, message.Trimmed) && (!isKept || !wasTrimmed && before != text) {
			t.Fatalf("more than a quote has changed: %q and %q", before, after)
		}
	})
}
