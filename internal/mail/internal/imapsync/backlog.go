package imapsync

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/emersion/go-imap/v2"

	"ambit/internal/connection"
	"ambit/internal/mail/internal/index"
	"ambit/internal/mail/internal/remote"
	"ambit/internal/mail/message"
	"ambit/internal/mail/reader"
)

const (
	// These limit what one step fetches. A step always takes its first message, whatever its size.
	stepMessages = 200
	stepSize     = 4 << 20 // bytes

	// stepTime is how long a step goes on to further messages, before it stores them and gives other mailboxes their turn.
	stepTime = 5 * time.Second
)

// A backlog fetches again the messages of one mailbox that are due: those with documents
// to search, and those that an older release read. It runs behind the sync, on another
// connection, so that new mail does not wait for it.
type backlog struct {
	servers    *Servers
	connection connection.Connection
	index      *index.Index
	logger     *slog.Logger

	wake chan struct{} // holds a value once the sync has caught up
	turn chan struct{} // shared by every mailbox, so that one step at a time holds mail in memory

	isUpgraded bool
}

func (b *backlog) run(ctx context.Context) {
	for {
		select {
		case <-b.wake:
		case <-ctx.Done():
			return
		}
		err := b.drain(ctx)
		if err != nil && ctx.Err() == nil && !errors.Is(err, index.ErrRemoved) {
			b.logger.WarnContext(ctx, "cannot read some mail for its documents yet", "error", err)
		}
	}
}

// drain works until nothing is due or something fails. The sync's next round wakes it again.
func (b *backlog) drain(ctx context.Context) error {
	if !b.isUpgraded {
		if err := b.index.Upgrade(ctx); err != nil {
			return err
		}
		b.isUpgraded = true
	}
	for {
		due, err := b.index.Due(ctx, stepMessages)
		if err != nil || len(due) == 0 {
			return err
		}
		if err := b.step(ctx, due); err != nil {
			return err
		}
	}
}

// step replaces or postpones the first of the messages, and those of the others that can be fetched with it.
func (b *backlog) step(ctx context.Context, due []index.Due) error {
	select {
	case b.turn <- struct{}{}:
		defer func() { <-b.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	folder, wanted := together(due)
	err := b.replace(ctx, folder, wanted)
	if len(wanted) == 0 || ctx.Err() != nil {
		return err
	}
	failed := slices.Collect(maps.Values(wanted))
	return errors.Join(err, b.index.Postpone(ctx, failed))
}

// replace fetches and reads some messages. It leaves in wanted only those that failed.
func (b *backlog) replace(ctx context.Context, folder index.Folder, wanted map[index.UID]index.Due) error {
	var fetched []remote.Fetched
	err := b.servers.Edit(ctx, b.connection, b.index, func(_ context.Context, e Editor) (err error) {
		fetched, err = e.fetchSome(folder, wanted)
		return err
	})
	if err != nil {
		return err
	}
	return b.read(ctx, fetched, wanted)
}

// together picks a folder of the first message, and returns the due messages in that folder by their UIDs.
// A message that has failed before goes alone, and from another of its folders, in case it or its folder was the cause.
func together(due []index.Due) (index.Folder, map[index.UID]index.Due) {
	first := due[0]
	place := first.Copies[first.Tries%len(first.Copies)]
	wanted := map[index.UID]index.Due{place.UID: first}
	if first.Tries > 0 {
		return place.Folder, wanted
	}
	for _, d := range due[1:] {
		i := slices.IndexFunc(d.Copies, func(c index.Located) bool { return c.Folder.ID == place.Folder.ID })
		if i >= 0 && d.Tries == 0 {
			wanted[d.Copies[i].UID] = d
		}
	}
	return place.Folder, wanted
}

// fetchSome fetches the newest of the wanted messages that fit in one step. It takes the ones that do not fit out of wanted.
func (e Editor) fetchSome(f index.Folder, wanted map[index.UID]index.Due) ([]remote.Fetched, error) {
	if _, err := e.open(f, false); err != nil {
		return nil, err
	}
	sizes, err := e.client.Fetch(uidSet(slices.Sorted(maps.Keys(wanted))), &imap.FetchOptions{UID: true, RFC822Size: true}).Collect()
	if err != nil {
		return nil, err
	}
	var total int64
	for i, m := range slices.Backward(sizes) {
		total += m.RFC822Size
		if total > stepSize && i < len(sizes)-1 {
			delete(wanted, index.UID(m.UID))
		}
	}
	var fetched []remote.Fetched
	err = remote.Fetch(e.client, uidSet(slices.Sorted(maps.Keys(wanted))), func(m remote.Fetched) error {
		if index.Digest(m.Raw) == wanted[index.UID(m.UID)].Digest {
			fetched = append(fetched, m)
		}
		return nil
	})
	slices.Reverse(fetched)
	return fetched, err
}

// read replaces messages in the index. It takes out of wanted each that it has stored, or has left for the next step.
func (b *backlog) read(ctx context.Context, fetched []remote.Fetched, wanted map[index.UID]index.Due) error {
	var held []*index.Prepared
	size := 0
	start := time.Now()
	for _, m := range fetched {
		if size > maxHeld || time.Since(start) > stepTime {
			break
		}
		parsed, err := readWhole(ctx, b.servers.Reader, m.Raw)
		if err != nil {
			return err
		}
		parsed.Digest = wanted[index.UID(m.UID)].Digest
		parsed.Received = m.Received
		p := b.index.Prepare(index.Copy{}, parsed)
		held = append(held, p)
		size += p.Size()
	}
	if err := b.index.Replace(ctx, held); err != nil {
		return err
	}
	for _, m := range fetched {
		delete(wanted, index.UID(m.UID))
	}
	return nil
}

// documentsTime is how long the documents of one message may take together.
const documentsTime = time.Minute

// readWhole parses a message and its documents. Together those give search at most as much text as a message may.
func readWhole(ctx context.Context, r *reader.Reader, raw []byte) (index.Parsed, error) {
	m, err := r.Message(ctx, raw)
	if err != nil {
		return index.Parsed{}, err
	}
	parsed := index.Parsed{Message: m, Documents: map[int]message.Document{}}
	room := message.MaxText
	start := time.Now()
	for i, a := range m.Attachments {
		if !a.IsDocument {
			continue
		}
		if room <= 0 || time.Since(start) > documentsTime {
			parsed.Documents[i] = message.Document{Problem: "Search does not cover this file, since its message has so many or such long documents."}
			continue
		}
		doc, err := r.DocumentIn(ctx, raw, i+1)
		if err != nil {
			return index.Parsed{}, err
		}
		if len(doc.Text) > room {
			doc.Text = doc.Text[:room]
			doc.Problem = "Search covers only the start of this file, since its message has such long documents."
		}
		room -= len(doc.Text)
		parsed.Documents[i] = doc
	}
	return parsed, nil
}
