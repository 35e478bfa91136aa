package mail

import (
	"context"
	"strconv"
	"strings"

	"ambit/internal/access"
	"ambit/internal/mail/message"
)

// keptFrom is the size, in bytes, from which an attachment comes in several parts, and so is worth keeping.
const keptFrom = 16 << 10

// Attachment fetches an attachment from the IMAP server. The caller must not change its content.
func (m *Mailbox) Attachment(ctx context.Context, id string) (message.Attachment, error) {
	if err := m.ceiling.Require(access.ThreadsRead); err != nil {
		return message.Attachment{}, err
	}
	id = strings.TrimSpace(id)
	_, stored, err := m.threadOf(ctx, "attachment", id)
	if err != nil {
		return message.Attachment{}, err
	}
	number, err := strconv.Atoi(id[strings.LastIndexByte(id, '_')+1:])
	if err != nil || number < 1 {
		return message.Attachment{}, m.notFound("attachment")
	}
	if a, isKept := m.service.attachment.get(id); isKept {
		return a, nil
	}
	raw, err := m.raw(ctx, stored)
	if err != nil {
		return message.Attachment{}, err
	}
	a, found, err := m.service.reader.Attachment(ctx, raw, number)
	if err != nil {
		return message.Attachment{}, err
	}
	if !found {
		return message.Attachment{}, m.notFound("attachment")
	}
	if len(a.Content) >= keptFrom {
		m.service.attachment.put(id, a)
	}
	return a, nil
}
