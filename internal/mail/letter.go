package mail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ambit/internal/access"
	"ambit/internal/mail/internal/imapsync"
	"ambit/internal/mail/internal/index"
	"ambit/internal/mail/message"
)

// A Letter is a message as a caller gives it. An address may have a name.
type Letter struct {
	From                string
	To, Cc, Bcc         []string
	Subject, Text, HTML string
	Files               []File
}

// A File is something to attach: either its content, or an attachment of a message.
type File struct {
	Filename, MIMEType string
	Content            []byte

	AttachmentID string
	In           *Mailbox `json:"-"` // that has the attachment
}

// compose reads the addresses of a letter. A letter with no From is from sender, if that is not "".
func (m *Mailbox) compose(l Letter, sender string) (c message.Composed, err error) {
	c = message.Composed{Subject: l.Subject, Text: l.Text, HTML: l.HTML}
	if len(l.To)+len(l.Cc)+len(l.Bcc) > message.MaxRecipients {
		return c, message.ErrTooManyRecipients
	}
	if l.From = cmp.Or(l.From, sender); l.From == "" {
		return c, fmt.Errorf("give from, since you can send as more than one address; in this mailbox, that is %s", strings.Join(m.ceiling.Senders(), " or "))
	}
	if c.From, err = message.ParseAddress(l.From); err != nil {
		return c, fmt.Errorf("from: %w", err)
	}
	for _, field := range []struct {
		name  string
		texts []string
		into  *[]message.Address
	}{{"to", l.To, &c.To}, {"cc", l.Cc, &c.Cc}, {"bcc", l.Bcc, &c.Bcc}} {
		for _, text := range field.texts {
			a, err := message.ParseAddress(text)
			if err != nil {
				return c, fmt.Errorf("%s: %w", field.name, err)
			}
			*field.into = append(*field.into, a)
		}
	}
	return c, nil
}

func recipientsOf(c message.Composed) (emails []string) {
	for _, a := range slices.Concat(c.To, c.Cc, c.Bcc) {
		emails = append(emails, a.Email)
	}
	return emails
}

// attach stops as soon as there is too much, so that no list of ids fills the memory.
func attach(ctx context.Context, c *message.Composed, files []File) (err error) {
	if len(files) > message.MaxAttachments {
		return fmt.Errorf("a message may have %d attachments", message.MaxAttachments)
	}
	size := 0
	for _, f := range files {
		a := message.Attachment{Content: f.Content}
		if f.AttachmentID != "" {
			if a, err = f.In.Attachment(ctx, f.AttachmentID); err != nil {
				return err
			}
		}
		a.Filename, a.MIMEType, a.Embedded = cmp.Or(f.Filename, a.Filename), cmp.Or(f.MIMEType, a.MIMEType), false
		if size += len(a.Content); size > message.MaxAttached {
			return message.ErrTooLarge
		} else if err := message.CheckLine("an attachment's mimeType", a.MIMEType, 255); err != nil {
			return err
		}
		c.Attachments = append(c.Attachments, a)
	}
	return nil
}

// raw returns the message of an id as the IMAP server holds it.
func (m *Mailbox) raw(ctx context.Context, stored *index.Message) (raw []byte, err error) {
	if err := m.ceiling.Require(access.ThreadsRead); err != nil {
		return nil, err
	}
	err = m.onServer(ctx, func(_ context.Context, e imapsync.Editor) (err error) {
		raw, err = e.Read(stored)
		return err
	})
	return raw, err
}

func isIn(stored *index.Message, role index.Role) bool {
	return slices.ContainsFunc(stored.Copies, func(c index.Located) bool { return c.Folder.Role == role })
}

// receives reports whether mail to an address comes to this mailbox: it is one of the
// mailbox's own, perhaps with a tag as in help+shop@example.com, RFC 5233. That grants nothing.
func (m *Mailbox) receives(address string) bool {
	local, domain, _ := strings.Cut(address, "@")
	user, _, _ := strings.Cut(local, "+")
	return m.ceiling.IsNamed(address) || m.ceiling.IsNamed(user+"@"+domain)
}

// isOwn is false for a contact form's message, which is from the mailbox and is to be answered elsewhere.
func (m *Mailbox) isOwn(stored *index.Message) bool {
	return isIn(stored, index.Sent) || len(stored.From) > 0 && !slices.ContainsFunc(slices.Concat(stored.From, stored.ReplyTo), func(a message.Address) bool { return !m.ceiling.IsNamed(a.Email) })
}

// toAnswer returns the message of an id or, for a whole thread, the latest that was received.
func (m *Mailbox) toAnswer(ctx context.Context, id string, wholeThread bool) (*index.Message, error) {
	if err := m.ceiling.Require(access.ThreadsRead); err != nil {
		return nil, err
	}
	if !wholeThread {
		_, named, err := m.threadOf(ctx, "message", id)
		if err != nil {
			return nil, err
		}
		return named, m.index.Load(ctx, []*index.Message{named})
	}
	thread, _, err := m.threadOf(ctx, "thread", id)
	if err != nil {
		return nil, err
	}
	var latest *index.Message
	for _, stored := range slices.Backward(thread) {
		if isIn(stored, index.Drafts) {
			continue
		}
		if err := m.index.Load(ctx, []*index.Message{stored}); err != nil || !m.isOwn(stored) {
			return stored, err
		}
		latest = cmp.Or(latest, stored)
	}
	if latest == nil {
		return nil, errors.New("that thread holds only drafts, so there is nothing to answer")
	}
	return latest, nil
}

func headerOf(stored *index.Message) message.Header {
	return message.Header{Subject: stored.Subject, From: stored.From, Date: stored.Date, ID: stored.ID, References: stored.References}
}

// answer makes c a reply. If it has no To, that is whom the original asks for.
func (m *Mailbox) answer(c *message.Composed, original *index.Message, all bool) error {
	c.Answer(headerOf(original))
	c.Quote(message.Message{Header: headerOf(original), Text: original.Text})
	add := func(into *[]message.Address, addresses []message.Address, evenOwn bool) error {
		for _, a := range addresses {
			writable, err := a.Writable()
			if err != nil {
				return fmt.Errorf("the message names %q, which cannot be written to: give the recipients yourself", a.String())
			}
			known := slices.ContainsFunc(recipientsOf(*c), func(email string) bool { return strings.EqualFold(email, writable.Email) })
			if !known && (evenOwn || !m.receives(writable.Email)) {
				*into = append(*into, writable)
			}
		}
		return nil
	}
	var err error
	switch {
	case len(c.To) > 0:
	case m.isOwn(original):
		err = add(&c.To, original.To, true)
	case len(original.ReplyTo) > 0:
		err = add(&c.To, original.ReplyTo, true)
	default:
		err = add(&c.To, original.From, true)
	}
	if err == nil && all {
		err = add(&c.Cc, slices.Concat(original.To, original.Cc), false)
	}
	return err
}
