package imapsync

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"ambit/internal/fault"
	"ambit/internal/mail/internal/index"
	"ambit/internal/mail/internal/remote"
	"ambit/internal/mail/reader"
)

// An Editor changes a mailbox: on the server first, and then in the index, so that the next call sees the change.
type Editor struct {
	client   *imapclient.Client
	index    *index.Index
	reader   *reader.Reader
	settings map[string]string // folder names by role
}

// ErrStale is an index that is behind the server.
var ErrStale = fault.Conflict("another program has just moved, deleted or renumbered some of this mail: try again in a few seconds")

// maxUIDs keeps a command within the 8 KB of RFC 7162 section 4.
const maxUIDs = 500

// open selects a folder, unless its UIDs no longer mean what the index says.
func (e Editor) open(f index.Folder, toChange bool) (*imap.SelectData, error) {
	selected, err := e.client.Select(f.Name, &imap.SelectOptions{ReadOnly: !toChange}).Wait()
	switch {
	case err != nil:
		return nil, err
	case selected.UIDValidity != f.Validity:
		return nil, ErrStale
	case toChange && selected.ReadOnly:
		return nil, refuse("the folder is read-only", fmt.Sprintf("the folder %q is read-only", f.Name))
	}
	return selected, nil
}

// refuse returns an error that reads as the server's own refusal. One reason names the folder, and the other does not.
func refuse(unnamed, named string) error {
	const refused = "the IMAP server refused: "
	return fault.Quoting(refused+unnamed, fault.Conflict("%s", refused+remote.Words(named)))
}

// Read returns the bytes of a message, from the first of its copies that is still there.
func (e Editor) Read(m *index.Message) ([]byte, error) {
	err := ErrStale
	for _, c := range m.Copies {
		var raw []byte
		raw, err = e.readCopy(c, m.Digest)
		if err == nil {
			return raw, nil
		}
	}
	return nil, err
}

func (e Editor) readCopy(c index.Located, digest string) ([]byte, error) {
	if _, err := e.open(c.Folder, false); err != nil {
		return nil, err
	}
	var raw []byte
	err := remote.Fetch(e.client, uidSet([]index.UID{c.UID}), func(f remote.Fetched) error {
		raw = f.Raw
		return nil
	})
	if err != nil {
		return nil, err
	}
	if index.Digest(raw) != digest {
		return nil, ErrStale
	}
	return raw, nil
}

// A FlagChange is what to set and clear on some copies. A nil field is left as it is.
type FlagChange struct {
	Read, Starred           *bool
	AddLabels, RemoveLabels []string // each an IMAP keyword
}

// IsEmpty reports whether c changes nothing.
func (c FlagChange) IsEmpty() bool {
	return c.Read == nil && c.Starred == nil && len(c.AddLabels) == 0 && len(c.RemoveLabels) == 0
}

func (c FlagChange) flags() (add, remove []imap.Flag) {
	set := func(flag imap.Flag, isOn *bool) {
		switch {
		case isOn == nil:
		case *isOn:
			add = append(add, flag)
		default:
			remove = append(remove, flag)
		}
	}
	set(imap.FlagSeen, c.Read)
	set(imap.FlagFlagged, c.Starred)
	for _, label := range c.AddLabels {
		add = append(add, imap.Flag(label))
	}
	for _, label := range c.RemoveLabels {
		remove = append(remove, imap.Flag(label))
	}
	return add, remove
}

// keeps reports whether a folder stores a flag. A server may take a flag and forget it, RFC 9051 section 7.1.
func keeps(selected *imap.SelectData, flag imap.Flag) bool {
	if selected.PermanentFlags == nil {
		return true
	}
	return slices.ContainsFunc(selected.PermanentFlags, func(kept imap.Flag) bool {
		return kept == imap.FlagWildcard || strings.EqualFold(string(kept), string(flag))
	})
}

// SetFlags changes the flags of some copies. It returns the UIDs that the folder no longer has.
func (e Editor) SetFlags(ctx context.Context, f index.Folder, uids []index.UID, change FlagChange) (gone []index.UID, err error) {
	selected, err := e.open(f, true)
	if err != nil {
		return nil, err
	}
	add, remove := change.flags()
	for _, flag := range add {
		if !keeps(selected, flag) {
			reason := fmt.Sprintf("the server cannot keep %s", flag)
			return nil, refuse(reason, fmt.Sprintf("%s in %q", reason, f.Name))
		}
	}
	for batch := range slices.Chunk(uids, maxUIDs) {
		if err := e.store(batch, imap.StoreFlagsAdd, add...); err != nil {
			return nil, err
		}
		if err := e.store(batch, imap.StoreFlagsDel, remove...); err != nil {
			return nil, err
		}
		now, _, err := fetchFlags(e.client, uidSet(batch), 0)
		if err != nil {
			return nil, err
		}
		if err := e.index.SetFlags(ctx, f, now); err != nil {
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
	return e.client.Store(uidSet(uids), &imap.StoreFlags{Op: op, Silent: true, Flags: flags}, nil).Close()
}

// expunge deletes copies of the selected folder. Without UIDPLUS, RFC 4315, they stay flagged.
func (e Editor) expunge(uids []index.UID) error {
	if err := e.store(uids, imap.StoreFlagsAdd, imap.FlagDeleted); err != nil {
		return err
	}
	if !e.client.Caps().Has(imap.CapUIDPlus) {
		return nil
	}
	return e.client.UIDExpunge(uidSet(uids)).Close()
}

// MakeFolder makes the folder for a role that has none, such as "Archive".
func (e Editor) MakeFolder(ctx context.Context, role index.Role) (index.Folder, error) {
	name := e.personalPrefix() + strings.TrimPrefix(string(specialUses[role]), `\`)
	err := e.client.Create(name, nil).Wait()
	if err != nil && !e.hasFolder(name) {
		return index.Folder{}, err
	}
	_ = e.client.Subscribe(name).Wait() // so that mail programs show it; the mail is safe there either way
	return e.index.AddFolder(ctx, name, role)
}

// personalPrefix is what the name of a new folder starts with. Some servers keep every folder under "INBOX.".
func (e Editor) personalPrefix() string {
	if !e.client.Caps().Has(imap.CapNamespace) {
		return ""
	}
	spaces, err := e.client.Namespace().Wait()
	if err != nil || len(spaces.Personal) == 0 {
		return ""
	}
	return spaces.Personal[0].Prefix
}

func (e Editor) hasFolder(name string) bool {
	_, err := e.client.Status(name, &imap.StatusOptions{UIDNext: true}).Wait()
	return err == nil
}
