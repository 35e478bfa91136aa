package console

import (
	"errors"
	"fmt"
	"strings"

	"ambit/internal/access"
	"ambit/internal/fault"
	"ambit/internal/gate"
	"ambit/internal/mail"
)

// draftID returns the id in the path. The id comes from a draft's bytes, so what is sent is what was shown.
func draftID(v *visit) string { return v.request.PathValue("id") }

type draftsView struct {
	Drafts []mail.Message
	Status mail.Status
}

func showDrafts(v *visit, box *gate.Mailbox) error {
	drafts, err := box.Mail.Drafts(v.ctx)
	if err != nil {
		return err
	}
	return v.show("drafts", "Drafts", draftsView{Drafts: drafts, Status: box.Mail.Status()})
}

type draftView struct {
	Proof   mail.Proof
	DraftID string
	WhyNot  string // why the person cannot send it, if they cannot
}

func showDraft(v *visit, box *gate.Mailbox) error {
	proof, err := box.Mail.Proof(v.ctx, draftID(v))
	if err != nil {
		return err
	}
	return v.show("draft", "Review a draft", draftView{Proof: proof, DraftID: draftID(v), WhyNot: whyNot(proof.Refusal)})
}

func whyNot(err error) string {
	if err == nil {
		return ""
	}
	if refusal, isRefusal := errors.AsType[*access.Refusal](err); isRefusal {
		return refusal.Reason
	}
	return fault.Text(err)
}

// sendDraft gives the audit log what the tool of that name does.
func sendDraft(v *visit, box *gate.Mailbox) error {
	receipt, err := box.Mail.SendDraft(v.ctx, draftID(v), "")
	if err != nil {
		return err
	}
	reportSend(box, receipt)
	if receipt.IsHeld() {
		return v.goTo(mail.ReviewPath(box.Ceiling, receipt.ID))
	}
	return v.done(mailboxPath(box.Ceiling)+"/outbox", "queued")
}

// reportSend adds to a visit's audit entry whom a message is for, and how it fared.
func reportSend(box *gate.Mailbox, receipt mail.Receipt) {
	var recipients []string
	for _, recipient := range receipt.Recipients {
		recipients = append(recipients, recipient.Address)
	}
	box.Report.AddDetail(fmt.Sprintf("%s %s to=%s", receipt.ID, receipt.Status, strings.Join(recipients, ",")))
	if receipt.HasFailed() {
		box.Report.Fail("it reached no recipient")
	}
}

func deleteDraft(v *visit, box *gate.Mailbox) error {
	if err := box.Mail.DeleteDraft(v.ctx, draftID(v)); err != nil {
		return err
	}
	return v.done(mailboxPath(box.Ceiling)+"/drafts", "removed")
}

func showOutbox(v *visit, box *gate.Mailbox) error {
	sends, err := box.Mail.Outbox(v.ctx)
	if err != nil {
		return err
	}
	return v.show("outbox", "Outbox", outboxView{Sends: sends, MayCancel: box.Ceiling.Has(access.EmailsSend)})
}

type outboxView struct {
	Sends     []mail.Outgoing
	MayCancel bool
}

func sendID(v *visit) string { return v.request.PathValue("id") }

func cancelSend(v *visit, box *gate.Mailbox) error {
	if _, err := box.Mail.CancelAnyones(v.ctx, sendID(v)); err != nil {
		return err
	}
	return v.done(mailboxPath(box.Ceiling)+"/outbox", "cancelled")
}
