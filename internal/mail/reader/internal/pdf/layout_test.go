package pdf

import (
	"strings"
	"testing"

	"github.com/klippa-app/go-pdfium/responses"

	"ambit/internal/testkit"
)

// typed returns the characters of a text as a typewriter would place them.
func typed(text string) (chars []char) {
	var x, y float64
	for _, r := range text {
		box := responses.CharPosition{Left: x, Right: x + 5, Bottom: y, Top: y + 8}
		chars = append(chars, &responses.GetPageTextStructuredChar{Text: string(r), PointPosition: box})
		x += 6
		if r == '\n' {
			x = 0
			y -= 12
		}
	}
	return chars
}

func laidOut(text string) string {
	chars := typed(text)
	mendDirection(chars)
	return strings.TrimSpace(layOut(linesOf(chars)))
}

var pages = map[string]string{
	"Some words across the page here\n" +
		"Item       Debit    Credit\n" +
		"Old rent       5\n" +
		"in May\n" +
		"Deposit                  7\n" +
		"Thanks": "Some words across the page here\n\n| Item | Debit | Credit |\n|---|---|---|\n| Old rent | 5 | |\n| in May | | |\n| Deposit | | 7 |\n\nThanks",
	"Item    Qty       Sum\n" +
		"Pen          2            5\n" +
		"Ink         10           90": "| Item | Qty | Sum |\n|---|---|---|\n| Pen | 2 | 5 |\n| Ink | 10 | 90 |",
	"One end.  Then more\nTwo end.  And again": "One end. Then more\nTwo end. And again",
	"Date:      today":                         "Date: today",
	"םולש":                                     "שלום",
}

func TestLinesWhoseCellsLineUpAreATable(t *testing.T) {
	for text, want := range pages {
		testkit.Equal(t, laidOut(text), want)
	}
}

func FuzzLayout(f *testing.F) {
	for text := range pages {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got := laidOut(text); strings.Count(got, "a") != strings.Count(text, "a") {
			t.Fatalf("a letter is lost or repeated in %q", got)
		}
	})
}
