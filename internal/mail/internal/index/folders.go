package index

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"

	"ambit/internal/store"
)

// A Role is what a folder is for.
type Role string

// The roles. An ordinary folder has "".
const (
	Inbox   Role = "inbox"
	Sent    Role = "sent"
	Drafts  Role = "drafts"
	Archive Role = "archive"
	Junk    Role = "junk"
	Trash   Role = "trash"
	All     Role = "all" // it shows the mail of other folders too, as Gmail's All Mail does
)

// Roles are in the order that folders are listed and synced.
var Roles = []Role{Inbox, Sent, Drafts, Archive, "", All, Junk, Trash}

// A Folder is one IMAP mailbox.
type Folder struct {
	ID       int64
	Name     string
	Role     Role
	Validity uint32 // the UIDVALIDITY of its copies
	OnServer int    // how many messages the server last had in it
}

func (f *Folder) fields() []any { return []any{&f.ID, &f.Name, &f.Role, &f.Validity, &f.OnServer} }

// Folders are the folders of one mailbox.
type Folders []Folder

// Sort puts folders in the order of [Roles], and then of their names.
func (fs Folders) Sort() {
	slices.SortFunc(fs, func(a, b Folder) int {
		if a.Role != b.Role {
			return slices.Index(Roles, a.Role) - slices.Index(Roles, b.Role)
		}
		return strings.Compare(a.Name, b.Name)
	})
}

// Folders returns the folders, sorted.
func (x *Index) Folders(ctx context.Context) (Folders, error) {
	folders, err := store.All(ctx, x.db.Prepared(), (*Folder).fields,
		"SELECT id, name, role, uid_validity, on_server FROM mail_folders WHERE number = $1", x.number)
	if err != nil {
		return nil, err
	}
	Folders(folders).Sort()
	return folders, nil
}

// AddFolder adds a folder or sets its role, and returns it.
func (x *Index) AddFolder(ctx context.Context, name string, role Role) (f Folder, err error) {
	err = x.db.WriteLazily(ctx, x.locked(ctx, func(tx *store.Tx) error {
		f, _, err = store.One(ctx, tx, (*Folder).fields,
			`INSERT INTO mail_folders (id, number, name, role) VALUES ($1, $2, $3, $4) ON CONFLICT (number, name) DO UPDATE SET role = $4
			RETURNING id, name, role, uid_validity, on_server`, rand.Int64N(1<<47), x.number, name, string(role))
		return err
	}))
	return f, err
}

// SetOnServer records how many messages the server has in a folder.
func (x *Index) SetOnServer(ctx context.Context, f Folder, n int) error {
	return x.db.WriteLazily(ctx, func(tx *store.Tx) error {
		return tx.Exec(ctx, "UPDATE mail_folders SET on_server = $2 WHERE id = $1", f.ID, n)
	})
}

// ResetFolder empties a folder, whose UIDs now mean other messages.
func (x *Index) ResetFolder(ctx context.Context, f Folder, validity uint32) error {
	return x.emptyFolder(ctx, f, "UPDATE mail_folders SET uid_validity = $2 WHERE id = $1", f.ID, validity)
}

// RemoveFolder removes a folder, and the messages that no other holds.
func (x *Index) RemoveFolder(ctx context.Context, f Folder) error {
	return x.emptyFolder(ctx, f, "DELETE FROM mail_folders WHERE id = $1", f.ID)
}

// emptyFolder runs a last statement in the transaction that finds the folder empty.
func (x *Index) emptyFolder(ctx context.Context, f Folder, last string, args ...any) error {
	for isEmpty := false; !isEmpty; {
		err := x.db.WriteInBulk(ctx, x.locked(ctx, func(tx *store.Tx) error {
			uids, err := store.All(ctx, tx, store.Column[UID], "SELECT uid FROM mail_copies WHERE folder = $1 ORDER BY seq LIMIT $2", f.ID, batchSize)
			if err != nil {
				return err
			}
			isEmpty = len(uids) == 0
			if isEmpty {
				return tx.Exec(ctx, last, args...)
			}
			return x.removeCopies(ctx, tx, f, uids)
		}))
		if err != nil {
			return err
		}
	}
	return nil
}

// A Count is of the messages that the index has in a folder.
type Count struct{ Messages, Unread int }

// Count counts a folder's messages.
func (x *Index) Count(ctx context.Context, f Folder) (Count, error) {
	c, _, err := store.One(ctx, x.db.Prepared(), func(c *Count) []any { return []any{&c.Messages, &c.Unread} },
		`SELECT (SELECT count(*) FROM mail_copies WHERE folder = $1),
			(SELECT count(*) FROM mail_copies WHERE unread AND seq BETWEEN $2 AND $3 AND folder + 0 = $1)`, f.ID, x.first(), x.last())
	return c, err
}
