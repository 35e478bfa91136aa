package mail

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"ambit/internal/access"
	"ambit/internal/fault"
	"ambit/internal/mail/internal/index"
	"ambit/internal/mail/message"
	"ambit/internal/words"
)

// How many threads a page has.
const (
	DefaultThreads = 20
	MaxThreads     = 100
)

// pageSize, in bytes, keeps a result under the 25,000 tokens at which clients cut one.
const pageSize = 40_000

// A Listing asks for threads.
type Listing struct {
	Folder, Query, Cursor string
	Limit                 int
	AsRule                bool // the query matches a message itself, as a rule's does, and not its documents
}

// A Summary is a thread in a listing. Its sender, recipients, date, snippet and
// problem are those of its newest message that matches.
type Summary struct {
	ID            string   `json:"id"`
	Subject       string   `json:"subject"`
	LatestSubject string   `json:"latestSubject,omitempty"` // if the thread has turned to another topic
	From          string   `json:"from"`
	To            []string `json:"to"`
	Date          string   `json:"date"`
	Snippet       string   `json:"snippet"`
	Problem       string   `json:"problem,omitempty"`
	Unread        bool     `json:"unread"`
	MessageCount  int      `json:"messageCount"`
	Starred       bool     `json:"starred,omitempty"`
	Labels        []string `json:"labels,omitempty"`
}

var errBadCursor = fault.Invalid("the cursor is not from this listing: send the nextCursor of the page before, with the same other arguments")

// Threads returns a page of threads, newest first, and the cursor of the next page if there is one.
func (m *Mailbox) Threads(ctx context.Context, l Listing) (page []Summary, next string, err error) {
	if err := m.ceiling.Require(access.ThreadsRead); err != nil {
		return nil, "", err
	}
	if l.Limit < 0 {
		return nil, "", fault.Invalid("the limit must be from 1 to %d", MaxThreads)
	}
	search, err := m.search(ctx, l)
	if err != nil {
		return nil, "", err
	}
	prefix := m.cursorPrefix(l)
	after, err := positionOf(l.Cursor, prefix)
	if err != nil {
		return nil, "", err
	}
	limit := min(cmp.Or(l.Limit, DefaultThreads), MaxThreads)
	hits, more, err := m.find(ctx, l, search, after, limit)
	if err != nil {
		return nil, "", err
	}
	page = []Summary{}
	size := 0
	for _, h := range hits {
		if size >= pageSize {
			more = true
			break
		}
		page = append(page, m.summarise(h))
		size += sizeOf(h)
		after = h.Position
	}
	if !more {
		return page, "", nil
	}
	return page, prefix + strconv.FormatInt(int64(after), 36), nil
}

// cursorPrefix starts every cursor of one listing, so that a cursor from another listing is noticed.
func (m *Mailbox) cursorPrefix(l Listing) string {
	return index.Digest(fmt.Appendf(nil, "%s %q %q", m.tag, l.Folder, l.Query))[:6]
}

func positionOf(cursor, prefix string) (index.Position, error) {
	if cursor == "" {
		return index.Start, nil
	}
	text, isOurs := strings.CutPrefix(cursor, prefix)
	if !isOurs {
		return 0, errBadCursor
	}
	position, err := strconv.ParseInt(text, 36, 64)
	if err != nil {
		return 0, errBadCursor
	}
	return index.Position(position), nil
}

// sizeOf is about how many bytes of JSON the summary of a hit takes.
func sizeOf(h index.Hit) int {
	labels := len(h.Labels) + len(strings.Join(h.FolderLabels, " "))
	return 100 + len(h.Subject) + len(h.LatestSubject) + len(h.Sender) + len(h.Recipients) + len(h.Snippet) + len(h.Problem) + labels
}

// listedSubject is how many characters of a subject a listing shows.
const listedSubject = 200

func (m *Mailbox) summarise(h index.Hit) Summary {
	s := Summary{
		ID:           m.id(threadID, h.FirstDigest),
		Subject:      words.Shorten(h.Subject, listedSubject),
		From:         h.Sender,
		To:           append([]string{}, strings.FieldsFunc(h.Recipients, func(r rune) bool { return r == '\n' })...),
		Date:         timestamp(h.Date),
		Snippet:      h.Snippet,
		Problem:      h.Problem,
		Unread:       h.Unread,
		MessageCount: h.Messages,
		Starred:      h.Starred,
		Labels:       labelsOf(h.Labels, h.FolderLabels),
	}
	if h.LatestSubject != h.Subject && message.Topic(h.LatestSubject) != message.Topic(h.Subject) {
		s.LatestSubject = words.Shorten(h.LatestSubject, listedSubject)
	}
	return s
}

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
