package remote

import (
	"sync"

	"ambit/internal/access"
)

// A Key names one version of a connection's settings. It holds no password.
type Key struct {
	Connection access.ConnectionID
	Revision   string
}

// A Pool has the [Logins] of each [Key]. The zero Pool is ready.
type Pool struct {
	mu     sync.Mutex
	logins map[Key]*Logins
}

// Of returns the Logins of a key.
func (p *Pool) Of(key Key) *Logins {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.logins == nil {
		p.logins = map[Key]*Logins{}
	}
	if p.logins[key] == nil {
		p.logins[key] = newLogins()
	}
	return p.logins[key]
}

// Retain forgets every key but the current ones, and logs their unused connections out.
// It returns a function that waits for that. A connection that is lent out first finishes its work.
func (p *Pool) Retain(current map[Key]bool) (wait func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var closing sync.WaitGroup
	for key, logins := range p.logins {
		if !current[key] {
			delete(p.logins, key)
			logins.isRetired.Store(true)
			closing.Go(logins.CloseUnused)
		}
	}
	return closing.Wait
}
