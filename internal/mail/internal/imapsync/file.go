package imapsync

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/emersion/go-imap/v2"

	"ambit/internal/mail/internal/index"
	"ambit/internal/mail/internal/remote"
	"ambit/internal/mail/message"
	"ambit/internal/mail/reader"
)

// File puts a message that Ambit wrote in the folder for a role, unless one with its
// Message-ID is there. It returns the digest of the message as the server holds it.
func (e Editor) File(ctx context.Context, role index.Role, raw []byte, flags ...imap.Flag) (digest string, err error) {
	f, err := e.folderFor(ctx, role)
	if err != nil {
		return "", err
	}
	messageID := message.IDOf(raw)
	uid, err := e.find(&f, messageID)
	if err == nil && uid == 0 {
		uid, err = e.append(f, raw, flags)
	}
	if err == nil && uid == 0 { // the server has no UIDPLUS
		uid, err = e.find(&f, messageID)
	}
	if err != nil || uid == 0 {
		return index.Digest(raw), err
	}
	if _, err := e.open(f, false); err != nil {
		return "", err
	}
	digest = index.Digest(raw)
	err = remote.Fetch(e.Client, imap.UIDSetNum(uid), func(m remote.Fetched) error { // some servers rewrite what they are given
		digest = index.Digest(m.Raw)
		parsed, err := e.reader.Message(ctx, m.Raw)
		if errors.Is(err, reader.ErrUnavailable) { // the message is on the server, so the sync will index it
			return nil
		}
		if err != nil {
			return err
		}
		return e.Index.AddOne(ctx, f, prepare(e.Index, m, parsed))
	})
	return digest, err
}

// folderFor asks the server, since the index may not have its folders yet.
func (e Editor) folderFor(ctx context.Context, role index.Role) (index.Folder, error) {
	folders, err := ListFolders(e.Client, e.settings)
	if err != nil {
		return index.Folder{}, err
	}
	if i := slices.IndexFunc(folders, func(f index.Folder) bool { return f.Role == role }); i >= 0 {
		return e.Index.AddFolder(ctx, folders[i].Name, role)
	}
	return e.MakeFolder(ctx, role)
}

// find returns 0 if the folder has no such message, or cannot be searched. It gives f the server's validity.
func (e Editor) find(f *index.Folder, messageID string) (imap.UID, error) {
	selected, err := e.Client.Select(f.Name, &imap.SelectOptions{ReadOnly: true}).Wait()
	if err != nil {
		return 0, err
	}
	f.Validity = selected.UIDValidity
	found, err := e.Client.UIDSearch(&imap.SearchCriteria{
		Header: []imap.SearchCriteriaHeaderField{{Key: "Message-ID", Value: "<" + messageID + ">"}}, NotFlag: []imap.Flag{imap.FlagDeleted},
	}, nil).Wait()
	if remote.IsAnswer(err) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	return slices.Max(append(found.AllUIDs(), 0)), nil
}

func (e Editor) append(f index.Folder, raw []byte, flags []imap.Flag) (imap.UID, error) {
	command := e.Client.Append(f.Name, int64(len(raw)), &imap.AppendOptions{Flags: flags})
	_, writeErr := command.Write(raw)
	closeErr := command.Close()
	appended, err := command.Wait()
	if err = cmp.Or(err, writeErr, closeErr); err != nil {
		return 0, err
	}
	return appended.UID, nil
}

// DiscardDraft deletes the copies of a message that are in Drafts, and no others.
func (e Editor) DiscardDraft(ctx context.Context, m *index.Message) error {
	for _, c := range m.Copies {
		if c.Folder.Role != index.Drafts {
			continue
		}
		if _, err := e.open(c.Folder, true); err != nil {
			return err
		}
		if err := e.expunge([]index.UID{c.UID}); err != nil {
			return err
		}
		if err := e.Index.Remove(ctx, c.Folder, []index.UID{c.UID}); err != nil {
			return err
		}
	}
	return nil
}

// Watch returns where the inbox ends now, and has the sync announce what it gains.
func (e Editor) Watch(ctx context.Context) (index.Edge, error) {
	selected, err := examine(e.Client, inbox)
	if err != nil {
		return index.Edge{}, err
	}
	edge := index.Edge{Validity: selected.UIDValidity, Next: index.UID(selected.UIDNext)}
	return edge, e.Index.Watch(ctx, edge)
}
