package outbox

import (
	"context"
	"sync"
	"time"
)

// grace is how long an attempt may go on after it has been told to stop. To cut
// an SMTP conversation short can leave the fate of its message unknown.
const grace = 10 * time.Second

// running is the attempts that this process has under way.
type running struct {
	closing      context.Context // ends when close is called
	beginToClose context.CancelFunc
	all          sync.WaitGroup

	mu    sync.Mutex
	sends map[string]bool // by id
}

func newRunning() *running {
	closing, beginToClose := context.WithCancel(context.Background())
	return &running{closing: closing, beginToClose: beginToClose, sends: map[string]bool{}}
}

// begin counts an attempt until end is called. The context that it returns ends a grace after
// ctx does, or after close is called. No attempt may begin after close, or beside another at
// the same send: the other may have the server's answer, and be waiting for the database.
func (r *running) begin(ctx context.Context, id string) (attempt context.Context, end func(), mayBegin bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closing.Err() != nil || ctx.Err() != nil || r.sends[id] {
		return nil, nil, false
	}
	r.sends[id] = true
	r.all.Add(1)

	attempt, cancel := context.WithCancel(context.WithoutCancel(ctx))
	cancelAfterGrace := func() { time.AfterFunc(grace, cancel) }
	ignoreCaller := context.AfterFunc(ctx, cancelAfterGrace)
	ignoreClosing := context.AfterFunc(r.closing, cancelAfterGrace)
	end = func() {
		ignoreCaller()
		ignoreClosing()
		cancel()
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.sends, id)
		r.all.Done()
	}
	return attempt, end, true
}

// close waits until every attempt has ended.
func (r *running) close() {
	r.mu.Lock()
	r.beginToClose()
	r.mu.Unlock()
	r.all.Wait()
}
