package mail

import (
	"bytes"
	"context"
	"slices"
	"time"

	"ambit/internal/access"
	"ambit/internal/mail/internal/index"
	"ambit/internal/mail/internal/outbox"
	"ambit/internal/mail/message"
)

// reviewed is how many drafts or sends a person is shown.
const reviewed = 100

// Drafts returns the newest drafts, without their text.
func (m *Mailbox) Drafts(ctx context.Context) ([]Message, error) {
	listed, err := m.Threads(ctx, Listing{Folder: string(index.Drafts), Limit: reviewed})
	if err != nil {
		return nil, err
	}
	var drafts []Message
	for _, summary := range listed.Threads {
		thread, _, err := m.threadOf(ctx, "thread", summary.ID)
		if err != nil {
			return nil, err
		}
		thread = slices.DeleteFunc(thread, func(stored *index.Message) bool { return !isIn(stored, index.Drafts) })
		if err := m.visible.Load(ctx, thread); err != nil {
			return nil, err
		}
		for _, stored := range slices.Backward(thread) {
			drafts = append(drafts, m.show(stored))
		}
	}
	return drafts, nil
}

// A Proof is a draft as it would leave, for a person to read first.
type Proof struct {
	message.Message
	Refusal error // why this ceiling cannot send it, if it cannot
}

// Proof reads a draft from the IMAP server, and trims nothing.
func (m *Mailbox) Proof(ctx context.Context, id string) (Proof, error) {
	if err := m.ceiling.Require(access.ThreadsRead); err != nil {
		return Proof{}, err
	}
	stored, err := m.draft(ctx, id)
	if err != nil {
		return Proof{}, err
	}
	raw, _, err := m.load(ctx, stored, writeCopies)
	if err != nil {
		return Proof{}, err
	}
	p, err := m.proofOf(ctx, raw)
	if err != nil {
		return Proof{}, err
	}
	out, err := m.service.reader.ToSend(ctx, raw)
	if err != nil {
		p.Refusal = err
		return p, nil //nolint:nilerr // a person may still read a draft that cannot be sent
	}
	p.Refusal = m.ceiling.RequireSend(out.From, out.Recipients...)
	p.Bcc = p.hidden(out.Recipients)
	return p, nil
}

func (m *Mailbox) proofOf(ctx context.Context, raw []byte) (Proof, error) {
	opened, err := m.service.reader.Open(ctx, raw)
	if err != nil {
		return Proof{}, err
	}
	p := Proof{Message: opened}
	if p.HTML == "" && bytes.Contains(bytes.ToLower(raw), []byte("text/html")) {
		p.Problem += " It may have an HTML version that is too large or too intricate to show here."
	}
	return p, nil
}

// hidden returns those of an envelope's recipients that the To and Cc fields are not seen to name.
func (p Proof) hidden(recipients []string) (hidden []message.Address) {
	for _, email := range recipients {
		if !slices.ContainsFunc(slices.Concat(p.To, p.Cc), func(a message.Address) bool { return a.Email == email }) {
			hidden = append(hidden, message.Address{Email: email})
		}
	}
	return hidden
}

// An Outgoing is a row of a mailbox's outbox.
type Outgoing struct {
	Receipt
	From, Subject   string
	Created, Starts time.Time
}

// IsWaiting reports whether the message has yet to leave for some recipient.
func (o Outgoing) IsWaiting() bool {
	return o.Status == outbox.Queued || o.Status == outbox.Scheduled || o.IsHeld()
}

// Outbox returns the newest sends from the mailbox, whoever made them.
func (m *Mailbox) Outbox(ctx context.Context) ([]Outgoing, error) {
	if err := m.ceiling.Require(access.ThreadsRead); err != nil {
		return nil, err
	}
	sends, err := m.service.outbox.Newest(ctx, m.ceiling, reviewed)
	if err != nil {
		return nil, err
	}
	var all []Outgoing
	for _, s := range sends {
		all = append(all, Outgoing{Receipt: m.receipt(s), From: s.From, Subject: s.Subject, Created: s.Created, Starts: s.Starts})
	}
	return all, nil
}

// CancelAnyones is [Mailbox.CancelSend] for a person who sees the mailbox's outbox, whoever made the send.
func (m *Mailbox) CancelAnyones(ctx context.Context, id string) (Receipt, error) {
	if err := m.ceiling.Require(access.EmailsSend, access.ThreadsRead); err != nil {
		return Receipt{}, err
	}
	s, err := m.anyonesSend(ctx, id)
	if err != nil {
		return Receipt{}, err
	}
	return m.cancel(ctx, s)
}

func (m *Mailbox) anyonesSend(ctx context.Context, id string) (*outbox.Send, error) {
	if err := m.ceiling.Require(access.ThreadsRead); err != nil {
		return nil, err
	}
	s, err := m.service.outbox.FindAnyones(ctx, m.ceiling, m.Within(id))
	if err == nil && s == nil {
		return nil, errNoSend
	}
	return s, err
}
