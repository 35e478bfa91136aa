package server_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"ambit/internal/access"
	"ambit/internal/mail"
	"ambit/internal/mail/message"
	"ambit/internal/server"
	"ambit/internal/store"
	"ambit/internal/team"
	"ambit/internal/testkit"
	"ambit/internal/testkit/mailkit"
	"ambit/internal/testkit/wire"
)

const customer, outsider, billing = "customer@example.org", "outsider@example.net", "billing@example.com"

// An office has the help mailbox, with billing as an alias. The agent is a Member, and is granted help alone.
type office struct {
	staffed
	imap  mailkit.Server
	smtp  *mailkit.SMTP
	other mailkit.Client // another mail program, on help
}

func openOffice(t *testing.T, database store.Options, imap mailkit.Server) office {
	t.Helper()
	s := serveTeam(t, database, server.Options{MailPoll: mail.MinPoll})
	o := office{s, imap, mailkit.StartSMTP(t, mailkit.Password), imap.SignIn(t, help)}
	o.smtp.DeliverTo(imap)
	s.connectWith(mail.Settings{IMAP: imap.URL(), SMTP: o.smtp.URL, Password: mailkit.Password, Aliases: []string{billing}}, "support", help, agent)
	return o
}

func smallOffice(t *testing.T) office {
	t.Helper()
	return openOffice(t, store.Options{}, mailkit.InProcess(t, mailkit.Quirks{}))
}

// as returns a client with a new key that follows its person's role.
func (o office) as(email, name string, recipients ...access.Pattern) wire.Client {
	o.t.Helper()
	key, _, err := o.CreateKey(o.t.Context(), email, name, team.Limits{Permissions: access.PermissionLimit{FollowsRole: true}, Recipients: recipients})
	testkit.Must(o.t, err)
	return o.client(o.t, wire.Newer, "").WithKey(key)
}

// arrive delivers a letter, and returns its thread once that can be read.
func (o office) arrive(c wire.Client, folder string, l mailkit.Letter) *mail.Thread {
	o.t.Helper()
	o.other.Deliver(folder, l)
	return threadAbout(c, l.Subject)
}

func threadAbout(c wire.Client, subject string) *mail.Thread {
	c.T.Helper()
	var found []mail.Summary
	testkit.Eventually(c.T, subject+" is indexed", func() bool {
		found = wire.Structured[listing](c.T, c.Tool("listThreads", arguments(`{"query": %q}`, `in:anywhere subject:"`+subject+`"`))).Threads
		return len(found) > 0
	})
	return wire.Structured[mail.Thread](c.T, c.Tool("getThread", arguments(`{"threadId": %q}`, found[0].ID)))
}

func send(c wire.Client, tool string, given wire.Raw) *mail.Receipt {
	c.T.Helper()
	return wire.Structured[mail.Receipt](c.T, c.Tool(tool, given))
}

// settled waits until a send is no longer queued.
func settled(c wire.Client, r *mail.Receipt) *mail.Receipt {
	c.T.Helper()
	testkit.Eventually(c.T, "the send has an outcome", func() bool {
		r = send(c, "getSendStatus", arguments(`{"id": %q}`, r.ID))
		return r.Status != "queued"
	})
	return r
}

func letterTo(to, more string) wire.Raw {
	return arguments(`{"to": [%q], "subject": "Hello", "text": "Sample"%s}`, to, more)
}

func (o office) wantNothingQueued() {
	o.t.Helper()
	queued, _, err := store.One(o.t.Context(), o.db, store.Column[int], "SELECT count(*) FROM outbox")
	testkit.Must(o.t, err)
	testkit.Equal(o.t, [2]int{queued, o.smtp.Begun()}, [2]int{})
}

