package imapsync

import (
	"context"
	"slices"
	"strconv"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"ambit/internal/mail/internal/index"
)

// Move moves copies from one folder to another.
func (e Editor) Move(ctx context.Context, from, to index.Folder, uids []index.UID) error {
	for batch := range slices.Chunk(uids, maxUIDs) {
		if err := e.transfer(ctx, from, to, batch, e.move); err != nil {
			return err
		}
		if err := e.index.RemoveSpare(ctx, from, batch); err != nil {
			return err
		}
	}
	return nil
}

// Copy puts messages in another folder too. Where folders are labels, that adds one.
func (e Editor) Copy(ctx context.Context, from, to index.Folder, uids []index.UID) error {
	for batch := range slices.Chunk(uids, maxUIDs) {
		if err := e.transfer(ctx, from, to, batch, e.copy); err != nil {
			return err
		}
	}
	return nil
}

// Unlabel deletes copies from the folder of a label. The caller has seen that each message is in a real folder too.
func (e Editor) Unlabel(ctx context.Context, label index.Folder, uids []index.UID) error {
	if _, err := e.open(label, true); err != nil {
		return err
	}
	for batch := range slices.Chunk(uids, maxUIDs) {
		if err := e.expunge(batch); err != nil {
			return err
		}
	}
	return e.index.RemoveSpare(ctx, label, uids)
}

// transfer runs a command that gives messages copies in another folder, and records those.
func (e Editor) transfer(ctx context.Context, from, to index.Folder, uids []index.UID, command func([]index.UID, string) (*imap.CopyData, error)) error {
	if _, err := e.open(from, true); err != nil {
		return err
	}
	before, err := e.identify(uidSet(uids))
	if err != nil {
		return err
	}
	if len(before) == 0 { // on Gmail, the move of another copy to Trash has taken these too
		return nil
	}
	arrived, err := command(uids, to.Name)
	if err != nil {
		return err
	}
	to.Validity = arrived.UIDValidity
	return e.index.Copy(ctx, from, to, e.follow(before, to, arrived.DestUIDs))
}

// move does without the client's stand-in for MOVE, which deletes even if the
// copy fails, and may send a plain EXPUNGE that takes other mail with it.
func (e Editor) move(uids []index.UID, to string) (*imap.CopyData, error) {
	if e.client.Caps().Has(imap.CapMove) { // RFC 6851
		moved, err := ask(e, func() (*imapclient.MoveData, error) { return e.client.Move(uidSet(uids), to).Wait() })
		if err != nil {
			return nil, err
		}
		arrived, _ := moved.DestUIDs.(imap.UIDSet)
		return &imap.CopyData{UIDValidity: moved.UIDValidity, DestUIDs: arrived}, nil
	}
	copied, err := e.copy(uids, to)
	if err != nil {
		return nil, err
	}
	if err := e.expunge(uids); err != nil {
		return nil, err
	}
	return copied, nil
}

func (e Editor) copy(uids []index.UID, to string) (*imap.CopyData, error) {
	return ask(e, func() (*imap.CopyData, error) { return e.client.Copy(uidSet(uids), to).Wait() })
}

// follow pairs the old UIDs with the new. It cannot go by their order in COPYUID,
// which the client sorts. What it cannot pair is left for the sync to find.
func (e Editor) follow(before map[string][]index.UID, to index.Folder, arrived imap.UIDSet) (moves []index.Move) {
	if len(arrived) == 0 {
		return nil
	}
	if _, err := e.open(to, false); err != nil {
		return nil
	}
	after, err := e.identify(arrived)
	if err != nil {
		return nil
	}
	for identity, old := range before {
		if len(old) == 1 && len(after[identity]) == 1 {
			moves = append(moves, index.Move{From: old[0], To: after[identity][0]})
		}
	}
	return moves
}

// identify groups messages of the selected folder by their header and size.
func (e Editor) identify(uids imap.UIDSet) (map[string][]index.UID, error) {
	header := &imap.FetchItemBodySection{Specifier: imap.PartSpecifierHeader, Peek: true}
	options := &imap.FetchOptions{UID: true, RFC822Size: true, BodySection: []*imap.FetchItemBodySection{header}}
	found, err := ask(e, func() ([]*imapclient.FetchMessageBuffer, error) { return e.client.Fetch(uids, options).Collect() })
	if err != nil {
		return nil, err
	}
	groups := map[string][]index.UID{}
	for _, m := range found {
		identity := index.Digest(m.FindBodySection(header)) + strconv.FormatInt(m.RFC822Size, 10)
		groups[identity] = append(groups[identity], index.UID(m.UID))
	}
	return groups, nil
}
