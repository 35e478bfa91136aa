package pdf

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"ambit/internal/mail/reader/internal/table"
)

// A PDF has no tables, only characters at places. PDFium puts those in lines. Here a
// line is cut into cells at its wide gaps, and lines whose cells line up become a table.

// These are in heights of the line's tallest character.
const (
	cellGap = 1.2 // wider than any space between words
	loneGap = 2   // between the only two columns of a table: wider than justified lines leave after a full stop
	rowGap  = 6   // wider than any space between the rows of one table
)

// A span is a range across the page, in points.
type span struct{ left, right float64 }

func (s span) gapTo(other span) float64 { return max(other.left-s.right, s.left-other.right) }

func (s span) overlaps(other span) bool { return s.gapTo(other) < 0 }

func (s span) with(other span) span {
	return span{left: min(s.left, other.left), right: max(s.right, other.right)}
}

type cell struct {
	span
	text string
}

type line struct {
	cells          []cell
	bottom, height float64
}

// wrapHyphen is what PDFium gives for a hyphen at which a word was wrapped. It then starts no new line.
const wrapHyphen = "\x02"

func linesOf(chars []char) []line {
	var lines []line
	start := 0
	for i, c := range chars {
		if c.Text != "\n" && i < len(chars)-1 {
			continue
		}
		words := wordsOf(chars[start : i+1])
		start = i + 1
		if len(words.cells) == 0 {
			continue
		}
		if len(lines) > 0 && lines[len(lines)-1].goesOnIn(words) {
			lines[len(lines)-1].add(words)
		} else {
			lines = append(lines, words)
		}
	}
	for i, words := range lines {
		lines[i] = joinWords(words)
	}
	return lines
}

// goesOnIn reports whether the next line is beside l. PDFium starts a new one at a raised footnote mark, for one.
func (l line) goesOnIn(next line) bool {
	shared := min(l.bottom+l.height, next.bottom+next.height) - max(l.bottom, next.bottom)
	return shared > min(l.height, next.height)/3 && next.cells[0].right > l.cells[len(l.cells)-1].right
}

func (l *line) add(next line) {
	l.cells = append(l.cells, next.cells...)
	if next.height > l.height {
		l.bottom = next.bottom
		l.height = next.height
	}
}

// wordsOf returns a line with a cell for each word.
func wordsOf(chars []char) line {
	l := line{bottom: math.Inf(1)}
	inWord := false
	for _, c := range chars {
		if c.Text == "" || c.Text == wrapHyphen {
			continue
		}
		if strings.TrimSpace(c.Text) == "" {
			inWord = false
			continue
		}
		box := c.PointPosition
		l.bottom = min(l.bottom, box.Bottom)
		l.height = max(l.height, box.Top-box.Bottom)
		if !inWord {
			l.cells = append(l.cells, cell{span: span{left: box.Left, right: box.Right}})
			inWord = true
		}
		word := &l.cells[len(l.cells)-1]
		word.span = word.with(span{left: box.Left, right: box.Right})
		word.text += c.Text
	}
	return l
}

// joinWords makes one cell of the words that are near each other.
func joinWords(words line) line {
	l := words
	l.cells = []cell{words.cells[0]}
	for _, word := range words.cells[1:] {
		last := &l.cells[len(l.cells)-1]
		if last.gapTo(word.span) > cellGap*l.height {
			l.cells = append(l.cells, word)
			continue
		}
		last.span = last.with(word.span)
		last.text += " " + word.text
	}
	return l
}

func (l line) text() string {
	var texts []string
	for _, c := range l.cells {
		texts = append(texts, c.text)
	}
	return strings.Join(texts, " ")
}

// layOut returns the lines as text, with Markdown for those that form a table.
func layOut(lines []line) string {
	var text strings.Builder
	for len(lines) > 0 {
		rows := tableAt(lines)
		if len(rows) < 2 {
			text.WriteString(lines[0].text() + "\n")
			lines = lines[1:]
			continue
		}
		text.WriteString("\n" + table.Markdown(rows) + "\n\n")
		lines = lines[len(rows):]
	}
	return text.String()
}

// tableAt returns a row for each line of the table that the lines start with.
func tableAt(lines []line) [][]string {
	if len(lines[0].cells) < 2 {
		return nil
	}
	var g grid
	count := 0 // a table ends with a line of several cells
	for i, l := range lines {
		isApart := i > 0 && math.Abs(lines[i-1].bottom-l.bottom) > rowGap*max(l.height, lines[i-1].height)
		if isApart || !g.fits(l) {
			break
		}
		if len(l.cells) > 1 { // a line of one cell may be a wrapped row, or the text after the table
			g.widen(l)
			count = i + 1
		}
	}
	if len(g) == 2 && g[0].gapTo(g[1]) < loneGap*lines[0].height {
		return nil
	}
	var rows [][]string
	for _, l := range lines[:count] {
		rows = append(rows, g.row(l))
	}
	for column := range len(g) - 1 {
		moveHeading(rows, column)
	}
	return rows
}

// moveHeading moves a column's only text to the next column, if that has text only further down.
// A heading at the left of its cell does not overlap the numbers at the right of theirs.
func moveHeading(rows [][]string, column int) {
	isFilled := func(row []string) bool { return row[column] != "" }
	heading := slices.IndexFunc(rows, isFilled)
	if heading < 0 || slices.ContainsFunc(rows[heading+1:], isFilled) {
		return
	}
	if slices.IndexFunc(rows, func(row []string) bool { return row[column+1] != "" }) > heading {
		rows[heading][column+1] = rows[heading][column]
		rows[heading][column] = ""
	}
}

// A grid is the columns of a table, from left to right.
type grid []span

// column returns the first that a cell overlaps, or -1, and how many it overlaps.
func (g grid) column(c cell) (first, count int) {
	first = slices.IndexFunc(g, c.overlaps)
	for _, column := range g {
		if c.overlaps(column) {
			count++
		}
	}
	return first, count
}

// fits reports whether a line can be a row: no two of its cells share a column, and it is not prose across several.
func (g grid) fits(l line) bool {
	used := map[int]bool{}
	for _, c := range l.cells {
		first, count := g.column(c)
		sharesColumn := count > 0 && used[first]
		isProse := len(l.cells) == 1 && count != 1
		if sharesColumn || isProse {
			return false
		}
		used[first] = true
	}
	return true
}

// widen adds the cells of a row to the columns, except for a cell that spans several.
func (g *grid) widen(l line) {
	for _, c := range l.cells {
		switch first, count := g.column(c); count {
		case 0:
			*g = append(*g, c.span)
			slices.SortFunc(*g, func(a, b span) int { return cmp.Compare(a.left, b.left) })
		case 1:
			(*g)[first] = (*g)[first].with(c.span)
		}
	}
}

func (g grid) row(l line) []string {
	texts := make([]string, len(g))
	for _, c := range l.cells {
		first, _ := g.column(c)
		first = max(first, 0) // a cell with no width overlaps nothing
		texts[first] = strings.TrimSpace(texts[first] + " " + c.text)
	}
	return texts
}
