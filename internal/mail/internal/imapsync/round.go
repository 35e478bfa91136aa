package imapsync

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"ambit/internal/mail/internal/index"
	"ambit/internal/mail/internal/remote"
)

// A folder is what a worker remembers of one between rounds.
type folder struct {
	index.Folder
	mark     mark      // as of the last look
	modSeq   uint64    // up to which its changes are known, or 0 without CONDSTORE
	compared time.Time // when all of it was last compared; zero if that is due
	refusal  string    // why the server would not open it

	missing  []index.UID // to be fetched, in order
	gone     []index.UID // to be removed
	deleted  int         // copies that are flagged for deletion, and so left out
	fetching attempts
}

func (f *folder) isBehind() bool { return len(f.missing) > 0 || f.compared.IsZero() }

// A mark sums up a folder. Most changes to the folder change its mark, and with CONDSTORE all do.
type mark struct {
	validity, messages, unseen uint32
	next                       imap.UID
	modSeq                     uint64
}

// round looks once at every folder that may have changed.
func (w *worker) round(ctx context.Context, c *imapclient.Client, hasNews bool) error {
	vanished, err := w.followFolders(ctx, c)
	if err != nil {
		return err
	}
	// The inbox comes first. That also deselects any other folder, whose STATUS could be stale.
	if err := w.look(ctx, c, w.folders[0], nil, hasNews); err != nil {
		return err
	}
	others := w.folders[1:]
	marks, err := statuses(c, others)
	if err != nil {
		return err
	}
	for i, f := range others {
		if marks[i] == f.mark && !w.isDue(f) {
			continue
		}
		if err := w.look(ctx, c, f, &marks[i], false); err != nil {
			return err
		}
	}

	// Removals come last, so that a message that was moved is never out of the index.
	for _, f := range w.folders {
		if err := w.index.Remove(ctx, f.Folder, f.gone); err != nil {
			return err
		}
		f.gone = nil
	}
	for _, f := range vanished {
		if err := w.index.RemoveFolder(ctx, f); err != nil {
			return err
		}
	}
	return nil
}

// followFolders makes the worker's folders those of the server, and returns the ones that only the index has.
func (w *worker) followFolders(ctx context.Context, c *imapclient.Client) (vanished []index.Folder, err error) {
	// The index is read first, so that a folder which a call makes meanwhile does not seem to have vanished.
	stored, err := w.index.Folders(ctx)
	if err != nil {
		return nil, err
	}
	listed, err := listFolders(c, w.settings)
	if err != nil {
		return nil, err
	}
	byName := map[string]index.Folder{}
	for _, f := range stored {
		byName[f.Name] = f
	}
	known := map[int64]*folder{}
	for _, f := range w.folders {
		known[f.ID] = f
	}
	var folders []*folder
	for _, l := range listed {
		f, isStored := byName[l.Name]
		delete(byName, l.Name)
		if !isStored || f.Role != l.Role {
			f, err = w.index.AddFolder(ctx, l.Name, l.Role)
			if err != nil {
				return nil, err
			}
		}
		remembered := known[f.ID]
		if remembered == nil {
			remembered = &folder{}
		}
		remembered.Folder = f
		folders = append(folders, remembered)
	}
	w.folders = folders
	return slices.Collect(maps.Values(byName)), nil
}

// statuses returns the mark of each folder. A folder that the server will not tell of has the zero mark.
func statuses(c *imapclient.Client, folders []*folder) ([]mark, error) {
	const atOnce = 25
	options := &imap.StatusOptions{NumMessages: true, NumUnseen: true, UIDNext: true, UIDValidity: true, HighestModSeq: c.Caps().Has(imap.CapCondStore)}
	var marks []mark
	for together := range slices.Chunk(folders, atOnce) {
		var commands []*imapclient.StatusCommand
		for _, f := range together {
			commands = append(commands, c.Status(f.Name, options))
		}
		for _, command := range commands {
			m, err := awaitMark(command)
			if err != nil {
				return nil, err
			}
			marks = append(marks, m)
		}
	}
	return marks, nil
}

