package repair

import "strings"

// repairNext reads one response, or the next part of a FETCH. It may make nothing ready.
func (c *Conn) repairNext() error {
	if c.fetch != nil {
		return c.resumeFetch()
	}
	line, err := c.readLine()
	if err != nil {
		return err
	}
	if !c.hasGreeted {
		return c.greet(line)
	}
	tag, rest, _ := strings.Cut(line, " ")
	rest = strings.TrimLeft(rest, " ")
	switch {
	case tag == "*":
		return c.untagged(rest)
	case tag == "+":
		c.emit("+ ", rest, "\r\n")
	case strings.HasPrefix(tag, "["): // Exchange sends a bare [COPYUID …], jstedfast/MailKit#115
		c.status("*", "OK", line)
	case isTag(tag):
		kind, text := cutWord(rest)
		c.tagged(tag, kind, text)
	}
	return nil
}

// isTag reports whether a word is of the kind that the client tags its commands with.
func isTag(word string) bool { return strings.HasPrefix(word, "T") && isNumber(word[1:], 64) }

func (c *Conn) greet(line string) error {
	rest, isUntagged := strings.CutPrefix(line, "* ")
	kind, text := cutWord(rest)
	if !isUntagged || !isStatus(kind) {
		return errNotIMAP
	}
	c.hasGreeted = true
	c.mu.Lock()
	c.greeting = text
	c.mu.Unlock()
	c.status("*", kind, text)
	return nil
}

func isStatus(kind string) bool {
	return kind == "OK" || kind == "NO" || kind == "BAD" || kind == "BYE" || kind == "PREAUTH"
}

// tagged takes any answer but OK or NO for BAD, since the client is waiting for one.
func (c *Conn) tagged(tag, kind, text string) {
	if kind != "OK" && kind != "NO" {
		kind = "BAD"
	}
	c.answer = answer{}
	c.status(tag, kind, text)
}

func (c *Conn) untagged(response string) error {
	if strings.HasPrefix(response, "[") { // as home.pl sends it, jstedfast/MailKit#115
		c.status("*", "OK", response)
		return nil
	}
	first, afterFirst := cutWord(response)
	if isStatus(first) {
		c.status("*", first, afterFirst)
		return nil
	}
	second, afterSecond := cutWord(afterFirst)
	if second == "FETCH" && isNumber(first, 32) {
		return c.beginFetch(first, afterSecond)
	}
	rest, err := c.inlineLiterals(afterFirst)
	if err != nil {
		return err
	}
	c.data(first, rest)
	if first == "LIST" {
		return c.answer.addFolder(len(rest))
	}
	return nil
}

// data repairs a response that is neither a status nor a FETCH. It drops those that Ambit has no
// use for. One of them is ID, after which the client would report every failure as the same wrong one.
func (c *Conn) data(first, rest string) {
	second, _ := cutWord(rest)
	switch {
	case first == "CAPABILITY":
		c.emit("* CAPABILITY", capabilities(rest), "\r\n")
	case first == "LIST":
		c.list(rest)
	case first == "STATUS":
		c.folderStatus(rest)
	case first == "NAMESPACE":
		c.namespace(rest)
	case second != "EXISTS" && second != "EXPUNGE" && second != "FETCH":
	case isNumber(first, 32) && second != "FETCH":
		c.emit("* ", first, " ", second, "\r\n")
	default:
		c.noteUnreadable("the answer %.40q", first+" "+second)
	}
}

// status emits an OK, NO, BAD, BYE or PREAUTH.
func (c *Conn) status(tag, kind, text string) {
	if kind == "BYE" {
		c.mu.Lock()
		c.bye = text
		c.mu.Unlock()
	}
	code, text := cutCode(text)
	c.emit(tag, " ", kind)
	if code != "" {
		c.emit(" [", code, "]")
	}
	text = strings.TrimLeft(text, "[ ")
	if text != "" {
		c.emit(" ", text)
	}
	c.emit("\r\n")
}

// cutCode returns the response code that a text starts with, and the rest. A code that cannot be mended stays in the text.
func cutCode(text string) (code, rest string) {
	inside, hasCode := strings.CutPrefix(text, "[")
	if !hasCode {
		return "", text
	}
	if flags, isFlags := strings.CutPrefix(inside, "PERMANENTFLAGS ("); isFlags {
		end := strings.LastIndex(flags, ")]")
		if end < 0 {
			return "", text
		}
		return "PERMANENTFLAGS " + flagList(flags[:end]), flags[end+len(")]"):]
	}
	inside, rest, isClosed := strings.Cut(inside, "]")
	name, arguments := cutWord(inside)
	code = repairCode(name, strings.Fields(arguments))
	if !isClosed || code == "" {
		return "", text
	}
	return code, rest
}

// repairCode returns "" for a code that is of no use, such as the [COPYUID 14  ] of Outlook.com, jstedfast/MailKit#555.
func repairCode(name string, arguments []string) string {
	argument := func(i int) string {
		if i >= len(arguments) {
			return ""
		}
		return arguments[i]
	}
	only := func(isSound bool, words ...string) string {
		if !isSound {
			return ""
		}
		return strings.Join(words, " ")
	}
	switch name {
	case "CAPABILITY":
		return name + capabilities(strings.Join(arguments, " "))
	case "UIDVALIDITY":
		return name + " " + validity(argument(0))
	case "UIDNEXT":
		return only(isNumber(argument(0), 32), name, argument(0))
	case "HIGHESTMODSEQ":
		return only(isNumber(argument(0), 64), name, argument(0))
	case "APPENDUID":
		return only(isNumber(argument(1), 32), name, validity(argument(0)), argument(1))
	case "COPYUID":
		return only(isUIDSet(argument(1)) && isUIDSet(argument(2)), name, validity(argument(0)), argument(1), argument(2))
	case "PERMANENTFLAGS":
		return ""
	}
	return only(isAtom(name), name)
}
