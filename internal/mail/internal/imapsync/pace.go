package imapsync

import (
	"time"

	"github.com/emersion/go-imap/v2"

	"ambit/internal/mail/internal/index"
)

// These decide how often each folder is looked at. Times are in polls.
const (
	// A mailbox with up to fewFolders has each checked at every poll. With more, a quiet folder waits a poll for each further one.
	fewFolders   = 10
	longestQuiet = 30

	// People look for what they have just sent or drafted, so those folders never wait longer than this.
	longestWatched = 3

	// Without CONDSTORE only a comparison shows a new star or label. A quiet folder gets one for each checksPerComparison checks.
	checksPerComparison = 6

	longestUnlisted = 6

	// A listing that has the status of each folder waits a poll for each foldersPerPoll of them.
	foldersPerPoll = 50
)

// hasPassed allows for a poll that comes a little early.
func (w *worker) hasPassed(since time.Time, wait time.Duration) bool {
	return time.Since(since) > wait-w.poll/2
}

func (w *worker) polls(n int) time.Duration { return time.Duration(n) * w.poll }

// quietPolls returns the longest wait between two checks of a folder.
func (w *worker) quietPolls(f *folder) int {
	polls := min(max(len(w.folders)-fewFolders, 1), longestQuiet)
	if f.Role == index.Sent || f.Role == index.Drafts {
		return min(polls, longestWatched)
	}
	return polls
}

// backOff returns a wait that grows with the time since a folder last changed, from one poll up to some.
func (w *worker) backOff(f *folder, longest int) time.Duration {
	return min(max(time.Since(f.changed)/4, w.poll), w.polls(longest))
}

func (w *worker) isDueToCheck(f *folder) bool {
	return w.hasPassed(f.checked, w.backOff(f, w.quietPolls(f)))
}

// isDueToCompare reports whether all of a folder is to be compared, whatever its mark. A large folder waits longer.
func (w *worker) isDueToCompare(f *folder) bool {
	size := time.Duration(f.OnServer)
	if f.modSeq > 0 { // the comparison only guards against a server that tracks changes wrongly
		return w.hasPassed(f.compared, max(15*time.Minute, w.poll, size*400*time.Millisecond))
	}
	longest := checksPerComparison * w.quietPolls(f)
	if f.Role == index.Inbox {
		longest = min(w.quietPolls(f), longestWatched)
	}
	return w.hasPassed(f.compared, max(w.backOff(f, longest), size*5*time.Millisecond))
}

func (w *worker) listsWithStatus() bool {
	return w.client.Caps().Has(imap.CapListStatus) && !w.refusesListStatus
}

func (w *worker) isDueToList() bool {
	if w.listsWithStatus() {
		return w.hasPassed(w.listed, w.polls(1+len(w.folders)/foldersPerPoll))
	}
	return w.hasPassed(w.listed, w.polls(min(max(len(w.folders)-fewFolders, 1), longestUnlisted)))
}

// untilNextRound returns a poll, or less if something that failed is to be tried again sooner.
func (w *worker) untilNextRound() time.Duration {
	wait := w.poll
	for _, f := range w.folders {
		if f.refusal != nil {
			wait = min(wait, time.Until(f.refusal.retryAt))
			continue
		}
		for uid := range f.pending.failed {
			wait = min(wait, time.Until(f.pending.setbacks[uid].retryAt))
		}
	}
	return wait
}
