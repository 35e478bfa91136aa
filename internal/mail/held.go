package mail

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"ambit/internal/access"
	"ambit/internal/mail/internal/outbox"
	"ambit/internal/mail/message"
	"ambit/internal/mail/provider"
)

// ReviewPath returns the path of the console's page on which a send is approved.
func ReviewPath(m access.Mailbox, id string) string {
	return "/mailboxes/" + string(m.ID()) + "/held/" + id
}

// Waiting returns which of some mailboxes hold messages that their ceilings could approve, and how many that is in all.
func (s *Service) Waiting(ctx context.Context, among []access.Mailbox) (mailboxes []access.ConnectionID, messages int, err error) {
	held, err := s.outbox.HeldFor(ctx, among...)
	for _, m := range among {
		if n := len(held[m.ID()]); n > 0 {
			mailboxes = append(mailboxes, m.ID())
			messages += n
		}
	}
	return mailboxes, messages, err
}

// A Held is a send that waits for approval, or that has done so.
type Held struct {
	Receipt
	Path          string // of its page
	From, Subject string
	Asker         access.Identity // zero if their credential has been removed
	IsRule        bool            // a rule of theirs made it
	Approver      string

	Asked, Expires time.Time
	Wanted         time.Time // when it is to go, or zero for at once
}

// Held returns the messages that the ceiling could approve, oldest first.
func (m *Mailbox) Held(ctx context.Context) ([]Held, error) {
	if err := m.ceiling.Require(access.ThreadsRead); err != nil {
		return nil, err
	}
	sends, err := m.service.outbox.HeldFor(ctx, m.ceiling)
	if err != nil {
		return nil, err
	}
	var all []Held
	for _, s := range sends[m.ceiling.ID()] {
		h, err := m.held(ctx, s)
		if err != nil {
			return nil, err
		}
		all = append(all, h)
	}
	return all, nil
}

func (m *Mailbox) held(ctx context.Context, s *outbox.Send) (h Held, err error) {
	h = Held{Receipt: m.receipt(s), From: s.From, Subject: s.Subject, Approver: s.Approver, Asked: s.Created, Expires: s.Starts, Wanted: s.SendAt}
	h.Path = ReviewPath(m.ceiling, h.ID)
	h.Asker, h.IsRule, err = m.service.outbox.Asker(ctx, s)
	return h, err
}

// A Review is all that a person needs to decide on a send. Once it is no longer held, only its Held is set.
type Review struct {
	Held
	Proof      Proof
	Addressees []Addressee
	Earlier    []Message // the end of the thread that it answers
	MayDecline bool
}

// An Addressee is a recipient of a message that is under review.
type Addressee struct {
	message.Address
	Field     string // To, Cc or Bcc
	IsOutside bool   // of the mailbox's own domains
	IsNew     bool   // the mailbox has never written to them
}

// earlierShown is how many messages of its thread a review has.
const earlierShown = 3

// Review reads a send from the bytes that would leave.
func (m *Mailbox) Review(ctx context.Context, id string) (r Review, err error) {
	s, err := m.anyonesSend(ctx, id)
	if err != nil {
		return Review{}, err
	}
	r.Held, err = m.held(ctx, s)
	if err != nil || !r.IsHeld() {
		return r, err
	}
	r.Proof, err = m.heldProof(ctx, s)
	if err != nil {
		return Review{}, err
	}
	r.Proof.Refusal = m.service.outbox.MayApprove(ctx, m.ceiling, s, s.Addresses())
	r.MayDecline = m.ceiling.RequireApprover(s.From, s.Addresses()...) == nil
	r.Addressees, err = m.addresseesOf(ctx, r.Proof, s.Addresses())
	if err != nil || s.Original.Digest == "" {
		return r, err
	}
	thread, err := m.Thread(ctx, m.id(messageID, s.Original.Digest), Reading{Last: earlierShown})
	if errors.Is(err, ErrNotFound) {
		return r, nil
	}
	r.Earlier = thread.Messages
	return r, err
}

func (m *Mailbox) heldProof(ctx context.Context, s *outbox.Send) (Proof, error) {
	raw, err := m.service.outbox.Message(ctx, s, writeCopies)
	if err != nil {
		return Proof{}, err
	}
	p, err := m.proofOf(ctx, raw)
	p.Bcc = p.hidden(s.Addresses())
	return p, err
}

// HeldProof returns the message of a send that is held, with its HTML and its attachments.
func (m *Mailbox) HeldProof(ctx context.Context, id string) (Proof, error) {
	s, err := m.anyonesSend(ctx, id)
	if err != nil {
		return Proof{}, err
	}
	return m.heldProof(ctx, s)
}

// HeldBytes returns a send that is held exactly as it would leave.
func (m *Mailbox) HeldBytes(ctx context.Context, id string) ([]byte, error) {
	s, err := m.anyonesSend(ctx, id)
	if err != nil {
		return nil, err
	}
	return m.service.outbox.Message(ctx, s, writeCopies)
}

// addresseesOf goes by the envelope, so that nobody who would get the message is left out.
func (m *Mailbox) addresseesOf(ctx context.Context, p Proof, envelope []string) ([]Addressee, error) {
	var all []Addressee
	for _, email := range envelope {
		isKnown, err := m.index.HasWrittenTo(ctx, email)
		if err != nil {
			return nil, err
		}
		a := Addressee{Address: message.Address{Email: email}, Field: "Bcc", IsOutside: m.isOutside(email), IsNew: !isKnown && !m.receives(email)}
		isNamed := func(named message.Address) bool { return named.Email == email }
		if i := slices.IndexFunc(p.To, isNamed); i >= 0 {
			a.Address = p.To[i]
			a.Field = "To"
		} else if i := slices.IndexFunc(p.Cc, isNamed); i >= 0 {
			a.Address = p.Cc[i]
			a.Field = "Cc"
		}
		all = append(all, a)
	}
	return all, nil
}

// isOutside reports whether an address is at none of the mailbox's domains. A provider's domain, such as gmail.com, is nobody's own.
func (m *Mailbox) isOutside(email string) bool {
	var own access.Patterns
	for _, address := range append(m.ceiling.Senders(), m.ceiling.Address()) {
		if _, isShared := provider.Of(address); !isShared {
			_, domain, _ := strings.Cut(address, "@")
			own = append(own, access.Pattern("*@"+domain))
		}
	}
	return !own.Match(email) && !m.receives(email)
}
