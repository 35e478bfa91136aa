package remote

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-sasl"

	"ambit/internal/mail/provider"
)

// DialIMAP signs in to the IMAP server. The connection closes once it has been quiet for the given time.
func (a Account) DialIMAP(ctx context.Context, quiet time.Duration) (*Client, error) {
	var client *Client
	err := a.open(ctx, "IMAP", a.IMAP, quiet, func(conn net.Conn, startTLS *tls.Config) (err error) {
		client, err = newClient(conn, startTLS)
		if err != nil {
			return err
		}
		if err := client.WaitGreeting(); err != nil {
			return err
		}
		if err := a.logIn(client); err != nil {
			return err
		}
		return introduce(client)
	})
	if err != nil {
		return nil, err
	}
	s, _ := parseServer(a.IMAP) // it has just been dialled
	hasCapability := func(name string) bool { return client.Caps().Has(imap.Cap(name)) }
	client.Provider = provider.Recognise(s.url.Hostname(), client.wire.Greeting(), hasCapability)
	return client, nil
}

// introduce sends ID, RFC 2971. NetEase opens no folder without it.
func introduce(client *Client) error {
	if !client.Caps().Has(imap.CapID) {
		return nil
	}
	_, err := client.ID(&imap.IDData{Name: "Ambit"}).Wait()
	if IsAnswer(err) {
		return nil
	}
	return err
}

func (a Account) logIn(client *Client) error {
	err := a.authenticateIMAP(client)
	answer, isAnswer := errors.AsType[*imap.Error](err)
	if _, isLater := Later(err); isLater || !isAnswer {
		return err
	}
	return refusal{errors.New(answer.Text)}
}

func (a Account) authenticateIMAP(client *Client) error {
	caps := client.Caps()
	switch {
	case client.State() == imap.ConnStateAuthenticated:
		return nil
	case a.Tokens != nil:
		return client.Authenticate(xoauth2(a))
	case caps.Has(imap.AuthCap(sasl.Plain)): // which, unlike LOGIN, is defined for a password that is not ASCII
		return client.Authenticate(sasl.NewPlainClient("", a.Username, a.Password))
	case caps.Has(imap.CapLoginDisabled):
		return errNeedsTLS
	}
	return client.Login(a.Username, a.Password).Wait()
}