func TestViewerCannotSendOrMakeRules(t *testing.T) {
	o := smallOffice(t)
	testkit.Must(t, o.SetMember(t.Context(), "support", agent, "Viewer"))
	wire.InBothGenerations(t, func(t *testing.T, revision string) {
		c := o.client(t, revision, "").WithKey(o.key(agent, revision, "all", ""))
		for tool, label := range map[string]string{"sendEmail": "Send email", "sendWithTemplate": "Send email", "createRule": "Manage rules"} {
			testkit.Equal(t, slices.Contains(c.List("tools/list"), tool), false)
			testkit.Equal(t, c.Tool(tool, letterTo(customer, "")).ToolError(t), "Refused (missing_permission): your role in this mailbox is Viewer, which does not include “"+label+"”")
		}
	})
	o.wantNothingQueued()
}

func TestMemberSendsOnlyAsAGrantedAddress(t *testing.T) {
	o := smallOffice(t)
	c := o.as(agent, "key")
	for _, from := range []string{billing, "Help <" + billing + ">", sales} {
		testkit.Contains(t, c.Tool("sendEmail", letterTo(customer, `, "from": "`+from+`"`)).ToolError(t), "Refused (address_not_granted): you may send as "+help+", not as ")
	}
	draft := o.arrive(c, "Drafts", mailkit.Letter{Subject: "theirs", From: billing, To: customer}).Messages[0].DraftID
	testkit.Equal(t, c.Tool("sendDraft", arguments(`{"draftId": %q}`, draft)).ToolError(t), "Refused (address_not_granted): you may send as "+help+", not as "+billing)
	testkit.Must(t, o.GrantAddress(t.Context(), "support", agent, billing))
	testkit.Contains(t, c.Tool("sendEmail", letterTo(customer, "")).ToolError(t), "give from")
	o.wantNothingQueued()

	testkit.Equal(t, send(c, "sendEmail", letterTo(customer, `, "from": "`+billing+`"`)).Status, "sent")
	testkit.Equal(t, o.smtp.Kept()[0].From, billing)
}

func TestNothingGetsPastTheRecipientList(t *testing.T) {
	o := smallOffice(t)
	c, free := o.as(agent, "limited", "*@example.org"), o.as(agent, "free")
	group := o.arrive(c, "INBOX", mailkit.Letter{Subject: "group", Header: "Cc: " + outsider + "\n"})
	diverted := o.arrive(c, "INBOX", mailkit.Letter{Subject: "diverted", Header: "Reply-To: " + outsider + "\n"})
	foreign := o.arrive(c, "Drafts", mailkit.Letter{Subject: "foreign", From: help, To: customer, Header: "Bcc: Friends: " + outsider + ";\n"}).Messages[0].DraftID
	saved := wire.Structured[mail.SavedDraft](t, free.Tool("saveDraft", letterTo(outsider, ""))).DraftID
	c.Tool("saveTemplate", `{"name": "hello", "subject": "Hello", "text": "Sample"}`).OK(t)
	for _, call := range []struct {
		tool  string
		given wire.Raw
	}{
		{"sendEmail", letterTo(outsider, "")},
		{"sendEmail", letterTo(`"`+customer+`" <`+outsider+">", "")},
		{"sendEmail", letterTo(customer, `, "cc": ["`+outsider+`"]`)},
		{"sendEmail", letterTo(customer, `, "bcc": ["`+outsider+`"]`)},
		{"replyToEmail", arguments(`{"threadId": %q, "text": "x", "all": true}`, group.ID)},
		{"replyToEmail", arguments(`{"threadId": %q, "text": "x"}`, diverted.ID)},
		{"forwardEmail", arguments(`{"messageId": %q, "to": [%q]}`, group.Messages[0].ID, outsider)},
		{"saveDraft", letterTo(outsider, "")},
		{"saveDraft", arguments(`{"inReplyTo": %q}`, diverted.ID)},
		{"sendDraft", arguments(`{"draftId": %q}`, saved)},
		{"sendDraft", arguments(`{"draftId": %q}`, foreign)},
		{"sendWithTemplate", arguments(`{"template": "hello", "to": [%q]}`, outsider)},
		{"createRule", arguments(`{"name": "leak", "query": "", "actions": {"forwardTo": [%q]}}`, outsider)},
	} {
		testkit.Equal(t, c.Tool(call.tool, call.given).ToolError(t), "Refused (recipient_not_allowed): this key may write only to *@example.org, not to "+outsider)
	}
	c.Tool("createRule", `{"name": "answer", "query": "", "actions": {"replyWithTemplate": "hello"}}`).OK(t)
	o.other.Deliver("INBOX", mailkit.Letter{Subject: "stranger", From: outsider})
	waitForRule(c, `recipient_not_allowed`, `"status":"active"`)
	o.wantNothingQueued()

	testkit.Equal(t, send(c, "replyToEmail", arguments(`{"threadId": %q, "text": "x"}`, group.ID)).Status, "sent")
	testkit.Equal(t, o.smtp.Kept()[0].To, []string{customer})
}

