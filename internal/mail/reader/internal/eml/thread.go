package eml

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/textproto"
	"regexp"
	"slices"
	"strings"

	"github.com/jhillyerd/enmime/v2"

	"ambit/internal/mail/message"
)

const (
	maxReferences = 20
	maxID         = 1000 // bytes
)

// messageIDs reads RFC 5322 section 3.6.4, and an id that was written without brackets.
func messageIDs(field string) []string {
	field = strings.TrimSpace(withoutComments(field))
	if !strings.ContainsAny(field, "< \t") && strings.Contains(field, "@") {
		field = "<" + field + ">"
	}
	var ids []string
	for _, part := range strings.Split(field, "<")[1:] {
		id, _, closed := strings.Cut(part, ">")
		id = strings.Join(strings.Fields(message.Visible(id)), "")
		if closed && id != "" && len(id) < maxID {
			ids = append(ids, id)
		}
	}
	return ids
}

func ownID(fields textproto.MIMEHeader) string {
	if ids := messageIDs(fields.Get("Message-Id")); len(ids) > 0 {
		return ids[0]
	}
	return ""
}

// ancestors returns the first and the nearest of the messages that one follows, oldest first.
func ancestors(fields textproto.MIMEHeader, h message.Header) []string {
	ids := messageIDs(strings.Join(fields.Values("References"), " "))
	for _, parent := range parents(fields.Get("In-Reply-To"), h) {
		if !slices.Contains(ids, parent) {
			ids = append(ids, parent)
		}
	}
	if extra := len(ids) - maxReferences; extra > 0 {
		return slices.Delete(ids, 1, 1+extra)
	}
	return ids
}

// author matches the address in the prose that RFC 5322 section 4.5.4 allows beside an id.
var author = regexp.MustCompile(`(?i)(^|[\s;])(from|by)\s[^<>]*<[^<>]*>`)

// parents returns the ids of In-Reply-To. An address that was taken for one would join every reply to its owner in one thread.
func parents(field string, h message.Header) []string {
	ids := messageIDs(field)
	if len(ids) < 2 {
		return ids
	}
	recipients := slices.Concat(h.To, h.Cc)
	ids = messageIDs(author.ReplaceAllString(field, " "))
	return slices.DeleteFunc(ids[:min(len(ids), maxReferences)], func(id string) bool {
		return slices.ContainsFunc(recipients, func(a message.Address) bool { return strings.EqualFold(a.Email, id) })
	})
}

// conversationSize is how many bytes at the start of a Thread-Index every message of its conversation shares.
const conversationSize = 22

// conversation returns what names Outlook's conversation, MS-OXOMSG section 2.2.1.3. The topic
// is part of that, since some programs send one Thread-Index with all of their mail.
func conversation(fields textproto.MIMEHeader, subject string) []string {
	index, _ := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(fields.Get("Thread-Index")), "")) // a damaged end does not matter
	if len(index) < conversationSize {
		return nil
	}
	return []string{fmt.Sprintf("%x %s", index[:conversationSize], message.Topic(subject))}
}

// reportFields has, for each type of part that a report has, the field that names the message it is about.
// They are from RFC 6522, RFC 6533 and RFC 8098.
var reportFields = map[string]string{
	"message/rfc822":                          "Message-Id",
	"message/global":                          "Message-Id",
	"text/rfc822-headers":                     "Message-Id",
	"message/rfc822-headers":                  "Message-Id",
	"message/global-headers":                  "Message-Id",
	"message/disposition-notification":        "Original-Message-Id",
	"message/global-disposition-notification": "Original-Message-Id",
}

// quotedID matches in the header that servers such as Exim and qmail put in a bounce's text.
var quotedID = regexp.MustCompile(`(?im)^Message-Id:\s*(<[^<>]+>)`)

// reportedIDs returns the id of the message that a bounce or a receipt is about, or nothing for any other message.
func reportedIDs(m message.Message, root *enmime.Part) []string {
	if root == nil || !m.IsFromDaemon() {
		return nil
	}
	for _, p := range leavesOf(root) {
		name, isReport := reportFields[typeOf(p)]
		if !isReport {
			continue
		}
		if ids := messageIDs(readFields(bytes.TrimSpace(p.Content)).Get(name)); len(ids) > 0 {
			return ids[:1]
		}
	}
	if match := quotedID.FindStringSubmatch(m.Text); match != nil {
		return messageIDs(match[1])
	}
	return nil
}
