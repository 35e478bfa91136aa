package message

import (
	"bufio"
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-message/textproto"

	"ambit/internal/fault"
)

// An Outgoing is the exact bytes that are to leave, with the envelope that they name.
type Outgoing struct {
	Raw        []byte
	From       string
	Recipients []string // those of To, Cc and Bcc, each once
	Subject    string
}

// private are the fields that do not leave: Bcc, a second sender, and what mail programs note in a draft.
var private = []string{
	"Bcc", "Sender", "Return-Path", "Fcc", "X-Mozilla-Draft-Info", "X-Mozilla-Status", "X-Mozilla-Status2", "X-Mozilla-Keys",
	"X-Identity-Key", "X-Account-Key", "X-Draft-Info", "X-Unsent",
}

// maxHeaderSize is that of a message that is sent, in bytes.
const maxHeaderSize = 256 << 10

var lineEnd = regexp.MustCompile(`\r\n?|\n`)

// ToSend makes a draft ready to leave, whichever program wrote it. It guesses
// nothing, since a recipient that it misread would go unchecked. A draft that comes
// from an IMAP server may be a stranger's, so for one of those the reader calls ToSend.
func ToSend(draft []byte) (o Outgoing, err error) {
	if len(draft) > MaxWritten {
		return o, fault.Invalid("the message is too large: it may be %d MiB as it travels", MaxWritten>>20)
	}
	// Some servers would take a dot between bare line ends for the end of the message, and the rest for commands.
	if ends := bytes.Count(draft, []byte("\r\n")); ends != bytes.Count(draft, []byte("\r")) || ends != bytes.Count(draft, []byte("\n")) {
		draft = lineEnd.ReplaceAllLiteral(draft, []byte("\r\n"))
	}
	top, body := SplitHeader(draft)
	header, err := textproto.ReadHeader(bufio.NewReader(bytes.NewReader(top)))
	if err != nil || len(top) > maxHeaderSize {
		return o, fault.Invalid("its header cannot be read with certainty")
	}
	from, err := o.readEnvelope(header)
	if err != nil {
		return o, err
	}
	for _, name := range private {
		header.Del(name)
	}
	header.Set("Date", time.Now().Format(time.RFC1123Z))
	if idIn(header) == "" {
		header.Set("Message-Id", "<"+newID("", from)+">")
	}
	out := bytes.NewBuffer(make([]byte, 0, len(draft)+200))
	err = textproto.WriteHeader(out, header)
	if out.Write(body); !bytes.HasSuffix(out.Bytes(), []byte("\r\n")) {
		out.WriteString("\r\n")
	}
	o.Raw = out.Bytes()
	o.From = from.Email
	subject, _ := addressParser.WordDecoder.DecodeHeader(header.Get("Subject")) // it only labels the message in the outbox
	o.Subject = OneLine(cmp.Or(subject, header.Get("Subject")), MaxSubject)
	return o, err
}

func (o *Outgoing) readEnvelope(header textproto.Header) (from Address, err error) {
	var senders []Address
	for fields := header.Fields(); fields.Next(); {
		name := strings.ToLower(fields.Key())
		if strings.HasPrefix(name, "resent-") {
			return from, fault.Invalid("it has Resent fields, which name other senders or recipients")
		} else if !slices.Contains([]string{"from", "to", "cc", "bcc"}, name) || strings.TrimSpace(fields.Value()) == "" {
			continue
		}
		list, err := addressParser.ParseList(fields.Value())
		if err != nil {
			return from, fault.Invalid("its %s field is not a list of addresses", fields.Key())
		}
		for _, parsed := range list {
			a, err := Address{Email: parsed.Address}.Writable()
			if err != nil {
				return from, err
			} else if name == "from" {
				senders = append(senders, a)
			} else if !slices.ContainsFunc(o.Recipients, func(r string) bool { return strings.EqualFold(r, a.Email) }) {
				o.Recipients = append(o.Recipients, a.Email)
			}
			if len(o.Recipients) > MaxRecipients {
				return from, ErrTooManyRecipients
			}
		}
	}
	if len(senders) != 1 {
		return from, fault.Invalid("it must have exactly one From address")
	} else if len(o.Recipients) == 0 {
		return from, fault.Invalid("the message has no recipient")
	}
	return senders[0], nil
}

// ErrTooManyRecipients is a message with more than [MaxRecipients].
var ErrTooManyRecipients = fault.Invalid("a message may have %d recipients", MaxRecipients)

// SplitHeader cuts a message after its first empty line.
func SplitHeader(raw []byte) (header, body []byte) {
	end := 0
	for line := range bytes.Lines(raw) {
		end += len(line)
		if len(bytes.TrimRight(line, "\r\n")) == 0 {
			break
		}
	}
	return raw[:end], raw[end:]
}

// IDOf returns the Message-ID of what [Composed.Bytes] or [ToSend] wrote, without its angle brackets.
func IDOf(written []byte) string {
	header, _ := textproto.ReadHeader(bufio.NewReader(bytes.NewReader(written))) // both write a valid one
	return idIn(header)
}

var messageID = regexp.MustCompile(`<([^<>\s]+)>|^([^<>\s]+@[^<>\s]+)$`)

func idIn(header textproto.Header) string {
	match := messageID.FindStringSubmatch(header.Get("Message-Id"))
	if match == nil {
		return ""
	}
	return match[1] + match[2]
}
