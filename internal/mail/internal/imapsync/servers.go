package imapsync

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/emersion/go-imap/v2/imapclient"

	"ambit/internal/connection"
	"ambit/internal/mail/internal/index"
	"ambit/internal/mail/internal/remote"
	"ambit/internal/mail/provider"
	"ambit/internal/mail/reader"
	"ambit/internal/store"
)

// editTimeout bounds one piece of work on an IMAP server.
const editTimeout = 2 * time.Minute

// Servers is the way to each connection's servers.
type Servers struct {
	DB          *store.DB
	Connections *connection.Store
	Providers   []provider.OAuth
	Reader      *reader.Reader

	pool   remote.Pool
	tokens sync.Map // of *remote.Tokens, by revision
}

// Edit runs fn with a connection to the IMAP server, and words any failure with [Explain].
func (s *Servers) Edit(ctx context.Context, c connection.Connection, x *index.Index, fn func(context.Context, Editor) error) (err error) {
	ctx, cancel := context.WithTimeout(ctx, editTimeout)
	defer cancel()
	if x == nil || x.ID() == "" { // it has never been synced
		if x, err = index.Create(ctx, s.DB, c.ID); err != nil {
			return err
		}
	}
	if c.IndexID != x.ID() { // the UIDs in hand may be another server's
		return ErrStale
	}
	account, err := s.Account(c)
	if err != nil {
		return err
	}
	return Explain(s.pool.Use(ctx, account, func(client *imapclient.Client) error {
		return fn(ctx, Editor{Client: client, Index: x, reader: s.Reader, settings: c.Folders})
	}))
}

// IsInternal reports whether a failure is the index's or the reader's, and not the IMAP server's.
func IsInternal(err error) bool {
	_, ours := errors.AsType[*store.Error](err)
	return ours || errors.Is(err, index.ErrRemoved) || errors.Is(err, reader.ErrUnavailable)
}

// ErrUnavailable is a server that could not be reached, and may be later.
var ErrUnavailable = errors.New("the mailbox is unavailable")

// Explain words a failure on the IMAP server for the model.
func Explain(err error) error {
	if err == nil || IsInternal(err) || errors.Is(err, ErrStale) {
		return err
	} else if remote.IsAnswer(err) {
		return errors.New(remote.Describe(err))
	}
	return fmt.Errorf("%w: %s", ErrUnavailable, remote.Describe(err))
}
