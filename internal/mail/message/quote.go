package message

import (
	"regexp"
	"slices"
	"strings"
)

// Trimmed stands in a text for the quoted history that was taken out.
const Trimmed = "[Quoted text trimmed: it is earlier in this thread.]"

// Lookback is how many messages before one are searched for what it quotes.
const Lookback = 10

// A History is the messages of a thread so far.
type History struct{ earlier []*said }

type said struct{ text, gist string }

// Add appends the whole text of a message.
func (h *History) Add(text string) {
	h.earlier = append(h.earlier[max(0, len(h.earlier)-Lookback+1):], &said{text: text})
}

// Trim returns the text of the next message without its quoted history, if one
// earlier message holds every word and sign of that. So an answer or a tick typed
// into a quote, a quote that was altered and a forward from elsewhere are all kept.
func (h *History) Trim(text string) string {
	if len(h.earlier) == 0 {
		return text
	}
	lines := strings.Split(text, "\n")
	for _, find := range []func([]string) quote{findHeaded, findMarked} {
		q := find(lines)
		if q.body >= q.end {
			continue
		}
		quoted := strings.Join(lines[q.body:q.end], "\n")
		if h.holds(gist(quoted)) {
			return strings.Join(slices.Replace(lines, q.start, q.end, Trimmed), "\n")
		}
	}
	return text
}

func (h *History) holds(quoted string) bool {
	for _, s := range slices.Backward(h.earlier) {
		if s.gist == "" {
			s.gist = gist(s.text)
		}
		before, after, found := strings.Cut(s.gist, quoted)
		if found && quoted != "" && !splitsNumber(before, quoted) && !splitsNumber(quoted, after) {
			return true
		}
	}
	return false
}

// splitsNumber is true of the "50" in "500".
func splitsNumber(left, right string) bool {
	isDigit := func(b byte) bool { return b >= '0' && b <= '9' }
	return left != "" && right != "" && isDigit(left[len(left)-1]) && isDigit(right[0])
}

// A quote is a range of lines. Those from start to body introduce it.
type quote struct{ start, body, end int }

// findMarked finds the lines that start with ">". Among quotes that are answered
// one by one, it finds only a last one that has no answer.
func findMarked(lines []string) (q quote) {
	blocks := 0
	answered := true
	for i, line := range lines {
		switch {
		case strings.HasPrefix(line, ">") && answered:
			q = quote{start: i, body: i, end: i + 1}
			blocks++
			answered = false
		case strings.HasPrefix(line, ">"):
			q.end = i + 1
		case strings.TrimSpace(line) != "":
			answered = true
		}
	}
	if blocks > 1 && answered && !slices.ContainsFunc(lines[q.end:min(len(lines), q.end+2)], startsSignature) {
		return quote{}
	}
	// Apple Mail puts "On Monday, so-and-so wrote:" inside the quote.
	if q.body+1 < q.end && strings.HasSuffix(lines[q.body], ":") && strings.Contains(lines[q.body], "@") {
		q.start++
		q.body++
	}
	return q
}

func startsSignature(line string) bool { return strings.TrimSpace(line) == "--" }

var headerLine = regexp.MustCompile(`^\**(From|Sent|Date|To|Cc|Subject|Von|Gesendet|An|Betreff|De|Envoyé|À|Objet|Enviado|Para|Asunto) ?:`)

// findHeaded finds Outlook's kind: a few header lines, and all that follows them, unmarked.
func findHeaded(lines []string) quote {
	for i := 0; i < len(lines); i++ {
		start := i
		for i < len(lines) && headerLine.MatchString(lines[i]) {
			i++
		}
		if i-start >= 3 {
			return quote{start: i, body: i, end: len(lines)}
		}
	}
	return quote{}
}
