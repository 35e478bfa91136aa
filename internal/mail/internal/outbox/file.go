package outbox

import (
	"context"
	"strings"

	"ambit/internal/connection"
	"ambit/internal/mail/internal/imapsync"
	"ambit/internal/mail/internal/index"
	"ambit/internal/mail/provider"
)

// file puts a message that has left in Sent, and deletes its draft. It is safe to repeat, and a failure is only a warning.
func (a *attempt) file(ctx context.Context, c connection.Connection) {
	var warnings []string
	try := func(failure string, fn func(context.Context, imapsync.Editor) error) {
		err := a.outbox.servers.Edit(ctx, c, nil, fn)
		if imapsync.IsInternal(err) {
			a.outbox.logger.WarnContext(ctx, "cannot index a sent message", "error", err)
			return
		}
		if err != nil {
			warnings = append(warnings, "The message was sent, but "+failure+": "+err.Error()+".")
		}
	}
	if !provider.FilesSentMail(c.SMTP) {
		try("could not be filed in Sent", func(ctx context.Context, e imapsync.Editor) error {
			_, err := e.File(ctx, index.Sent, a.raw)
			return err
		})
	}
	if a.send.draft != "" {
		try("its draft could not be deleted", func(ctx context.Context, e imapsync.Editor) error {
			return e.DiscardDraftOf(ctx, a.send.draft)
		})
	}
	a.send.Warning = strings.Join(warnings, " ")
	a.send.filed = true
}
