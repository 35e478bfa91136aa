package imapsync

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"ambit/internal/mail/internal/index"
	"ambit/internal/mail/internal/remote"
	"ambit/internal/mail/reader"
)

// An Editor acts on a mailbox for a tool: on the server first, and then on the
// index, so that the next call sees the change.
type Editor struct {
	Client *imapclient.Client
	Index  *index.Index

	reader   *reader.Reader
	settings map[string]string // folder names by role
}

// ErrStale is an index that is behind the server.
var ErrStale = errors.New("another program has just moved, deleted or renumbered some of this mail: try again in a few seconds")

// maxUIDs keeps a command within the 8 KB of RFC 7162 section 4.
const maxUIDs = 500

// open selects a folder, unless its UIDs no longer mean what the index says.
func (e Editor) open(f index.Folder, toChange bool) (*imap.SelectData, error) {
	selected, err := e.Client.Select(f.Name, &imap.SelectOptions{ReadOnly: !toChange}).Wait()
	switch {
	case err != nil:
		return nil, err
	case selected.UIDValidity != f.Validity:
		return nil, ErrStale
	case toChange && selected.ReadOnly:
		return nil, refuse("the folder %q is read-only", f.Name)
	}
	return selected, nil
}

// refuse returns an error that counts as the server's own no.
func refuse(format string, args ...any) error {
	return &imap.Error{Type: imap.StatusResponseTypeNo, Text: fmt.Sprintf(format, args...)}
}

// Read returns the bytes of a message, from the first of its copies that is still there.
func (e Editor) Read(m *index.Message) (raw []byte, err error) {
	for _, c := range m.Copies {
		if _, err = e.open(c.Folder, false); err == nil {
			err = remote.Fetch(e.Client, uidSet([]index.UID{c.UID}), func(f remote.Fetched) error {
				raw = f.Raw
				return nil
			})
		}
		if err == nil && index.Digest(raw) == m.Digest {
			return raw, nil
		}
	}
	if err == nil {
		err = ErrStale
	}
	return nil, err
}

// SetFlags adds and removes flags. It returns the UIDs that the folder no longer has.
func (e Editor) SetFlags(ctx context.Context, f index.Folder, uids []index.UID, add, remove []imap.Flag) (gone []index.UID, err error) {
	selected, err := e.open(f, true)
	if err != nil {
		return nil, err
	}
	for _, flag := range add { // RFC 9051 section 7.1: a server may take a flag and forget it
		keeps := func(kept imap.Flag) bool {
			return kept == imap.FlagWildcard || strings.EqualFold(string(kept), string(flag))
		}
		if selected.PermanentFlags != nil && !slices.ContainsFunc(selected.PermanentFlags, keeps) {
			return nil, refuse("the server cannot keep %s in %q", flag, f.Name)
		}
	}
	for batch := range slices.Chunk(uids, maxUIDs) {
		if err := errors.Join(e.store(batch, imap.StoreFlagsAdd, add...), e.store(batch, imap.StoreFlagsDel, remove...)); err != nil {
			return nil, err
		}
		now, _, err := fetchFlags(e.Client, uidSet(batch), 0)
		if err != nil {
			return nil, err
		}
		if err := e.Index.SetFlags(ctx, f, now); err != nil {
			return nil, err
		}
		for _, uid := range batch {
			if !slices.ContainsFunc(now, func(c index.Copy) bool { return c.UID == uid }) {
				gone = append(gone, uid)
			}
		}
	}
	return gone, nil
}

func (e Editor) store(uids []index.UID, op imap.StoreFlagsOp, flags ...imap.Flag) error {
	if len(flags) == 0 {
		return nil
	}
	return e.Client.Store(uidSet(uids), &imap.StoreFlags{Op: op, Silent: true, Flags: flags}, nil).Close()
}

// expunge deletes copies of the selected folder. Without UIDPLUS, RFC 4315, they stay flagged.
func (e Editor) expunge(uids []index.UID) error {
	if err := e.store(uids, imap.StoreFlagsAdd, imap.FlagDeleted); err != nil || !e.Client.Caps().Has(imap.CapUIDPlus) {
		return err
	}
	return e.Client.UIDExpunge(uidSet(uids)).Close()
}

// MakeFolder makes the folder for a role that has none, such as "Archive".
func (e Editor) MakeFolder(ctx context.Context, role index.Role) (index.Folder, error) {
	name := strings.TrimPrefix(string(SpecialUses[role]), `\`)
	if e.Client.Caps().Has(imap.CapNamespace) { // some servers keep every folder under "INBOX."
		if spaces, err := e.Client.Namespace().Wait(); err == nil && len(spaces.Personal) > 0 {
			name = spaces.Personal[0].Prefix + name
		}
	}
	if err := e.Client.Create(name, nil).Wait(); err != nil {
		if _, absent := e.Client.Status(name, &imap.StatusOptions{UIDNext: true}).Wait(); absent != nil {
			return index.Folder{}, err
		}
	}
	_ = e.Client.Subscribe(name).Wait() // so that mail programs show it; the mail is safe there either way
	return e.Index.AddFolder(ctx, name, role)
}
