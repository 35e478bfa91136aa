package mail

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"ambit/internal/access"
	"ambit/internal/mail/message"
	"ambit/internal/words"
)

// keptFrom is the size, in bytes, from which an attachment comes in several parts, and so is worth keeping.
const keptFrom = 16 << 10

// Attachment returns one from the IMAP server. The caller must not change its content.
func (m *Mailbox) Attachment(ctx context.Context, id string) (message.Attachment, error) {
	if err := m.ceiling.Require(access.ThreadsRead); err != nil {
		return message.Attachment{}, err
	}
	id = strings.TrimSpace(id)
	_, stored, err := m.threadOf(ctx, "attachment", id)
	if err != nil {
		return message.Attachment{}, err
	}
	number, err := strconv.Atoi(id[strings.LastIndexByte(id, '_')+1:])
	if err != nil || number < 1 {
		return message.Attachment{}, m.notFound("attachment")
	}
	if a, ok := m.service.attachment.get(id); ok {
		return a, nil
	}
	raw, err := m.raw(ctx, stored)
	if err != nil {
		return message.Attachment{}, err
	}
	a, found, err := m.service.reader.Attachment(ctx, raw, number)
	if err != nil {
		return message.Attachment{}, err
	}
	if !found {
		return message.Attachment{}, m.notFound("attachment")
	}
	if len(a.Content) >= keptFrom {
		m.service.attachment.put(id, a)
	}
	return a, nil
}

// An excerpt has at most so many bytes of text, and so many pictures, of so many bytes unless there is only one.
const (
	excerptText        = 36_000
	excerptPictures    = 4
	excerptPictureSize = 750 << 10
)

// An Excerpt is as much of a document as one result holds.
type Excerpt struct {
	Filename   string            `json:"filename"`
	Pages      int               `json:"pages,omitempty"` // that a PDF has in all
	Problem    string            `json:"problem,omitempty"`
	NextOffset int               `json:"nextOffset,omitempty"`
	Text       string            `json:"text"`
	Pictures   []message.Picture `json:"-"`
}

// ReadAttachment returns an attachment's text from an offset, with a picture of each
// page in it that has no text. With a page, from 1, it returns that page of a PDF as both.
func (m *Mailbox) ReadAttachment(ctx context.Context, id string, offset, page int) (Excerpt, error) {
	a, err := m.Attachment(ctx, id) // which checks the ceiling, before anything that is kept is used
	if err != nil {
		return Excerpt{}, err
	}
	if page < 0 {
		return Excerpt{}, errors.New("pages are numbered from 1")
	}
	doc, err := m.document(ctx, id, a, page)
	if err != nil {
		return Excerpt{}, err
	}
	if page > 1 && doc.Pages == 0 && doc.Problem == "" {
		return Excerpt{}, errors.New("only a PDF has pages: go through this file by its nextOffset")
	}
	if doc.Pages > 0 && page > doc.Pages {
		return Excerpt{}, fmt.Errorf("the page must be from 1 to %d", doc.Pages)
	}
	if offset < 0 || offset > len(doc.Text) {
		return Excerpt{}, fmt.Errorf("the offset must be from 0 to %d", len(doc.Text))
	}

	e := Excerpt{Filename: a.Filename, Pages: doc.Pages, Problem: doc.Problem}
	if doc.Picture != nil {
		e.Pictures = []message.Picture{*doc.Picture}
	}
	from, to := words.Part(doc.Text, offset, excerptText)
	for _, scan := range doc.Scans {
		if scan.Offset < from || scan.Offset >= to {
			continue
		}
		fits, err := m.addScan(ctx, &e, a, scan.Page)
		if err != nil {
			return Excerpt{}, err
		}
		if !fits {
			to = scan.Offset
		}
		if !fits || e.Problem != doc.Problem { // a page that failed may have taken long
			break
		}
	}
	e.Text = doc.Text[from:to]
	if to < len(doc.Text) {
		e.NextOffset = to
	}
	return e, nil
}

// document reads an attachment, or one page of it, unless that was the last to be read.
func (m *Mailbox) document(ctx context.Context, id string, a message.Attachment, page int) (message.Document, error) {
	key := fmt.Sprint(id, " ", page)
	if doc, ok := m.service.document.get(key); ok {
		return doc, nil
	}
	doc, err := m.service.reader.Document(ctx, a, page)
	if err == nil && (len(doc.Text) > excerptText || len(doc.Scans) > 1) {
		m.service.document.put(key, doc)
	}
	return doc, err
}

// addScan adds the picture of a page to an excerpt, unless the excerpt is full.
func (m *Mailbox) addScan(ctx context.Context, e *Excerpt, a message.Attachment, page int) (fits bool, err error) {
	if len(e.Pictures) == excerptPictures {
		return false, nil
	}
	drawn, err := m.service.reader.Document(ctx, a, page)
	if err != nil {
		return false, err
	}
	if drawn.Picture == nil {
		e.Problem = strings.TrimSpace(fmt.Sprintf("%s Page %d cannot be drawn, so ask for any later picture by its page.", e.Problem, page))
		return true, nil
	}
	size := len(drawn.Picture.Content)
	for _, p := range e.Pictures {
		size += len(p.Content)
	}
	if len(e.Pictures) > 0 && size > excerptPictureSize {
		return false, nil
	}
	e.Pictures = append(e.Pictures, *drawn.Picture)
	return true, nil
}
