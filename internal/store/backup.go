package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Backup copies the SQLite database, as it is at one moment, to a new file. A
// server may be running. The database is not migrated first.
func Backup(ctx context.Context, o Options, file string) error {
	switch _, err := os.Lstat(file); {
	case o.URL != "":
		return errors.New("only SQLite is backed up this way: use pg_dump for PostgreSQL")
	case !o.Exists():
		return fmt.Errorf("%w in %s", ErrNoDatabase, o.DataDir)
	case err == nil:
		return fmt.Errorf("%s exists already: choose another name", file)
	}
	db, err := connect(ctx, o)
	if err != nil {
		return err
	}
	defer db.Close()

	// It gets its name once it is whole.
	partial, err := os.CreateTemp(filepath.Dir(file), filepath.Base(file)+".partial")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	path, err := filepath.Abs(partial.Name())
	if err == nil {
		_, err = db.pool.ExecContext(ctx, "VACUUM INTO $1", path)
	}
	if err = errors.Join(err, partial.Sync(), partial.Close()); err != nil {
		return fmt.Errorf("the backup failed: %w", err)
	}
	return os.Rename(partial.Name(), file)
}
