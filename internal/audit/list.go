package audit

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"ambit/internal/access"
	"ambit/internal/store"
)

// A Filter picks entries. A zero field other than Limit picks all.
type Filter struct {
	Person        string
	Since, Before time.Time
	Limit         int
}

// List returns the newest entries that pass a filter, oldest first, to whoever holds the
// database. A workspace's name picks its entries, even if it has been removed; "" picks all.
func (l *Log) List(ctx context.Context, workspace string, f Filter) ([]Entry, error) {
	name, found, err := store.One(ctx, l.db, store.Column[string], "SELECT name FROM workspaces WHERE folded = $1", access.Fold(workspace))
	if err != nil {
		return nil, err
	}
	if found {
		workspace = name
	}
	return l.list(ctx, f, "$1 IN ('', workspace)", workspace)
}

// Latest returns the time of the newest entry, or zero if there is none.
func (l *Log) Latest(ctx context.Context) (time.Time, error) {
	newest, err := l.List(ctx, "", Filter{Limit: 1})
	if err != nil || len(newest) == 0 {
		return time.Time{}, err
	}
	return newest[0].At, nil
}

// changesAccess picks the entries of changes to the team, which are named as noun.verb, and of changes to rules.
const changesAccess = `$1 = '' AND outcome = 'ok' AND (action LIKE '%.%' OR action IN ('createRule', 'updateRule', 'deleteRule'))
	AND action NOT IN ('outbox.send', 'outbox.list', 'rule.run', 'draft.read', 'drafts.list', 'connection.test', 'user.default')`

// ChangesAfter returns the changes to the team and to rules after a time, oldest first, to whoever holds the database.
func (l *Log) ChangesAfter(ctx context.Context, t time.Time) ([]Entry, error) {
	return l.list(ctx, Filter{Since: t.Add(time.Microsecond), Limit: math.MaxInt32}, changesAccess, "")
}

// A View is the part of the log that a ceiling in one workspace may read.
type View struct {
	log     *Log
	ceiling access.Workspace
}

// In returns the View of a ceiling.
func (l *Log) In(ceiling access.Workspace) View { return View{log: l, ceiling: ceiling} }

// List returns the newest entries that pass a filter, oldest first.
func (v View) List(ctx context.Context, f Filter) ([]Entry, error) {
	if err := v.ceiling.Require(access.AuditRead); err != nil {
		return nil, err
	}
	entries, err := v.log.list(ctx, f, "workspace_id = $1", string(v.ceiling.ID()))
	if err != nil {
		return nil, err
	}
	for i, e := range entries {
		entries[i] = v.mask(e)
	}
	return entries, nil
}

// mask leaves the detail of an entry about a mailbox to those who have a grant on that mailbox.
func (v View) mask(e Entry) Entry {
	if e.Connection == "" || v.ceiling.Reaches(e.Connection) {
		return e
	}
	e.Detail = ""
	if !v.ceiling.Oversees(e.Connection) {
		e.Connection = "another mailbox"
	}
	return e
}

// list picks by a filter, and by a condition on the workspace that takes $1.
func (l *Log) list(ctx context.Context, f Filter, condition, workspace string) ([]Entry, error) {
	type row struct {
		entry  Entry
		micros int64
	}
	fields := func(r *row) []any {
		e := &r.entry
		return []any{&r.micros, &e.Person, &e.Via, &e.Action, &e.Workspace, &e.Connection, &e.Detail, &e.Outcome}
	}
	before := cmp.Or(f.Before, time.Now().AddDate(1, 0, 0))
	rows, err := store.All(ctx, l.db, fields, `SELECT at, person, via, action, workspace, connection, detail, outcome FROM audit
		WHERE `+condition+` AND at >= $2 AND at < $3 AND $4 IN ('', person) ORDER BY at DESC LIMIT $5`,
		workspace, f.Since.UnixMicro(), before.UnixMicro(), access.Fold(f.Person), f.Limit)
	if err != nil {
		return nil, err
	}
	entries := []Entry{}
	for _, r := range slices.Backward(rows) {
		r.entry.At = time.UnixMicro(r.micros).UTC()
		entries = append(entries, r.entry)
	}
	return entries, nil
}
