package imapsync

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"ambit/internal/mail/internal/index"
	"ambit/internal/mail/internal/remote"
	"ambit/internal/mail/reader"
)

const (
	// A batch starts small, so that the first page is soon there, and grows while it is quick.
	firstBatch   = 50
	largestBatch = 1000
	batchTime    = 2 * time.Second

	// A message that fails to arrive maxStrikes times is left until strikesCount has passed.
	maxStrikes   = 3
	strikesCount = time.Hour

	// maxRefusals in a row mean that the fault is the server's, and no one message's.
	maxRefusals = 30
)

// attempts are how fetching from a folder has gone.
type attempts struct {
	batch    int
	refusals int
	strikes  map[index.UID]int
	struck   time.Time
	givenUp  int
}

func (a *attempts) strike(uid index.UID) {
	if a.strikes == nil {
		a.strikes = map[index.UID]int{}
	}
	a.strikes[uid]++
	a.struck = time.Now()
}

// worthTrying leaves out the messages that have been given up on, and counts them.
func (a *attempts) worthTrying(missing []index.UID) []index.UID {
	if time.Since(a.struck) > strikesCount {
		a.strikes = nil
	}
	all := len(missing)
	missing = slices.DeleteFunc(missing, func(uid index.UID) bool { return a.strikes[uid] >= maxStrikes })
	a.givenUp = all - len(missing)
	return missing
}

// resize halves a batch that was slow, and doubles a full one that was quick.
func (a *attempts) resize(fetched int, took time.Duration) {
	if took > batchTime {
		a.batch = max(1, a.batch/2)
		return
	}
	if took < batchTime/2 && fetched == a.batch {
		a.batch = min(2*a.batch, largestBatch)
	}
}

// download fetches the newest of the selected folder's missing messages. After a
// failure it goes one at a time, to find the message that is the cause.
func (w *worker) download(ctx context.Context, c *imapclient.Client, f *folder) error {
	if len(f.missing) == 0 {
		return nil
	}
	fetching := &f.fetching
	fetching.batch = cmp.Or(fetching.batch, firstBatch)
	rest := max(0, len(f.missing)-fetching.batch)
	batch := f.missing[rest:]
	start := time.Now()
	received, fetchErr, err := w.fetch(ctx, c, f, batch)
	if err != nil {
		return err
	}
	if len(received) > 0 {
		w.failures = 0
		fetching.refusals = 0
	}
	left := slices.DeleteFunc(slices.Clone(batch), func(uid index.UID) bool { return received[uid] })
	f.missing = f.missing[:rest]
	switch {
	case fetchErr != nil && len(batch) > 1:
		f.missing = append(f.missing, left...)
	case len(left) > 0: // the next comparison says whether they are still there
		for _, uid := range left {
			fetching.strike(uid)
		}
		f.compared = time.Time{}
	default:
		fetching.resize(len(batch), time.Since(start))
	}
	if fetchErr == nil {
		return nil
	}
	fetching.batch = 1
	fetching.refusals++
	if remote.IsAnswer(fetchErr) && fetching.refusals < maxRefusals {
		return nil
	}
	return fetchErr
}

// fetch gives the adder what arrives, even if the server then fails. One message may be to blame for a fetchErr, and none is for an err.
func (w *worker) fetch(ctx context.Context, c *imapclient.Client, f *folder, uids []index.UID) (received map[index.UID]bool, fetchErr, err error) {
	in := &intake{worker: w, folder: f.Folder, since: time.Now(), received: map[index.UID]bool{}}
	fetchErr, err = in.fetch(ctx, c, uids)
	if errors.Is(err, reader.ErrInterrupted) {
		return in.received, err, in.add(ctx)
	}
	if err != nil {
		return nil, nil, err
	}
	return in.received, fetchErr, in.add(ctx)
}

func uidSet(uids []index.UID) (set imap.UIDSet) {
	for _, uid := range uids {
		set.AddNum(imap.UID(uid))
	}
	return set
}
