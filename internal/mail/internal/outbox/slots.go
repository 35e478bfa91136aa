package outbox

import (
	"context"
	"sync"
	"time"

	"ambit/internal/access"
)

const (
	// perMailbox is how many SMTP connections one process has to an account. Microsoft allows three.
	perMailbox = 3

	// crowd is how many attempts may hold or wait for a mailbox's slots before its jobs stop waiting for one.
	crowd = 2 * perMailbox
)

// slots limit the attempts that run at once on each mailbox.
type slots struct {
	mu        sync.Mutex
	mailboxes map[access.ConnectionID]*mailboxSlots // only those that have users
}

type mailboxSlots struct {
	taken chan struct{}
	users int // that hold a slot or wait for one
}

func newSlots() *slots { return &slots{mailboxes: map[access.ConnectionID]*mailboxSlots{}} }

// take waits for a slot, and gives up after the wait or when stop ends.
func (s *slots) take(stop context.Context, id access.ConnectionID, wait time.Duration) (release func(), hasSlot bool) {
	m := s.enter(id)
	select {
	case m.taken <- struct{}{}:
		release = func() {
			<-m.taken
			s.leave(id)
		}
		return release, true
	case <-time.After(wait):
	case <-stop.Done():
	}
	s.leave(id)
	return nil, false
}

func (s *slots) isCrowded(id access.ConnectionID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	m := s.mailboxes[id]
	return m != nil && m.users >= crowd
}

func (s *slots) enter(id access.ConnectionID) *mailboxSlots {
	s.mu.Lock()
	defer s.mu.Unlock()
	m := s.mailboxes[id]
	if m == nil {
		m = &mailboxSlots{taken: make(chan struct{}, perMailbox)}
		s.mailboxes[id] = m
	}
	m.users++
	return m
}

func (s *slots) leave(id access.ConnectionID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	m := s.mailboxes[id]
	m.users--
	if m.users == 0 {
		delete(s.mailboxes, id)
	}
}
