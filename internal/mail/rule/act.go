package rule

import (
	"context"
	"errors"
	"strings"
	"time"

	"ambit/internal/access"
	"ambit/internal/mail"
	"ambit/internal/mail/message"
)

// replyEvery is how often one rule answers one sender, as RFC 3834 section 2 recommends.
const replyEvery = 7 * 24 * time.Hour

// act sends before it changes the message, so that one which could not be answered is not filed as if it had been.
// It returns the sends that it left out because they could do harm.
func (s *Service) act(ctx context.Context, r stored, a mail.Arrival, arrived *mail.Arrived, m access.Mailbox) (skipped []string, err error) {
	if err := r.permitsRecipients(m); err != nil {
		return nil, err
	}
	if r.Actions.ReplyWithTemplate != "" {
		if whyNot, err := s.reply(ctx, r, a, arrived, m); err != nil {
			return nil, err
		} else if whyNot != "" {
			skipped = append(skipped, "a message got no reply, since "+whyNot)
		}
	}
	if len(r.Actions.ForwardTo) > 0 {
		if whyNot, err := arrived.Forward(ctx, r.id+" forward", mail.Letter{From: r.From, To: r.Actions.ForwardTo}); err != nil {
			return skipped, err
		} else if whyNot != "" {
			skipped = append(skipped, "a message was not forwarded, since "+whyNot)
		}
	}
	if r.Actions.changes() {
		err = arrived.Change(ctx, r.Actions.change())
	}
	return skipped, err
}

var errAnsweredLately = errors.New("its sender has had one from this rule in the last 7 days")

func (s *Service) reply(ctx context.Context, r stored, a mail.Arrival, arrived *mail.Arrived, m access.Mailbox) (whyNot string, err error) {
	h, err := arrived.Header(ctx)
	if err != nil {
		return "", err
	}
	to, whyNot := h.AutoReplyTo(arrived.IsOurs)
	if whyNot != "" {
		return whyNot, nil
	}
	from, _ := message.ParseAddress(r.From)
	if err := m.RequireSend(from.Email, to.Email); err != nil { // before the sender counts as answered
		return "", err
	}
	err = s.change(ctx, errAnsweredLately, `INSERT INTO rule_replies (rule_id, address, digest, at) VALUES ($1, $2, $3, $4)
		ON CONFLICT (rule_id, address) DO UPDATE SET digest = $3, at = $4 WHERE rule_replies.digest = $3 OR rule_replies.at < $5`,
		r.id, strings.ToLower(to.Email), a.Digest, time.Now(), time.Now().Add(-replyEvery))
	if errors.Is(err, errAnsweredLately) {
		return err.Error(), nil
	} else if err != nil {
		return "", err
	}
	return "", arrived.Reply(ctx, r.id+" reply", mail.Letter{From: r.From, To: []string{to.Email}}, r.Template, variablesOf(h))
}
