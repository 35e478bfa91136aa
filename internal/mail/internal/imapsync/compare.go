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
func fetchFlags(c *imapclient.Client, uids imap.UIDSet, changedSince uint64) (copies []index.Copy, deleted int, err error) {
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
		if isDeleted {
			deleted++
		} else {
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

// compare sets the flags of the selected folder, and notes what is missing and gone.
func (w *worker) compare(ctx context.Context, c *imapclient.Client, f *folder) error {
	d, isEnough, err := w.differSince(ctx, c, f)
	if err != nil {
		return err
	}
	if !isEnough {
		d, err = w.differWholly(ctx, c, f)
		if err != nil {
			return err
		}
	}
	f.missing = f.fetching.worthTrying(d.missing)
	f.gone = d.gone
	return w.index.SetFlags(ctx, f.Folder, d.changed)
}

// differSince asks only for what changed, RFC 7162. The answer tells of no deletion,
// so it is enough only if the counts show that there was none.
func (w *worker) differSince(ctx context.Context, c *imapclient.Client, f *folder) (d difference, isEnough bool, err error) {
	hasUnindexed := len(f.missing) > 0 || f.deleted > 0 || f.fetching.givenUp > 0
	if f.modSeq == 0 || f.OnServer == 0 || hasUnindexed || w.isDue(f) {
		return difference{}, false, nil
	}
	server, deleted, err := fetchFlags(c, everyUID, f.modSeq)
	if err != nil || deleted > 0 {
		return difference{}, false, err
	}
	uids := make([]index.UID, len(server))
	for i, found := range server {
		uids[i] = found.UID
	}
	local, err := w.index.CopiesAt(ctx, f.Folder, uids)
	if err != nil {
		return difference{}, false, err
	}
	count, err := w.index.Count(ctx, f.Folder)
	if err != nil {
		return difference{}, false, err
	}
	d = differ(local, server)
	return d, count.Messages+len(d.missing) == f.OnServer, nil
}

func (w *worker) differWholly(ctx context.Context, c *imapclient.Client, f *folder) (difference, error) {
	// The index is read first, so that what a tool changes meanwhile is not undone.
	local, err := w.index.Copies(ctx, f.Folder)
	if err != nil {
		return difference{}, err
	}
	var server []index.Copy
	f.deleted = 0
	if f.OnServer > 0 {
		server, f.deleted, err = fetchFlags(c, everyUID, 0)
		if err != nil {
			return difference{}, err
		}
	}
	f.compared = time.Now()
	return differ(local, server), nil
}
