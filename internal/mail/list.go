package mail

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"ambit/internal/access"
	"ambit/internal/fault"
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
	hits, more, err := m.index.Search(ctx, search, after, limit)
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
	return 100 + len(h.Subject) + len(h.LatestSubject) + len(h.Sender) + len(h.Recipients) + len(h.Snippet) + len(h.Problem) + len(h.Labels)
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

// search turns a listing into a search of the index. An empty listing is of the
// inbox. A query that names no folder covers every folder but Junk and Trash.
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
	if err := m.resolveFolders(q, folders, s.Folders); err != nil {
		return index.Search{}, err
	}
	return s, nil
}

// namesAFolder is false for "-in:sent", which asks for no more folders than the usual ones.
func namesAFolder(n query.Node) bool {
	if n.Kind == query.In {
		return true
	}
	return n.Kind != query.Not && slices.ContainsFunc(n.Children, namesAFolder)
}

// resolveFolders puts in ids the folders that each name in a query stands for.
func (m *Mailbox) resolveFolders(n query.Node, folders index.Folders, ids map[string][]int64) error {
	for _, child := range n.Children {
		if err := m.resolveFolders(child, folders, ids); err != nil {
			return err
		}
	}
	if n.Kind != query.In {
		return nil
	}
	meant, isKnown := foldersMeantBy(folders, n.Name)
	if !isKnown {
		return m.noSuchFolder(folders, n.Name)
	}
	ids[n.Name] = []int64{}
	for _, f := range meant {
		ids[n.Name] = append(ids[n.Name], f.ID)
	}
	return nil
}

func foldersMeantBy(folders index.Folders, name string) (meant index.Folders, isKnown bool) {
	if f, found := findFolder(folders, name); found {
		return index.Folders{f}, true
	}
	if strings.EqualFold(name, query.Anywhere) {
		return folders, true
	}
	if name == usual {
		isUnusual := func(f index.Folder) bool { return f.Role == index.Junk || f.Role == index.Trash }
		return slices.DeleteFunc(slices.Clone(folders), isUnusual), true
	}
	return nil, roleNamed(name) != "" // a role that has no folder has no mail
}
