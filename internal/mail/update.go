package mail

import (
	"context"
	"errors"
	"maps"
	"slices"

	"ambit/internal/access"
	"ambit/internal/fault"
	"ambit/internal/mail/internal/imapsync"
	"ambit/internal/mail/internal/index"
)

// MaxUpdated is how many threads one call may change.
const MaxUpdated = 200

// An Outcome is how a change went for one thread. After an error, part of it may have been made.
type Outcome struct {
	ID    string `json:"id"`
	OK    bool   `json:"ok"`
	Error string `json:"error,omitempty"`
	Note  string `json:"note,omitempty"`

	err error
}

// fail keeps the first error of an outcome.
func (o *Outcome) fail(err error) {
	if o.err != nil {
		return
	}
	o.err = err
	o.OK = false
	o.Error = err.Error()
}

// An update is one change to several threads.
type update struct {
	box     *Mailbox
	flags   imapsync.FlagChange
	target  index.Folder // with no ID if it is yet to be made, and zero if nothing moves
	flagged copies
	moved   copies
}

// copies are the outcomes that depend on each copy, by folder and UID.
type copies map[index.Folder]map[index.UID][]*Outcome

func (cs copies) add(c index.Located, o *Outcome) {
	if cs[c.Folder] == nil {
		cs[c.Folder] = map[index.UID][]*Outcome{}
	}
	cs[c.Folder][c.UID] = append(cs[c.Folder][c.UID], o)
}

func (cs copies) folders() index.Folders {
	folders := index.Folders(slices.Collect(maps.Keys(cs)))
	folders.Sort()
	return folders
}

func (cs copies) uids(f index.Folder) []index.UID { return slices.Sorted(maps.Keys(cs[f])) }

// fail sets the error of each outcome that depends on some copies.
func (cs copies) fail(f index.Folder, uids []index.UID, err error) {
	for _, uid := range uids {
		for _, o := range cs[f][uid] {
			o.fail(err)
		}
	}
}

// Update changes threads on the IMAP server. It returns an outcome for each id, in
// order. Once it has begun, it finishes even if ctx ends.
func (m *Mailbox) Update(ctx context.Context, ids []string, c Change) ([]Outcome, error) {
	u, err := m.plan(ctx, c)
	if err != nil {
		return nil, err
	}
	if len(ids) == 0 || len(ids) > MaxUpdated {
		return nil, fault.Invalid("give from 1 to %d thread ids", MaxUpdated)
	}
	outcomes := make([]Outcome, len(ids))
	for i, id := range ids {
		outcomes[i] = Outcome{ID: id[:min(len(id), 100)], OK: true}
		thread, _, err := m.threadOf(ctx, "thread", id)
		if errors.Is(err, ErrNotFound) {
			outcomes[i].OK = false
			outcomes[i].Error = err.Error()
			continue
		}
		if err != nil {
			return nil, err
		}
		u.include(thread, &outcomes[i])
	}
	if len(u.flagged) == 0 {
		return outcomes, nil
	}
	err = m.onServer(context.WithoutCancel(ctx), u.apply)
	return outcomes, err
}

// plan checks a change, and returns an update that has no messages yet.
func (m *Mailbox) plan(ctx context.Context, c Change) (*update, error) {
	if err := m.ceiling.Require(access.ThreadsWrite); err != nil {
		return nil, err
	}
	if err := c.check(); err != nil {
		return nil, err
	}
	target, err := m.destination(ctx, c.MoveTo)
	if err != nil {
		return nil, err
	}
	return &update{box: m, flags: c.flags(), target: target, flagged: copies{}, moved: copies{}}, nil
}

// destination returns the folder to move to. It refuses Drafts, where a call
// could delete a message, and Sent, from where no call could move it back.
func (m *Mailbox) destination(ctx context.Context, name string) (index.Folder, error) {
	if name == "" {
		return index.Folder{}, nil
	}
	folders, err := m.index.Folders(ctx)
	if err != nil {
		return index.Folder{}, err
	}
	f, exists := findFolder(folders, name)
	if !exists {
		f = index.Folder{Role: roleNamed(name)}
	}
	if f.Role == index.Drafts || f.Role == index.Sent {
		return index.Folder{}, fault.Invalid("nothing can be moved into Drafts or Sent")
	}
	canBeMade := imapsync.IsSpecialUse(f.Role)
	if !exists && !canBeMade {
		return index.Folder{}, m.noSuchFolder(folders, name)
	}
	return f, nil
}

func (u *update) isMove() bool { return u.target != index.Folder{} }

// include adds the copies of a thread that the update changes.
func (u *update) include(thread []*index.Message, o *Outcome) {
	reachesTarget := false
	for _, stored := range thread {
		for _, c := range stored.Copies {
			moves := u.isMove() && isMovable(c, stored, u.target)
			if moves {
				u.moved.add(c, o)
			}
			if moves || !u.flags.IsEmpty() { // to set no flags still finds out whether the copy is there
				u.flagged.add(c, o)
			}
			if moves || c.Folder.ID == u.target.ID {
				reachesTarget = true
			}
		}
	}
	if u.isMove() && !reachesTarget {
		o.Note = "Nothing was moved: sent copies and drafts stay where they are."
	}
}

// isMovable reports whether a move takes one copy of a message. The copy in All Mail goes
// only if the message has no other, since on Gmail that copy stands for them all.
func isMovable(c index.Located, of *index.Message, target index.Folder) bool {
	if c.Folder.ID == target.ID || c.Folder.Role == index.Sent || c.Folder.Role == index.Drafts {
		return false
	}
	if c.Folder.Role != index.All {
		return true
	}
	isElsewhere := slices.ContainsFunc(of.Copies, func(other index.Located) bool { return other.Folder.Role != index.All })
	return !isElsewhere
}

// apply sets every flag before it moves anything, since on Gmail a move to Trash takes all
// copies. What the server refuses in one folder goes into the outcomes, and the rest goes on.
func (u *update) apply(ctx context.Context, e imapsync.Editor) error {
	if len(u.moved) > 0 && u.target.ID == 0 {
		made, err := e.MakeFolder(ctx, u.target.Role)
		if err != nil {
			return err
		}
		u.target = made
	}
	for _, f := range u.flagged.folders() {
		uids := u.flagged.uids(f)
		gone, err := e.SetFlags(ctx, f, uids, u.flags)
		if imapsync.IsInternal(err) {
			return err
		}
		if err != nil {
			u.flagged.fail(f, uids, u.box.shown(imapsync.Explain(err)))
			delete(u.moved, f)
		}
		u.flagged.fail(f, gone, imapsync.ErrStale)
	}
	for _, f := range u.moved.folders() {
		uids := u.moved.uids(f)
		err := e.Move(ctx, f, u.target, uids)
		if imapsync.IsInternal(err) {
			return err
		}
		if err != nil {
			u.moved.fail(f, uids, u.box.shown(imapsync.Explain(err)))
		}
	}
	return nil
}
