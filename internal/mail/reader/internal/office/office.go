// Package office reads the text of Word, Excel and PowerPoint files in the Office Open XML formats, ECMA-376.
package office

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"golang.org/x/net/html/charset"
)

// maxUnpacked is in bytes. Package zip unpacks no more of a part than the archive says that it has.
const maxUnpacked = 150 << 20

var errNotOffice = errors.New("it is not a Word, Excel or PowerPoint file, or it is damaged")

// Text returns a file as Markdown. With an error, it still returns the text of the parts that are whole.
func Text(content []byte) (string, error) {
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return "", errNotOffice
	}
	if isTooLarge(archive) {
		return "", fmt.Errorf("it unpacks to more than %d MiB", maxUnpacked>>20)
	}
	p := &pack{files: archive}
	name := p.relationships("").first("officeDocument")
	if name == "" {
		return "", errNotOffice
	}
	main, err := p.read(name)
	if err != nil {
		return "", err
	}
	switch main.name {
	case "document":
		text := readDocument(p, name, main)
		return text, p.damage
	case "presentation":
		text := readPresentation(p, name, main)
		return text, p.damage
	case "workbook":
		return readWorkbook(p, name, main, content)
	}
	return "", errNotOffice
}

func isTooLarge(archive *zip.Reader) bool {
	room := uint64(maxUnpacked)
	for _, f := range archive.File {
		if f.UncompressedSize64 > room {
			return true
		}
		room -= f.UncompressedSize64
	}
	return false
}

// A pack is the zip archive that holds a file's parts.
type pack struct {
	files  fs.FS
	damage error // the first that cost some text
}

// text is [pack.read] for a part whose loss leaves the others worth reading. It then returns nil.
func (p *pack) text(name string) *element {
	root, err := p.read(name)
	if p.damage == nil {
		p.damage = err
	}
	return root
}

// read returns the root element of a part.
func (p *pack) read(name string) (*element, error) {
	part, err := p.files.Open(name)
	if err != nil {
		return nil, fmt.Errorf("its part %.100q is missing", name)
	}
	defer part.Close()
	decoder := xml.NewDecoder(part)
	decoder.CharsetReader = charset.NewReaderLabel
	root, err := readElement(decoder)
	if err != nil {
		return nil, fmt.Errorf("its part %.100q is damaged", name)
	}
	return root, nil
}

// A relationship leads from one part to another, or to an address outside.
type relationship struct {
	id     string
	kind   string // the last word of its type, which the strict and the transitional formats share
	target string
}

type relationships []relationship

// relationships returns those of a part, or with "" those of the file. A part need not have any.
func (p *pack) relationships(name string) relationships {
	folder, base := path.Split(name)
	root, err := p.read(folder + "_rels/" + base + ".rels")
	if err != nil {
		return nil
	}
	var all relationships
	for _, e := range root.children {
		target := e.attribute("Target")
		if absolute, isAbsolute := strings.CutPrefix(target, "/"); isAbsolute {
			target = absolute
		} else if e.attribute("TargetMode") != "External" {
			target = path.Join(folder, target)
		}
		all = append(all, relationship{id: e.attribute("Id"), kind: path.Base(e.attribute("Type")), target: target})
	}
	return all
}

func (rs relationships) targets(kind string) []string {
	var targets []string
	for _, r := range rs {
		if r.kind == kind {
			targets = append(targets, r.target)
		}
	}
	return targets
}

// first returns the first target of a kind, or "".
func (rs relationships) first(kind string) string {
	if targets := rs.targets(kind); len(targets) > 0 {
		return targets[0]
	}
	return ""
}

// byID returns the target of each relationship.
func (rs relationships) byID() map[string]string {
	targets := map[string]string{}
	for _, r := range rs {
		targets[r.id] = r.target
	}
	return targets
}

// joinBlocks puts an empty line between the blocks that have text.
func joinBlocks(blocks ...string) string {
	var text strings.Builder
	for _, block := range blocks {
		if strings.TrimSpace(block) == "" {
			continue
		}
		if text.Len() > 0 {
			text.WriteString("\n\n")
		}
		text.WriteString(block)
	}
	return text.String()
}
