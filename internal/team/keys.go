package team

import (
	"context"
	"fmt"
	"time"

	"ambit/internal/access"
	"ambit/internal/audit"
	"ambit/internal/fault"
	"ambit/internal/store"
	"ambit/internal/token"
)

// CreateKey returns a new key, which cannot be had again, and what it reaches now.
func (a *Admin) CreateKey(ctx context.Context, email, name string, l Limits) (string, access.Ceiling, error) {
	name, err := checkName("key", name)
	if err != nil {
		return "", access.Ceiling{}, err
	}
	key := token.Key.New()
	var ceiling access.Ceiling
	err = a.actor.ChangeOwn(ctx, a.db, email, "key.create", func(tx *store.Tx, p PersonRef, e *audit.Entry) error {
		id, added, err := newCredential{kind: access.Key, name: name, keyHash: new(token.Hash(key))}.insert(ctx, tx, p)
		if err != nil {
			return err
		}
		if !added {
			return fault.InField("name", fault.Conflict("%s already has a key named %q: choose another name, or revoke that one", p.Email, name))
		}
		e.Detail = fmt.Sprintf("%s %q", p.Email, name)
		ceiling, err = l.store(ctx, tx, p, id, e)
		return err
	})
	if err != nil {
		return "", access.Ceiling{}, err
	}
	return key, ceiling, nil
}

// RevokeKey ends a key for good, and frees its name.
func (a *Admin) RevokeKey(ctx context.Context, email, name string) error {
	return a.actor.ChangeOwn(ctx, a.db, email, "key.revoke", func(tx *store.Tx, p PersonRef, e *audit.Entry) error {
		e.Detail = fmt.Sprintf("%s %q", p.Email, name)
		return tx.ChangeOr(ctx, fault.Reword(ErrNoKey, "%s has no key named %q", p.Email, name),
			"UPDATE credentials SET revoked_at = $3 WHERE person_id = $1 AND kind = 'key' AND folded = $2 AND revoked_at = 0", p.ID, access.Fold(name), time.Now())
	})
}

// Keys lists the keys of one person, or of everyone for "". It leaves out revoked ones.
func (a *Admin) Keys(ctx context.Context, email string) ([]Credential, error) {
	return a.credentials(ctx, access.Key, email)
}
