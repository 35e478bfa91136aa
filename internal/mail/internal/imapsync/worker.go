package imapsync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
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
	firstRetry, lastRetry     = 250 * time.Millisecond, 30 * time.Second
	firstRefused, lastRefused = 5 * time.Second, 30 * time.Minute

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

func (w *worker) run(ctx context.Context) {
	defer spawn(ctx, w.backlog.run)()
	for {
		err := w.session(ctx)
		err = cmp.Or(w.adder.Wait(), err) // the next session compares everything, and so finds what was not added
		if ctx.Err() != nil || errors.Is(err, index.ErrRemoved) {
			return
		}
		w.failures++
		first, last := firstRetry, lastRetry
		unusable, _ := errors.AsType[*remote.Error](err)
		if unusable != nil && unusable.Refused {
			first, last = firstRefused, lastRefused
		}
		if unusable != nil || w.failures > 1 { // servers drop a connection now and then, which is no outage
			w.reportProblem(ctx, err)
		}
		wait := min(first<<min(w.failures-1, 10), last)
		if !sleep(ctx, wait-rand.N(wait/4)) {
			return
		}
	}
}

func (w *worker) reportProblem(ctx context.Context, err error) {
	problem := remote.Describe(err)
	if _, ours := errors.AsType[*store.Error](err); ours {
		problem = "the index cannot be written; the server's log says why"
	} else if errors.Is(err, reader.ErrUnavailable) {
		problem = err.Error()
	}
	if w.state.Problem == "" || w.failures%20 == 0 {
		w.logger.WarnContext(ctx, "cannot sync a mailbox", "error", err)
	}
	_ = w.report(ctx, func(s *index.State) { s.Problem = problem }) // the next failure tries again
}

// report stores a change to the state.
func (w *worker) report(ctx context.Context, change func(*index.State)) error {
	s := w.state
	if change(&s); s == w.state {
		return nil
	}
	if err := w.index.SetState(ctx, s); err != nil {
		return err
	}
	if s.Complete && s.Problem == "" && (!w.state.Complete || w.state.Problem != "") {
		w.logger.InfoContext(ctx, "mailbox is up to date")
	}
	w.state = s
	return nil
}

// reportProgress says that the server is answering, and whether there is more to fetch.
func (w *worker) reportProgress(ctx context.Context) error {
	if err := w.adder.Wait(); err != nil {
		return err
	}
	if !w.isBehind() {
		w.adder.Settle(ctx)
		signal(w.backlog.wake)
	}
	if f := w.folders[0]; len(f.missing) == 0 && !f.compared.IsZero() && f.mark != w.passed {
		if err := w.index.Passed(ctx, index.Edge{Validity: f.mark.validity, Next: index.UID(f.mark.next)}); err != nil {
			return err
		}
		w.passed = f.mark
	}
	var gaps []string
	for _, f := range w.folders {
		if f.refusal != "" {
			gaps = append(gaps, fmt.Sprintf("folder %q (%s)", f.Name, f.refusal))
		} else if f.givenUp > 0 {
			gaps = append(gaps, fmt.Sprintf("%s in %q", words.Count(f.givenUp, "message"), f.Name))
		}
	}
	return w.report(ctx, func(s *index.State) {
		was := *s
		s.Complete, s.Problem, s.Gaps = !w.isBehind(), "", words.Shorten(strings.Join(gaps, ", "), 500)
		if *s != was || time.Since(s.Checked) > noteEvery {
			s.Checked = time.Now()
		}
	})
}

// session syncs over one connection until that fails.
func (w *worker) session(ctx context.Context) error {
	c, err := w.account.DialIMAP(ctx, w.poll+answerTimeout, nil)
	if err != nil {
		return err
	}
	defer c.Close()
	defer context.AfterFunc(ctx, func() { c.Close() })()
	if c.Caps().Has(imap.CapIdle) {
		defer spawn(ctx, w.watch)()
	}
	for _, f := range w.folders {
		f.compared = time.Time{}
	}
	for hasNews := false; ; {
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
			w.failures, wait = 0, w.poll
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
		// A folder that has gone or been rebuilt is left to the next round.
		selected, err := examine(c, f.Name)
		if err != nil && !remote.IsAnswer(err) {
			return err
		} else if err != nil || selected.UIDValidity != f.Validity {
			f.missing, f.compared = nil, time.Time{}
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

func (w *worker) isBehind() bool {
	for _, f := range w.folders {
		if len(f.missing) > 0 || f.compared.IsZero() {
			return true
		}
	}
	return false
}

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
		if c, err := w.account.DialIMAP(ctx, idleQuiet, w.notify); err == nil {
			stop, start := context.AfterFunc(ctx, func() { c.Close() }), time.Now()
			w.idle(c)
			stop()
			c.Close()
			if time.Since(start) > time.Minute {
				wait = time.Second
			}
		}
		if !sleep(ctx, wait) {
			return
		}
	}
}

func (w *worker) idle(c *imapclient.Client) {
	if _, err := examine(c, inbox); err != nil {
		return
	}
	if _, err := c.Idle(); err == nil {
		w.notify() // of what came before
		<-c.Closed()
	}
}