func awaitMark(command *imapclient.StatusCommand) (mark, error) {
	s, err := command.Wait()
	if remote.IsAnswer(err) {
		return mark{}, nil
	}
	if err != nil {
		return mark{}, err
	}
	if s.NumMessages == nil || s.NumUnseen == nil {
		return mark{}, nil
	}
	return mark{validity: s.UIDValidity, messages: *s.NumMessages, unseen: *s.NumUnseen, next: s.UIDNext, modSeq: s.HighestModSeq}, nil
}

// isDue reports whether all of a folder is to be compared, whatever its mark.
// Without CONDSTORE only a comparison shows a new star or label, so one is made as often as the folder's size allows.
func (w *worker) isDue(f *folder) bool {
	every := max(w.poll/2, time.Duration(f.OnServer)*5*time.Millisecond)
	if f.modSeq > 0 {
		every = max(4*every, 15*time.Minute)
	}
	return time.Since(f.compared) > every
}

func examine(c *imapclient.Client, name string) (*imap.SelectData, error) {
	return c.Select(name, &imap.SelectOptions{ReadOnly: true, CondStore: c.Caps().Has(imap.CapCondStore)}).Wait()
}

// look brings a folder's flags up to date, notes what it gained and lost, and
// fetches the newest of what it gained. With no status, the mark comes from opening the folder.
func (w *worker) look(ctx context.Context, c *imapclient.Client, f *folder, status *mark, hasNews bool) error {
	selected, err := examine(c, f.Name)
	if remote.IsAnswer(err) && f.Role != index.Inbox {
		*f = folder{Folder: f.Folder, mark: *status, compared: time.Now(), refusal: remote.Describe(err)}
		return nil
	}
	if err != nil {
		return err
	}
	if status == nil {
		status = &mark{validity: selected.UIDValidity, messages: selected.NumMessages, next: selected.UIDNext, modSeq: selected.HighestModSeq}
		markMayMissNews := hasNews && f.modSeq == 0
		if *status == f.mark && !w.isDue(f) && !markMayMissNews {
			return nil
		}
	}
	if selected.UIDValidity != f.Validity { // RFC 9051 section 2.3.1.1
		if err := w.rebuild(ctx, f, index.Edge{Validity: selected.UIDValidity, Next: index.UID(selected.UIDNext)}); err != nil {
			return err
		}
	}
	if int(selected.NumMessages) != f.OnServer {
		if err := w.index.SetOnServer(ctx, f.Folder, int(selected.NumMessages)); err != nil {
			return err
		}
		f.OnServer = int(selected.NumMessages)
	}
	if err := w.compare(ctx, c, f); err != nil {
		return err
	}
	if selected.UIDNext > 0 { // a tool may have added a copy since the folder was opened
		f.gone = slices.DeleteFunc(f.gone, func(uid index.UID) bool { return uid >= index.UID(selected.UIDNext) })
	}
	f.mark = *status
	f.modSeq = selected.HighestModSeq
	f.refusal = ""
	if err := w.download(ctx, c, f); err != nil {
		return err // run waits for the adder when a session ends
	}
	return w.adder.Wait()
}

func (w *worker) rebuild(ctx context.Context, f *folder, now index.Edge) error {
	if f.Validity != 0 {
		w.logger.InfoContext(ctx, "the server renumbered a folder, so it is fetched again", "folder", f.Name)
	}
	if err := w.report(ctx, func(s *index.State) { s.Complete = false }); err != nil {
		return err
	}
	if f.Role == index.Inbox {
		if err := w.index.Renumbered(ctx, now); err != nil {
			return err
		}
	}
	if err := w.index.ResetFolder(ctx, f.Folder, now.Validity); err != nil {
		return err
	}
	*f = folder{Folder: f.Folder}
	f.Validity = now.Validity
	return nil
}