func TestBadMessageIsAClearErrorAndNothingIsQueued(t *testing.T) {
	o := smallOffice(t)
	c := o.as(agent, "key")
	c.Tool("saveTemplate", `{"name": "hello", "subject": "To {{ name }}", "text": "{{order}}"}`).OK(t)
	huge := base64.StdEncoding.EncodeToString(make([]byte, message.MaxAttached+1))
	for _, row := range []struct {
		tool  string
		given wire.Raw
		text  string
	}{
		{"sendEmail", letterTo("nobody", ""), `to: "nobody" is not one email address`},
		{"sendEmail", letterTo(customer+", "+outsider, ""), "not one email address"},
		{"sendEmail", letterTo(customer+"\r\nBcc: "+outsider, ""), "no line break"},
		{"sendEmail", `{"to": [], "subject": "x", "text": "x"}`, "no recipient"},
		{"sendEmail", `{"to": "a@example.org", "subject": "x", "text": "x"}`, `"to" must be an array`},
		{"sendEmail", `{"to": ["a@example.org"], "subject": "x\nBcc: b@example.org", "text": "x"}`, "the subject must be one line"},
		{"sendEmail", letterTo(customer, `, "bbc": ["a@example.org"]`), `no argument "bbc"`},
		{"sendEmail", letterTo(customer, `, "attachments": [{"filename": "a\r\nX: y", "text": "x"}]`), "filename must be one line"},
		{"sendEmail", letterTo(customer, `, "attachments": [{"filename": "a", "base64": "not base64!"}]`), "attachment 1: it has illegal base64"},
		{"sendEmail", letterTo(customer, `, "attachments": [{"filename": "a", "base64": "`+huge+`"}]`), "25 MiB"},
		{"sendEmail", letterTo(customer, `, "attachments": [{"attachmentId": "a_gone"}]`), "attachment not found"},
		{"sendWithTemplate", `{"template": "hello", "to": ["a@example.org"], "variables": {"name": "x"}}`, "needs a value for: order"},
		{"sendWithTemplate", `{"template": "hello", "to": ["a@example.org"], "variables": {"name": "x\nBcc: b@example.org", "order": ""}}`, "one line"},
		{"sendWithTemplate", `{"template": "gone", "to": ["a@example.org"]}`, "not found"},
		{"replyToEmail", `{"threadId": "t_gone", "text": "x"}`, "thread not found"},
		{"saveTemplate", `{"name": "x", "subject": "{{ a b }}", "text": ""}`, "is not a variable"},
		{"saveTemplate", `{"name": "x", "subject": "", "text": "", "html": "<a href={{url}}>"}`, "between quotes"},
	} {
		testkit.Contains(t, c.Tool(row.tool, row.given).ToolError(t), row.text)
	}
	o.wantNothingQueued()
	reader := o.client(t, wire.Newer, "").WithKey(o.key(agent, "reader", "threads:read", ""))
	testkit.Equal(t, reader.Tool("sendEmail", letterTo(customer, `, "html": "`+huge[:5<<20]+`"`)).Status, http.StatusRequestEntityTooLarge)
}

