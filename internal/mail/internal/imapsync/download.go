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
	firstBatch, largestBatch = 50, 1000
	batchTime                = 2 * time.Second

	// A message that fails to arrive so many times is left for a while.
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

// download fetches the newest of the selected folder's missing messages. After a
// failure it goes one at a time, to find the message that is the cause.
func (w *worker) download(ctx context.Context, c *imapclient.Client, f *folder) error {
	f.batch = cmp.Or(f.batch, firstBatch)
	rest := max(0, len(f.missing)-f.batch)
	batch, start := f.missing[rest:], time.Now()
	if len(batch) == 0 {
		return nil
	}
	received, fetchErr, err := w.fetch(ctx, c, f, batch)
	if err != nil {
		return err
	}
	if len(received) > 0 {
		w.failures, f.refusals = 0, 0
	}
	left := slices.DeleteFunc(slices.Clone(batch), func(uid index.UID) bool { return received[uid] })
	f.missing = f.missing[:rest]
	switch {
	case fetchErr != nil && len(batch) > 1:
		f.missing = append(f.missing, left...)
	case len(left) > 0: // the next comparison says whether they are still there
		for _, uid := range left {
			f.strike(uid)
		}
		f.compared = time.Time{}
	case time.Since(start) > batchTime:
		f.batch = max(1, f.batch/2)
	case time.Since(start) < batchTime/2 && len(batch) == f.batch:
		f.batch = min(2*f.batch, largestBatch)
	}
	if fetchErr != nil {
		f.batch = 1
		f.refusals++
	}
	if remote.IsAnswer(fetchErr) && f.refusals < maxRefusals {
		return nil
	}
	return fetchErr
}

// fetch gives the adder what arrives, even if the server then fails. A fetchErr may be the fault of one message.
func (w *worker) fetch(ctx context.Context, c *imapclient.Client, f *folder, uids []index.UID) (received map[index.UID]bool, fetchErr, err error) {
	in := &intake{worker: w, folder: f.Folder, since: time.Now(), received: map[index.UID]bool{}}
	fetchErr = remote.Fetch(c, uidSet(uids), func(m remote.Fetched) error {
		err = in.take(ctx, m)
		return err
	})
	if err == nil {
		err = in.parse(ctx)
	}
	if errors.Is(err, reader.ErrInterrupted) {
		fetchErr, err = err, nil
	}
	if err == nil {
		err = in.add(ctx)
	}
	return in.received, fetchErr, err
}

func uidSet(uids []index.UID) (set imap.UIDSet) {
	for _, uid := range uids {
		set.AddNum(imap.UID(uid))
	}
	return set
}
