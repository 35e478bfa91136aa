package eml

import (
	"regexp"
	"strings"
	"unicode"

	"ambit/internal/mail/message"
	"ambit/internal/mail/reader/internal/calendar"
	"ambit/internal/mail/reader/internal/filetype"
	"ambit/internal/mail/reader/internal/htmltext"
)

// A passage is some of a message's text, with its HTML parsed and its choices made.
type passage struct {
	text string
	page *htmltext.Page // in place of text
}

// text returns a version as plain text or Markdown.
func (r *reading) text(v version) string {
	var text strings.Builder
	for _, p := range r.passages(v) {
		if text.Len() > message.MaxText {
			break
		}
		if p.page != nil {
			p.text = r.markdown(p.page)
		}
		if trimmed := strings.TrimRight(p.text, " \t\r\n"); trimmed != "" {
			text.WriteString(strings.TrimLeft(trimmed, "\r\n"))
			text.WriteString("\n\n")
		}
	}
	return text.String()
}

func (r *reading) markdown(page *htmltext.Page) string {
	text, err := page.Markdown()
	if err != nil {
		r.problems.Add("Its HTML is left out: %v.", err)
	}
	return text
}

func (r *reading) passages(v version) []passage {
	var all []passage
	for _, p := range v {
		switch {
		case !p.rich.isEmpty():
			all = append(all, choose(r.passages(p.plain), r.passages(p.rich))...)
		case !p.isHTML:
			all = append(all, passage{text: p.text})
		case r.depth == Whole:
			page, err := htmltext.Parse(p.text)
			if err != nil {
				r.problems.Add("Its HTML is left out: %v.", err)
				continue
			}
			all = append(all, passage{page: page})
		}
	}
	return all
}

// stub matches the words with which a plain version sends its reader to the HTML.
var stub = regexp.MustCompile(`(?i)\bx?html\b[^/]|browser|navigateur|navegador|браузер|ブラウザ|浏览器|online|en ligne|web ?(version|page|ansicht)|(mail|MIME)[ -](client|program|reader)`)

// plainFollows introduces a plain version that is shown after the HTML one.
const plainFollows = "[The plain-text version of this message says something else:]"

// choose returns the HTML version, which is what a person sees, unless the plain one says all that it does.
// Sizes decide nothing, since a stub may be longer than the HTML that it stands for.
func choose(plain, rich []passage) []passage {
	plainText, richText := wordsOf(plain), wordsOf(rich)
	plainWords, richWords := wordSet(plainText), wordSet(richText)
	if len(plainWords) == 0 && len(richWords) == 0 {
		return append(plain, rich...)
	}
	if countMissing(richWords, plainWords) == 0 && !losesStructure(plainText, rich) {
		return plain
	}
	// The HTML may be only pictures and a footer, with the news in the plain version.
	saysMore := countMissing(plainWords, richWords) > 2*len(richWords)
	if len(richWords) == 0 || saysMore && !stub.MatchString(plainText) {
		return append(append(rich, passage{text: plainFollows}), plain...)
	}
	return rich
}

// losesStructure reports whether the HTML has a table of data, or links where the plain text has none.
func losesStructure(plainText string, rich []passage) bool {
	for _, p := range rich {
		if p.page != nil && (p.page.HasTable || p.page.HasLinks && !strings.Contains(plainText, "http")) {
			return true
		}
	}
	return false
}

func wordsOf(passages []passage) string {
	var words strings.Builder
	for _, p := range passages {
		if p.page != nil {
			p.text = p.page.Words
		}
		words.WriteString(p.text + "\n")
	}
	return words.String()
}

func wordSet(text string) map[string]bool {
	set := map[string]bool{}
	isGap := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }
	for word := range strings.FieldsFuncSeq(strings.ToLower(message.Visible(text)), isGap) {
		set[word] = true
	}
	return set
}

func countMissing(words, from map[string]bool) int {
	missing := 0
	for word := range words {
		if !from[word] {
			missing++
		}
	}
	return missing
}

// richest returns the HTML of a version as it was written, if one HTML part holds all of its text.
func richest(v version) string {
	if len(v) != 1 {
		return ""
	}
	if !v[0].rich.isEmpty() {
		return richest(v[0].rich)
	}
	if !v[0].isHTML || len(v[0].text) >= message.MaxText {
		return ""
	}
	return v[0].text
}

// invitation returns the text of the first calendar that a message has, for one with no other text.
func (r *reading) invitation() string {
	for _, f := range r.files {
		if f.Enclosed || filetype.Of(f.Attachment) != filetype.Calendar {
			continue
		}
		text, err := calendar.Text(r.decode("The invitation", f.Content, f.Charset))
		if err != nil {
			r.problems.Add("Its calendar cannot be read: %v.", err)
		}
		return text
	}
	return ""
}
