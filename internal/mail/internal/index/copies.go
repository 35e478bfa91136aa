package index

import (
	"context"
	"slices"
	"strings"

	"ambit/internal/store"
)

// batchSize is how many rows one transaction changes, so that it holds up no other for long.
const batchSize = 1000

// A UID names a message within one folder and validity.
type UID = uint32

// Flags are the state of a copy.
type Flags struct {
	Unread, Starred bool
	Labels          string // sorted, each followed by a space
}

// JoinLabels returns labels as [Flags] holds them.
func JoinLabels(labels []string) string {
	if len(labels) == 0 {
		return ""
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(labels))), " ") + " "
}

// A Copy is a message's place in a folder.
type Copy struct {
	UID UID
	Flags
}

func (c *Copy) fields() []any { return []any{&c.UID, &c.Unread, &c.Starred, &c.Labels} }

// Copies returns every copy in a folder, in order of UID.
func (x *Index) Copies(ctx context.Context, f Folder) ([]Copy, error) {
	return store.All(ctx, x.db.Prepared(), (*Copy).fields, "SELECT uid, unread, starred, labels FROM mail_copies WHERE folder = $1 ORDER BY uid", f.ID)
}

// CopiesAt is like [Index.Copies], for some UIDs.
func (x *Index) CopiesAt(ctx context.Context, f Folder, uids []UID) ([]Copy, error) {
	return store.All(ctx, x.db.Prepared(), (*Copy).fields,
		"SELECT uid, unread, starred, labels FROM mail_copies WHERE folder = $1 AND uid"+x.in("$2")+" ORDER BY uid", f.ID, list(x, uids))
}

// isCurrent reports whether the UIDs of f still mean what they did when it was read.
func isCurrent(ctx context.Context, tx *store.Tx, f Folder) (bool, error) {
	_, found, err := store.One(ctx, tx, store.Column[int64], "SELECT id FROM mail_folders WHERE id = $1 AND uid_validity = $2", f.ID, f.Validity)
	return found, err
}

// adopt gives the validity of f to a folder that has never been synced.
func adopt(ctx context.Context, tx *store.Tx, f Folder) error {
	return tx.Exec(ctx, "UPDATE mail_folders SET uid_validity = $2 WHERE id = $1 AND uid_validity = 0", f.ID, f.Validity)
}

// change runs fn on each batch of items, unless the folder has been reset or removed.
func change[T any](ctx context.Context, x *Index, f Folder, items []T, fn func(*store.Tx, []T) error) error {
	for batch := range slices.Chunk(items, batchSize) {
		err := x.db.WriteInBulk(ctx, x.locked(ctx, func(tx *store.Tx) error {
			current, err := isCurrent(ctx, tx, f)
			if err != nil || !current {
				return err
			}
			return fn(tx, batch)
		}))
		if err != nil {
			return err
		}
	}
	return nil
}

// SetFlags changes the copies that the folder has, and ignores others.
func (x *Index) SetFlags(ctx context.Context, f Folder, copies []Copy) error {
	return change(ctx, x, f, copies, func(tx *store.Tx, batch []Copy) error {
		byFlags := map[Flags][]UID{}
		for _, c := range batch {
			byFlags[c.Flags] = append(byFlags[c.Flags], c.UID)
		}
		for flags, uids := range byFlags {
			err := tx.Exec(ctx, "UPDATE mail_copies SET unread = $3, starred = $4, labels = $5 WHERE folder = $1 AND uid"+x.in("$2"),
				f.ID, list(x, uids), flags.Unread, flags.Starred, flags.Labels)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// A Move is a copy's UID before and after.
type Move struct{ From, To UID }

// Move records that copies were moved. If the index has another validity for
// the folder that they went to, the moves are left for the sync to find.
func (x *Index) Move(ctx context.Context, from, to Folder, moves []Move) error {
	return change(ctx, x, from, moves, func(tx *store.Tx, batch []Move) error {
		if err := adopt(ctx, tx, to); err != nil {
			return err
		}
		current, err := isCurrent(ctx, tx, to)
		if err != nil || !current {
			return err
		}
		var moved []UID
		for _, m := range batch {
			err := tx.Exec(ctx, `INSERT INTO mail_copies (folder, uid, seq, unread, starred, labels)
				SELECT $3, $4, seq, unread, starred, labels FROM mail_copies WHERE folder = $1 AND uid = $2 ON CONFLICT DO NOTHING`,
				from.ID, m.From, to.ID, m.To)
			if err != nil {
				return err
			}
			moved = append(moved, m.From)
		}
		return x.removeCopies(ctx, tx, from, moved)
	})
}
