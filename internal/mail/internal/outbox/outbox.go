// Package outbox stores each message before it is sent, and hands it to the SMTP
// server at most once for each recipient. Jobs only say when to try: whether a
// message may have left is in this package's own table.
package outbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"ambit/internal/access"
	"ambit/internal/connection"
	"ambit/internal/mail/internal/imapsync"
	"ambit/internal/mail/message"
	"ambit/internal/store"
	"ambit/internal/team"
)

// Options are what an Outbox needs.
type Options struct {
	DB          *store.DB
	Team        *team.Team
	Connections *connection.Store
	Servers     *imapsync.Servers
	Logger      *slog.Logger
	Limit       int // messages an hour for each credential, or 0 for any number
}

// An Outbox is that of every mailbox. It is safe for concurrent use.
type Outbox struct {
	Options

	// Attempts run in life, and so outlast the call or the job that started them.
	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex
	closed  bool
	started map[string]chan struct{}              // by send id; each closes when its attempt ends
	slots   map[access.ConnectionID]chan struct{} // by connection id
}

// New returns an Outbox.
func New(o Options) *Outbox {
	life, end := context.WithCancel(context.Background())
	return &Outbox{Options: o, life: life, end: end, started: map[string]chan struct{}{}, slots: map[access.ConnectionID]chan struct{}{}}
}

// A Request is what a caller asked for, as far as that decides whether they have asked before.
type Request struct {
	Key    string // its idempotency key, if any
	Digest string // of its arguments
	Shared bool   // the key is the mailbox's, whichever credential gives it, as a rule's is
	Draft  string // the digest of the draft that it sends, if any
}

// ErrKeyReused is an idempotency key that comes again with other content.
var ErrKeyReused = errors.New("that idempotencyKey was already used for a different message, and nothing more was sent: use a new key for a new message")

// Earlier returns the send that answers a request which was made before, or nil.
func (o *Outbox) Earlier(ctx context.Context, m access.Mailbox, r Request) (*Send, error) {
	return earlier(ctx, o.DB, team.MandateOf(m), r)
}

func earlier(ctx context.Context, q store.Querier, by team.Mandate, r Request) (*Send, error) {
	if r.Shared {
		return first(load(ctx, q, "idempotency_key = $2 AND idempotency_key <> '' AND connection_id = $1", by.ConnectionID, r.Key))
	} else if r.Key != "" {
		s, err := first(load(ctx, q, "credential_id = $1 AND idempotency_key = $2 AND idempotency_key <> ''", by.CredentialID, r.Key))
		if s != nil && (s.request != r.Digest || s.by != by) {
			return nil, ErrKeyReused
		}
		return s, err
	} else if r.Draft == "" {
		return nil, nil
	}
	sends, err := load(ctx, q, "draft = $1 AND draft <> '' AND connection_id = $2", r.Draft, by.ConnectionID)
	for _, s := range sends {
		if s.Status() != Failed && s.by != by {
			return nil, errors.New("someone else has already sent that draft")
		} else if s.Status() != Failed {
			return s, nil
		}
	}
	return nil, err
}

// Queue checks a message against a ceiling, and stores it. Each attempt checks the
// same again, with the other permissions that it needs. If the request was made
// before, Queue stores nothing and returns that send.
func (o *Outbox) Queue(ctx context.Context, m access.Mailbox, needs access.Permissions, r Request, out message.Outgoing) (s *Send, err error) {
	if err := permits(m, needs, out.From, out.Recipients); err != nil {
		return nil, err
	}
	if c, err := o.Connections.Of(ctx, m); err != nil {
		return nil, err
	} else if c.SMTP == "" {
		return nil, errors.New("this mailbox cannot send, since it has no SMTP server: an administrator can give it one")
	}
	by, isNew := team.MandateOf(m), false
	err = o.DB.Write(ctx, func(tx *store.Tx) error {
		if err := errors.Join(tx.Lock(ctx, "outbox "+string(by.CredentialID)), tx.Lock(ctx, "outbox "+string(by.ConnectionID))); err != nil {
			return err
		}
		if s, err = earlier(ctx, tx, by, r); s != nil || err != nil {
			return err
		}
		if err := o.checkRate(ctx, tx, m.Who()); err != nil {
			return err
		}
		s, isNew = &Send{ID: store.NewID(), From: out.From, Subject: out.Subject, Created: time.Now(), by: by}, true
		for _, address := range out.Recipients {
			s.Recipients = append(s.Recipients, Recipient{Address: address, Status: Queued})
		}
		return s.insert(ctx, tx, needs, r, out.Raw)
	})
	if err != nil {
		return nil, err
	} else if isNew {
		s.tried = o.start(s.ID, by.ConnectionID, true)
	}
	return s, nil
}

