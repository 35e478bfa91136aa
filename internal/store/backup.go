package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"ambit/internal/fault"
)

// Backup copies the SQLite database, as it is at one moment, to a new file. A
// server may be running. The database is not migrated first.
func Backup(ctx context.Context, o Options, file string) error {
	if o.URL != "" {
		return fault.Conflict("only SQLite is backed up this way: use pg_dump for PostgreSQL")
	}
	if !o.Exists() {
		return fmt.Errorf("%w in %s", ErrNoDatabase, o.DataDir)
	}
	if _, err := os.Lstat(file); err == nil {
		return fault.Conflict("%s exists already: choose another name", file)
	}
	db, err := connect(ctx, o)
	if err != nil {
		return err
	}
	defer db.Close()

	// The copy gets its name only once it is whole.
	partial, err := os.CreateTemp(filepath.Dir(file), filepath.Base(file)+".partial")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	copyErr := db.copyInto(ctx, partial)
	if err := errors.Join(copyErr, partial.Close()); err != nil {
		return fmt.Errorf("the backup failed: %w", err)
	}
	return os.Rename(partial.Name(), file)
}

func (db *DB) copyInto(ctx context.Context, empty *os.File) error {
	path, err := filepath.Abs(empty.Name())
	if err != nil {
		return err
	}
	if _, err := db.pool.ExecContext(ctx, "VACUUM INTO $1", path); err != nil {
		return err
	}
	return empty.Sync()
}
