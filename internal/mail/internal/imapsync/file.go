package imapsync

import (
	"context"
	"errors"
	"slices"

	"github.com/emersion/go-imap/v2"

	"ambit/internal/mail/internal/index"
	"ambit/internal/mail/internal/remote"
	"ambit/internal/mail/message"
	"ambit/internal/mail/reader"
)

// File puts a message that Ambit wrote in the folder for a role, as read, unless a message with
// its Message-ID is there. It returns the digest of the message as the server holds it.
func (e Editor) File(ctx context.Context, role index.Role, raw []byte) (digest string, err error) {
	f, err := e.folderFor(ctx, role)
	if err != nil {
		return "", err
	}
	uid, err := e.appendOnce(&f, raw)
	if err != nil {
		return "", err
	}
	digest = index.Digest(raw)
	if uid == 0 { // the sync will find it
		return digest, nil
	}
	if _, err := e.open(f, false); err != nil {
		return "", err
	}
	err = remote.Fetch(e.client, imap.UIDSetNum(uid), func(m remote.Fetched) error {
		digest = index.Digest(m.Raw) // some servers rewrite what they are given
		return e.addToIndex(ctx, f, m)
	})
	return digest, err
}

// appendOnce returns the UID of the message, or 0 if the server does not tell it. It gives f the server's validity.
func (e Editor) appendOnce(f *index.Folder, raw []byte) (imap.UID, error) {
	messageID := message.IDOf(raw)
	uid, err := e.find(f, messageID)
	if err != nil || uid != 0 {
		return uid, err
	}
	uid, err = e.append(*f, raw)
	if err != nil || uid != 0 {
		return uid, err
	}
	return e.find(f, messageID) // the server has no UIDPLUS
}

func (e Editor) addToIndex(ctx context.Context, f index.Folder, m remote.Fetched) error {
	parsed, err := e.reader.Message(ctx, m.Raw)
	if errors.Is(err, reader.ErrUnavailable) { // the message is on the server, so the sync will index it
		return nil
	}
	if err != nil {
		return err
	}
	return e.index.AddOne(ctx, f, prepare(e.index, m, parsed))
}

// folderFor asks the server, since the index may not have its folders yet.
func (e Editor) folderFor(ctx context.Context, role index.Role) (index.Folder, error) {
	folders, err := listFolders(e.client, e.settings)
	if err != nil {
		return index.Folder{}, err
	}
	if i := slices.IndexFunc(folders, func(f index.Folder) bool { return f.Role == role }); i >= 0 {
		return e.index.AddFolder(ctx, folders[i].Name, role)
	}
	return e.MakeFolder(ctx, role)
}

// find returns 0 if the folder has no such message, or cannot be searched. It gives f the server's validity.
func (e Editor) find(f *index.Folder, messageID string) (imap.UID, error) {
	selected, err := e.client.Select(f.Name, &imap.SelectOptions{ReadOnly: true}).Wait()
	if err != nil {
		return 0, err
	}
	f.Validity = selected.UIDValidity
	criteria := &imap.SearchCriteria{
		Header:  []imap.SearchCriteriaHeaderField{{Key: "Message-ID", Value: "<" + messageID + ">"}},
		NotFlag: []imap.Flag{imap.FlagDeleted},
	}
	found, err := e.client.UIDSearch(criteria, nil).Wait()
	if remote.IsAnswer(err) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	uids := found.AllUIDs()
	if len(uids) == 0 {
		return 0, nil
	}
	return slices.Max(uids), nil
}

func (e Editor) append(f index.Folder, raw []byte) (imap.UID, error) {
	flags := []imap.Flag{imap.FlagSeen}
	if f.Role == index.Drafts {
		flags = append(flags, imap.FlagDraft)
	}
	command := e.client.Append(f.Name, int64(len(raw)), &imap.AppendOptions{Flags: flags})
	_, writeErr := command.Write(raw)
	closeErr := command.Close()
	appended, err := command.Wait()
	if err != nil { // the server's answer says more than a write that it cut short
		return 0, err
	}
	if writeErr != nil {
		return 0, writeErr
	}
	if closeErr != nil {
		return 0, closeErr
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
		if err := e.index.Remove(ctx, c.Folder, []index.UID{c.UID}); err != nil {
			return err
		}
	}
	return nil
}

// DiscardDraftOf is [Editor.DiscardDraft] for the message with a digest, if the index still has it.
func (e Editor) DiscardDraftOf(ctx context.Context, digest string) error {
	thread, err := e.index.Thread(ctx, digest)
	if err != nil {
		return err
	}
	for _, m := range thread {
		if m.Digest == digest {
			return e.DiscardDraft(ctx, m)
		}
	}
	return nil
}

// Watch returns where the inbox ends now, and has the sync announce what it gains.
func (e Editor) Watch(ctx context.Context) (index.Edge, error) {
	selected, err := examine(e.client, inbox)
	if err != nil {
		return index.Edge{}, err
	}
	edge := index.Edge{Validity: selected.UIDValidity, Next: index.UID(selected.UIDNext)}
	return edge, e.index.Watch(ctx, edge)
}
