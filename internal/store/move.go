package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
)

// movedFile marks a data directory whose database must not be served again, or its queued mail would go twice.
const movedFile = "moved-to-postgresql"

// A MovedError refuses a SQLite database that was moved to PostgreSQL.
type MovedError struct {
	Marker string // the file to delete, to go back to the database as it was before the move
}

func (e *MovedError) Error() string { return "the database was moved to PostgreSQL" }

// claim notes that this process has the SQLite database open. It fails during and after a move.
func (db *DB) claim() error {
	db.inUse = flock.New(filepath.Join(db.DataDir, FileName+".lock"))
	if shared, err := db.inUse.TryRLock(); !shared {
		return errors.Join(errors.New("the database is being moved to PostgreSQL"), err)
	}
	marker := filepath.Join(db.DataDir, movedFile)
	if _, err := os.Stat(marker); err == nil {
		return &MovedError{Marker: marker}
	}
	return nil
}

// Move copies the SQLite database in the data directory to the empty PostgreSQL one at
// the URL, whole or not at all. The index of mail is left behind, to be synced afresh.
func Move(ctx context.Context, o Options) error {
	if !(Options{DataDir: o.DataDir}).Exists() {
		return fmt.Errorf("%w in %s", ErrNoDatabase, o.DataDir)
	}
	from, err := Open(ctx, Options{DataDir: o.DataDir})
	if err != nil {
		return err
	}
	defer from.Close()
	if err := from.inUse.Unlock(); err != nil {
		return err
	} else if alone, err := from.inUse.TryLock(); !alone {
		return errors.Join(errors.New("the database is in use: stop the server, and any client that runs Ambit on stdio"), err)
	}
	to, err := Open(ctx, o)
	if err != nil {
		return err
	}
	defer to.Close()
	// In the order that they were made, which puts each after those that it refers to.
	tables, err := All(ctx, from, Column[string], `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*' AND name NOT GLOB 'goose_*'
		AND name NOT GLOB 'river_*' AND (name NOT GLOB 'mail_*' OR name = 'mail_watches') ORDER BY rowid`)
	if err != nil {
		return err
	}
	return to.Write(ctx, func(tx *Tx) error {
		if _, used, err := One(ctx, tx, Column[string], "SELECT name FROM facts"); used || err != nil {
			return errors.Join(errors.New("the PostgreSQL database must be one that has never had a person"), err)
		}
		for _, table := range tables {
			if err := copyTable(ctx, from.pool, tx, table); err != nil {
				return fmt.Errorf("cannot copy %s: %w", table, err)
			}
		}
		if err := copyJobs(ctx, from, tx); err != nil {
			return err
		}
		return createPrivate(filepath.Join(o.DataDir, movedFile)) // before the commit, so that no crash leaves two to be served
	})
}

func copyTable(ctx context.Context, from *sql.DB, to *Tx, table string) error {
	rows, err := from.QueryContext(ctx, "SELECT * FROM "+table)
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	names, places, row := make([]string, len(columns)), make([]any, len(columns)), make([]any, len(columns))
	for i, c := range columns {
		names[i], places[i] = c.Name(), &row[i]
	}
	insert, atOnce := "INSERT INTO "+table+" ("+strings.Join(names, ", ")+") VALUES ...", 1000
	var batch [][]any
	for err == nil && rows.Next() {
		err = rows.Scan(places...)
		for i, c := range columns {
			if n, ok := row[i].(int64); ok && c.DatabaseTypeName() == "BOOLEAN" {
				row[i] = n != 0
			} else if c.DatabaseTypeName() == "BYTEA" {
				atOnce = 1
			}
		}
		if batch = append(batch, slices.Clone(row)); len(batch) >= atOnce && err == nil {
			err, batch = to.Insert(ctx, insert, batch), nil
		}
	}
	if err = errors.Join(err, rows.Err()); err != nil {
		return err
	}
	return to.Insert(ctx, insert, batch)
}

// An encodedJob is any job, as it was stored.
type encodedJob struct{ kind, arguments string }

func (j encodedJob) Kind() string                 { return j.kind }
func (j encodedJob) MarshalJSON() ([]byte, error) { return []byte(j.arguments), nil }

func copyJobs(ctx context.Context, from *DB, to *Tx) error {
	jobs, err := All(ctx, from, func(j *encodedJob) []any { return []any{&j.kind, &j.arguments} }, "SELECT kind, json(args) FROM river_job WHERE finalized_at IS NULL ORDER BY id")
	for _, j := range jobs {
		if err == nil {
			err = to.Enqueue(ctx, j)
		}
	}
	return err
}
