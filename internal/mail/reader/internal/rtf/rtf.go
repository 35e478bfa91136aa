// Package rtf reads the text of the Rich Text Format, in which Outlook keeps the body of a winmail.dat.
package rtf

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"ambit/internal/mail/charset"
)

// A Body is what a text in RTF says.
type Body struct {
	Text   string
	IsHTML bool // the RTF only wraps HTML, MS-OXRTFEX, and Text is that
}

// Parse reads a text. An error is a character that may be wrong, and the text is whole even so.
func Parse(source []byte) (Body, error) {
	p := &parser{rest: source, group: group{fallbackSize: 1}, fonts: map[int]string{}}
	for len(p.rest) > 0 {
		switch c := p.next(); c {
		case '{':
			p.outer = append(p.outer, p.group)
		case '}':
			p.endGroup()
		case '\\':
			p.control()
		case '\r', '\n', 0:
		default:
			p.addByte(c)
		}
	}
	p.flush()
	return Body{Text: p.text.String(), IsHTML: p.isHTML}, p.err
}

// A group is the settings between a pair of braces.
type group struct {
	isSkipped    bool // it holds no text that is shown
	isHidden     bool
	font         int
	fallbackSize int // how many characters follow a Unicode one, for programs that know no Unicode
}

type parser struct {
	rest  []byte
	group group
	outer []group

	isHTML   bool
	codePage string
	fonts    map[int]string // the code page of each that has its own
	toSkip   int            // characters of a fallback

	bytes []byte   // not yet decoded, since a character may take several
	units []uint16 // the same, of UTF-16
	text  strings.Builder
	err   error
}

// next returns 0 at the end.
func (p *parser) next() byte {
	if len(p.rest) == 0 {
		return 0
	}
	c := p.rest[0]
	p.rest = p.rest[1:]
	return c
}

func (p *parser) takeWhile(accepts func(byte) bool) string {
	n := 0
	for n < len(p.rest) && accepts(p.rest[n]) {
		n++
	}
	taken := string(p.rest[:n])
	p.rest = p.rest[n:]
	return taken
}

func (p *parser) endGroup() {
	p.flush()
	p.toSkip = 0
	if len(p.outer) > 0 {
		p.group = p.outer[len(p.outer)-1]
		p.outer = p.outer[:len(p.outer)-1]
	}
}

// control reads what follows a backslash.
func (p *parser) control() {
	word := p.takeWhile(func(c byte) bool { return c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z' })
	if word == "" {
		p.symbol(p.next())
		return
	}
	number, err := strconv.Atoi(p.takeWhile(func(c byte) bool { return c >= '0' && c <= '9' || c == '-' }))
	if err != nil { // with no number, a word turns its setting on
		number = 1
	}
	if len(p.rest) > 0 && p.rest[0] == ' ' {
		p.next()
	}
	p.word(word, number)
}

func (p *parser) symbol(c byte) {
	switch c {
	case '\'':
		if value, err := hex.DecodeString(string([]byte{p.next(), p.next()})); err == nil {
			p.addByte(value[0])
		}
	case '\\', '{', '}':
		p.addByte(c)
	case '*': // a group that a reader may skip if it does not know it
		p.group.isSkipped = p.group.isSkipped || !p.isHTML || !bytes.HasPrefix(p.rest, []byte(`\htmltag`))
	default:
		p.addText(signs[string(c)])
	}
}

// signs are the controls that stand for text.
var signs = map[string]string{
	"par": "\n", "line": "\n", "row": "\n", "page": "\n", "sect": "\n", "\n": "\n", "\r": "\n",
	"tab": "\t", "cell": "\t", "~": " ", "_": "-", "emdash": "—", "endash": "–", "bullet": "•",
	"lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”",
}

// skipped are the groups that hold settings or data, and are not marked as such.
var skipped = []string{"fonttbl", "colortbl", "stylesheet", "info", "pict", "objdata", "fldinst", "listtable", "revtbl"}

// fontCodePages are by the number of a font's character set.
var fontCodePages = map[int]string{
	128: "cp932", 129: "cp949", 134: "cp936", 136: "cp950", 161: "cp1253", 162: "cp1254", 163: "cp1258",
	177: "cp1255", 178: "cp1256", 186: "cp1257", 204: "cp1251", 222: "cp874", 238: "cp1250",
}

func (p *parser) word(word string, number int) {
	switch {
	case word == "u":
		p.addUnit(uint16(number))
	case word == "uc":
		p.group.fallbackSize = number
	case word == "ansicpg":
		p.codePage = "cp" + strconv.Itoa(number)
	case word == "f":
		p.flush()
		p.group.font = number
	case word == "fcharset":
		p.fonts[p.group.font] = fontCodePages[number]
	case word == "fromhtml":
		p.isHTML = true
	case word == "htmlrtf", word == "v": // what only stands in for the HTML, and hidden text
		p.group.isHidden = number != 0
	case word == "plain" && !p.isHTML:
		p.group.isHidden = false
	case word == "bin":
		p.rest = p.rest[min(max(number, 0), len(p.rest)):]
	case slices.Contains(skipped, word):
		p.group.isSkipped = true
	default:
		p.addText(signs[word])
	}
}

func (p *parser) isShown() bool { return !p.group.isSkipped && !p.group.isHidden }

func (p *parser) addByte(c byte) {
	if p.toSkip > 0 {
		p.toSkip--
		return
	}
	if len(p.units) > 0 {
		p.flush()
	}
	if p.isShown() {
		p.bytes = append(p.bytes, c)
	}
}

func (p *parser) addUnit(unit uint16) {
	if len(p.bytes) > 0 {
		p.flush()
	}
	if p.isShown() {
		p.units = append(p.units, unit)
	}
	p.toSkip = p.group.fallbackSize
}

func (p *parser) addText(text string) {
	if text != "" && p.isShown() {
		p.flush()
		p.text.WriteString(text)
	}
}

// flush decodes the bytes or the units that are waiting. There are never both.
func (p *parser) flush() {
	if len(p.bytes) > 0 {
		text, err := charset.Decode(p.bytes, cmp.Or(p.fonts[p.group.font], p.codePage, "cp1252"))
		p.text.WriteString(text)
		if p.err == nil {
			p.err = err
		}
	}
	p.text.WriteString(string(utf16.Decode(p.units)))
	p.bytes = p.bytes[:0]
	p.units = p.units[:0]
}
