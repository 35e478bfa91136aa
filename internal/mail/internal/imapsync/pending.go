package imapsync

import (
	"fmt"
	"maps"
	"slices"

	"ambit/internal/mail/internal/index"
	"ambit/internal/mail/internal/remote"
)

// pending are the copies that a folder has on the server and not in the index. Each is in one of the first four fields.
type pending struct {
	missing    []index.UID // to be fetched, in order
	failed     uids        // each waits for its setback to be due
	overBudget uids
	tooOld     uids // for the connection's settings

	setbacks map[index.UID]*setback
}

// uids is a set. The zero value is empty.
type uids map[index.UID]struct{}

func (set *uids) add(uid index.UID) {
	if *set == nil {
		*set = uids{}
	}
	(*set)[uid] = struct{}{}
}

func (p *pending) count() int {
	return len(p.missing) + len(p.failed) + len(p.overBudget) + len(p.tooOld)
}

func (p *pending) isSetAside(uid index.UID) bool {
	_, hasFailed := p.failed[uid]
	_, isOverBudget := p.overBudget[uid]
	_, isTooOld := p.tooOld[uid]
	return hasFailed || isOverBudget || isTooOld
}

// add makes copies missing, unless they are pending already.
func (p *pending) add(unindexed []index.UID) {
	for _, uid := range unindexed {
		if !p.isSetAside(uid) {
			p.missing = append(p.missing, uid)
		}
	}
	slices.Sort(p.missing)
	p.missing = slices.Compact(p.missing)
}

// replace makes some copies, which are in order, the only pending ones. It keeps what is known of each.
func (p *pending) replace(unindexed []index.UID) {
	isGone := func(uid index.UID) bool {
		_, isThere := slices.BinarySearch(unindexed, uid)
		return !isThere
	}
	for _, set := range []uids{p.failed, p.overBudget, p.tooOld} {
		maps.DeleteFunc(set, func(uid index.UID, _ struct{}) bool { return isGone(uid) })
	}
	maps.DeleteFunc(p.setbacks, func(uid index.UID, _ *setback) bool { return isGone(uid) })
	p.missing = nil
	p.add(unindexed)
}

// take removes the newest n of the missing copies. The caller puts back each that it does not index.
func (p *pending) take(n int) []index.UID {
	rest := max(0, len(p.missing)-n)
	taken := slices.Clone(p.missing[rest:])
	p.missing = p.missing[:rest]
	return taken
}

// fail sets a copy aside until it is time to try it again.
func (p *pending) fail(uid index.UID, reason string) {
	if p.setbacks == nil {
		p.setbacks = map[index.UID]*setback{}
	}
	if p.setbacks[uid] == nil {
		p.setbacks[uid] = &setback{}
	}
	p.setbacks[uid].repeat(reason)
	p.failed.add(uid)
}

// release moves the copies of a set that are ready back among the missing.
func (p *pending) release(set uids, isReady func(index.UID) bool) {
	var ready []index.UID
	for uid := range set {
		if isReady(uid) {
			ready = append(ready, uid)
			delete(set, uid)
		}
	}
	if len(ready) > 0 {
		p.add(ready)
	}
}

// releaseDue makes the copies missing again whose wait after a failure is over.
func (p *pending) releaseDue() {
	p.release(p.failed, func(uid index.UID) bool { return p.setbacks[uid].isDue() })
}

// stuck returns the setbacks that are lasting.
func (p *pending) stuck() map[index.UID]*setback {
	stuck := maps.Clone(p.setbacks)
	maps.DeleteFunc(stuck, func(_ index.UID, s *setback) bool { return !s.isLasting() })
	return stuck
}

func (p *pending) isBehind() bool { return len(p.missing)+len(p.failed) > len(p.stuck()) }

// lowest returns the lowest UID that is still to come, or the given one if that is lower.
func (p *pending) lowest(uid index.UID) index.UID {
	if len(p.missing) > 0 {
		uid = min(uid, p.missing[0])
	}
	for _, set := range []uids{p.failed, p.overBudget} {
		for waiting := range set {
			uid = min(uid, waiting)
		}
	}
	return uid
}

// These bound what a server can make a worker remember of all its folders.
const (
	maxPending  = 2_000_000
	maxSetbacks = 50_000
)

var (
	errTooManyPending  = remote.Decline(fmt.Sprintf("other folders have over %d messages that are yet to be synced", maxPending))
	errTooManySetbacks = remote.Decline(fmt.Sprintf("the server lists over %d messages that it will not hand over", maxSetbacks))
)

// checkPending fails if a folder must wait until others have caught up.
func (w *worker) checkPending(f *folder) error {
	total := 0
	for _, other := range w.folders {
		total += other.pending.count()
	}
	if total-f.pending.count() > maxPending {
		return errTooManyPending
	}
	return nil
}

// checkSetbacks forgets all that is pending, and fails, if too much of it has failed.
func (w *worker) checkSetbacks() error {
	total := 0
	for _, f := range w.folders {
		total += len(f.pending.setbacks)
	}
	if total <= maxSetbacks {
		return nil
	}
	for _, f := range w.folders {
		f.pending = pending{}
	}
	w.compareAll()
	return errTooManySetbacks
}