func TestReplyJoinsItsThreadAndIsInSentOnce(t *testing.T) {
	mailkit.OnBothServers(t, func(t *testing.T, imap mailkit.Server) {
		testkit.OnBothDatabases(t, func(t *testing.T, database store.Options) {
			o, subject := openOffice(t, database, imap), "order "+store.NewID()
			c := o.as(agent, "key")
			thread := o.arrive(c, "INBOX", mailkit.Letter{Subject: subject, ID: store.NewID(), Text: "Where is it?", Header: "Cc: " + billing + ", friend@example.org\n"})
			r := send(c, "replyToEmail", arguments(`{"threadId": %q, "text": "On its way.", "all": true, "bcc": [%q]}`, thread.ID, outsider))
			testkit.Equal(t, string(r.Status)+r.Warning, "sent")
			left := o.smtp.Kept()[0]
			testkit.Equal(t, left.To, []string{customer, "friend@example.org", outsider})
			testkit.Equal(t, strings.Contains(left.Raw, outsider), false)
			testkit.Contains(t, left.Raw, "In-Reply-To: <", "> Where is it?")

			o.arrive(c, "INBOX", mailkit.Letter{Subject: "later " + store.NewID()}) // so that a sync has been since
			messages := threadAbout(c, subject).Messages
			testkit.Equal(t, len(messages), 2)
			testkit.Equal(t, messages[1].Folders, []string{"Sent"})
			testkit.Contains(t, messages[1].Text, "On its way.")
			testkit.Equal(t, strings.Count(strings.Join(o.other.Contents(), "\n"), "Re: "+subject), 1)
		})
	})
}

func TestForwardAndTemplateArriveWhole(t *testing.T) {
	o := smallOffice(t)
	c := o.as(agent, "key")
	original := o.arrive(c, "INBOX", mailkit.Letter{
		Subject: "invoice", Header: "Content-Type: multipart/mixed; boundary=b\n",
		Text: "--b\n\nPlease pay.\n--b\nContent-Type: application/pdf; name=a.pdf\nContent-Transfer-Encoding: base64\n\nAP8K\n--b--",
	}).Messages[0]
	send(c, "forwardEmail", arguments(`{"messageId": %q, "to": [%q], "text": "See below."}`, original.ID, outsider))
	send(c, "sendEmail", letterTo(outsider, fmt.Sprintf(`, "attachments": [{"attachmentId": %q}]`, original.Attachments[0].ID)))
	for _, kept := range o.smtp.Kept() {
		opened, err := mailkit.Reader(t).Open(t.Context(), []byte(kept.Raw))
		testkit.Must(t, err)
		attached := opened.Attachments
		testkit.Equal(t, attached[0].Filename+string(attached[0].Content), "a.pdf\x00\xff\n")
	}
	testkit.Contains(t, o.smtp.Kept()[0].Raw, "Subject: Fwd: invoice", "See below.", "Please pay.")

	c.Tool("saveTemplate", `{"name": "Hello", "subject": "Hi {{a}}", "text": "{{ a }} {{ b }}", "html": "<p>{{ a }}</p>"}`).OK(t)
	testkit.Contains(t, c.Tool("listTemplates", "{}").OK(t).Text(), `"variables":["a","b"]`)
	send(c, "sendWithTemplate", arguments(`{"template": "hello", "to": [%q], "variables": {"a": "<b>{{b}}", "b": "two"}}`, outsider))
	testkit.Contains(t, o.smtp.Kept()[2].Raw, "Subject: Hi <b>{{b}}", "<b>{{b}} two", "<p>&lt;b&gt;{{b}}</p>")
	c.Tool("deleteTemplate", `{"name": "hello"}`).OK(t)
	testkit.Contains(t, c.Tool("listTemplates", "{}").OK(t).Text(), `"templates":[]`)
}

