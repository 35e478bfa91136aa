package outbox

import (
	"context"
	"time"

	"ambit/internal/access"
	"ambit/internal/store"
)

const (
	// perMailbox is how many SMTP connections one process has to an account. Microsoft allows three.
	perMailbox = 3

	// closeWait is how long attempts may take to finish at a shutdown.
	closeWait = 10 * time.Second
)

// A job sees one send to its end.
type job struct {
	ID string `json:"id"`
}

func (job) Kind() string { return "send" }

// Worker returns what tries each message again until it has an outcome, whichever process stored it.
func (o *Outbox) Worker() store.Worker {
	return store.Does(func(ctx context.Context, j job) (again time.Duration, err error) {
		s, err := first(load(ctx, o.DB, "id = $1", j.ID))
		if s == nil || s.due.IsZero() {
			return 0, err
		} else if wait := time.Until(s.due); wait > lease {
			return wait, nil
		} else if wait <= 0 {
			o.start(s.ID, s.by.ConnectionID, false)
		}
		return time.Second, nil
	})
}

// start makes an attempt in the background, unless this process has one for the
// send already. It returns a channel that closes when that ends.
func (o *Outbox) start(id string, connectionID access.ConnectionID, isNew bool) <-chan struct{} {
	o.mu.Lock()
	defer o.mu.Unlock()
	if done, ok := o.started[id]; ok {
		return done
	}
	done := make(chan struct{})
	if o.closed {
		close(done)
		return done
	}
	if o.slots[connectionID] == nil {
		o.slots[connectionID] = make(chan struct{}, perMailbox)
	}
	slots := o.slots[connectionID]
	o.started[id] = done
	o.running.Go(func() {
		slots <- struct{}{}
		o.try(o.life, id, isNew)
		<-slots
		o.mu.Lock()
		defer o.mu.Unlock()
		delete(o.started, id)
		close(done)
	})
	return done
}

func (o *Outbox) try(ctx context.Context, id string, isNew bool) {
	o.mu.Lock()
	closed := o.closed
	if o.mu.Unlock(); closed {
		return
	}
	a, err := o.claim(ctx, id, isNew)
	if a != nil {
		err = a.run(ctx)
	}
	if err != nil && ctx.Err() == nil { // its job starts another once the lease has run out
		o.Logger.WarnContext(ctx, "an attempt to send was cut short", "id", id, "error", err)
	}
}

// Close starts no more attempts, and gives those that are running some time to finish.
func (o *Outbox) Close() {
	o.mu.Lock()
	o.closed = true
	o.mu.Unlock()
	defer time.AfterFunc(closeWait, o.end).Stop()
	o.running.Wait()
}
