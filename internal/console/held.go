package console

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"ambit/internal/gate"
	"ambit/internal/mail"
	"ambit/internal/mail/message"
)

const waitingPath = "/waiting"

func showWaiting(v *visit, account *gate.Account) error {
	held, err := account.Held(v.ctx)
	if err != nil {
		return err
	}
	return v.show("waiting", "Waiting for approval", held)
}

type reviewView struct {
	mail.Review
	Files  []message.Attachment
	WhyNot string // why the person cannot approve it, if they cannot
}

func reviewOf(v *visit, box *gate.Mailbox) (reviewView, error) {
	r, err := box.Mail.Review(v.ctx, sendID(v))
	return reviewView{Review: r, Files: r.Proof.Files(), WhyNot: whyNot(r.Proof.Refusal)}, err
}

func showReview(v *visit, box *gate.Mailbox) error {
	r, err := reviewOf(v, box)
	if err != nil {
		return err
	}
	return v.show("held", "Review a message", r)
}

// answerReview serves both buttons of a review.
func answerReview(v *visit, box *gate.Mailbox) error {
	switch v.form.Get("answer") {
	case "approve":
		receipt, err := box.Mail.Approve(v.ctx, sendID(v), nil)
		return showAnswer(v, box, receipt, err)
	case "decline":
		receipt, err := box.Mail.Decline(v.ctx, sendID(v), v.form.lines("note"))
		return showAnswer(v, box, receipt, err)
	}
	return errMalformed
}

// recordAnswer names the button that was pressed.
func recordAnswer(v *visit) gate.Action {
	if v.form.Get("answer") == "decline" {
		return changes("outbox.decline", sendID)(v)
	}
	return changes("outbox.approve", sendID)(v)
}

// showAnswer goes to the send's page, which says how it stands. So does a second click, or the later of two people.
func showAnswer(v *visit, box *gate.Mailbox, receipt mail.Receipt, err error) error {
	path := mail.ReviewPath(box.Ceiling, url.PathEscape(sendID(v)))
	if errors.Is(err, mail.ErrNotHeld) {
		box.Report.Fail(err.Error())
		return v.done(path, "answered")
	}
	if err != nil {
		return err
	}
	reportSend(box, receipt)
	return v.goTo(path)
}

func showEdit(v *visit, box *gate.Mailbox) error {
	r, err := reviewOf(v, box)
	if err != nil {
		return err
	}
	if !r.IsHeld() {
		return v.goTo(r.Path)
	}
	values := url.Values{"subject": {r.Proof.Subject}, "text": {cmp.Or(r.Proof.Plain, r.Proof.Text)}}
	for _, a := range r.Addressees {
		field := strings.ToLower(a.Field)
		values.Set(field, strings.TrimPrefix(values.Get(field)+", "+a.Email, ", "))
	}
	for i := range r.Files {
		values.Add("keep", strconv.Itoa(i))
	}
	v.form.fill(values)
	return v.show("edit", "Edit and approve", r)
}

func approveEdit(v *visit, box *gate.Mailbox) error {
	f := v.form
	edit := mail.Edit{To: f.list("to"), Cc: f.list("cc"), Bcc: f.list("bcc"), Subject: f.text("subject"), Text: f.lines("text")}
	for _, ticked := range f.values["keep"] {
		number, err := strconv.Atoi(ticked)
		if err != nil {
			return errMalformed
		}
		edit.Kept = append(edit.Kept, number)
	}
	box.Report.AddDetail("edited")
	receipt, err := box.Mail.Approve(v.ctx, sendID(v), &edit)
	return showAnswer(v, box, receipt, err)
}

// reachingElement finds the elements that can reach out past a content security policy, as <link rel=preconnect> does.
var reachingElement = regexp.MustCompile(`(?i)<(link|iframe|meta)\b`)

// showHeldHTML is what the frame of a review holds.
func showHeldHTML(v *visit, box *gate.Mailbox) error {
	proof, err := box.Mail.HeldProof(v.ctx, sendID(v))
	if err != nil {
		return err
	}
	return v.frame(reachingElement.ReplaceAllString(proof.HTML, "<wbr data-$1"))
}

// downloadHeld gives the attachment that the query numbers, or else the whole message.
func downloadHeld(v *visit, box *gate.Mailbox) error {
	if v.query("file") == "" {
		raw, err := box.Mail.HeldBytes(v.ctx, sendID(v))
		if err != nil {
			return err
		}
		return v.download("message.eml", raw)
	}
	proof, err := box.Mail.HeldProof(v.ctx, sendID(v))
	if err != nil {
		return err
	}
	files := proof.Files()
	number, err := strconv.Atoi(v.query("file"))
	if err != nil || number < 0 || number >= len(files) {
		return errNotFound
	}
	return v.download(cmp.Or(files[number].Filename, fmt.Sprint("attachment-", number+1)), files[number].Content)
}