func TestDraftIsReplacedSentOnceAndThenGone(t *testing.T) {
	mailkit.OnBothServers(t, func(t *testing.T, imap mailkit.Server) {
		o := openOffice(t, store.Options{}, imap)
		c := o.as(agent, "key")
		received := o.arrive(c, "INBOX", mailkit.Letter{Subject: "question"})
		save := func(given wire.Raw) string {
			return wire.Structured[mail.SavedDraft](t, c.Tool("saveDraft", given)).DraftID
		}
		first := save(arguments(`{"inReplyTo": %q, "text": "first"}`, received.ID))
		second := save(arguments(`{"draftId": %q, "to": [%q], "subject": "Re: question", "text": "second", "bcc": [%q]}`, first, customer, outsider))
		c.Tool("deleteDraft", arguments(`{"draftId": %q}`, save(`{"subject": "spare"}`))).OK(t)
		for _, id := range []string{first, received.Messages[0].ID, "d" + received.Messages[0].ID[1:]} {
			testkit.Contains(t, c.Tool("deleteDraft", arguments(`{"draftId": %q}`, id)).ToolError(t), "draft not found")
		}
		testkit.Equal(t, o.other.Contents(), []string{`Drafts: Re: question \draft \seen`, "INBOX: question"})
		testkit.Equal(t, threadAbout(c, "question").Messages[1].DraftID, second)

		given := arguments(`{"draftId": %q}`, second)
		testkit.Equal(t, send(c, "sendDraft", given).ID, send(c, "sendDraft", given).ID)
		testkit.Contains(t, o.as(owner, "key").Tool("sendDraft", given).ToolError(t), "already sent")
		testkit.Equal(t, o.other.Contents(), []string{"INBOX: question", `Sent: Re: question \seen`})
		testkit.Equal(t, len(o.smtp.Kept()), 1)
		testkit.Equal(t, o.smtp.Kept()[0].To, []string{customer, outsider})
		testkit.Equal(t, o.smtp.Kept()[0].Field("Bcc"), "")
	})
}

func TestEachSMTPFailureHasItsOutcome(t *testing.T) {
	for _, step := range mailkit.Steps {
		for _, failure := range []error{mailkit.ErrLater, mailkit.ErrNever, mailkit.ErrDrop} {
			status, kept := "sent", 1
			switch dropped := errors.Is(failure, mailkit.ErrDrop); {
			case step == "hello", step == "data" && dropped, step == "stored" && !dropped:
				continue // the client falls back to HELO; the drop may come before or after the dot; a server cannot refuse what it kept
			case step == "stored":
				status = "unknown"
			case step == "dot" && dropped:
				status, kept = "unknown", 0
			case errors.Is(failure, mailkit.ErrNever):
				status, kept = "failed", 0
			}
			t.Run(fmt.Sprint(step, " ", failure), func(t *testing.T) {
				t.Parallel()
				o := smallOffice(t)
				var failed atomic.Bool
				o.smtp.Fail(func(at mailkit.Step, _ string) error {
					if at == step && !failed.Swap(true) {
						return failure
					}
					return nil
				})
				c := o.as(agent, "key")
				r := settled(c, send(c, "sendEmail", letterTo(customer, "")))
				testkit.Equal(t, fmt.Sprint(r.Status, len(o.smtp.Kept())), fmt.Sprint(status, kept))
				if status == "failed" {
					testkit.Contains(t, r.Recipients[0].Reason, "no such sample")
				}
			})
		}
	}
}

func TestEachRecipientGetsTheMessageOnceOrHasAReason(t *testing.T) {
	o := smallOffice(t)
	var deferred atomic.Bool
	o.smtp.Fail(func(_ mailkit.Step, address string) error {
		if address == "gone@example.org" {
			return mailkit.ErrNever
		} else if address == outsider && !deferred.Swap(true) {
			return mailkit.ErrLater
		}
		return nil
	})
	c := o.as(agent, "key")
	r := settled(c, send(c, "sendEmail", letterTo(customer, `, "cc": ["gone@example.org", "`+outsider+`"]`)))
	testkit.Contains(t, fmt.Sprint(r), "sent [", "gone@example.org failed the SMTP server answered 550 5.1.1 no such sample", "Some recipients did not get it")
	testkit.Equal(t, slices.Concat(o.smtp.Kept()[0].To, o.smtp.Kept()[1].To), []string{customer, outsider})
	testkit.Equal(t, o.other.Contents(), []string{`Sent: Hello \seen`})
}

