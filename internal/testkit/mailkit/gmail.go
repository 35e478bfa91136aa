package mailkit

import (
	"fmt"
	"slices"
	"sync"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapserver"

	"ambit/internal/testkit"
)

// The special folders of [Gmail].
const (
	AllMail     = "[Gmail]/All Mail"
	gmailSent   = "[Gmail]/Sent Mail"
	gmailDrafts = "[Gmail]/Drafts"
	gmailSpam   = "[Gmail]/Spam"
	gmailTrash  = "[Gmail]/Trash"
)

// labels makes the folders of the help account behave as Gmail's do. It works as another
// mail program, which finishes its part of a command before that command is answered.
//
// The sources are https://developers.google.com/workspace/gmail/imap/imap-extensions and, for
// what each action of a mail program does there, https://support.google.com/mail/answer/77657.
type labels struct {
	mu     sync.Mutex
	office Client
}

// A place is a copy of a message, which is known by its Message-ID and its size.
type place struct {
	folder, id string
	uid        imap.UID
	flags      []imap.Flag
}

func (l *labels) places() (all []place) {
	folders, _ := l.office.List("", "*", nil).Collect() // it fails only once the test is over
	for _, f := range folders {
		selected, err := l.office.Select(f.Mailbox, nil).Wait()
		if err != nil || selected.NumMessages == 0 {
			continue
		}
		messages, _ := l.office.Fetch(imap.UIDSet{{Start: 1}}, &imap.FetchOptions{Flags: true, Envelope: true, RFC822Size: true}).Collect()
		for _, m := range messages {
			all = append(all, place{folder: f.Mailbox, id: fmt.Sprint(m.Envelope.MessageID, m.RFC822Size), uid: m.UID, flags: m.Flags})
		}
	}
	return all
}

// after runs a command, and then has the other copies follow each copy that it added, changed or removed.
func (l *labels) after(command func() error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	before := l.places()
	if err := command(); err != nil {
		return err
	}
	now := l.places()
	for _, p := range now {
		i := slices.IndexFunc(before, p.is)
		if i < 0 {
			l.added(p, now)
		} else if !slices.Equal(kept(p.flags), kept(before[i].flags)) {
			l.flagged(p, now)
		}
	}
	for _, p := range before {
		if p.folder == gmailDrafts && !slices.ContainsFunc(now, p.is) { // a draft that is deleted is gone
			l.removeCopies(p, now, func(string) bool { return true })
		}
	}
	return nil
}

func (p place) is(other place) bool { return p.folder == other.folder && p.uid == other.uid }

func (p place) isTwinOf(other place) bool { return p.id == other.id && !p.is(other) }

// kept returns the flags that all copies share, sorted.
func kept(flags []imap.Flag) []imap.Flag {
	return slices.DeleteFunc(slices.Sorted(slices.Values(flags)), func(f imap.Flag) bool { return f == imap.FlagDeleted })
}

func isDiscard(folder string) bool { return folder == gmailTrash || folder == gmailSpam }

// added keeps a message in each folder once. It is either in Trash or Spam alone, or else in All Mail.
func (l *labels) added(p place, now []place) {
	isIn := func(folder string) bool {
		return slices.ContainsFunc(now, func(other place) bool { return other.isTwinOf(p) && other.folder == folder })
	}
	l.removeCopies(p, now, func(folder string) bool { return folder != p.folder && (isDiscard(p.folder) || isDiscard(folder)) })
	if isIn(p.folder) {
		l.remove(p)
		return
	}
	if !isDiscard(p.folder) && p.folder != AllMail && !isIn(AllMail) {
		l.open(p)
		_, _ = l.office.Copy(imap.UIDSetNum(p.uid), AllMail).Wait()
	}
}

func (l *labels) flagged(p place, now []place) {
	for _, other := range now {
		if other.isTwinOf(p) {
			l.open(other)
			_ = l.office.Store(imap.UIDSetNum(other.uid), &imap.StoreFlags{Silent: true, Flags: kept(p.flags)}, nil).Close()
		}
	}
}

func (l *labels) removeCopies(p place, now []place, isFrom func(folder string) bool) {
	for _, other := range now {
		if other.isTwinOf(p) && isFrom(other.folder) {
			l.remove(other)
		}
	}
}

func (l *labels) open(p place) { _, _ = l.office.Select(p.folder, nil).Wait() }

func (l *labels) remove(p place) {
	l.open(p)
	uids := imap.UIDSetNum(p.uid)
	_ = l.office.Store(uids, &imap.StoreFlags{Op: imap.StoreFlagsAdd, Silent: true, Flags: []imap.Flag{imap.FlagDeleted}}, nil).Close()
	_ = l.office.UIDExpunge(uids).Close()
}

// withLabels serves the accounts of a server again, with folders that are labels.
func withLabels(t testkit.T, accounts func() imapserver.SessionMove) Server {
	l := &labels{office: serve(t, Quirks{}, accounts).SignIn(t, Help)}
	return serve(t, Quirks{}, func() imapserver.SessionMove { return labelSession{accounts(), l} })
}

type labelSession struct {
	imapserver.SessionMove
	labels *labels
}

func (s labelSession) Append(name string, r imap.LiteralReader, options *imap.AppendOptions) (data *imap.AppendData, err error) {
	err = s.labels.after(func() error {
		data, err = s.SessionMove.Append(name, r, options)
		return err
	})
	return data, err
}

func (s labelSession) Copy(set imap.NumSet, to string) (data *imap.CopyData, err error) {
	err = s.labels.after(func() error {
		data, err = s.SessionMove.Copy(set, to)
		return err
	})
	return data, err
}

func (s labelSession) Move(w *imapserver.MoveWriter, set imap.NumSet, to string) error {
	return s.labels.after(func() error { return s.SessionMove.Move(w, set, to) })
}

func (s labelSession) Store(w *imapserver.FetchWriter, set imap.NumSet, flags *imap.StoreFlags, options *imap.StoreOptions) error {
	return s.labels.after(func() error { return s.SessionMove.Store(w, set, flags, options) })
}

func (s labelSession) Expunge(w *imapserver.ExpungeWriter, uids *imap.UIDSet) error {
	return s.labels.after(func() error { return s.SessionMove.Expunge(w, uids) })
}

// Select and Fetch wait for a command that is under way, so that nobody sees half of it.

func (s labelSession) Select(name string, options *imap.SelectOptions) (*imap.SelectData, error) {
	s.labels.mu.Lock()
	defer s.labels.mu.Unlock()
	return s.SessionMove.Select(name, options)
}

func (s labelSession) Fetch(w *imapserver.FetchWriter, set imap.NumSet, options *imap.FetchOptions) error {
	s.labels.mu.Lock()
	defer s.labels.mu.Unlock()
	return s.SessionMove.Fetch(w, set, options)
}
