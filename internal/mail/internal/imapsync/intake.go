package imapsync

import (
	"context"
	"time"

	"github.com/emersion/go-imap/v2/imapclient"

	"ambit/internal/mail/internal/index"
	"ambit/internal/mail/internal/remote"
	"ambit/internal/mail/message"
)

const (
	// maxUnparsed is how many bytes of fetched mail wait to go to the reader together.
	maxUnparsed = 512 << 10

	// maxHeld is how many bytes of parsed mail wait for one transaction.
	maxHeld = 6 << 20
)

// An intake passes the messages of one fetch through the reader to the index.
type intake struct {
	worker *worker
	folder index.Folder

	unparsed     []remote.Fetched
	unparsedSize int
	held         []*index.Prepared
	heldSize     int
	since        time.Time          // when the index was last given any, so that no mail waits for a run of hostile messages
	received     map[index.UID]bool // those that have been parsed
}

// fetch gets messages and parses all that arrive. A fetchErr is the server's, and an err is the reader's or the index's.
func (in *intake) fetch(ctx context.Context, c *imapclient.Client, uids []index.UID) (fetchErr, err error) {
	fetchErr = remote.Fetch(c, uidSet(uids), func(m remote.Fetched) error {
		err = in.take(ctx, m)
		return err
	})
	if err != nil {
		return nil, err
	}
	return fetchErr, in.parse(ctx)
}

// take parses a large message before it returns, so that no second one is fetched meanwhile.
func (in *intake) take(ctx context.Context, m remote.Fetched) error {
	in.unparsed = append(in.unparsed, m)
	in.unparsedSize += len(m.Raw)
	if in.unparsedSize < maxUnparsed {
		return nil
	}
	return in.parse(ctx)
}

func (in *intake) parse(ctx context.Context) error {
	fetched := in.unparsed
	in.unparsed = nil
	in.unparsedSize = 0
	raws := make([][]byte, len(fetched))
	for i, m := range fetched {
		raws[i] = m.Raw
	}
	return in.worker.reader.Messages(ctx, raws, func(i int, parsed message.Message) error {
		p := prepare(in.worker.index, fetched[i], parsed)
		in.received[p.UID] = true
		in.held = append(in.held, p)
		in.heldSize += p.Size()
		if in.heldSize < maxHeld && time.Since(in.since) < batchTime {
			return nil
		}
		return in.add(ctx)
	})
}

func (in *intake) add(ctx context.Context) error {
	held := in.held
	in.held = nil
	in.heldSize = 0
	in.since = time.Now()
	return in.worker.adder.Add(ctx, in.folder, held)
}

func prepare(x *index.Index, m remote.Fetched, parsed message.Message) *index.Prepared {
	flags, _ := flagsOf(m.Flags) // one that was flagged for deletion just now goes in the next round
	c := index.Copy{UID: index.UID(m.UID), Flags: flags}
	return x.Prepare(c, index.Parsed{Digest: index.Digest(m.Raw), Received: m.Received, Message: parsed})
}
