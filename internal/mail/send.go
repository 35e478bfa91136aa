package mail

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"ambit/internal/access"
	"ambit/internal/fault"
	"ambit/internal/mail/internal/index"
	"ambit/internal/mail/internal/outbox"
	"ambit/internal/mail/message"
	"ambit/internal/mail/template"
)

// DefaultSendLimit is in messages an hour, for each credential.
const DefaultSendLimit = 500

// A Sending is a call to send. At most one of the ids is given, and no template with one.
//
// The outbox stores a digest of its JSON with each idempotency key. A change to the
// JSON would make a repeat of an earlier call look like a different message.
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
	return Receipt{ID: m.id(sendID, s.ID), Status: s.Status(), Recipients: s.Recipients, Warning: s.Warning}
}

// advised returns r with what its sender should do next.
func (r Receipt) advised() Receipt {
	anyFailed := slices.ContainsFunc(r.Recipients, func(to outbox.Recipient) bool { return to.Status == outbox.Failed })
	switch {
	case r.Status == outbox.Queued:
		r.Warning += " It is stored and will be tried until it goes, so do not send it again."
	case r.Status == outbox.Unknown:
		r.Warning += " It may have arrived, so it will not be sent again. Check before you repeat it."
	case r.Status == outbox.Sent && anyFailed:
		r.Warning += " Some recipients did not get it."
	}
	r.Warning = strings.TrimSpace(r.Warning)
	return r
}

// Send stores a message, tries it at once, and returns how that went. After an error, nothing was stored.
func (m *Mailbox) Send(ctx context.Context, s Sending) (Receipt, error) {
	if err := m.ceiling.Require(access.EmailsSend); err != nil {
		return Receipt{}, err
	}
	if err := message.CheckLine("the idempotencyKey", s.IdempotencyKey, 255); err != nil {
		return Receipt{}, err
	}
	return m.sendOnce(ctx, s.request(), func() ([]byte, error) { return m.write(ctx, s) })
}

func (s Sending) isReply() bool { return s.ReplyToThread != "" || s.ReplyToMessage != "" }

func (s Sending) request() outbox.Request {
	var r outbox.Request
	if s.isReply() || s.Forward != "" {
		r.Needs = access.NewPermissions(access.ThreadsRead)
	}
	if s.IdempotencyKey != "" {
		arguments, _ := json.Marshal(s) // strings and bytes always encode
		r.Key = "call " + s.IdempotencyKey
		r.Digest = index.Digest(arguments)
	}
	return r
}

// sendOnce queues a message, makes the first attempt, and returns how that went.
func (m *Mailbox) sendOnce(ctx context.Context, r outbox.Request, write func() ([]byte, error)) (Receipt, error) {
	s, err := m.queue(ctx, r, write)
	if err != nil {
		return Receipt{}, err
	}
	s = m.service.outbox.TryNow(ctx, s)
	return m.receipt(s).advised(), nil
}

// queue is the one way into the outbox. The sender and the recipients that are checked are read from the bytes
// that will leave. A repeated request is not written again, since its thread or its draft may have changed.
func (m *Mailbox) queue(ctx context.Context, r outbox.Request, write func() ([]byte, error)) (*outbox.Send, error) {
	earlier, err := m.service.outbox.Earlier(ctx, m.ceiling, r)
	if err != nil {
		return nil, err
	}
	if earlier != nil {
		return earlier, nil
	}
	raw, err := write()
	if err != nil {
		return nil, err
	}
	out, err := m.toSend(ctx, raw, r.Draft != "")
	if err != nil {
		return nil, err
	}
	return m.service.outbox.Queue(ctx, m.ceiling, r, out)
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
	if err != nil {
		return nil, err
	}
	// The outbox checks this too. To check it first spares the work below, and reports a refusal before any other fault.
	if err := m.ceiling.RequireSend(c.From.Email, recipientsOf(c)...); err != nil {
		return nil, err
	}
	if err := m.fill(ctx, &c, s); err != nil {
		return nil, err
	}
	if err := m.attach(ctx, &c, s.Files); err != nil {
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
		return m.forward(ctx, c, s.Forward)
	case s.ReplyToThread != "" && s.ReplyToMessage != "":
		return fault.Invalid("give threadId or messageId, not both")
	case s.isReply():
		original, err := m.toAnswer(ctx, cmp.Or(s.ReplyToThread, s.ReplyToMessage), s.ReplyToThread != "")
		if err != nil {
			return err
		}
		return m.answer(c, original, s.All)
	}
	return nil
}

// forward checks the ceiling before it looks, so that a caller who may not read cannot learn whether the message exists.
func (m *Mailbox) forward(ctx context.Context, c *message.Composed, id string) error {
	if err := m.ceiling.Require(access.ThreadsRead); err != nil {
		return err
	}
	_, stored, err := m.threadOf(ctx, "message", id)
	if err != nil {
		return err
	}
	raw, _, err := m.load(ctx, stored, writeCopies)
	if err != nil {
		return err
	}
	original, err := m.service.reader.Open(ctx, raw)
	if err != nil {
		return err
	}
	c.Forward(original, raw)
	return nil
}

func render(c *message.Composed, t template.Template, variables map[string]string) error {
	filled, err := t.Render(variables)
	if err != nil {
		return err
	}
	c.Subject = filled.Subject
	c.Text = filled.Text
	c.HTML = filled.HTML
	return nil
}

// SendStatus returns how far a message has got, if this credential sent it.
func (m *Mailbox) SendStatus(ctx context.Context, id string) (Receipt, error) {
	if err := m.ceiling.Require(access.EmailsSend); err != nil {
		return Receipt{}, err
	}
	s, err := m.service.outbox.Find(ctx, m.ceiling, m.Within(id))
	if err != nil {
		return Receipt{}, err
	}
	if s == nil {
		return Receipt{}, fmt.Errorf("send %w", ErrNotFound)
	}
	return m.receipt(s).advised(), nil
}
