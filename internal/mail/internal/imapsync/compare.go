package imapsync

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"ambit/internal/mail/internal/index"
	"ambit/internal/mail/internal/remote"
	"ambit/internal/mail/message"
)

// flagsOf also reports whether a message is flagged for deletion, which mail programs show as deleted.
func flagsOf(flags []imap.Flag) (f index.Flags, deleted bool) {
	var labels []string
	for _, flag := range flags {
		if !strings.HasPrefix(string(flag), `\`) {
			labels = append(labels, strings.Fields(message.Visible(string(flag)))...)
		}
	}
	f = index.Flags{Unread: !slices.Contains(flags, imap.FlagSeen), Starred: slices.Contains(flags, imap.FlagFlagged), Labels: index.JoinLabels(labels)}
	return f, slices.Contains(flags, imap.FlagDeleted)
}

var everyUID = imap.UIDSet{{Start: 1, Stop: 0}}

// fetchFlags returns copies of the selected folder in order of UID, and how many more are flagged for deletion.
func fetchFlags(c *remote.Client, uids imap.NumSet, changedSince uint64) (copies []index.Copy, deleted int, err error) {
	done := c.AskingFlags()
	defer done()
	command := c.Fetch(uids, &imap.FetchOptions{UID: true, Flags: true, ChangedSince: changedSince})
	for data := command.Next(); data != nil; data = command.Next() {
		var found index.Copy
		var isDeleted bool
		for item := data.Next(); item != nil; item = data.Next() {
			switch item := item.(type) {
			case imapclient.FetchItemDataUID:
				found.UID = index.UID(item.UID)
			case imapclient.FetchItemDataFlags:
				found.Flags, isDeleted = flagsOf(item.Flags)
			}
		}
		switch {
		case found.UID == 0: // it could not be read, and the client has noted that
		case isDeleted:
			deleted++
		default:
			copies = append(copies, found)
		}
	}
	slices.SortFunc(copies, func(a, b index.Copy) int { return cmp.Compare(a.UID, b.UID) })
	return copies, deleted, command.Close()
}

// A difference is what would make the index's copies those of the server.
type difference struct {
	missing, gone []index.UID
	changed       []index.Copy
}

// differ compares two lists of copies, each in order of UID.
func differ(local, server []index.Copy) (d difference) {
	for len(local) > 0 || len(server) > 0 {
		switch {
		case len(local) == 0 || len(server) > 0 && server[0].UID < local[0].UID:
			d.missing = append(d.missing, server[0].UID)
			server = server[1:]
		case len(server) == 0 || local[0].UID < server[0].UID:
			d.gone = append(d.gone, local[0].UID)
			local = local[1:]
		default:
			if local[0] != server[0] {
				d.changed = append(d.changed, server[0])
			}
			local = local[1:]
			server = server[1:]
		}
	}
	return d
}

// compare sets the flags of the open folder, and notes what is missing and gone.
func (w *worker) compare(ctx context.Context, f *folder) error {
	d, isEnough, err := w.differSince(ctx, f)
	if err != nil {
		return err
	}
	if !isEnough {
		d, err = w.differWholly(ctx, f)
		if err != nil {
			return err
		}
	}
	if len(d.changed) > 0 {
		f.changed = time.Now()
	}
	f.gone = d.gone
	return w.refreshFlags(ctx, f, index.UIDsOf(d.changed))
}

// refreshFlags gives some copies the flags that they have on the server. A call may be changing them too. So it
// reads the index, then asks the server again, and leaves alone whatever a call has written in between.
func (w *worker) refreshFlags(ctx context.Context, f *folder, uids []index.UID) error {
	for batch := range slices.Chunk(uids, maxUIDs) {
		before, err := w.index.CopiesAt(ctx, f.Folder, batch)
		if err != nil {
			return err
		}
		now, _, err := fetchFlags(w.client, uidSet(batch), 0)
		if err != nil {
			return err
		}
		if err := w.index.ReplaceFlags(ctx, f.Folder, before, now); err != nil {
			return err
		}
	}
	return nil
}

// isOverLimit reports whether one command cannot reach every message of a folder.
func (w *worker) isOverLimit(f *folder) bool {
	return w.messageLimit > 0 && f.OnServer > w.messageLimit
}

// differSince asks only for what changed, RFC 7162. The answer tells of no deletion,
// so it is enough only if the counts show that there was none.
func (w *worker) differSince(ctx context.Context, f *folder) (d difference, isEnough bool, err error) {
	canAsk := f.modSeq > 0 && w.client.TracksChanges() && f.OnServer > 0 && !w.isOverLimit(f)
	if !canAsk || len(f.gone) > 0 || w.isDueToCompare(f) {
		return difference{}, false, nil
	}
	server, deleted, err := fetchFlags(w.client, everyUID, f.modSeq)
	if err != nil || deleted > 0 {
		return difference{}, false, err
	}
	local, err := w.index.CopiesAt(ctx, f.Folder, index.UIDsOf(server))
	if err != nil {
		return difference{}, false, err
	}
	count, err := w.index.Count(ctx, f.Folder)
	if err != nil {
		return difference{}, false, err
	}
	d = differ(local, server)
	f.pending.add(d.missing)
	addsUp := count.Messages+f.pending.count()+f.deleted == f.OnServer
	return d, addsUp && w.client.TracksChanges(), nil
}

func (w *worker) differWholly(ctx context.Context, f *folder) (difference, error) {
	// The index is read first, so that what a tool changes meanwhile is not undone.
	local, err := w.index.Copies(ctx, f.Folder)
	if err != nil {
		return difference{}, err
	}
	w.client.TakeUnreadable()
	server, deleted, err := w.fetchAllFlags(f)
	if err != nil {
		return difference{}, err
	}
	d := differ(local, server)
	f.unreadable = w.client.TakeUnreadable()
	f.deleted = deleted
	f.compared = time.Now()
	f.pending.replace(d.missing)
	if f.newFrom == 0 {
		f.newFrom = endOfOld(local, server)
	}
	return d, nil
}

// endOfOld returns the UID from which mail is new: past all that the index has, or else past all that a first sync finds.
func endOfOld(local, server []index.Copy) index.UID {
	for _, copies := range [][]index.Copy{local, server} {
		if len(copies) > 0 {
			return copies[len(copies)-1].UID + 1
		}
	}
	return 1
}

// fetchAllFlags goes by the messages' places in a folder that is over the server's limit. Those do not change between such commands.
func (w *worker) fetchAllFlags(f *folder) (copies []index.Copy, deleted int, err error) {
	if f.OnServer == 0 {
		return nil, 0, nil
	}
	if !w.isOverLimit(f) {
		return fetchFlags(w.client, everyUID, 0)
	}
	for first := 1; first <= f.OnServer; first += w.messageLimit {
		last := min(first+w.messageLimit-1, f.OnServer)
		page, more, err := fetchFlags(w.client, imap.SeqSet{{Start: uint32(first), Stop: uint32(last)}}, 0)
		if err != nil {
			return nil, 0, err
		}
		copies = append(copies, page...)
		deleted += more
	}
	return copies, deleted, nil
}
