package mail

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"ambit/internal/access"
	"ambit/internal/mail/internal/imapsync"
	"ambit/internal/mail/internal/index"
	"ambit/internal/mail/internal/outbox"
	"ambit/internal/mail/message"
	"ambit/internal/memory"
)

// A Drafting is a call to save a draft.
type Drafting struct {
	Letter
	Replaces  string // the id of a draft, whose thread the new one stays in
	InReplyTo string // the id of a message or a thread
}

// A SavedDraft is a draft in the Drafts folder.
type SavedDraft struct {
	DraftID string `json:"draftId"`
	Warning string `json:"warning,omitempty"`
}

// draft finds a message only if it is in Drafts, so that no call can delete received mail.
func (m *Mailbox) draft(ctx context.Context, id string) (*index.Message, error) {
	_, stored, err := m.threadOf(ctx, "draft", id)
	if err != nil {
		return nil, err
	}
	if !isIn(stored, index.Drafts) {
		return nil, m.notFound("draft")
	}
	return stored, nil
}

// SaveDraft adds a draft, and only then deletes the draft that it replaces.
func (m *Mailbox) SaveDraft(ctx context.Context, d Drafting) (SavedDraft, error) {
	if err := m.ceiling.Require(access.DraftsWrite); err != nil {
		return SavedDraft{}, err
	}
	old, err := m.replacedBy(ctx, d)
	if err != nil {
		return SavedDraft{}, err
	}
	written, err := m.writeDraft(ctx, d, old)
	if err != nil {
		return SavedDraft{}, err
	}
	raw, err := memory.ParkBytes(ctx, written)
	if err != nil {
		return SavedDraft{}, err
	}
	defer raw.Close()
	var saved SavedDraft
	err = m.onServer(context.WithoutCancel(ctx), func(ctx context.Context, e imapsync.Editor) error {
		filed, err := e.File(ctx, index.Drafts, raw, 0)
		if err != nil {
			return err
		}
		saved.DraftID = m.id(draftID, filed.Digest)
		if old != nil {
			saved.Warning = m.discardReplaced(ctx, e, old)
		}
		return nil
	})
	if err != nil {
		return SavedDraft{}, err
	}
	return saved, nil
}

// replacedBy returns nil if the new draft replaces none.
func (m *Mailbox) replacedBy(ctx context.Context, d Drafting) (*index.Message, error) {
	if d.Replaces == "" {
		return nil, nil
	}
	return m.draft(ctx, d.Replaces)
}

// discardReplaced returns a warning if the old draft stays on the server. If only the index fails, the sync mends it.
func (m *Mailbox) discardReplaced(ctx context.Context, e imapsync.Editor, old *index.Message) (warning string) {
	err := e.DiscardDraft(ctx, old)
	if err == nil || imapsync.IsInternal(err) {
		return ""
	}
	return "The earlier draft could not be deleted: " + m.shown(imapsync.Explain(err)).Error() + "."
}

func (m *Mailbox) writeDraft(ctx context.Context, d Drafting, old *index.Message) ([]byte, error) {
	c, err := m.compose(d.Letter, m.ceiling.Senders()[0])
	if err != nil {
		return nil, err
	}
	if err := m.putInThread(ctx, &c, d.InReplyTo, old); err != nil {
		return nil, err
	}
	if err := m.ceiling.RequireDraft(c.From.Email, recipientsOf(c)...); err != nil {
		return nil, err
	}
	if err := m.attach(ctx, &c, d.Files); err != nil {
		return nil, err
	}
	return c.Bytes()
}

// putInThread makes a draft a reply, or else keeps it in the thread of the draft that it replaces, if any.
func (m *Mailbox) putInThread(ctx context.Context, c *message.Composed, inReplyTo string, old *index.Message) error {
	if inReplyTo != "" {
		isThread := strings.HasPrefix(strings.TrimSpace(inReplyTo), threadID)
		original, err := m.toAnswer(ctx, inReplyTo, isThread)
		if err != nil {
			return err
		}
		return m.answer(c, original, false)
	}
	if old == nil {
		return nil
	}
	if err := m.index.Load(ctx, []*index.Message{old}); err != nil {
		return err
	}
	c.References = old.References
	c.IsReply = true
	return nil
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
	var isThere bool
	err = m.onServer(context.WithoutCancel(ctx), func(ctx context.Context, e imapsync.Editor) (err error) {
		isThere, err = e.HasDraft(stored)
		if err != nil || !isThere {
			return err
		}
		return e.DiscardDraft(ctx, stored)
	})
	if err != nil {
		return err
	}
	if !isThere { // the index is behind the server
		return m.notFound("draft")
	}
	return nil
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
	request := outbox.Request{Needs: access.NewPermissions(access.ThreadsRead), Draft: digest}
	return m.sendOnce(ctx, request, func() ([]byte, error) {
		stored, err := m.draft(ctx, id)
		if err != nil {
			return nil, err
		}
		raw, _, err := m.load(ctx, stored, writeCopies)
		if errors.Is(err, imapsync.ErrStale) {
			return nil, fmt.Errorf("draft %w: another program has just changed or deleted it", ErrNotFound)
		}
		return raw, err
	})
}
