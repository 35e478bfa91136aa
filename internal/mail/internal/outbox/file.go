package outbox

import (
	"context"
	"strings"

	"github.com/emersion/go-imap/v2"

	"ambit/internal/connection"
	"ambit/internal/mail/internal/imapsync"
	"ambit/internal/mail/internal/index"
	"ambit/internal/mail/provider"
)

// file puts a message that has left in Sent, and deletes its draft. It is safe to repeat, and a failure is only a warning.
func (a *attempt) file(ctx context.Context, c connection.Connection) {
	var warnings []string
	try := func(failure string, fn func(context.Context, imapsync.Editor) error) {
		if err := a.Servers.Edit(ctx, c, nil, fn); imapsync.IsInternal(err) {
			a.Logger.WarnContext(ctx, "cannot index a sent message", "error", err)
		} else if err != nil {
			warnings = append(warnings, "The message was sent, but "+failure+": "+err.Error()+".")
		}
	}
	if !provider.FilesSentMail(c.SMTP) {
		try("could not be filed in Sent", func(ctx context.Context, e imapsync.Editor) error {
			_, err := e.File(ctx, index.Sent, a.raw, imap.FlagSeen)
			return err
		})
	}
	if a.draft != "" {
		try("its draft could not be deleted", func(ctx context.Context, e imapsync.Editor) error {
			thread, err := e.Index.Thread(ctx, a.draft)
			for _, m := range thread {
				if m.Digest == a.draft {
					return e.DiscardDraft(ctx, m)
				}
			}
			return err
		})
	}
	a.Warning, a.filed = strings.Join(warnings, " "), true
}
