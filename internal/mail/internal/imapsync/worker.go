package imapsync

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"

	"ambit/internal/mail/internal/index"
	"ambit/internal/mail/internal/remote"
	"ambit/internal/mail/reader"
	"ambit/internal/store"
	"ambit/internal/words"
)

const (
	answerTimeout = time.Minute

	// A connection that fails is tried again after a wait that doubles. A refused
	// password waits longer, since providers lock an account that keeps trying one.
	firstRetry   = 250 * time.Millisecond
	lastRetry    = 30 * time.Second
	firstRefused = 5 * time.Second
	lastRefused  = 30 * time.Minute

	// idleQuiet replaces an idle connection before a router forgets it.
	idleQuiet = 9 * time.Minute

	// noteEvery is how often the time of the last check is stored while nothing else changes.
	noteEvery = time.Minute
)

// A worker syncs one mailbox.
type worker struct {
	account  remote.Account
	settings map[string]string // folder names by role
	index    *index.Index
	adder    *index.Adder
	reader   *reader.Reader
	backlog  *backlog
	logger   *slog.Logger
	poll     time.Duration

	state    index.State
	folders  []*folder     // in the order that they are synced
	news     chan struct{} // holds a value once the inbox has changed
	passed   mark          // of the inbox, when it was last wholly indexed
	failures int           // sessions in a row that got nowhere
}

// run syncs until ctx ends or the connection is removed.
func (w *worker) run(ctx context.Context) {
	stopBacklog := spawn(ctx, w.backlog.run)
	defer stopBacklog()
	for {
		err := w.session(ctx)
		if addErr := w.adder.Wait(); addErr != nil {
			err = addErr // the next session compares everything, and so finds what was not added
		}
		if ctx.Err() != nil || errors.Is(err, index.ErrRemoved) {
			return
		}
		w.failures++
		unusable, cannotSignIn := errors.AsType[*remote.Error](err)
		if cannotSignIn || w.failures > 1 { // servers drop a connection now and then, which is no outage
			w.reportProblem(ctx, err)
		}
		wait := retryAfter(w.failures, cannotSignIn && unusable.Refused)
		if !sleep(ctx, wait-rand.N(wait/4)) {
			return
		}
	}
}

// retryAfter returns the wait after some failures in a row.
func retryAfter(failures int, isPasswordRefused bool) time.Duration {
	doublings := min(failures-1, 10)
	if isPasswordRefused {
		return min(firstRefused<<doublings, lastRefused)
	}
	return min(firstRetry<<doublings, lastRetry)
}

func (w *worker) reportProblem(ctx context.Context, err error) {
	if w.state.Problem == "" || w.failures%20 == 0 {
		w.logger.WarnContext(ctx, "cannot sync a mailbox", "error", err)
	}
	_ = w.report(ctx, func(s *index.State) { s.Problem = problemOf(err) }) // the next failure tries again
}

// problemOf words a failure for whoever asks how far the index can be trusted.
func problemOf(err error) string {
	if _, isDatabase := errors.AsType[*store.Error](err); isDatabase {
		return "the index cannot be written; the server's log says why"
	}
	if errors.Is(err, reader.ErrUnavailable) {
		return err.Error()
	}
	return remote.Describe(err)
}

// report stores a change to the state.
func (w *worker) report(ctx context.Context, change func(*index.State)) error {
	s := w.state
	change(&s)
	if s == w.state {
		return nil
	}
	if err := w.index.SetState(ctx, s); err != nil {
		return err
	}
	if isUpToDate(s) && !isUpToDate(w.state) {
		w.logger.InfoContext(ctx, "mailbox is up to date")
	}
	w.state = s
	return nil
}

func isUpToDate(s index.State) bool { return s.Complete && s.Problem == "" }

// reportProgress says that the server is answering, and whether there is more to fetch.
func (w *worker) reportProgress(ctx context.Context) error {
	if err := w.adder.Wait(); err != nil {
		return err
	}
	if !w.isBehind() {
		w.adder.Settle(ctx)
		signal(w.backlog.wake)
	}
	if err := w.passInbox(ctx); err != nil {
		return err
	}
	return w.report(ctx, func(s *index.State) {
		before := *s
		s.Complete = !w.isBehind()
		s.Problem = ""
		s.Gaps = w.gaps()
		if *s != before || time.Since(s.Checked) > noteEvery {
			s.Checked = time.Now()
		}
	})
}

