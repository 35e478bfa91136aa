package remote

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"
)

// smtpQuiet is what RFC 5321 section 4.5.3.2.6 allows for the answer to a message. To give up sooner would leave its fate unknown.
const smtpQuiet = 10 * time.Minute

// DialSMTP signs in to the SMTP server. A relay asks for no password, and gets none.
func (a Account) DialSMTP(ctx context.Context) (*smtp.Client, error) {
	var client *smtp.Client
	err := a.open(ctx, "SMTP", a.SMTP, smtpQuiet, func(conn net.Conn, startTLS *tls.Config) (err error) {
		client, err = newSMTPClient(conn, startTLS)
		if err != nil {
			return err
		}
		if err := client.Hello("localhost"); err != nil {
			return err
		}
		err = a.authenticateSMTP(client)
		if answer, ok := errors.AsType[*smtp.SMTPError](err); ok && !answer.Temporary() {
			return refusal{err}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return client, nil
}

func newSMTPClient(conn net.Conn, startTLS *tls.Config) (*smtp.Client, error) {
	if startTLS == nil {
		return smtp.NewClient(conn), nil
	}
	client, err := smtp.NewClientStartTLS(conn, startTLS)
	if err != nil {
		return nil, fmt.Errorf("STARTTLS is required, and failed: %w", err)
	}
	return client, nil
}

func (a Account) authenticateSMTP(client *smtp.Client) error {
	asksToSignIn, mechanisms := client.Extension("AUTH")
	offersTLS, _ := client.Extension("STARTTLS")
	switch {
	case a.Tokens != nil:
		return client.Auth(xoauth2(a))
	case client.SupportsAuth(sasl.Plain):
		return client.Auth(sasl.NewPlainClient("", a.Username, a.Password))
	case client.SupportsAuth(sasl.Login):
		return client.Auth(sasl.NewLoginClient(a.Username, a.Password))
	case offersTLS:
		return errNeedsTLS
	case asksToSignIn:
		return fmt.Errorf("it takes no password, only %s", mechanisms)
	}
	return nil
}

// TrySMTP signs in to the SMTP server, if the account has one, and signs out again.
func (a Account) TrySMTP(ctx context.Context) error {
	if a.SMTP == "" {
		return nil
	}
	client, err := a.DialSMTP(ctx)
	if err != nil {
		return err
	}
	if client.Quit() != nil {
		client.Close()
	}
	return nil
}
