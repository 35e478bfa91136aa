package mail

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ambit/internal/access"
	"ambit/internal/mail/internal/index"
	"ambit/internal/mail/internal/outbox"
	"ambit/internal/mail/message"
	"ambit/internal/mail/template"
)

// DefaultSendLimit is in messages an hour, for each credential.
const DefaultSendLimit = 500

// A Sending is a call to send. At most one of the ids is given, and no template with one.
type Sending struct {
	Letter
	IdempotencyKey string

	ReplyToThread, ReplyToMessage string
	All                           bool // of the original's recipients get the reply
	Forward                       string

	Template  string
	Variables map[string]string
}

// A Receipt is how far a message has got.
type Receipt struct {
	ID         string             `json:"id"`
	Status     outbox.Status      `json:"status"`
	Recipients []outbox.Recipient `json:"recipients"`
	Warning    string             `json:"warning,omitempty"`
}

// HasFailed reports whether nobody got the message, or will.
func (r Receipt) HasFailed() bool { return r.Status == outbox.Failed }

// IsQueued reports whether the message is still to be tried for some recipient.
func (r Receipt) IsQueued() bool { return r.Status == outbox.Queued }

func (m *Mailbox) receipt(s *outbox.Send) Receipt {
	r := Receipt{m.id(sendID, s.ID), s.Status(), s.Recipients, s.Warning}
	switch {
	case r.Status == outbox.Queued:
		r.Warning += " It is stored and will be tried until it goes, so do not send it again."
	case r.Status == outbox.Unknown:
		r.Warning += " It may have arrived, so it will not be sent again. Check before you repeat it."
	case r.Status == outbox.Sent && slices.ContainsFunc(s.Recipients, func(r outbox.Recipient) bool { return r.Status == outbox.Failed }):
		r.Warning += " Some recipients did not get it."
	}
	r.Warning = strings.TrimSpace(r.Warning)
	return r
}

// Send stores a message, tries it at once, and returns how that went. After an error, nothing was stored.
func (m *Mailbox) Send(ctx context.Context, s Sending) (Receipt, error) {
	if err := m.ceiling.Require(access.EmailsSend); err != nil {
		return Receipt{}, err
	} else if err := message.CheckLine("the idempotencyKey", s.IdempotencyKey, 255); err != nil {
		return Receipt{}, err
	}
	var request outbox.Request
	if s.IdempotencyKey != "" {
		arguments, _ := json.Marshal(s) // strings and bytes always encode
		request = outbox.Request{Key: "call " + s.IdempotencyKey, Digest: index.Digest(arguments)}
	}
	var needs access.Permissions
	if s.ReplyToThread+s.ReplyToMessage+s.Forward != "" {
		needs = access.NewPermissions(access.ThreadsRead)
	}
	return m.sendOnce(ctx, needs, request, func() ([]byte, error) { return m.write(ctx, s) })
}

// sendOnce answers a repeated request without writing the message again, since its thread or draft may have changed.
func (m *Mailbox) sendOnce(ctx context.Context, needs access.Permissions, r outbox.Request, write func() ([]byte, error)) (Receipt, error) {
	s, err := m.queue(ctx, needs, r, write)
	if err != nil {
		return Receipt{}, err
	}
	return m.receipt(m.service.outbox.Await(ctx, s)), nil
}

// queue is the one way into the outbox. What is checked is read from the bytes that will leave.
func (m *Mailbox) queue(ctx context.Context, needs access.Permissions, r outbox.Request, write func() ([]byte, error)) (*outbox.Send, error) {
	if s, err := m.service.outbox.Earlier(ctx, m.ceiling, r); s != nil || err != nil {
		return s, err
	}
	raw, err := write()
	if err != nil {
		return nil, err
	}
	out, err := m.toSend(ctx, raw, r.Draft != "")
	if err != nil {
		return nil, err
	}
	return m.service.outbox.Queue(ctx, m.ceiling, needs, r, out)
}

// toSend leaves a draft to the reader, since a mail program can put anyone's message in Drafts.
func (m *Mailbox) toSend(ctx context.Context, raw []byte, isDraft bool) (message.Outgoing, error) {
	if !isDraft {
		return message.ToSend(raw)
	}
	out, err := m.service.reader.ToSend(ctx, raw)
	if err != nil {
		return out, fmt.Errorf("the draft cannot be sent: %w", err)
	}
	return out, nil
}

func (m *Mailbox) write(ctx context.Context, s Sending) ([]byte, error) {
	sole, _ := m.ceiling.SoleSender()
	c, err := m.compose(s.Letter, sole)
	if err == nil { // the outbox would refuse it too, but only after the work and the faults below
		err = m.ceiling.RequireSend(c.From.Email, recipientsOf(c)...)
	}
	if err == nil {
		err = m.fill(ctx, &c, s)
	}
	if err == nil {
		err = attach(ctx, &c, s.Files)
	}
	if err != nil {
		return nil, err
	}
	return c.Bytes()
}

// fill adds what comes from a template or from another message.
func (m *Mailbox) fill(ctx context.Context, c *message.Composed, s Sending) error {
	switch {
	case s.Template != "":
		t, err := m.service.templates.In(m.ceiling.Workspace()).ToSend(ctx, s.Template)
		if err != nil {
			return err
		}
		return render(c, t, s.Variables)
	case s.Forward != "":
		_, stored, err := m.threadOf(ctx, "message", s.Forward)
		if err != nil {
			return err
		}
		raw, err := m.raw(ctx, stored)
		if err != nil {
			return err
		}
		original, err := m.service.reader.Open(ctx, raw)
		if err != nil {
			return err
		}
		c.Forward(original, raw)
		return nil
	case s.ReplyToThread != "" && s.ReplyToMessage != "":
		return errors.New("give threadId or messageId, not both")
	case s.ReplyToThread+s.ReplyToMessage != "":
		original, err := m.toAnswer(ctx, cmp.Or(s.ReplyToThread, s.ReplyToMessage), s.ReplyToThread != "")
		if err != nil {
			return err
		}
		return m.answer(c, original, s.All)
	}
	return nil
}

func render(c *message.Composed, t template.Template, variables map[string]string) error {
	filled, err := t.Render(variables)
	c.Subject, c.Text, c.HTML = filled.Subject, filled.Text, filled.HTML
	return err
}

// SendStatus returns how far a message has got, if this credential sent it.
func (m *Mailbox) SendStatus(ctx context.Context, id string) (Receipt, error) {
	if err := m.ceiling.Require(access.EmailsSend); err != nil {
		return Receipt{}, err
	}
	s, err := m.service.outbox.Find(ctx, m.ceiling, m.Within(id))
	if s == nil {
		return Receipt{}, cmp.Or(err, fmt.Errorf("send %w", ErrNotFound))
	}
	return m.receipt(s), nil
}
