package document

import (
	"encoding/csv"
	"regexp"
	"strings"

	"ambit/internal/mail/message"
	"ambit/internal/mail/reader/internal/table"
)

// separatorLine is how Excel is told which separator a file has.
var separatorLine = regexp.MustCompile(`^"?sep=([,;|\t])"?\n`)

// fromCSV returns a table. Its values stay as they were written.
func fromCSV(text string) (string, error) {
	text = message.Visible(text) // which also mends its line ends
	if match := separatorLine.FindStringSubmatch(text); match != nil {
		return table.Markdown(records(text[len(match[0]):], rune(match[1][0]))), nil
	}
	return table.Markdown(records(text, separatorOf(text))), nil
}

// separatorOf returns the separator that gives the most rows the same number of cells. A comma
// comes last, since it is also the decimal sign wherever another is the separator.
func separatorOf(text string) rune {
	start := text[:min(len(text), 64<<10)]
	best := ','
	bestRows := 0
	for _, separator := range "\t;|," {
		rowsByWidth := map[int]int{}
		for _, row := range records(start, separator) {
			rowsByWidth[len(row)]++
		}
		for width, rows := range rowsByWidth {
			if width > 1 && rows > bestRows {
				best = separator
				bestRows = rows
			}
		}
	}
	return best
}

// records stops once it has more than a document may hold.
func records(text string, separator rune) [][]string {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma = separator
	r.FieldsPerRecord = -1
	r.LazyQuotes = true
	r.TrimLeadingSpace = separator != '\t'
	var rows [][]string
	for size := 0; size <= message.MaxText; {
		row, err := r.Read()
		if err != nil { // with these settings, only the end of the text
			break
		}
		rows = append(rows, row)
		for _, cell := range row {
			size += len(strings.TrimSpace(cell))
		}
	}
	return rows
}
