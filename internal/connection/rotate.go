package connection

import (
	"context"
	"fmt"

	"ambit/internal/audit"
	"ambit/internal/secret"
	"ambit/internal/store"
	"ambit/internal/team"
)

// A Rotation is what a change of the secret key did.
type Rotation struct {
	Resealed int
	Lost     []Connection // whose secrets no key opens
	OldKey   string       // the file that keeps the old key, if the key is in a file
}

// RotateKey seals every secret anew, with a new key if the key is in a file, and otherwise with the one that
// is given. It fails if some secret cannot be opened, unless those may be given up. It is for the command line alone.
func (a *Admin) RotateKey(ctx context.Context, mayLose bool) (Rotation, error) {
	var r Rotation
	err := a.actor.Change(ctx, a.store.db, "secret.rotate", team.Nobody, func(tx *store.Tx, e *audit.Entry) error {
		connections, err := load(ctx, tx, "n.secret <> ''")
		if err != nil {
			return err
		}
		opened := map[int]string{}
		for i, c := range connections {
			plain, err := a.store.Secret(c)
			if err != nil && !mayLose {
				return fmt.Errorf("nothing was changed, because of %s: %w", c.Address, err)
			}
			if err != nil {
				r.Lost = append(r.Lost, c)
				continue
			}
			opened[i] = plain
		}
		key, err := a.store.nextKey(&r)
		if err != nil {
			return err
		}
		for i, c := range connections {
			sealed := ""
			if plain, isOpen := opened[i]; isOpen {
				sealed = key.Seal(plain, c.purpose())
			}
			if err := tx.Exec(ctx, "UPDATE connections SET secret = $2, renewed = '' WHERE id = $1", c.ID, sealed); err != nil {
				return err
			}
		}
		r.Resealed = len(opened)
		e.Detail = fmt.Sprintf("resealed=%d lost=%d", r.Resealed, len(r.Lost))
		return nil
	})
	return r, err
}

func (s *Store) nextKey(r *Rotation) (key *secret.Key, err error) {
	if s.secrets.UsesFile() {
		r.OldKey, err = s.secrets.ReplaceFile()
		if err != nil {
			return nil, err
		}
	}
	return s.secrets.Key()
}
