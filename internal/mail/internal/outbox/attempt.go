package outbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"ambit/internal/access"
	"ambit/internal/audit"
	"ambit/internal/connection"
	"ambit/internal/fault"
	"ambit/internal/store"
)

const (
	// An attempt keeps others away by renewing a lease. That only saves work: what
	// keeps a message from going twice is that no earlier attempt can save anything.
	lease = 6 * time.Second

	firstRetry, lastRetry = time.Second, 15 * time.Minute
	giveUpAfter           = 24 * time.Hour
)

// errOvertaken is an attempt that seemed dead, so that another has started.
var errOvertaken = errors.New("another attempt has taken the message over")

// An attempt is one try at all that is left to do for a send.
type attempt struct {
	*Outbox
	*Send
	raw []byte
}

// claim returns nil unless the send is due, or is new and this is the call that stored it.
func (o *Outbox) claim(ctx context.Context, id string, isNew bool) (a *attempt, err error) {
	err = o.DB.Write(ctx, func(tx *store.Tx) error {
		// With no time due, load reads what an earlier attempt had handed over as unknown.
		claimed, err := tx.Change(ctx, "UPDATE outbox SET attempts = attempts + 1, due_at = 0 WHERE id = $1 AND due_at <> 0 AND (due_at <= $2 OR attempts = 0 AND $3)", id, time.Now(), isNew)
		if !claimed {
			return err
		}
		s, err := first(load(ctx, tx, "id = $1", id))
		if err != nil {
			return err
		}
		a = &attempt{Outbox: o, Send: s}
		if a.raw, _, err = store.One(ctx, tx, store.Column[[]byte], "SELECT raw FROM outbox_messages WHERE id = $1", id); err != nil {
			return err
		}
		return a.write(ctx, tx, time.Now().Add(lease))
	})
	if err != nil {
		return nil, err
	}
	return a, nil
}

func (a *attempt) write(ctx context.Context, tx *store.Tx, due time.Time) error {
	recipients, _ := json.Marshal(a.Recipients) // strings always encode
	ours, err := tx.Change(ctx, "UPDATE outbox SET recipients = $3, warning = $4, filed = $5, due_at = $6 WHERE id = $1 AND attempts = $2",
		a.ID, a.attempts, string(recipients), a.Warning, a.filed, due)
	if err == nil && !ours {
		return errOvertaken
	} else if err == nil && due.IsZero() && a.Status() == Sent {
		return tx.Exec(ctx, "DELETE FROM outbox_messages WHERE id = $1", a.ID)
	}
	return err
}

// save is on disk when it returns. It outlasts a shutdown and a short outage, since an answer that is lost cannot be had again.
func (a *attempt) save(ctx context.Context, due time.Time) (err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	for {
		err = a.DB.Write(ctx, func(tx *store.Tx) error { return a.write(ctx, tx, due) })
		if err == nil || errors.Is(err, errOvertaken) || ctx.Err() != nil || a.life.Err() != nil {
			return err
		}
		time.Sleep(250 * time.Millisecond)
	}
}

// hold renews the lease until the function that it returns is called.
func (a *attempt) hold(ctx context.Context) (release func()) {
	released, done := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(done)
		for {
			select {
			case <-released:
				return
			case <-time.After(lease / 4):
			}
			_ = a.DB.WriteLazily(ctx, func(tx *store.Tx) error { // if it fails, the lease runs out
				return tx.Exec(ctx, "UPDATE outbox SET due_at = $3 WHERE id = $1 AND attempts = $2", a.ID, a.attempts, time.Now().Add(lease))
			})
		}
	}()
	return func() {
		close(released)
		<-done
	}
}

func (a *attempt) run(ctx context.Context) error {
	release := a.hold(ctx)
	call := audit.Entry{Action: "outbox.send", Detail: a.ID}
	denial, err := a.work(ctx, &call)
	if release(); err != nil {
		return err
	}
	if a.has(Queued) && time.Since(a.Created) < giveUpAfter {
		return a.save(ctx, time.Now().Add(min(firstRetry<<min(a.attempts-1, 10), lastRetry)))
	}
	for i, r := range a.Recipients {
		if r.Status == Queued {
			a.Recipients[i].Status, a.Recipients[i].Reason = Failed, fmt.Sprintf("given up after %.0f hours: %s", giveUpAfter.Hours(), r.Reason)
		}
	}
	if call.Detail += " " + string(a.Status()); denial == nil && a.Status() != Sent {
		denial = errors.New(string(a.Status()))
	}
	_ = audit.NewLog(a.DB, a.Logger).Record(ctx, call.Ended(denial)) // it logs its own failure
	return a.save(ctx, time.Time{})
}

// work sends within the ceiling as it is now. It returns the denial that stopped it, if one did.
func (a *attempt) work(ctx context.Context, call *audit.Entry) (denial, err error) {
	m, err := a.Team.Renew(ctx, a.by)
	if *call = call.By(m.Who()).On(m); err == nil && a.has(Queued) {
		err = a.check(m)
	}
	var c connection.Connection
	if err == nil {
		c, err = a.Connections.Of(ctx, m)
	}
	if fault.KindOf(err) == fault.KindRefused {
		a.set(Queued, Failed, "it may no longer be sent: "+err.Error())
		return err, nil
	} else if err != nil {
		return nil, err
	}
	if a.has(Queued) && time.Since(a.Created) < giveUpAfter {
		if err := a.deliver(ctx, c); err != nil {
			return nil, err
		}
	}
	if !a.has(Sent) || a.filed {
		return nil, nil
	}
	if err := a.save(ctx, time.Now().Add(lease)); err != nil {
		return nil, err
	}
	a.file(ctx, c)
	return nil, ctx.Err()
}

func (a *attempt) check(m access.Mailbox) error {
	needs, err := access.ParsePermissions(a.needs, access.AllPermissions())
	if err != nil {
		return err
	}
	var addresses []string
	for _, r := range slices.DeleteFunc(slices.Clone(a.Recipients), func(r Recipient) bool { return r.Status != Queued }) {
		addresses = append(addresses, r.Address)
	}
	return permits(m, needs, a.From, addresses)
}
