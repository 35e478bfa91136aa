package remote

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
	"github.com/emersion/go-sasl"
)

// DialIMAP signs in to the IMAP server. The connection closes once it has been
// quiet for the given time. If changed is not nil, it is called with each piece
// of news about the selected folder.
func (a Account) DialIMAP(ctx context.Context, quiet time.Duration, changed func()) (*imapclient.Client, error) {
	var client *imapclient.Client
	err := a.open(ctx, "IMAP", a.IMAP, quiet, func(conn net.Conn, startTLS *tls.Config) (err error) {
		client, err = newIMAPClient(conn, startTLS, changed)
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
	return client, nil
}

func newIMAPClient(conn net.Conn, startTLS *tls.Config, changed func()) (*imapclient.Client, error) {
	options := &imapclient.Options{TLSConfig: startTLS, UnilateralDataHandler: onNews(changed)}
	if startTLS == nil {
		return imapclient.New(conn, options), nil
	}
	client, err := imapclient.NewStartTLS(conn, options)
	if err != nil {
		return nil, fmt.Errorf("STARTTLS is required, and failed: %w", err)
	}
	return client, nil
}

// introduce sends ID, RFC 2971. NetEase opens no folder without it.
func introduce(client *imapclient.Client) error {
	if !client.Caps().Has(imap.CapID) {
		return nil
	}
	_, err := client.ID(&imap.IDData{Name: "Ambit"}).Wait()
	if IsAnswer(err) {
		return nil
	}
	return err
}

func (a Account) logIn(client *imapclient.Client) error {
	err := a.authenticateIMAP(client)
	answer, isAnswer := errors.AsType[*imap.Error](err)
	if !isAnswer {
		return err
	}
	isTransient := answer.Code == imap.ResponseCodeUnavailable || answer.Code == imap.ResponseCodeLimit
	if isTransient {
		return err
	}
	return refusal{errors.New(answer.Text)}
}

func (a Account) authenticateIMAP(client *imapclient.Client) error {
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

func onNews(changed func()) *imapclient.UnilateralDataHandler {
	if changed == nil {
		return nil
	}
	return &imapclient.UnilateralDataHandler{
		Expunge: func(uint32) { changed() },
		Mailbox: func(*imapclient.UnilateralDataMailbox) { changed() },
		Fetch: func(m *imapclient.FetchMessageData) {
			_, _ = m.Collect() // it must be read to its end
			changed()
		},
	}
}

// Describe words a failure of the IMAP server, or of the way to it.
func Describe(err error) string {
	if unusable, ok := errors.AsType[*Error](err); ok {
		return unusable.Error()
	}
	if answer, ok := errors.AsType[*imap.Error](err); ok {
		return "the IMAP server refused: " + Words(answer.Text)
	}
	return "the connection to the IMAP server failed: " + Words(err.Error())
}

// IsAnswer reports whether err is a server's no to one command, after which the connection is still good.
func IsAnswer(err error) bool {
	_, ok := errors.AsType[*imap.Error](err)
	return ok
}
