package message

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

// Signals are what a message says of how it came to be sent, which an automatic answer must heed.
type Signals struct {
	ReturnPath    string // "" if it has no such field
	Bounce        bool   // a report, or anything else with a null return path
	AutoSubmitted string // RFC 3834 section 5, in lower case; "" for "no"
	Bulk          bool   // by its Precedence, or because it asks for no automatic reply
}

var (
	daemon = regexp.MustCompile(`(?i)^(mailer-daemon|postmaster)(@|$)`)
	unread = regexp.MustCompile(`(?i)^(owner-.*|.*-(request|bounces?)([+-].*)?|(no|do[-_.]?not)[-_.]?reply([+._-].*)?)@`)
)

// sender is where an automatic reply goes: never to Reply-To, RFC 3834 section 4.
func (h Header) sender() string {
	if h.ReturnPath == "" && len(h.From) > 0 {
		return h.From[0].Email
	}
	return h.ReturnPath
}

// IsFromDaemon reports whether a mail server wrote the message, as one writes a bounce.
func (h Header) IsFromDaemon() bool { return h.Bounce || daemon.MatchString(h.sender()) }

// IsAutomatic reports whether a program sent the message with no person asking, as it does a bounce or a notice of absence.
func (h Header) IsAutomatic() bool { return h.IsFromDaemon() || h.AutoSubmitted != "" }

// AutoReplyTo returns whom an automatic reply goes to, or else why there must be none, RFC 3834 section 2.
func (h Header) AutoReplyTo(isOwn func(address string) bool) (to Address, whyNot string) {
	to, err := Address{Email: h.sender()}.Writable()
	switch {
	case h.IsAutomatic():
		return to, "it was sent automatically"
	case h.IsList, h.Bulk:
		return to, "it was sent to a list or in bulk"
	case err != nil, unread.MatchString(to.Email), isOwn(to.Email):
		return to, "its sender takes no reply"
	case !slices.ContainsFunc(slices.Concat(h.To, h.Cc, h.Bcc), func(a Address) bool { return isOwn(a.Email) }):
		return to, "it does not name this mailbox as a recipient"
	}
	return to, ""
}

// maxForwards is how often a message may have been forwarded, for a loop through a program that drops every field.
const maxForwards = 5

// WhyNotAutoForward returns why forwarding a message could start or continue a
// loop, or "". The mark is that of the mailbox's own automatic messages.
func WhyNotAutoForward(m Message, raw []byte, mark string) string {
	switch {
	case m.IsFromDaemon(), m.AutoSubmitted == "auto-replied":
		return "it is a bounce or an automatic reply"
	case bytes.Contains(raw, []byte(mark+"@")), strings.Count(m.Text, forwardedLine) >= maxForwards:
		return "it has come back from an earlier forward"
	}
	return ""
}
