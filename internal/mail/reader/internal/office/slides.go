package office

import (
	"fmt"
	"strings"

	"ambit/internal/mail/reader/internal/table"
)

// readPresentation returns the slides in the order that they are shown, each with its speaker's notes.
func readPresentation(p *pack, name string, root *element) string {
	parts := p.relationships(name).byID()
	var blocks []string
	for i, entry := range root.child("sldIdLst").content() {
		part := parts[entry.relationshipID()]
		slide := p.text(part)
		heading := fmt.Sprintf("## Slide %d", i+1)
		if show := slide.attribute("show"); show == "0" || show == "false" {
			heading += " (hidden)"
		}
		blocks = append(blocks, heading, shapes(slide))
		related := p.relationships(part)
		for _, diagram := range related.targets("diagramData") {
			blocks = append(blocks, paragraphs(p.text(diagram)))
		}
		for _, notes := range related.targets("notesSlide") {
			blocks = append(blocks, speakerNotes(p.text(notes)))
		}
	}
	return joinBlocks(blocks...)
}

func speakerNotes(page *element) string {
	for _, shape := range page.find("sp") { // the others are the slide's picture and its number
		text := paragraphs(shape)
		if text != "" && shape.child("nvSpPr", "nvPr", "ph").attribute("type") == "body" {
			return "Notes: " + text
		}
	}
	return ""
}

// shapes returns the text boxes and tables within an element.
func shapes(parent *element) string {
	var blocks []string
	for _, e := range parent.content() {
		switch e.name {
		case "txBody":
			blocks = append(blocks, paragraphs(e))
		case "tbl":
			blocks = append(blocks, slideTable(e))
		default:
			blocks = append(blocks, shapes(e))
		}
	}
	return joinBlocks(blocks...)
}

// slideTable needs no spans, since the file has an empty cell for each that another covers.
func slideTable(t *element) string {
	var rows [][]string
	for _, row := range t.find("tr") {
		var cells []string
		for _, cell := range row.find("tc") {
			cells = append(cells, paragraphs(cell))
		}
		rows = append(rows, cells)
	}
	return table.Markdown(rows)
}

func paragraphs(parent *element) string {
	var text strings.Builder
	for _, p := range parent.find("p") {
		for _, e := range p.content() {
			if e.name == "br" {
				text.WriteString("\n")
			}
			for _, t := range e.find("t") {
				text.WriteString(t.text)
			}
		}
		text.WriteString("\n")
	}
	return strings.TrimSpace(text.String())
}
