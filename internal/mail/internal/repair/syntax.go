package repair

import (
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// isAtom goes by the client, which takes each byte for a character.
func isAtom(text string) bool {
	for _, b := range []byte(text) {
		if unicode.IsControl(rune(b)) || strings.IndexByte(`(){ %*"\]`, b) >= 0 {
			return false
		}
	}
	return text != ""
}

func isNumber(text string, bits int) bool {
	_, err := strconv.ParseUint(text, 10, bits)
	return err == nil
}

// isUIDSet reports whether text is a set such as 4,7:9.
func isUIDSet(text string) bool {
	for item := range strings.SplitSeq(text, ",") {
		for _, uid := range strings.SplitN(item, ":", 2) {
			if !isNumber(uid, 32) || uid[0] == '0' {
				return false
			}
		}
	}
	return true
}

// validity returns a UIDVALIDITY that fits in 32 bits. All that matters of one is whether it changes.
func validity(text string) string {
	if isNumber(text, 32) {
		return text
	}
	return strconv.FormatUint(uint64(crc32.ChecksumIEEE([]byte(text))), 10)
}

// flagList returns a list of those flags that the client can read. Gmail's keywords may hold "]", ruby/net-imap#241.
func flagList(inside string) string {
	isUnreadable := func(flag string) bool { return flag != `\*` && !isAtom(strings.TrimPrefix(flag, `\`)) }
	return "(" + strings.Join(slices.DeleteFunc(strings.Fields(inside), isUnreadable), " ") + ")"
}

// capabilities returns those that the client can read, each after a space. It hides IMAP4rev2 from
// a client that could use IMAP4rev1, since the client would send UTF-8 without enabling it, RFC 9051 appendix A.
func capabilities(list string) string {
	names := strings.Fields(strings.ToUpper(list))
	hasRev1 := slices.Contains(names, "IMAP4REV1")
	var kept strings.Builder
	for _, name := range names {
		isHidden := hasRev1 && name == "IMAP4REV2"
		if isAtom(name) && !isHidden {
			kept.WriteString(" " + name)
		}
	}
	return kept.String()
}

var escaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func quote(text string) string { return `"` + escaper.Replace(text) + `"` }

// cutQuoted returns the content of the quoted string that text starts with, and what follows it.
func cutQuoted(text string) (content, rest string, ok bool) {
	if !strings.HasPrefix(text, `"`) {
		return "", "", false
	}
	var unescaped strings.Builder
	for i := 1; i < len(text); i++ {
		if text[i] == '"' {
			return unescaped.String(), text[i+1:], true
		}
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		unescaped.WriteByte(text[i])
	}
	return "", "", false
}

// cutList returns the list in parentheses that text starts with, and what follows it.
func cutList(text string) (list, rest string, ok bool) {
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth == 0 {
			return text[:i+1], text[i+1:], true
		}
	}
	return "", "", false
}

// cutLiteral returns a line without the {size} that ends it, if one does.
func cutLiteral(line string) (before string, size int64, hasLiteral bool) {
	start := strings.LastIndexByte(line, '{')
	if start < 0 || !strings.HasSuffix(line, "}") {
		return line, 0, false
	}
	parsed, err := strconv.ParseUint(line[start+1:len(line)-1], 10, 63)
	if err != nil {
		return line, 0, false
	}
	return line[:start], int64(parsed), true
}

// cutWord returns the first word in upper case, and what follows it.
func cutWord(text string) (word, rest string) {
	end := strings.IndexAny(text, " (")
	if end < 0 {
		return strings.ToUpper(text), ""
	}
	return strings.ToUpper(text[:end]), strings.TrimLeft(text[end:], " ")
}
