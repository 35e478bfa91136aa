package mail

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ambit/internal/access"
	"ambit/internal/mail/internal/index"
	"ambit/internal/mail/message"
	"ambit/internal/words"
)

const (
	// A page is made from at most so many messages, and so many bytes of their text before trimming.
	pageMessages, pageSource = 50, 1 << 20

	shownAddresses = 100 // in one field
)

// A Thread is a page of one, oldest first.
type Thread struct {
	ID           string    `json:"id"`
	Subject      string    `json:"subject"`
	MessageCount int       `json:"messageCount"`
	NextCursor   string    `json:"nextCursor,omitempty"`
	Messages     []Message `json:"messages"`
}

// A Message is one of a thread, or a part of a long one.
type Message struct {
	ID          string       `json:"id"`
	DraftID     string       `json:"draftId,omitempty"`
	From        string       `json:"from"`
	ReplyTo     []string     `json:"replyTo,omitempty"`
	To          []string     `json:"to"`
	Cc          []string     `json:"cc"`
	Bcc         []string     `json:"bcc,omitempty"`
	Date        string       `json:"date"`
	Subject     string       `json:"subject"`
	Folders     []string     `json:"folders"`
	Unread      bool         `json:"unread"`
	Starred     bool         `json:"starred,omitempty"`
	Labels      []string     `json:"labels,omitempty"`
	Text        string       `json:"text"`
	Continues   bool         `json:"continues,omitempty"` // the rest of the text is on the next page
	Problem     string       `json:"problem,omitempty"`
	Attachments []Attachment `json:"attachments"`
}

// An Attachment is one of a message.
type Attachment struct {
	ID       string `json:"id"`
	Filename string `json:"filename"`
	MIMEType string `json:"mimeType"`
	Size     int    `json:"size"`
	Within   string `json:"within,omitempty"` // the id of the attachment that holds it
	Problem  string `json:"problem,omitempty"`
}

var errStaleCursor = errors.New("the cursor is not from this thread, or its message has gone: start again without one")

// Thread returns a page of the thread that holds the message of an id. It marks nothing as read.
func (m *Mailbox) Thread(ctx context.Context, id, cursor string) (t Thread, err error) {
	if err := m.ceiling.Require(access.ThreadsRead); err != nil {
		return t, err
	}
	all, _, err := m.threadOf(ctx, "thread", id)
	if err != nil {
		return t, err
	}
	first, offset, err := locate(all, cursor)
	if err != nil {
		return t, err
	}
	end := first
	for size := 0; end < min(len(all), first+pageMessages) && size < pageSource; end++ {
		size += all[end].Size
	}
	earlier := all[max(0, first-message.Lookback):first]
	if err := m.index.Load(ctx, slices.Concat(all[:1], earlier, all[first:end])); err != nil {
		return t, err
	}
	var history message.History
	for _, stored := range earlier {
		history.Add(stored.Text)
	}

	t = Thread{ID: m.id(threadID, all[0].Digest), Subject: all[0].Subject, MessageCount: len(all)}
	next, room := first, pageSize
	for ; next < end; next, offset = next+1, 0 {
		text := history.Trim(all[next].Text)
		history.Add(all[next].Text)
		if offset > len(text) {
			return Thread{}, errStaleCursor
		}
		shown := m.show(all[next])
		room -= shown.headerSize()
		if len(text)-offset > room && next > first {
			break
		}
		from, to := words.Part(text, offset, max(room, pageSize/2))
		shown.Text, shown.Continues = text[from:to], to < len(text)
		t.Messages, room = append(t.Messages, shown), room-(to-from)
		if shown.Continues {
			offset = to
			break
		}
	}
	if next < len(all) {
		t.NextCursor = all[next].Digest + strconv.Itoa(offset)
	}
	return t, nil
}

// locate returns the message that a cursor names, and the offset in its text.
func locate(thread []*index.Message, cursor string) (at, offset int, err error) {
	if cursor == "" {
		return 0, 0, nil
	}
	at = slices.IndexFunc(thread, func(m *index.Message) bool { return strings.HasPrefix(cursor, m.Digest) })
	if at < 0 {
		return 0, 0, errStaleCursor
	}
	if offset, err = strconv.Atoi(cursor[index.DigestSize:]); err != nil || offset < 0 {
		return 0, 0, errStaleCursor
	}
	return at, offset, nil
}

// show returns all of a message but its text.
func (m *Mailbox) show(stored *index.Message) Message {
	shown := Message{
		ID: m.id(messageID, stored.Digest), Date: timestamp(stored.Date), Subject: stored.Subject, Problem: stored.Problem, Attachments: []Attachment{},
		From: strings.Join(message.Strings(stored.From, shownAddresses), ", "), ReplyTo: message.Strings(stored.ReplyTo, shownAddresses),
		To: message.Strings(stored.To, shownAddresses), Cc: message.Strings(stored.Cc, shownAddresses), Bcc: message.Strings(stored.Bcc, shownAddresses),
	}
	for _, c := range stored.Copies {
		shown.Folders, shown.Labels = append(shown.Folders, message.Visible(c.Folder.Name)), append(shown.Labels, strings.Fields(c.Labels)...)
		shown.Unread, shown.Starred = shown.Unread || c.Unread, shown.Starred || c.Starred
		if c.Folder.Role == index.Drafts {
			shown.DraftID = m.id(draftID, stored.Digest)
		}
	}
	slices.Sort(shown.Folders)
	slices.Sort(shown.Labels)
	shown.Folders, shown.Labels = slices.Compact(shown.Folders), slices.Compact(shown.Labels)
	idOf := func(number int) string { return fmt.Sprintf("%s_%d", m.id(attachmentID, stored.Digest), number) }
	for i, a := range stored.Attachments {
		listed := Attachment{ID: idOf(i + 1), Filename: a.Filename, MIMEType: a.MIMEType, Size: a.Size, Problem: a.Problem}
		if a.Within > 0 {
			listed.Within = idOf(a.Within)
		}
		shown.Attachments = append(shown.Attachments, listed)
	}
	return shown
}

// headerSize is about how many bytes of JSON the message takes without its text.
func (m Message) headerSize() int {
	size := 200 + len(m.From) + len(m.Subject) + len(m.Problem)
	for _, text := range slices.Concat(m.ReplyTo, m.To, m.Cc, m.Bcc, m.Folders, m.Labels) {
		size += len(text) + 3
	}
	for _, a := range m.Attachments {
		size += 90 + len(a.Filename) + len(a.MIMEType) + len(a.Within) + len(a.Problem)
	}
	return size
}
