package mail

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ambit/internal/access"
	"ambit/internal/fault"
	"ambit/internal/mail/internal/index"
	"ambit/internal/mail/message"
	"ambit/internal/words"
)

const (
	// These limit what one page is made from.
	pageMessages = 50
	pageSource   = 1 << 20 // bytes of text, before quotations are trimmed

	shownAddresses = 100 // in one field
)

// A Thread is one page of a thread, oldest message first.
type Thread struct {
	ID           string    `json:"id"`
	Subject      string    `json:"subject"`
	MessageCount int       `json:"messageCount"`
	NextCursor   string    `json:"nextCursor,omitempty"`
	Messages     []Message `json:"messages"`
}

// A Message is a message of a thread, or a part of a long message.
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

// An Attachment describes a file in a message.
type Attachment struct {
	ID       string `json:"id"`
	Filename string `json:"filename"`
	MIMEType string `json:"mimeType"`
	Size     int    `json:"size"`
	Within   string `json:"within,omitempty"` // the id of the attachment that holds it
	Problem  string `json:"problem,omitempty"`
}

var errStaleCursor = fault.Invalid("the cursor is not from this thread, or its message has gone: start again without one")

// Thread returns a page of the thread that holds the message of an id. It marks nothing as read.
func (m *Mailbox) Thread(ctx context.Context, id, cursor string) (Thread, error) {
	if err := m.ceiling.Require(access.ThreadsRead); err != nil {
		return Thread{}, err
	}
	all, _, err := m.threadOf(ctx, "thread", id)
	if err != nil {
		return Thread{}, err
	}
	start, err := locate(all, cursor)
	if err != nil {
		return Thread{}, err
	}
	earlier := all[max(0, start.message-message.Lookback):start.message]
	candidates := forOnePage(all[start.message:])
	if err := m.index.Load(ctx, slices.Concat(all[:1], earlier, candidates)); err != nil {
		return Thread{}, err
	}
	messages, next, err := m.fillPage(earlier, candidates, start)
	if err != nil {
		return Thread{}, err
	}
	t := Thread{ID: m.id(threadID, all[0].Digest), Subject: all[0].Subject, MessageCount: len(all), Messages: messages}
	if next.message < len(all) {
		t.NextCursor = all[next.message].Digest + strconv.Itoa(next.offset)
	}
	return t, nil
}

// forOnePage returns as many of the first messages as one page may be made from.
func forOnePage(messages []*index.Message) []*index.Message {
	size := 0
	for i, stored := range messages {
		if i == pageMessages || size >= pageSource {
			return messages[:i]
		}
		size += stored.Size
	}
	return messages
}

// fillPage shows candidates until the page is full, without what they quote of earlier
// messages. The first candidate is the one at start. It returns where the next page starts.
func (m *Mailbox) fillPage(earlier, candidates []*index.Message, start place) (page []Message, next place, err error) {
	var history message.History
	for _, stored := range earlier {
		history.Add(stored.Text)
	}
	next = start
	room := pageSize
	for _, stored := range candidates {
		text := history.Trim(stored.Text)
		history.Add(stored.Text)
		if next.offset > len(text) {
			return nil, place{}, errStaleCursor
		}
		shown := m.show(stored)
		room -= shown.headerSize()
		if len(page) > 0 && len(text) > room {
			break
		}
		from, to := words.Part(text, next.offset, max(room, pageSize/2))
		shown.Text = text[from:to]
		shown.Continues = to < len(text)
		page = append(page, shown)
		room -= len(shown.Text)
		if shown.Continues {
			next.offset = to
			break
		}
		next = place{message: next.message + 1}
	}
	return page, next, nil
}

// A place is where in a thread a page starts.
type place struct {
	message int // its index in the thread
	offset  int // in its trimmed text
}

// locate returns the place that a cursor names.
func locate(thread []*index.Message, cursor string) (place, error) {
	if cursor == "" {
		return place{}, nil
	}
	at := slices.IndexFunc(thread, func(m *index.Message) bool { return strings.HasPrefix(cursor, m.Digest) })
	if at < 0 {
		return place{}, errStaleCursor
	}
	offset, err := strconv.Atoi(cursor[index.DigestSize:])
	if err != nil || offset < 0 {
		return place{}, errStaleCursor
	}
	return place{message: at, offset: offset}, nil
}

// show returns all of a message but its text.
func (m *Mailbox) show(stored *index.Message) Message {
	shown := Message{
		ID:          m.id(messageID, stored.Digest),
		From:        strings.Join(message.Strings(stored.From, shownAddresses), ", "),
		ReplyTo:     message.Strings(stored.ReplyTo, shownAddresses),
		To:          message.Strings(stored.To, shownAddresses),
		Cc:          message.Strings(stored.Cc, shownAddresses),
		Bcc:         message.Strings(stored.Bcc, shownAddresses),
		Date:        timestamp(stored.Date),
		Subject:     stored.Subject,
		Problem:     stored.Problem,
		Attachments: m.attachmentsOf(stored),
	}
	var keywords, folderLabels []string
	for _, c := range stored.Copies {
		shown.Folders = append(shown.Folders, message.Visible(c.Folder.Name))
		keywords = append(keywords, c.Labels)
		folderLabels = append(folderLabels, c.Folder.Label)
		shown.Unread = shown.Unread || c.Unread
		shown.Starred = shown.Starred || c.Starred
	}
	slices.Sort(shown.Folders)
	shown.Folders = slices.Compact(shown.Folders)
	shown.Labels = labelsOf(strings.Join(keywords, " "), folderLabels)
	if isIn(stored, index.Drafts) {
		shown.DraftID = m.id(draftID, stored.Digest)
	}
	return shown
}

func (m *Mailbox) attachmentsOf(stored *index.Message) []Attachment {
	idOf := func(number int) string { return fmt.Sprintf("%s_%d", m.id(attachmentID, stored.Digest), number) }
	all := []Attachment{}
	for i, a := range stored.Attachments {
		listed := Attachment{ID: idOf(i + 1), Filename: a.Filename, MIMEType: a.MIMEType, Size: a.Size, Problem: a.Problem}
		if a.Within > 0 {
			listed.Within = idOf(a.Within)
		}
		all = append(all, listed)
	}
	return all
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
