package index

import (
	"context"
	"slices"
	"time"

	"ambit/internal/access"
	"ambit/internal/store"
)

// An Edge is where an inbox ended at some moment. Whatever it gained later has a UID of Next or more.
type Edge struct {
	Validity uint32 `json:"validity"`
	Next     UID    `json:"next"`
}

// An Arrival is the job that is made for each copy that a watched inbox gains,
// in the transaction that indexes it. One message may have several.
type Arrival struct {
	ConnectionID access.ConnectionID `json:"connectionId"`
	Digest       string              `json:"digest"`
	At           Edge                `json:"at"`       // where the inbox ended just before it
	Received     time.Time           `json:"received"` // by the IMAP server's clock
	Known        bool                `json:"known"`    // the index already had the message, so it may only have been moved
}

// Kind makes it a [store.Job].
func (Arrival) Kind() string { return "arrival" }

// ArrivalAge is how long ago a message may have been received and still make an [Arrival].
const ArrivalAge = 30 * 24 * time.Hour

// Watch makes an [Arrival] of all that the inbox gains past an edge, unless it is watched already.
func (x *Index) Watch(ctx context.Context, from Edge) error {
	return x.db.Write(ctx, x.locked(ctx, func(tx *store.Tx) error {
		return tx.Exec(ctx, "INSERT INTO mail_watches (connection_id, uid_validity, next_uid) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING", x.connectionID, from.Validity, from.Next)
	}))
}

// Renumbered starts the watch again if the inbox has another validity. What it holds by then counts as old.
func (x *Index) Renumbered(ctx context.Context, now Edge) error {
	return x.moveWatch(ctx, "uid_validity <> $2", now)
}

// Passed records that all of the inbox before an edge has been indexed, so that a rebuild makes no arrivals of it.
func (x *Index) Passed(ctx context.Context, e Edge) error {
	return x.moveWatch(ctx, "uid_validity = $2 AND next_uid < $3", e)
}

func (x *Index) moveWatch(ctx context.Context, condition string, to Edge) error {
	return x.db.WriteLazily(ctx, x.locked(ctx, func(tx *store.Tx) error {
		return tx.Exec(ctx, "UPDATE mail_watches SET uid_validity = $2, next_uid = $3 WHERE connection_id = $1 AND "+condition, x.connectionID, to.Validity, to.Next)
	}))
}

// ForgetArrivals drops every [Arrival], and has none made of mail that has been received so far.
func ForgetArrivals(ctx context.Context, tx *store.Tx) error {
	if err := tx.DropJobs(ctx, Arrival{}); err != nil {
		return err
	}
	return tx.Exec(ctx, "UPDATE mail_watches SET restored_at = $1", time.Now())
}

// announce makes an [Arrival] of each copy that is new to a watched inbox.
func (x *Index) announce(ctx context.Context, tx *store.Tx, f Folder, batch, fresh []*Prepared) error {
	if f.Role != Inbox {
		return nil
	}
	type watch struct {
		next     UID
		restored time.Time
	}
	fields := func(w *watch) []any { return []any{&w.next, &w.restored} }
	w, isWatched, err := store.One(ctx, tx, fields,
		"SELECT next_uid, restored_at FROM mail_watches WHERE connection_id = $1 AND uid_validity = $2", x.connectionID, f.Validity)
	if err != nil || !isWatched {
		return err
	}
	for _, p := range batch {
		if p.UID < w.next || p.received.Before(w.restored) || time.Since(p.received) >= ArrivalAge {
			continue
		}
		arrival := Arrival{
			ConnectionID: x.connectionID,
			Digest:       p.digest,
			At:           Edge{Validity: f.Validity, Next: p.UID},
			Received:     p.received,
			Known:        !slices.Contains(fresh, p),
		}
		if err := tx.Enqueue(ctx, arrival); err != nil {
			return err
		}
	}
	return nil
}
