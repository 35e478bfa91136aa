package imapsync

import (
	"context"
	"slices"
	"strconv"

	"github.com/emersion/go-imap/v2"

	"ambit/internal/mail/internal/index"
)

// Move moves copies from one folder to another.
func (e Editor) Move(ctx context.Context, from, to index.Folder, uids []index.UID) error {
	for batch := range slices.Chunk(uids, maxUIDs) {
		if _, err := e.open(from, true); err != nil {
			return err
		}
		before, err := e.identify(uidSet(batch))
		if err != nil {
			return err
		}
		arrived, err := e.move(batch, to.Name)
		if err != nil {
			return err
		}
		to.Validity = arrived.UIDValidity
		if err := e.index.Move(ctx, from, to, e.follow(before, to, arrived.DestUIDs)); err != nil {
			return err
		}
	}
	return nil
}

// move does without the client's stand-in for MOVE, which deletes even if the
// copy fails, and may send a plain EXPUNGE that takes other mail with it.
func (e Editor) move(uids []index.UID, to string) (*imap.CopyData, error) {
	if e.client.Caps().Has(imap.CapMove) { // RFC 6851
		moved, err := e.client.Move(uidSet(uids), to).Wait()
		if err != nil {
			return nil, err
		}
		arrived, _ := moved.DestUIDs.(imap.UIDSet)
		return &imap.CopyData{UIDValidity: moved.UIDValidity, DestUIDs: arrived}, nil
	}
	copied, err := e.client.Copy(uidSet(uids), to).Wait()
	if err != nil {
		return nil, err
	}
	if err := e.expunge(uids); err != nil {
		return nil, err
	}
	return copied, nil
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
	found, err := e.client.Fetch(uids, &imap.FetchOptions{UID: true, RFC822Size: true, BodySection: []*imap.FetchItemBodySection{header}}).Collect()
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
