package mail

import (
	"sync"
	"time"
)

// keptFor is how long a recent value outlasts its last use.
const keptFor = time.Minute

// A recent is the last of some large values that was read. Such a value is read in
// many parts, and each part would otherwise fetch and parse the whole message again.
type recent[T any] struct {
	mu     sync.Mutex
	id     string
	value  T
	expiry *time.Timer
}

func (r *recent[T]) get(id string) (value T, found bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.id != id {
		return value, false
	}
	r.expiry.Reset(keptFor)
	return r.value, true
}

func (r *recent[T]) put(id string, value T) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.expiry != nil {
		r.expiry.Stop()
	}
	r.id = id
	r.value = value
	r.expiry = time.AfterFunc(keptFor, r.forget)
}

func (r *recent[T]) forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	var none T
	r.id = ""
	r.value = none
}
