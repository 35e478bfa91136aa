package message

import (
	"regexp"
	"strings"
)

// snippetSize is in characters.
const snippetSize = 140

// Snippet returns the start of what the sender wrote, on one line.
func (m *Message) Snippet() string { return OneLine(OwnWords(m.Text, 4*snippetSize), snippetSize) }

// SnippetAt returns a snippet of some text that has a place in it, which is in bytes.
func SnippetAt(text string, at int) string {
	const lead = 40 // bytes that are shown before the place
	if at <= lead {
		return OneLine(text[:min(len(text), 8*snippetSize)], snippetSize)
	}
	start := at
	if space := strings.IndexAny(text[at-lead:at], " \n"); space >= 0 {
		start = at - lead + space + 1
	}
	return "…" + OneLine(text[start:min(len(text), start+8*snippetSize)], snippetSize-1)
}

// OwnWords returns about the first so many bytes of a text, without what it quotes and without its URLs.
func OwnWords(text string, size int) string {
	const maxLine = 20_000 // a newsletter's first line may be nothing but links
	var own strings.Builder
	for line := range strings.Lines(text) {
		if own.Len() > size {
			break
		}
		if !strings.HasPrefix(line, ">") {
			own.WriteString(withoutURLs(line[:min(len(line), max(size, maxLine))]))
		}
	}
	return own.String()
}

var (
	linkedText = regexp.MustCompile(`!?\[([^\[\]]*)\]\((?:https?|mailto|tel):[^\s]*?\)`)
	bareURL    = regexp.MustCompile(`(?i)[<(\[]?(?:https?://|\bwww\.)[^\s<>]+>?`)
	longURL    = regexp.MustCompile(`(?i)(https?://[^\s/?#<>()\[\]]+)[/?#][^\s<>()\[\]]{30,}`)
)

func withoutURLs(line string) string {
	if !strings.Contains(line, "://") && !strings.Contains(line, "www.") && !strings.Contains(line, "](") {
		return line
	}
	return bareURL.ReplaceAllString(linkedText.ReplaceAllString(line, "$1"), "")
}

// ShortenLinks cuts each long URL after its host.
func ShortenLinks(text string) string { return longURL.ReplaceAllString(text, "$1/…") }