func permits(m access.Mailbox, needs access.Permissions, from string, recipients []string) error {
	if err := m.Require(append([]access.Permission{access.EmailsSend}, needs.List()...)...); err != nil {
		return err
	}
	return m.RequireSend(from, recipients...)
}

// checkRate counts in the database, so that the limit holds across servers and restarts.
func (o *Outbox) checkRate(ctx context.Context, tx *store.Tx, who access.Identity) error {
	if o.Limit == 0 {
		return nil
	}
	oldest, full, err := store.One(ctx, tx, store.Column[time.Time],
		"SELECT created_at FROM outbox WHERE credential_id = $1 AND created_at > $2 ORDER BY created_at DESC LIMIT 1 OFFSET $3", who.CredentialID, time.Now().Add(-time.Hour), o.Limit-1)
	if full {
		return access.TooFast(fmt.Sprintf("this %s may send %d messages an hour", who.Kind, o.Limit), time.Until(oldest.Add(time.Hour)))
	}
	return err
}

func (s *Send) insert(ctx context.Context, tx *store.Tx, needs access.Permissions, r Request, raw []byte) error {
	recipients, _ := json.Marshal(s.Recipients) // strings always encode
	err := tx.Exec(ctx, `INSERT INTO outbox (id, credential_id, connection_id, needs, idempotency_key, request, draft, sender, recipients, subject, created_at, due_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`,
		s.ID, s.by.CredentialID, s.by.ConnectionID, needs.String(), r.Key, r.Digest, r.Draft, s.From, string(recipients), s.Subject, s.Created, s.Created.Add(lease))
	if err == nil {
		err = tx.Exec(ctx, "INSERT INTO outbox_messages (id, raw) VALUES ($1, $2)", s.ID, raw)
	}
	if err != nil {
		return err
	}
	return tx.Enqueue(ctx, job{s.ID})
}

// patience is how long a call waits for a first attempt. Clients give up on a call after 30 or 60 seconds.
const patience = 20 * time.Second

// Await returns a send as it is after its first attempt, or after a while.
func (o *Outbox) Await(ctx context.Context, s *Send) *Send {
	if s.tried == nil {
		return s
	}
	select {
	case <-s.tried:
	case <-time.After(patience):
	case <-ctx.Done():
	}
	// The message is stored, so an error here would only make the caller send it again.
	if now, _ := first(load(ctx, o.DB, "id = $1", s.ID)); now != nil {
		return now
	}
	return s
}

// Find returns a send that a ceiling's own credential made from its mailbox, or nil.
func (o *Outbox) Find(ctx context.Context, m access.Mailbox, id string) (*Send, error) {
	by := team.MandateOf(m)
	return first(load(ctx, o.DB, "id = $1 AND credential_id = $2 AND connection_id = $3", id, by.CredentialID, by.ConnectionID))
}

// Newest returns the latest sends from a mailbox, newest first.
func (o *Outbox) Newest(ctx context.Context, m access.Mailbox, n int) ([]*Send, error) {
	return load(ctx, o.DB, "connection_id = $1 ORDER BY created_at DESC LIMIT $2", m.ID(), n)
}

// kept is how long the message of a send that did not go is kept.
const kept = 30 * 24 * time.Hour

// Prune deletes the messages of old sends.
func (o *Outbox) Prune(ctx context.Context) error {
	return o.DB.WriteLazily(ctx, func(tx *store.Tx) error {
		return tx.Exec(ctx, `DELETE FROM outbox_messages WHERE EXISTS
			(SELECT 1 FROM outbox WHERE outbox.id = outbox_messages.id AND due_at = 0 AND created_at < $1)`, time.Now().Add(-kept))
	})
}
