package index

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"slices"

	"ambit/internal/store"
)

// A thread is the messages that are connected by these, in whatever order they came:
//
//   - one names the Message-ID of the other;
//   - both name the same Message-ID, or the same conversation of Outlook's;
//   - both have the same Message-ID and subject, as a sent copy and the one that was received do.

// A link is a Message-ID that a message has or names.
type link struct {
	id      int64
	variant int64 // 0 if the message names it; if it has it, a hash of its subject
}

func hash(text string) int64 {
	sum := sha256.Sum256([]byte(text))
	return int64(binary.BigEndian.Uint64(sum[:]))
}

func (x *Index) linksOf(d Details, subject string) (links []link) {
	if d.ID != "" {
		links = append(links, link{hash(x.id + d.ID), hash(subject)>>40 | 1})
	}
	for _, reference := range slices.Concat(d.References, d.Related) {
		if l := (link{id: hash(x.id + reference)}); !slices.Contains(links, l) {
			links = append(links, l)
		}
	}
	return links
}

// A linked is a link of a message, or of a whole thread.
type linked struct {
	link
	member int64 // a seq
}

// A forest is disjoint sets of seqs, each named by one of them.
type forest map[int64]int64

func (f forest) of(seq int64) int64 {
	root := seq
	for parent, ok := f[root]; ok; parent, ok = f[root] {
		root = parent
	}
	for seq != root {
		seq, f[seq] = f[seq], root
	}
	return root
}

// connect returns the threads of some links. A thread is named by the member whose link comes first.
func connect(links []linked) forest {
	order, first := map[int64]int{}, map[link]int64{}
	for i, l := range slices.Backward(links) {
		order[l.member], first[l.link] = i, l.member
	}
	f := forest{}
	unite := func(a, b int64) {
		if a, b = f.of(a), f.of(b); order[a] < order[b] {
			f[b] = a
		} else if a != b {
			f[a] = b
		}
	}
	for _, l := range links {
		unite(l.member, first[l.link])
		if namer, named := first[link{id: l.id}]; named {
			unite(l.member, namer)
		}
	}
	return f
}

// join returns the threads of new messages, and merges the stored ones that they connect.
func (x *Index) join(ctx context.Context, tx *store.Tx, fresh []*Prepared) (forest, error) {
	var links []linked
	for _, p := range fresh {
		for _, l := range p.links {
			links = append(links, linked{l, p.seq})
		}
	}
	// A link outlasts its message if an older replica, which knew fewer kinds of link, deleted that.
	stored, err := store.All(ctx, tx, func(l *linked) []any { return []any{&l.id, &l.variant, &l.member} },
		`SELECT link, variant, COALESCE((SELECT thread FROM mail_messages WHERE seq = one), one) FROM
			(SELECT link, variant, min(seq) AS one FROM mail_links WHERE link`+x.in("$1")+` AND seq + 0 BETWEEN $2 AND $3 GROUP BY link, variant) AS l`,
		list(x, rows(links, func(l linked) int64 { return l.id })), x.first(), x.last())
	if err != nil {
		return nil, err
	}
	threads, merged := connect(append(stored, links...)), map[int64]bool{}
	for _, l := range stored {
		if into := threads.of(l.member); into != l.member && !merged[l.member] {
			merged[l.member] = true
			if err := tx.Exec(ctx, "UPDATE mail_messages SET thread = $2 WHERE thread = $1", l.member, into); err != nil {
				return nil, err
			}
		}
	}
	return threads, nil
}

// A member is what threading needs of a stored message.
type member struct {
	seq, thread int64
	links       []link
}

// members loads the messages whose seq, or whose thread, is in a list.
func (x *Index) members(ctx context.Context, tx *store.Tx, column string, among []int64) ([]member, error) {
	type row struct {
		member
		subject, details string
	}
	found, err := store.All(ctx, tx, func(r *row) []any { return []any{&r.seq, &r.thread, &r.subject, &r.details} },
		"SELECT m.seq, thread, subject, details FROM mail_messages m JOIN mail_contents c ON c.seq = m.seq WHERE m."+column+x.in("$1")+" ORDER BY m.seq", list(x, among))
	members := make([]member, len(found))
	for i, r := range found {
		var d Details
		if err := json.Unmarshal([]byte(r.details), &d); err != nil {
			return nil, err
		}
		members[i] = member{r.seq, r.thread, x.linksOf(d, r.subject)}
	}
	return members, err
}

// rethread splits threads that have lost messages, so that they are as a rebuilt index would have them.
func (x *Index) rethread(ctx context.Context, tx *store.Tx, threads []int64) error {
	left, err := x.members(ctx, tx, "thread", threads)
	if err != nil {
		return err
	}
	var links []linked
	for _, m := range left {
		for _, l := range m.links {
			links = append(links, linked{l, m.seq})
		}
	}
	now, moved := connect(links), map[int64][]int64{}
	for _, m := range left {
		if thread := now.of(m.seq); thread != m.thread {
			moved[thread] = append(moved[thread], m.seq)
		}
	}
	for thread, seqs := range moved {
		if err := tx.Exec(ctx, "UPDATE mail_messages SET thread = $1 WHERE seq"+x.in("$2"), thread, list(x, seqs)); err != nil {
			return err
		}
	}
	return nil
}
