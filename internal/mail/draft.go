package mail

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/emersion/go-imap/v2"

	"ambit/internal/access"
	"ambit/internal/mail/internal/imapsync"
	"ambit/internal/mail/internal/index"
	"ambit/internal/mail/internal/outbox"
)

// A Drafting is a call to save a draft.
type Drafting struct {
	Letter
	Replaces  string // the id of a draft, whose thread the new one stays in
	InReplyTo string // the id of a message or a thread
}

// A SavedDraft is one in the Drafts folder.
type SavedDraft struct {
	DraftID string `json:"draftId"`
	Warning string `json:"warning,omitempty"`
}

// draft finds a message only if it is in Drafts, so that no tool can delete received mail.
func (m *Mailbox) draft(ctx context.Context, id string) (*index.Message, error) {
	_, stored, err := m.threadOf(ctx, "draft", id)
	if err == nil && !isIn(stored, index.Drafts) {
		return nil, m.notFound("draft")
	}
	return stored, err
}

// SaveDraft adds a draft, and only then deletes the one that it replaces.
func (m *Mailbox) SaveDraft(ctx context.Context, d Drafting) (saved SavedDraft, err error) {
	if err := m.ceiling.Require(access.DraftsWrite); err != nil {
		return saved, err
	}
	var old *index.Message
	if d.Replaces != "" {
		if old, err = m.draft(ctx, d.Replaces); err != nil {
			return saved, err
		}
	}
	raw, err := m.writeDraft(ctx, d, old)
	if err != nil {
		return saved, err
	}
	err = m.onServer(context.WithoutCancel(ctx), func(ctx context.Context, e imapsync.Editor) error {
		digest, err := e.File(ctx, index.Drafts, raw, imap.FlagDraft, imap.FlagSeen)
		if saved.DraftID = m.id(draftID, digest); err != nil || old == nil {
			return err
		}
		if err := e.DiscardDraft(ctx, old); err != nil && !imapsync.IsInternal(err) {
			saved.Warning = "The earlier draft could not be deleted: " + imapsync.Explain(err).Error() + "."
		}
		return nil
	})
	return saved, err
}

func (m *Mailbox) writeDraft(ctx context.Context, d Drafting, old *index.Message) ([]byte, error) {
	c, err := m.compose(d.Letter, m.ceiling.Senders()[0])
	if err != nil {
		return nil, err
	}
	if d.InReplyTo != "" {
		original, err := m.toAnswer(ctx, d.InReplyTo, strings.HasPrefix(strings.TrimSpace(d.InReplyTo), threadID))
		if err == nil {
			err = m.answer(&c, original, false)
		}
		if err != nil {
			return nil, err
		}
	} else if old != nil {
		if err := m.index.Load(ctx, []*index.Message{old}); err != nil {
			return nil, err
		}
		c.References, c.IsReply = old.References, true
	}
	if err := m.ceiling.RequireDraft(c.From.Email, recipientsOf(c)...); err != nil {
		return nil, err
	}
	if err := attach(ctx, &c, d.Files); err != nil {
		return nil, err
	}
	return c.Bytes()
}

// DeleteDraft deletes a draft for good.
func (m *Mailbox) DeleteDraft(ctx context.Context, id string) error {
	if err := m.ceiling.Require(access.DraftsWrite); err != nil {
		return err
	}
	stored, err := m.draft(ctx, id)
	if err != nil {
		return err
	}
	return m.onServer(context.WithoutCancel(ctx), func(ctx context.Context, e imapsync.Editor) error { return e.DiscardDraft(ctx, stored) })
}

// SendDraft sends a draft as the IMAP server holds it, once, and deletes it when it has gone.
func (m *Mailbox) SendDraft(ctx context.Context, id string) (Receipt, error) {
	if err := m.ceiling.Require(access.EmailsSend, access.ThreadsRead); err != nil {
		return Receipt{}, err
	}
	digest := m.Within(id)
	if digest == "" {
		return Receipt{}, m.notFound("draft")
	}
	return m.sendOnce(ctx, access.NewPermissions(access.ThreadsRead), outbox.Request{Draft: digest}, func() ([]byte, error) {
		stored, err := m.draft(ctx, id)
		if err != nil {
			return nil, err
		}
		raw, err := m.raw(ctx, stored)
		if errors.Is(err, imapsync.ErrStale) {
			return nil, fmt.Errorf("draft %w: another program has just changed or deleted it", ErrNotFound)
		}
		return raw, err
	})
}
