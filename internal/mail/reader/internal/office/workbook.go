package office

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io/fs"

	"github.com/xuri/excelize/v2"

	"ambit/internal/mail/message"
	"ambit/internal/mail/reader/internal/table"
)

var errBadWorkbook = errors.New("it is a damaged Excel file")

// readWorkbook returns each sheet as a table, with its values as Excel shows them.
func readWorkbook(p *pack, name string, root *element, content []byte) (string, error) {
	book, err := excelize.OpenReader(bytes.NewReader(content), excelize.Options{
		// Past a lower limit, the library would unpack a sheet into a temporary file.
		UnzipSizeLimit:    maxUnpacked,
		UnzipXMLSizeLimit: maxUnpacked,
		ShortDatePattern:  "yyyy-mm-dd", // in place of the pattern of the reader's country
	})
	if err != nil {
		return "", errBadWorkbook
	}
	defer book.Close()

	parts := p.relationships(name).byID()
	flag := root.child("calcPr").attribute("fullCalcOnLoad")
	isStale := flag == "1" || flag == "true"
	var blocks []string
	room := message.MaxText
	for _, entry := range root.find("sheet") {
		s := sheet{book: book, name: entry.attribute("name"), uncomputed: uncomputed(p, parts[entry.relationshipID()], isStale)}
		rows, err := s.rows(room)
		if err != nil {
			return "", errBadWorkbook
		}
		heading := "## " + s.name
		if state := entry.attribute("state"); state != "" && state != "visible" {
			heading += " (hidden)"
		}
		text := table.Markdown(rows)
		blocks = append(blocks, heading, text)
		room -= len(text)
		if room < 0 {
			break
		}
	}
	return joinBlocks(blocks...), nil
}

type sheet struct {
	book       *excelize.File
	name       string
	uncomputed map[int][]formula // by the number of their row
}

type formula struct {
	cell   string // such as "C7"
	column int    // from 1
	text   string
}

// uncomputed returns the formulas that have no stored result. A program that writes a
// workbook leaves the results to Excel: it stores none, or stores 0 and marks all as stale.
func uncomputed(p *pack, part string, isStale bool) map[int][]formula {
	source, err := fs.ReadFile(p.files, part)
	if err != nil || !bytes.Contains(source, []byte("</f>")) {
		return nil
	}
	found := map[int][]formula{}
	decoder := xml.NewDecoder(bytes.NewReader(source))
	for {
		token, err := decoder.Token()
		if err != nil {
			return found
		}
		start, isStart := token.(xml.StartElement)
		if !isStart || start.Name.Local != "c" {
			continue
		}
		var c struct {
			Name    string  `xml:"r,attr"`
			Type    string  `xml:"t,attr"`
			Formula *string `xml:"f"`
			Value   *string `xml:"v"`
		}
		if err := decoder.DecodeElement(&c, &start); err != nil || c.Formula == nil {
			continue
		}
		hasResult := c.Value != nil && (*c.Value != "" || c.Type == "str") // a text may be empty
		isPlaceholder := hasResult && isStale && *c.Value == "0"
		if hasResult && !isPlaceholder {
			continue
		}
		if column, row, err := excelize.CellNameToCoordinates(c.Name); err == nil {
			found[row] = append(found[row], formula{cell: c.Name, column: column, text: *c.Formula})
		}
	}
}

// rows stops once they hold more than so many bytes.
func (s sheet) rows(room int) ([][]string, error) {
	cursor, err := s.book.Rows(s.name)
	if err != nil {
		return nil, err
	}
	defer cursor.Close()
	var rows [][]string
	for number := 1; room >= 0 && cursor.Next(); number++ {
		row, err := cursor.Columns()
		if err != nil {
			return nil, err
		}
		for _, f := range s.uncomputed[number] {
			if f.column <= len(row) {
				row[f.column-1] = s.compute(f)
			}
		}
		for _, cell := range row {
			room -= len(cell)
		}
		if len(row) > 0 {
			rows = append(rows, row)
		}
	}
	return rows, cursor.Error()
}

// compute returns the formula itself if the library cannot work it out.
func (s sheet) compute(f formula) string {
	value, err := s.book.CalcCellValue(s.name, f.cell)
	if err != nil {
		return "=" + f.text
	}
	return value
}
