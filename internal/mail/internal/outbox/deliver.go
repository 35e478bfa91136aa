package outbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
	"unicode"

	"github.com/emersion/go-smtp"

	"ambit/internal/connection"
	"ambit/internal/mail/internal/remote"
	"ambit/internal/mail/message"
)

// accepted is a recipient that the server has said yes to. It is never stored.
const accepted Status = "accepted"

// deliver has one SMTP conversation, RFC 5321 section 3.3. What the server does goes
// into the recipients' statuses, and an error is a failure to save them.
func (a *attempt) deliver(ctx context.Context, c connection.Connection) error {
	account, err := a.Servers.Account(c)
	if err != nil {
		a.set(Queued, Queued, err.Error())
		return nil //nolint:nilerr // it is tried again
	}
	client, err := account.DialSMTP(ctx)
	if err != nil {
		a.fail(Queued, err)
		return nil
	}
	defer client.Close()
	defer context.AfterFunc(ctx, func() { client.Close() })()
	data := a.open(client)
	if data == nil {
		return nil
	}
	if _, err := data.Write(a.raw); err != nil {
		a.fail(accepted, err)
		return nil
	}

	// Until the final dot the server must throw the message away, and after it nobody can call it back.
	a.set(accepted, handed, "")
	if err := a.save(ctx, time.Now().Add(lease)); err != nil {
		return err
	}
	err = data.Close()
	switch answer, answered := errors.AsType[*smtp.SMTPError](err); {
	case err == nil, answered && answer.Code/100 == 2:
		a.set(handed, Sent, "")
	case answered && answer.Code >= 400:
		a.fail(handed, err)
	default:
		a.set(handed, Unknown, noAnswer)
	}
	return nil
}

// open gives the envelope. It returns nil if the message is to go to nobody.
func (a *attempt) open(client *smtp.Client) *smtp.DataCommand {
	needsUTF8 := func(address string) bool {
		return slices.ContainsFunc([]rune(message.OnWire(address)), func(r rune) bool { return r > unicode.MaxASCII })
	}
	options := &smtp.MailOptions{
		Size: int64(len(a.raw)),
		UTF8: needsUTF8(a.From) || slices.ContainsFunc(a.Recipients, func(r Recipient) bool { return needsUTF8(r.Address) }),
	}
	if offered, _ := client.Extension("SMTPUTF8"); options.UTF8 && !offered {
		a.set(Queued, Failed, "the SMTP server takes no address with a character outside ASCII before the @")
		return nil
	}
	if err := client.Mail(message.OnWire(a.From), options); err != nil {
		a.fail(Queued, err)
		return nil
	}
	for i, r := range a.Recipients {
		if r.Status != Queued {
			continue
		}
		a.Recipients[i].Status = accepted
		if err := client.Rcpt(message.OnWire(r.Address), nil); err != nil {
			a.Recipients[i].Status, a.Recipients[i].Reason = outcome(err)
		}
	}
	if !a.has(accepted) {
		return nil
	}
	data, err := client.Data()
	if err != nil {
		a.fail(accepted, err)
	}
	return data
}

func (a *attempt) fail(those Status, err error) {
	status, reason := outcome(err)
	a.set(those, status, reason)
}

// outcome is for a failure after which the server surely does not have the message.
func outcome(err error) (Status, string) {
	if unusable, ok := errors.AsType[*remote.Error](err); ok && unusable.Refused {
		return Failed, err.Error()
	} else if ok {
		return Queued, err.Error()
	}
	answer, ok := errors.AsType[*smtp.SMTPError](err)
	if !ok {
		return Queued, "the connection to the SMTP server failed: " + remote.Words(err.Error())
	}
	reason := fmt.Sprintf("the SMTP server answered %d ", answer.Code)
	if code := answer.EnhancedCode; code[0] > 0 {
		reason += fmt.Sprintf("%d.%d.%d ", code[0], code[1], code[2])
	}
	if reason += remote.Words(answer.Message); answer.Code >= 500 {
		return Failed, reason
	}
	return Queued, reason
}