// passInbox records where the inbox ends, once all of it is indexed.
func (w *worker) passInbox(ctx context.Context) error {
	f := w.folders[0]
	if f.isBehind() || f.mark == w.passed {
		return nil
	}
	edge := index.Edge{Validity: f.mark.validity, Next: index.UID(f.mark.next)}
	if err := w.index.Passed(ctx, edge); err != nil {
		return err
	}
	w.passed = f.mark
	return nil
}

// gaps words what the server will not hand over. It names folders.
func (w *worker) gaps() string {
	var gaps []string
	for _, f := range w.folders {
		switch {
		case f.refusal != "":
			gaps = append(gaps, fmt.Sprintf("folder %q (%s)", f.Name, f.refusal))
		case f.fetching.givenUp > 0:
			gaps = append(gaps, fmt.Sprintf("%s in %q", words.Count(f.fetching.givenUp, "message"), f.Name))
		}
	}
	return words.Shorten(strings.Join(gaps, ", "), 500)
}

// session syncs over one connection until that fails.
func (w *worker) session(ctx context.Context) error {
	c, err := w.account.DialIMAP(ctx, w.poll+answerTimeout, nil)
	if err != nil {
		return err
	}
	defer c.Close()
	stop := context.AfterFunc(ctx, func() { c.Close() })
	defer stop()
	if c.Caps().Has(imap.CapIdle) {
		stopWatching := spawn(ctx, w.watch)
		defer stopWatching()
	}
	for _, f := range w.folders {
		f.compared = time.Time{}
	}
	hasNews := false
	for {
		start := time.Now()
		if err := w.round(ctx, c, hasNews); err != nil {
			return err
		}
		took := time.Since(start)
		if err := w.catchUp(ctx, c); err != nil {
			return err
		}
		wait := time.Duration(0)
		if !w.isBehind() {
			w.failures = 0
			wait = w.poll
			sleep(ctx, min(took, w.poll)) // a stream of news takes at most half of the time
		}
		select {
		case <-w.news:
			hasNews = true
		case <-time.After(wait):
			hasNews = false
		case <-c.Closed():
		}
	}
}

// catchUp fetches what is missing, until it is time to look for changes again.
func (w *worker) catchUp(ctx context.Context, c *imapclient.Client) error {
	if err := w.reportProgress(ctx); err != nil {
		return err
	}
	due := time.Now().Add(w.poll)
	for _, f := range w.folders {
		if len(f.missing) == 0 {
			continue
		}
		selected, err := examine(c, f.Name)
		if err != nil && !remote.IsAnswer(err) {
			return err
		}
		if err != nil || selected.UIDValidity != f.Validity { // it has gone or been renumbered, and is left to the next round
			f.missing = nil
			f.compared = time.Time{}
		}
		for len(f.missing) > 0 {
			if err := w.download(ctx, c, f); err != nil {
				return err
			}
			if len(w.news) > 0 || time.Now().After(due) {
				return w.reportProgress(ctx)
			}
		}
	}
	return w.reportProgress(ctx)
}

func (w *worker) isBehind() bool { return slices.ContainsFunc(w.folders, (*folder).isBehind) }

func (w *worker) notify() { signal(w.news) }

// signal puts a value in a channel, unless one is waiting there.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// watch follows the inbox with IDLE, RFC 2177, on a connection of its own. While it cannot, polling does the work.
func (w *worker) watch(ctx context.Context) {
	for wait := time.Second; ; wait = min(2*wait, idleQuiet) {
		start := time.Now()
		w.idle(ctx)
		if time.Since(start) > time.Minute { // the connection worked, so the next is made soon
			wait = time.Second
		}
		if !sleep(ctx, wait) {
			return
		}
	}
}

// idle passes on the inbox's news until its connection fails or ctx ends.
func (w *worker) idle(ctx context.Context) {
	c, err := w.account.DialIMAP(ctx, idleQuiet, w.notify)
	if err != nil {
		return
	}
	defer c.Close()
	stop := context.AfterFunc(ctx, func() { c.Close() })
	defer stop()
	if _, err := examine(c, inbox); err != nil {
		return
	}
	if _, err := c.Idle(); err != nil {
		return
	}
	w.notify() // of what came before IDLE began
	<-c.Closed()
}