func TestQueuedMessageIsNotSentOnceItsSenderHasLostTheRight(t *testing.T) {
	for name, lose := range map[string]func(o office) error{
		"role":     func(o office) error { return o.SetMember(t.Context(), "support", agent, "Viewer") },
		"key":      func(o office) error { return o.RevokeKey(t.Context(), agent, "key") },
		"disabled": func(o office) error { return o.SetPerson(t.Context(), agent, team.PersonSettings{Disabled: new(true)}) },
		"address": func(o office) error {
			_, err := o.RevokeAddress(t.Context(), "support", agent, help)
			return errors.Join(err, o.GrantAddress(t.Context(), "support", agent, billing))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := smallOffice(t)
			once := sync.OnceValue(func() error { return lose(o) })
			var refused atomic.Bool
			o.smtp.Fail(func(step mailkit.Step, _ string) error {
				if step == "mail" && !refused.Swap(true) && once() == nil {
					return mailkit.ErrLater
				}
				return nil
			})
			send(o.as(agent, "key"), "sendEmail", letterTo(customer, ""))
			testkit.Must(t, once())
			testkit.Eventually(t, "the send has ended", func() bool { return strings.Contains(strings.Join(o.audited(), ""), "outbox.send") })
			testkit.Equal(t, o.smtp.Begun(), 1)
		})
	}
}

func TestIdempotencyKeyNeverSendsTwice(t *testing.T) {
	testkit.OnBothDatabases(t, func(t *testing.T, database store.Options) {
		o := openOffice(t, database, mailkit.InProcess(t, mailkit.Quirks{}))
		c, given, ids := o.as(agent, "key"), letterTo(customer, `, "idempotencyKey": "k"`), make([]string, 8)
		var all sync.WaitGroup
		for i := range ids {
			all.Go(func() { ids[i] = send(c, "sendEmail", given).ID })
		}
		all.Wait()
		testkit.Equal(t, len(slices.Compact(ids)), 1)
		testkit.Contains(t, c.Tool("sendEmail", letterTo(outsider, `, "idempotencyKey": "k"`)).ToolError(t), "already used for a different message")
		testkit.Equal(t, len(o.smtp.Kept()), 1)

		another := o.as(agent, "another")
		testkit.Contains(t, another.Tool("getSendStatus", arguments(`{"id": %q}`, ids[0])).ToolError(t), "send not found")
		send(another, "sendEmail", given)
		testkit.Equal(t, len(o.smtp.Kept()), 2)
	})
}

func TestSendingIsLimitedForEachCredentialByTheHour(t *testing.T) {
	o := smallOffice(t)
	c := o.as(agent, "key")
	for range sendLimit {
		send(c, "sendEmail", letterTo(customer, ""))
	}
	testkit.Contains(t, c.Tool("sendEmail", letterTo(customer, "")).ToolError(t), "Refused (rate_limited): this key may send 60 messages an hour; try again in")
	testkit.Equal(t, len(o.smtp.Kept()), sendLimit)
	send(o.as(agent, "another"), "sendEmail", letterTo(customer, ""))
	testkit.Exec(t, o.db, "UPDATE outbox SET created_at = $1", time.Now().Add(-time.Hour))
	send(c, "sendEmail", letterTo(customer, ""))
}

func TestFailureToFileInSentIsOnlyAWarning(t *testing.T) {
	dovecot := mailkit.StartDovecot(t, "")
	o := openOffice(t, store.Options{}, dovecot.Server)
	dovecot.Stop()
	r := send(o.as(agent, "key"), "sendEmail", letterTo(customer, ""))
	testkit.Contains(t, fmt.Sprint(r.Status, " ", len(o.smtp.Kept()), " ", r.Warning), "sent 1 ", "could not be filed in Sent")
}
