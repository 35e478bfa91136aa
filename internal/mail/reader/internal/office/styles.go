package office

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

// listLevels is how many a Word list has.
const listLevels = 9

// styles are what makes a Word paragraph a heading or an item of a list.
type styles struct {
	byID  map[string]*element
	lists map[string]*list // by numId
}

// A list is a numbering, with how far it has got.
type list struct {
	levels [listLevels]*element
	starts [listLevels]int
	counts *[listLevels]int // items so far at each level, shared by the lists that go on from each other
}

// readStyles does without a part that is missing or damaged, since the text is whole without it.
func readStyles(p *pack, related relationships) *styles {
	s := &styles{byID: map[string]*element{}, lists: map[string]*list{}}
	definitions, _ := p.read(related.first("styles"))
	for _, style := range definitions.find("style") {
		s.byID[style.attribute("styleId")] = style
	}
	numbering, _ := p.read(related.first("numbering"))
	abstracts := map[string]list{}
	for _, abstract := range numbering.find("abstractNum") {
		abstracts[abstract.attribute("abstractNumId")] = newList(abstract)
	}
	for _, num := range numbering.find("num") {
		l, found := abstracts[num.value("abstractNumId")]
		if !found {
			continue
		}
		for _, override := range num.find("lvlOverride") {
			if override.child("startOverride") != nil {
				l.starts[levelOf(override.attribute("ilvl"))] = override.number("startOverride")
				l.counts = new([listLevels]int)
			}
		}
		s.lists[num.attribute("numId")] = &l
	}
	return s
}

func newList(abstract *element) list {
	l := list{counts: new([listLevels]int)}
	for _, level := range abstract.find("lvl") {
		i := levelOf(level.attribute("ilvl"))
		l.levels[i] = level
		l.starts[i] = level.number("start")
	}
	return l
}

func levelOf(text string) int {
	level, _ := strconv.Atoi(text) // a missing one is the first
	return min(max(level, 0), listLevels-1)
}

var headingStyle = regexp.MustCompile(`(?i)^(?:heading ?([1-6])|title)$`)

// prefix returns what goes before a paragraph's text: the marks of a heading, and its bullet or number.
func (s *styles) prefix(settings *element) string {
	id := settings.value("pStyle")
	style := s.byID[id]
	var prefix string
	if match := headingStyle.FindStringSubmatch(cmp.Or(style.value("name"), id)); match != nil {
		prefix = strings.Repeat("#", max(levelOf(match[1]), 1)) + " "
	}
	numbering := cmp.Or(settings.child("numPr"), style.child("pPr", "numPr"))
	l := s.lists[numbering.value("numId")]
	if l == nil {
		return prefix
	}
	level := levelOf(numbering.value("ilvl"))
	return cmp.Or(prefix, strings.Repeat("  ", level)) + l.next(level) + " "
}

// next counts an item, and returns its label, such as "4.2" or "(a)".
func (l *list) next(level int) string {
	l.counts[level]++
	clear(l.counts[level+1:])
	if l.levels[level] == nil || l.levels[level].value("numFmt") == "bullet" {
		return "-"
	}
	label := l.levels[level].value("lvlText")
	for i := range level + 1 {
		number := l.starts[i] + max(l.counts[i], 1) - 1
		label = strings.ReplaceAll(label, "%"+strconv.Itoa(i+1), formatNumber(number, l.levels[i].value("numFmt")))
	}
	return label
}

func formatNumber(n int, format string) string {
	if n < 1 || n > 999 {
		return strconv.Itoa(n)
	}
	switch format {
	case "lowerLetter":
		return letters(n)
	case "upperLetter":
		return strings.ToUpper(letters(n))
	case "lowerRoman":
		return roman(n)
	case "upperRoman":
		return strings.ToUpper(roman(n))
	}
	return strconv.Itoa(n)
}

// letters counts as Word does: a to z, then aa, bb and so on.
func letters(n int) string { return strings.Repeat(string(rune('a'+(n-1)%26)), 1+(n-1)/26) }

func roman(n int) string {
	hundreds := []string{"", "c", "cc", "ccc", "cd", "d", "dc", "dcc", "dccc", "cm"}
	tens := []string{"", "x", "xx", "xxx", "xl", "l", "lx", "lxx", "lxxx", "xc"}
	ones := []string{"", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"}
	return hundreds[n/100] + tens[n/10%10] + ones[n%10]
}
