package imapsync

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/emersion/go-imap/v2"

	"ambit/internal/mail/internal/index"
	"ambit/internal/mail/internal/remote"
	"ambit/internal/mail/reader"
)

const (
	// A batch starts small, so that the first page is soon there, and grows while it is quick.
	firstBatch   = 50
	largestBatch = 1000
	batchTime    = 2 * time.Second

	// maxRefusals in a row mean that the fault is the server's, and no one message's.
	maxRefusals = 30
)

// A batchSize is how many messages of a folder are fetched together. Zero stands for firstBatch.
type batchSize int

func (b batchSize) messages() int { return cmp.Or(int(b), firstBatch) }

// resized halves a batch that was slow, and doubles a full one that was quick.
func (b batchSize) resized(fetched int, took time.Duration) batchSize {
	if took > batchTime {
		return batchSize(max(1, b.messages()/2))
	}
	if took < batchTime/2 && fetched == b.messages() {
		return batchSize(min(2*b.messages(), largestBatch))
	}
	return b
}

// download fetches the newest of the open folder's missing messages. After a
// failure it goes one at a time, to find the message that is the cause.
func (w *worker) download(ctx context.Context, f *folder) error {
	if w.mustWaitForInbox(f) {
		return nil
	}
	if err := w.checkSetbacks(); err != nil {
		return err
	}
	batch := f.pending.take(min(f.batch.messages(), cmp.Or(w.messageLimit, largestBatch)))
	if len(batch) == 0 {
		return nil
	}
	start := time.Now()
	in := &intake{worker: w, folder: f, since: start, settled: map[index.UID]bool{}}
	err := in.take(ctx, batch)
	isOurs := IsInternal(err) && !errors.Is(err, reader.ErrInterrupted) // one message may be what interrupts a reader
	if isOurs || ctx.Err() != nil {
		return cmp.Or(err, ctx.Err()) // run then has every folder compared again
	}
	if err := in.add(ctx); err != nil {
		return err
	}
	if len(in.settled) > 0 {
		w.failures = 0
		w.refusals = 0
	}
	for uid := range in.settled {
		delete(f.pending.setbacks, uid)
	}
	left := slices.DeleteFunc(slices.Clone(batch), func(uid index.UID) bool { return in.settled[uid] })
	if err != nil {
		return w.afterFailedFetch(f, left, len(batch) == 1, err)
	}
	for _, uid := range left {
		f.pending.fail(uid, "the server sent nothing that Ambit can read")
		f.checked = time.Time{} // a comparison will say whether it is still there
	}
	f.batch = f.batch.resized(len(batch), time.Since(start))
	return w.countDownload(ctx, saveEvery)
}

// mustWaitForInbox keeps new mail from being found in All Mail or a label first. To the rules it would then seem only to have been moved.
func (w *worker) mustWaitForInbox(f *folder) bool {
	missing := f.pending.missing
	hasNew := len(missing) > 0 && missing[len(missing)-1] >= f.newFrom
	return f.IsView() && hasNew && w.inboxHasNews()
}

// afterFailedFetch puts back the messages that did not come. It returns nil if the sync can go straight on to others.
func (w *worker) afterFailedFetch(f *folder, left []index.UID, wasAlone bool, err error) error {
	asked, _ := remote.Later(err)
	if asked > 0 { // the server has said when, so no message is to blame
		f.pending.add(left)
		return err
	}
	f.batch = 1
	if wasAlone && len(left) == 1 {
		f.pending.fail(left[0], problemOf(err))
	} else {
		f.pending.add(left)
	}
	w.refusals++
	if remote.IsFinal(err) && w.refusals < maxRefusals {
		return nil
	}
	w.refusals = 0
	return err
}

func uidSet(uids []index.UID) (set imap.UIDSet) {
	for _, uid := range uids {
		set.AddNum(imap.UID(uid))
	}
	return set
}
