package index

import (
	"context"
	"slices"
	"strings"
	"time"

	"ambit/internal/store"
)

// A Hit is a thread, as a listing shows it: by its newest message that matches.
type Hit struct {
	Position Position

	FirstDigest, Subject string // of its oldest message
	LatestSubject        string // of its newest message, whether or not that matches
	Date                 time.Time
	Problem              string
	Sender, Snippet      string
	Recipients           string // on a line each
	Messages             int
	Flags                // that any of its copies has; the labels may repeat

	FolderLabels []string // that any of its messages has, on a server whose labels are folders
}

// A Position is a place in a listing. It tells nothing of other mailboxes.
type Position int64

// Start is the position before the newest message.
const Start Position = 1 << (dateBits + tieBits)

type match struct{ seq, thread int64 }

func (m *match) fields() []any { return []any{&m.seq, &m.thread} }

// Search returns the threads that match, newest first, from after a position.
func (x *Index) Search(ctx context.Context, s Search, after Position, limit int) (hits []Hit, more bool, err error) {
	if x.db.Dialect == store.SQLite {
		s.Query, err = x.shortenPhrases(ctx, s.Query)
		if err != nil {
			return nil, false, err
		}
	}
	low, newest := x.bounds(s)
	start := x.first() + int64(min(max(after, 0), Start)-1)
	var found []int64
	seen := map[int64]bool{}
	top := start
	for n := 2 * limit; len(found) <= limit; n = min(4*n, 10_000) {
		matches, err := x.matches(ctx, s, low, min(top, newest), n)
		if err != nil {
			return nil, false, err
		}
		if after != Start {
			if err := x.markListed(ctx, s, matches, start, seen); err != nil {
				return nil, false, err
			}
		}
		for _, m := range matches {
			if !seen[m.thread] {
				seen[m.thread] = true
				found = append(found, m.seq)
			}
			top = m.seq - 1
		}
		if len(matches) < n {
			break
		}
	}
	hits, err = x.describe(ctx, found[:min(len(found), limit)])
	if err != nil {
		return nil, false, err
	}
	return hits, len(found) > limit, nil
}

// Matches reports whether one message matches.
func (x *Index) Matches(ctx context.Context, s Search, m *Message) (bool, error) {
	found, err := x.plan(s, m.seq, m.seq, false).run(ctx, 1)
	return len(found) > 0, err
}

func (p *plan) run(ctx context.Context, n int) ([]match, error) {
	text := p.sql("m.seq, m.thread") + " ORDER BY " + p.seq + " DESC LIMIT " + p.arg(n)
	return store.All(ctx, p.index.db, (*match).fields, p.interruptible(text, "seq + 0 DESC"), p.args...)
}

// interruptible makes SQLite find every row before it returns the first, since its driver heeds a context only until then.
func (p *plan) interruptible(query, order string) string {
	if p.index.db.Dialect == store.PostgreSQL {
		return query
	}
	return "SELECT * FROM (" + query + ") ORDER BY " + order
}

// markListed notes the threads that an earlier page had, since a newer message of theirs matches.
func (x *Index) markListed(ctx context.Context, s Search, matches []match, start int64, seen map[int64]bool) error {
	threads := rows(matches, func(m match) int64 { return m.thread })
	newer, err := store.All(ctx, x.db.Prepared(), store.Column[int64], "SELECT seq FROM mail_messages WHERE thread"+x.in("$1")+" AND seq > $2", list(x, threads), start)
	if err != nil || len(newer) == 0 {
		return err
	}
	p := x.plan(s, slices.Min(newer), slices.Max(newer), x.db.Dialect == store.SQLite)
	p.where = append(p.where, p.seq+x.in(p.arg(list(x, newer))))
	listed, err := store.All(ctx, x.db, store.Column[int64], p.interruptible(p.sql("DISTINCT m.thread"), "thread + 0"), p.args...)
	if err != nil {
		return err
	}
	for _, thread := range listed {
		seen[thread] = true
	}
	return nil
}

func (x *Index) describe(ctx context.Context, seqs []int64) ([]Hit, error) {
	hits, err := store.All(ctx, x.db.Prepared(), func(h *Hit) []any {
		return []any{&h.Position, &h.FirstDigest, &h.Subject, &h.LatestSubject, &h.Date, &h.Problem, &h.Sender, &h.Recipients, &h.Snippet, &h.Messages, &h.Unread, &h.Starred, &h.Labels}
	}, `SELECT m.seq, oldest.digest, oldest.subject, (SELECT subject FROM mail_messages WHERE seq = t.newest), m.date, m.problem,
			m.sender, m.recipients, m.snippet, t.messages, t.unread > 0, t.starred > 0, t.labels
		FROM (SELECT h.seq, count(DISTINCT o.seq) AS messages, count(*) FILTER (WHERE c.unread) AS unread, count(*) FILTER (WHERE c.starred) AS starred,
				string_agg(c.labels, '') AS labels, max(o.seq) AS newest
			FROM mail_messages h CROSS JOIN mail_messages o CROSS JOIN mail_copies c
			WHERE h.seq`+x.in("$1")+` AND o.thread = h.thread AND c.seq = o.seq GROUP BY h.seq) AS t
		CROSS JOIN mail_messages m CROSS JOIN mail_messages oldest
		WHERE m.seq = t.seq AND oldest.seq = (SELECT seq FROM mail_messages WHERE thread = m.thread ORDER BY `+threadOrder+` LIMIT 1)
		ORDER BY m.seq DESC`, list(x, seqs))
	if err != nil {
		return nil, err
	}
	labels, err := x.folderLabels(ctx, seqs)
	if err != nil {
		return nil, err
	}
	for i := range hits {
		hits[i].FolderLabels = labels[int64(hits[i].Position)]
		hits[i].Position -= Position(x.first())
		hits[i].Labels = JoinLabels(strings.Fields(hits[i].Labels))
	}
	return hits, nil
}

// folderLabels returns the labels that the thread of each seq has as folders.
func (x *Index) folderLabels(ctx context.Context, seqs []int64) (map[int64][]string, error) {
	if !x.State.HasLabels {
		return nil, nil
	}
	type row struct {
		seq   int64
		label string
	}
	found, err := store.All(ctx, x.db.Prepared(), func(r *row) []any { return []any{&r.seq, &r.label} },
		`SELECT DISTINCT h.seq, f.label FROM mail_messages h CROSS JOIN mail_messages o CROSS JOIN mail_copies c CROSS JOIN mail_folders f
		WHERE h.seq`+x.in("$1")+" AND o.thread = h.thread AND c.seq = o.seq AND f.id = c.folder AND f.label <> ''", list(x, seqs))
	if err != nil {
		return nil, err
	}
	labels := map[int64][]string{}
	for _, r := range found {
		labels[r.seq] = append(labels[r.seq], r.label)
	}
	return labels, nil
}
