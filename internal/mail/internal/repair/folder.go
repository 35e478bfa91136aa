package repair

import (
	"bytes"
	"regexp"
	"strings"
)

// listResponse has the attributes, the delimiter and the name. A backslash as the delimiter may lack its escape.
var listResponse = regexp.MustCompile(`^\(([^()]*)\) *(?:"\\??([ -~]?)"|(?i:NIL)) +(.+)$`)

func (c *Conn) list(response string) {
	parts := listResponse.FindStringSubmatch(response)
	if parts == nil {
		c.noteUnreadable("the folder %.200q", response)
		return
	}
	delimiter := "NIL"
	if parts[2] != "" {
		delimiter = quote(parts[2])
	}
	c.emit("* LIST ", flagList(parts[1]), " ", delimiter, " ", c.folderName(parts[3]), "\r\n")
}

var statusResponse = regexp.MustCompile(`^(.+?) *\(([^()]*)\)$`)

// folderStatus drops what it cannot read, and then the sync opens the folder to see for itself.
func (c *Conn) folderStatus(response string) {
	parts := statusResponse.FindStringSubmatch(response)
	if parts == nil {
		return
	}
	var items []string
	words := strings.Fields(strings.ToUpper(parts[2]))
	for ; len(words) >= 2; words = words[2:] {
		name := words[0]
		value := words[1]
		isCount := name == "MESSAGES" || name == "UNSEEN" || name == "UIDNEXT"
		switch {
		case name == "UIDVALIDITY":
			items = append(items, name, validity(value))
		case isCount && isNumber(value, 32), name == "HIGHESTMODSEQ" && isNumber(value, 64):
			items = append(items, name, value)
		}
	}
	c.emit("* STATUS ", c.folderName(parts[1]), " (", strings.Join(items, " "), ")\r\n")
}

// namespace keeps only the prefix of the first personal namespace.
func (c *Conn) namespace(response string) {
	prefix, _, hasPrefix := cutQuoted(strings.TrimPrefix(response, "(("))
	if hasPrefix {
		c.emit("* NAMESPACE ((", quote(prefix), " NIL)) NIL NIL\r\n")
	}
}

// maxSpellings bounds the oddly spelt names that one connection remembers.
const maxSpellings = 10_000

// folderName returns a name as the client writes it. If the server writes it otherwise,
// as Yandex does with "&" (modern-email/defects#46), commands will use the server's spelling.
func (c *Conn) folderName(written string) string {
	spelt := unquoteName(written)
	standard := quote(encodeUTF7(decodeUTF7(spelt)))
	c.mu.Lock()
	defer c.mu.Unlock()
	if standard != quote(spelt) && len(c.spellings) < maxSpellings {
		c.spellings[standard] = quote(spelt)
	}
	return standard
}

// unquoteName also takes a name whose own quotation marks are not escaped, and one that should have been
// quoted and is not, as Exchange sends those that hold a tab, jstedfast/MailKit#945.
func unquoteName(written string) string {
	name, rest, isQuoted := cutQuoted(written)
	hasOnlyExtensions := strings.HasPrefix(rest, " (") && strings.HasSuffix(rest, ")")
	if isQuoted && (rest == "" || hasOnlyExtensions) {
		return name
	}
	if len(written) >= 2 && written[0] == '"' && written[len(written)-1] == '"' {
		return written[1 : len(written)-1]
	}
	return written
}

// namesAFolder has the start of a command, and the folder that it names.
var namesAFolder = regexp.MustCompile(`^T\d+ (?:SELECT|EXAMINE|STATUS|APPEND|UID (?:MOVE|COPY) [\d,:]+) ("(?:[^"\\]|\\.)*")`)

// respell gives the folder in a command the server's own spelling.
func (c *Conn) respell(command []byte) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.spellings) == 0 {
		return command
	}
	parts := namesAFolder.FindSubmatch(command)
	if parts == nil {
		return command
	}
	spelling, isOdd := c.spellings[string(parts[1])]
	if !isOdd {
		return command
	}
	return bytes.Replace(command, parts[1], []byte(spelling), 1)
}
