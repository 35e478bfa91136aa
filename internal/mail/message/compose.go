package message

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"ambit/internal/fault"
)

// Limits on a message that is written. The sizes are in bytes.
const (
	MaxRecipients  = 200
	MaxAttached    = 25 << 20 // all attachments together
	MaxAttachments = 100
	MaxBody        = 5 << 20  // the text, and the HTML
	MaxWritten     = 50 << 20 // as it travels
)

// ErrTooLarge is a message whose attachments are past [MaxAttached].
var ErrTooLarge = fault.Invalid("the attachments are too large: together they may be %d MiB", MaxAttached>>20)

// A Composed is a message that is yet to be written. Its addresses must be from [ParseAddress].
type Composed struct {
	From        Address
	To, Cc, Bcc []Address
	Date        time.Time // now, if it is zero
	Subject     string
	Text, HTML  string
	Attachments []Attachment

	References []string // its ancestors, oldest first
	IsReply    bool     // to the last of them

	AutoSubmitted string // a value of RFC 3834 section 5, if no person asked for it
	Mark          string // goes in its Message-ID
}

// Bytes returns the message with its Bcc, as a draft holds it. No text of the caller's can become a field or a part.
func (c Composed) Bytes() ([]byte, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	root := c.body()
	fields := [][2]string{
		{"Date", cmp.Or(c.Date, time.Now()).Format(time.RFC1123Z)}, {"From", formatAddresses(c.From)},
		{"To", formatAddresses(c.To...)}, {"Cc", formatAddresses(c.Cc...)}, {"Bcc", formatAddresses(c.Bcc...)},
		{"Subject", encodeWords(c.Subject)}, {"Message-Id", "<" + newID(c.Mark, c.From) + ">"},
	}
	ancestors := slices.DeleteFunc(slices.Clone(c.References), func(id string) bool { return !isASCII(id) || len(id) > 900 })
	if len(ancestors) > 0 {
		fields = append(fields, [2]string{"References", "<" + strings.Join(ancestors, "> <") + ">"})
		if c.IsReply {
			fields = append(fields, [2]string{"In-Reply-To", "<" + ancestors[len(ancestors)-1] + ">"})
		}
	}
	if c.AutoSubmitted != "" { // Exchange goes by the second
		fields = append(fields, [2]string{"Auto-Submitted", c.AutoSubmitted}, [2]string{"X-Auto-Response-Suppress", "All"})
	}
	root.fields = slices.Concat(fields, [][2]string{{"Mime-Version", "1.0"}}, root.fields)
	var out bytes.Buffer
	err := root.write(&out)
	return out.Bytes(), err
}

func newID(mark string, from Address) string {
	email := OnWire(from.Email)
	domain := email[strings.LastIndexByte(email, '@')+1:]
	return strings.ToLower(rand.Text()) + mark + "@" + domain
}

func (c Composed) check() error {
	size := 0
	for _, a := range c.Attachments {
		if err := CheckLine("an attachment's filename", a.Filename, MaxFilename); err != nil {
			return err
		}
		size += len(a.Content)
	}
	switch {
	case size > MaxAttached:
		return ErrTooLarge
	case len(c.Attachments) > MaxAttachments:
		return fault.Invalid("a message may have %d attachments", MaxAttachments)
	case max(len(c.Text), len(c.HTML)) > MaxBody:
		return fault.Invalid("the text and the HTML may each be %d MiB", MaxBody>>20)
	}
	return CheckLine("the subject", c.Subject, MaxSubject)
}
