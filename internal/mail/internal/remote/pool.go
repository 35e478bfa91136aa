package remote

import (
	"context"
	"sync"
	"time"

	"github.com/emersion/go-imap/v2/imapclient"

	"ambit/internal/access"
)

const (
	// poolSize leaves room for the sync's two connections and for people's own
	// programs: Dovecot allows 10 in all, and Gmail 15.
	poolSize = 2

	// poolQuiet is both how long an answer may take and how long an unused connection is kept.
	poolQuiet = 30 * time.Second
)

// A Key names one version of a connection's settings. It holds no password.
type Key struct {
	Connection access.ConnectionID
	Revision   string
}

// A Pool lends out IMAP connections, a few for each [Key]. The zero Pool is ready.
type Pool struct {
	mu     sync.Mutex
	places map[Key]chan *imapclient.Client // a nil client is a free place
}

func (p *Pool) placesOf(key Key) chan *imapclient.Client {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.places == nil {
		p.places = map[Key]chan *imapclient.Client{}
	}
	if p.places[key] == nil {
		p.places[key] = make(chan *imapclient.Client, poolSize)
		for range poolSize {
			p.places[key] <- nil
		}
	}
	return p.places[key]
}

// Use runs fn on a connection, which is closed if ctx ends first. The Pool does not keep the account.
func (p *Pool) Use(ctx context.Context, key Key, a Account, fn func(*imapclient.Client) error) error {
	places := p.placesOf(key)
	var client *imapclient.Client
	select {
	case client = <-places:
	case <-ctx.Done():
		return ctx.Err()
	}
	defer func() { places <- client }()
	if client != nil && client.Noop().Wait() != nil {
		client.Close()
		client = nil
	}
	if client == nil {
		fresh, err := a.DialIMAP(ctx, poolQuiet, nil)
		if err != nil {
			return err
		}
		client = fresh
	}
	lent := client
	stop := context.AfterFunc(ctx, func() { lent.Close() })
	defer stop()
	return fn(lent)
}

// Retain forgets every key but the current ones, and closes their unused connections.
// A connection that is lent out finishes its work, and closes once it has been quiet.
func (p *Pool) Retain(current map[Key]bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for key, places := range p.places {
		if !current[key] {
			delete(p.places, key)
			closeUnused(places)
		}
	}
}

func closeUnused(places chan *imapclient.Client) {
	for range poolSize {
		select {
		case client := <-places:
			places <- nil // someone may be about to wait for the place
			if client != nil {
				go client.Close()
			}
		default:
			return
		}
	}
}
