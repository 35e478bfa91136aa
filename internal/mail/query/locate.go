package query

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Wanted returns the phrases that a query asks for in the text of a message.
func Wanted(n Node) []Node {
	if n.Kind == Not {
		return nil
	}
	if n.Kind == Phrase && !strings.Contains(n.Tokens[0], gap) {
		return []Node{n}
	}
	var wanted []Node
	for _, child := range n.Children {
		wanted = append(wanted, Wanted(child)...)
	}
	return wanted
}

// A placedWord is a folded word, with the place in a text where its run of characters starts.
type placedWord struct {
	word string
	at   int
}

// Locate returns the place in a text of the first of some phrases that it has, or -1.
func Locate(text string, phrases []Node) int {
	var seen []placedWord
	for at, run := range runs(text) {
		before := len(seen)
		eachWord(run, func(word string) { seen = append(seen, placedWord{word: word, at: at}) })
		for end := before + 1; end <= len(seen); end++ {
			for _, p := range phrases {
				if p.ends(seen[:end]) {
					return seen[end-len(p.Tokens)].at
				}
			}
		}
	}
	return -1
}

// runs cuts a text at its spaces, and after each character of a script that has none.
func runs(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		start := 0
		for i, r := range text {
			if !unicode.IsSpace(r) && (r < utf8.RuneSelf || !unicode.In(r, unspaced...)) {
				continue
			}
			if i > start && !yield(start, text[start:i]) {
				return
			}
			start = i
			if unicode.IsSpace(r) {
				start += utf8.RuneLen(r)
			}
		}
		yield(start, text[start:])
	}
}

// ends reports whether some words end with a phrase.
func (n Node) ends(seen []placedWord) bool {
	if len(seen) < len(n.Tokens) {
		return false
	}
	seen = seen[len(seen)-len(n.Tokens):]
	for i, token := range n.Tokens {
		isPrefix := n.IsPrefix && i == len(n.Tokens)-1
		if seen[i].word != token && (!isPrefix || !strings.HasPrefix(seen[i].word, token)) {
			return false
		}
	}
	return true
}

// Words returns the folded words of a text.
func Words(text string) []string {
	var all []string
	eachWord(text, func(word string) { all = append(all, word) })
	return all
}
