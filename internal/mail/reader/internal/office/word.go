package office

import (
	"slices"
	"strings"

	"ambit/internal/mail/reader/internal/table"
)

// maxColumns is how many a Word table may have.
const maxColumns = 63

// A story is a part of a Word file that holds text: its body, a header, or its notes.
type story struct {
	styles *styles
	links  map[string]string // by the id of their relationship
}

// notes are the kinds of text that stand apart, each with the letter that starts its marks.
var notes = []struct{ part, element, letter string }{
	{"footnotes", "footnote", ""},
	{"endnotes", "endnote", "e"},
	{"comments", "comment", "c"},
}

// readDocument returns the headers, the body, the notes and the footers, with tracked changes accepted.
func readDocument(p *pack, name string, root *element) string {
	related := p.relationships(name)
	styles := readStyles(p, related)
	blocks := readMargins(p, styles, related.targets("header"))
	blocks = append(blocks, story{styles: styles, links: related.byID()}.blocks(root))
	for _, kind := range notes {
		for _, part := range related.targets(kind.part) {
			s := story{styles: styles, links: p.relationships(part).byID()}
			for _, note := range p.text(part).find(kind.element) {
				blocks = append(blocks, s.note(kind.letter, note))
			}
		}
	}
	blocks = append(blocks, readMargins(p, styles, related.targets("footer"))...)
	return joinBlocks(blocks...)
}

// readMargins returns the text of headers or footers, each once.
func readMargins(p *pack, styles *styles, parts []string) []string {
	var texts []string
	for _, part := range parts {
		text := story{styles: styles, links: p.relationships(part).byID()}.blocks(p.text(part))
		if !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return texts
}

func noteMark(letter string, e *element) string { return "[^" + letter + e.attribute("id") + "]" }

func (s story) note(letter string, note *element) string {
	text := strings.TrimSpace(s.blocks(note))
	if text == "" { // as the line above the notes is
		return ""
	}
	if author := note.attribute("author"); author != "" {
		text = "Comment by " + author + ": " + text
	}
	return noteMark(letter, note) + ": " + text
}

// blocks returns the paragraphs and tables within an element.
func (s story) blocks(parent *element) string {
	var blocks []string
	for _, e := range parent.content() {
		switch e.name {
		case "p":
			blocks = append(blocks, s.paragraph(e))
		case "tbl":
			blocks = append(blocks, s.table(e))
		case "altChunk":
			blocks = append(blocks, "[A part in another format stands here, and cannot be read.]")
		default:
			blocks = append(blocks, s.blocks(e))
		}
	}
	return joinBlocks(blocks...)
}

func (s story) paragraph(p *element) string {
	text := strings.TrimSpace(s.inline(p))
	if text == "" {
		return ""
	}
	return s.styles.prefix(p.child("pPr")) + text
}

// inline returns the text within a paragraph, or within a piece of one.
func (s story) inline(parent *element) string {
	var text strings.Builder
	for _, e := range parent.content() {
		text.WriteString(s.piece(e))
	}
	return text.String()
}

func (s story) piece(e *element) string {
	switch e.name {
	case "t":
		return e.text
	case "tab", "ptab":
		return "\t"
	case "br", "cr":
		return "\n"
	case "noBreakHyphen":
		return "-"
	case "pPr", "del", "moveFrom": // settings, and what a tracked change took out
		return ""
	case "r":
		return s.run(e)
	case "hyperlink":
		return s.link(e)
	case "checkBox": // of a form
		if e.isOn("checked") || e.child("checked") == nil && e.isOn("default") {
			return "☒"
		}
		return "☐"
	case "docPr": // which describes a picture
		if description := e.attribute("descr"); description != "" {
			return "(image: " + description + ")"
		}
	case "txbxContent":
		return "\n" + s.blocks(e) + "\n"
	}
	for _, kind := range notes {
		if e.name == kind.element+"Reference" {
			return noteMark(kind.letter, e)
		}
	}
	return s.inline(e)
}

func (s story) run(r *element) string {
	settings := r.child("rPr")
	if settings.isOn("vanish") {
		return ""
	}
	text := s.inline(r)
	if (settings.isOn("strike") || settings.isOn("dstrike")) && strings.TrimSpace(text) != "" {
		return "~~" + text + "~~"
	}
	return text
}

func (s story) link(e *element) string {
	text := s.inline(e)
	address := s.links[e.relationshipID()]
	if address == "" || text == "" || text == strings.TrimPrefix(address, "mailto:") {
		return text
	}
	return "[" + text + "](" + address + ")"
}

func (s story) table(t *element) string {
	var rows [][]string
	for _, row := range t.find("tr") {
		if row.child("trPr", "del") != nil {
			continue
		}
		cells := blanks(row.number("trPr", "gridBefore"))
		for _, cell := range row.find("tc") {
			cells = append(cells, s.blocks(cell))
			cells = append(cells, blanks(cell.number("tcPr", "gridSpan")-1)...)
		}
		rows = append(rows, cells)
	}
	// A table that holds another, or has one row or column, only lays out the page.
	if len(rows) < 2 || table.Width(rows) < 2 || len(t.find("tbl")) > 0 {
		return joinBlocks(slices.Concat(rows...)...)
	}
	return table.Markdown(rows)
}

func blanks(n int) []string { return make([]string, min(max(n, 0), maxColumns)) }
