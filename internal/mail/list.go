package mail

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"ambit/internal/access"
	"ambit/internal/mail/internal/index"
	"ambit/internal/mail/message"
	"ambit/internal/mail/query"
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

var errBadCursor = errors.New("the cursor is not from this listing: send the nextCursor of the page before, with the same other arguments")

// Threads returns a page of threads, newest first, and the cursor of the next if there is one.
func (m *Mailbox) Threads(ctx context.Context, l Listing) (page []Summary, next string, err error) {
	if err := m.ceiling.Require(access.ThreadsRead); err != nil {
		return nil, "", err
	} else if l.Limit < 0 {
		return nil, "", fmt.Errorf("the limit must be from 1 to %d", MaxThreads)
	}
	search, err := m.search(ctx, l)
	if err != nil {
		return nil, "", err
	}
	listing, after := index.Digest(fmt.Appendf(nil, "%s %q %q", m.tag, l.Folder, l.Query))[:6], index.Start
	if l.Cursor != "" {
		text, ours := strings.CutPrefix(l.Cursor, listing)
		position, err := strconv.ParseInt(text, 36, 64)
		if !ours || err != nil {
			return nil, "", errBadCursor
		}
		after = index.Position(position)
	}
	hits, more, err := m.index.Search(ctx, search, after, min(cmp.Or(l.Limit, DefaultThreads), MaxThreads))
	page = []Summary{}
	for size := 0; len(page) < len(hits) && size < pageSize; {
		h := hits[len(page)]
		page = append(page, m.summarise(h))
		size += len(h.Subject) + len(h.LatestSubject) + len(h.Sender) + len(h.Recipients) + len(h.Snippet) + len(h.Problem) + len(h.Labels) + 100
	}
	if more || len(page) < len(hits) {
		if len(page) > 0 {
			after = hits[len(page)-1].Position
		}
		next = listing + strconv.FormatInt(int64(after), 36)
	}
	return page, next, err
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
		Labels:       strings.Fields(h.Labels),
	}
	if h.LatestSubject != h.Subject && message.Topic(h.LatestSubject) != message.Topic(h.Subject) {
		s.LatestSubject = words.Shorten(h.LatestSubject, listedSubject)
	}
	return s
}

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

// usual stands for every folder but Junk and Trash. No query can name it, since it has a quotation mark.
const usual = `"usual`

// search looks in the inbox if it is asked for nothing, and otherwise everywhere
// but Junk and Trash unless it is told where.
func (m *Mailbox) search(ctx context.Context, l Listing) (index.Search, error) {
	q, err := query.Parse(l.Query)
	if err != nil {
		return index.Search{}, err
	}
	folders, err := m.index.Folders(ctx)
	if err != nil {
		return index.Search{}, err
	}
	switch {
	case l.Folder != "":
		q.Children = slices.Insert(q.Children, 0, query.Node{Kind: query.In, Name: l.Folder})
	case len(q.Children) == 0:
		q.Children = []query.Node{{Kind: query.In, Name: string(index.Inbox)}}
	case !namesAFolder(q):
		q.Children = append(q.Children, query.Node{Kind: query.In, Name: usual})
	}
	if !l.AsRule {
		q = query.WithDocuments(q)
	}
	s := index.Search{Query: q, Folders: map[string][]int64{}}
	return s, m.resolveFolders(q, folders, s.Folders)
}

// namesAFolder is false for "-in:sent", which asks for no more folders than the usual ones.
func namesAFolder(n query.Node) bool {
	return n.Kind == query.In || n.Kind != query.Not && slices.ContainsFunc(n.Children, namesAFolder)
}

func (m *Mailbox) resolveFolders(n query.Node, folders index.Folders, ids map[string][]int64) error {
	for _, child := range n.Children {
		if err := m.resolveFolders(child, folders, ids); err != nil {
			return err
		}
	}
	if n.Kind != query.In || ids[n.Name] != nil {
		return nil
	}
	ids[n.Name] = []int64{}
	switch f, found := findFolder(folders, n.Name); {
	case found:
		ids[n.Name] = []int64{f.ID}
	case n.Name == usual || strings.EqualFold(n.Name, query.Anywhere):
		for _, f := range folders {
			if n.Name != usual || f.Role != index.Junk && f.Role != index.Trash {
				ids[n.Name] = append(ids[n.Name], f.ID)
			}
		}
	case roleNamed(n.Name) == "": // with no folder for a role, nothing is in it
		return m.noSuchFolder(folders, n.Name)
	}
	return nil
}
