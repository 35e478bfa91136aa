package imapsync

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/oauth2"

	"ambit/internal/connection"
	"ambit/internal/mail/internal/remote"
	"ambit/internal/mail/provider"
)

// WithPassword returns what it takes to sign in to a connection's servers.
func WithPassword(c connection.Connection, password string) remote.Account {
	return remote.Account{IMAP: c.IMAP, SMTP: c.SMTP, Username: c.Username, Password: password, PublicOnly: c.PublicOnly}
}

// Account returns what it takes to sign in to a connection's servers now.
func (s *Servers) Account(c connection.Connection) (remote.Account, error) {
	a, err := s.account(c)
	if err != nil { // the sync logs the cause, which is for operators
		return a, errors.New("the mailbox is unavailable: this server cannot sign in to it, and its log says why")
	}
	return a, nil
}

func (s *Servers) account(c connection.Connection) (remote.Account, error) {
	password, err := s.Connections.Secret(c)
	if err != nil || c.Provider == "" {
		return WithPassword(c, password), err
	}
	i := slices.IndexFunc(s.Providers, func(p provider.OAuth) bool { return p.ID == c.Provider })
	if i < 0 {
		return remote.Account{}, fmt.Errorf("it signs in with OAuth, and this process has no OAuth client for %s", c.Provider)
	}
	tokens, _ := s.tokens.LoadOrStore(c.Revision(), &remote.Tokens{Fetch: func(ctx context.Context) (fresh *oauth2.Token, err error) {
		err = s.Connections.RenewSecret(ctx, c, func(refreshToken string) (string, error) {
			if fresh, err = s.Providers[i].TokenSource(ctx, &oauth2.Token{RefreshToken: refreshToken}).Token(); err != nil {
				return "", err
			}
			return fresh.RefreshToken, nil
		})
		return fresh, err
	}})
	a := WithPassword(c, "")
	a.Tokens = tokens.(*remote.Tokens)
	return a, nil
}
