// Package imapsync keeps each mailbox's index equal to its IMAP server, and makes
// changes on both. One process at a time syncs a mailbox. It checks no ceiling.
package imapsync

import (
	"context"
	"log/slog"
	"maps"
	"sync"
	"time"

	"ambit/internal/access"
	"ambit/internal/connection"
	"ambit/internal/mail/internal/index"
	"ambit/internal/store"
)

const (
	// scanEvery is how soon a connection that was added or changed is noticed.
	scanEvery = 250 * time.Millisecond

	// tryEvery is how soon a mailbox that another process has let go is taken over.
	tryEvery = time.Second

	sweepEvery = 10 * time.Second
)

// Options are what syncing needs.
type Options struct {
	*Servers
	Logger *slog.Logger

	// Poll is the time between looks at every folder.
	Poll time.Duration
}

// A supervisor runs a worker for each mailbox whose lock it can take.
type supervisor struct {
	Options
	locks   *store.Locks
	workers map[access.ConnectionID]running // by connection id
	keyless map[access.ConnectionID]bool    // connections whose password could not be opened, which was logged
	tried   map[string]time.Time            // when each connection was last tried, by its revision
	failing bool
	turn    chan struct{} // of the backlogs
}

type running struct {
	revision string
	stop     func()
}

// Start syncs until ctx ends, and returns a function that waits for that. By the
// time it returns, each index that it has taken over says that it may be behind.
func Start(ctx context.Context, o Options) (wait func()) {
	s := &supervisor{
		Options: o,
		locks:   o.DB.NewLocks(),
		workers: map[access.ConnectionID]running{},
		keyless: map[access.ConnectionID]bool{},
		tried:   map[string]time.Time{},
		turn:    make(chan struct{}, 1),
	}
	s.scan(ctx)
	var all sync.WaitGroup
	all.Go(func() {
		defer s.letGo()
		for sleep(ctx, scanEvery) {
			s.scan(ctx)
		}
	})
	all.Go(func() {
		for sleep(ctx, sweepEvery) {
			if err := index.Sweep(ctx, o.DB); err != nil && ctx.Err() == nil {
				o.Logger.DebugContext(ctx, "cannot delete the index of a removed connection", "error", err)
			}
		}
	})
	return all.Wait
}

// sleep returns false if ctx ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

func (s *supervisor) scan(ctx context.Context) {
	err := s.assign(ctx)
	if err != nil {
		s.letGo() // the locks may be another's by now
		if !s.failing && ctx.Err() == nil {
			s.Logger.WarnContext(ctx, "mail is not being synced", "error", err)
		}
	}
	s.failing = err != nil
}

func (s *supervisor) letGo() {
	for _, w := range s.workers {
		w.stop()
	}
	clear(s.workers)
	s.locks.Close()
}

func lockName(id access.ConnectionID) string { return "sync-" + string(id) }

func (s *supervisor) assign(ctx context.Context) error {
	if err := s.locks.Check(ctx); err != nil {
		return err
	}
	connections, err := s.Connections.All(ctx)
	if err != nil {
		return err
	}
	revisions := map[access.ConnectionID]string{}
	for _, c := range connections {
		revisions[c.ID] = c.Revision()
	}
	for id, w := range s.workers {
		if revisions[id] != w.revision {
			w.stop()
			delete(s.workers, id)
			if err := s.locks.Release(ctx, lockName(id)); err != nil {
				return err
			}
		}
	}
	maps.DeleteFunc(s.tried, func(_ string, at time.Time) bool { return time.Since(at) >= tryEvery })
	for _, c := range connections {
		_, ours := s.workers[c.ID]
		_, wasTried := s.tried[c.Revision()]
		if ours || wasTried {
			continue
		}
		s.tried[c.Revision()] = time.Now()
		if err := s.take(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

// take starts a worker, unless another process has the mailbox.
func (s *supervisor) take(ctx context.Context, c connection.Connection) error {
	logger := s.Logger.With("workspace", c.Workspace, "connection", c.Address)
	account, err := s.account(c)
	if err != nil { // another process may have the key
		if !s.keyless[c.ID] {
			logger.ErrorContext(ctx, "cannot sync a mailbox", "error", err)
		}
		s.keyless[c.ID] = true
		return nil
	}
	if taken, err := s.locks.Try(ctx, lockName(c.ID)); !taken {
		return err
	}
	x, err := index.Create(ctx, s.DB, c.ID)
	if err != nil {
		return err
	} else if x.ID() != c.IndexID { // it changed just now, and the next scan will see how
		return s.locks.Release(ctx, lockName(c.ID))
	}
	w := &worker{
		account:  account,
		settings: c.Folders,
		index:    x,
		adder:    x.NewAdder(),
		reader:   s.Reader,
		backlog:  &backlog{servers: s.Servers, connection: c, index: x, logger: logger, wake: make(chan struct{}, 1), turn: s.turn},
		logger:   logger,
		poll:     s.Poll,
		state:    x.State,
		news:     make(chan struct{}, 1),
	}
	if err := w.report(ctx, func(s *index.State) { s.Complete = false }); err != nil {
		return err
	}
	s.workers[c.ID] = running{c.Revision(), spawn(ctx, w.run)}
	return nil
}

// spawn runs fn in the background, and returns a function that ends it and waits.
func spawn(ctx context.Context, fn func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var done sync.WaitGroup
	done.Go(func() { fn(ctx) })
	return func() {
		cancel()
		done.Wait()
	}
}
