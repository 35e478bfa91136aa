package server_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"ambit/internal/mail"
	"ambit/internal/server"
	"ambit/internal/store"
	"ambit/internal/testkit"
	"ambit/internal/testkit/dockit"
	"ambit/internal/testkit/mailkit"
	"ambit/internal/testkit/wire"
)

func withFile(subject, name string, content []byte) mailkit.Letter {
	return mailkit.Letter{Subject: subject}.With(dockit.Multipart("mixed", dockit.Part("text/plain", "See the file."), dockit.File(name, "application/octet-stream", content)))
}

func search(c wire.Client, query string) *listing {
	c.T.Helper()
	return wire.Structured[listing](c.T, c.Tool("listThreads", arguments(`{"query": %q}`, query)))
}

func waitUntilRead(c wire.Client) {
	c.T.Helper()
	testkit.Eventually(c.T, "every document is read", func() bool { return search(c, "").Status == mail.Status{} })
}

func TestInvoiceIsFoundByItsNumberAndReadInThreeCalls(t *testing.T) {
	t.Parallel()
	imap, dataDir := mailkit.StartDovecot(t, "").Server, t.TempDir()
	other := imap.SignIn(t, help)
	other.Deliver("INBOX", withFile("a", "invoice.pdf", dockit.PDF(dockit.TablePage("Invoice INV-2026-001", dockit.Invoice()))))
	other.Deliver("INBOX", withFile("b", "invoice.docx", dockit.DOCX(t, "Invoice INV-2026-002", dockit.Invoice())))
	other.Deliver("INBOX", withFile("c", "invoice.xlsx", dockit.XLSX(t, "Invoice INV-2026-003", dockit.Invoice())))
	other.Deliver("INBOX", withFile("scan", "scan.pdf", dockit.PDF(append(slices.Repeat([]string{dockit.ScannedPage}, 5), dockit.TextAt(50, 800, "The end"))...)))

	testkit.OnBothDatabases(t, func(t *testing.T, database store.Options) {
		database.DataDir = dataDir // which has the compiled PDF engine
		s := serveTeam(t, database, server.Options{})
		s.connect(imap, "support", help)
		c := s.client(t, wire.Newer, "").WithKey(s.key(owner, "key", "threads:read", ""))
		waitUntilRead(c)
		for i, name := range []string{"invoice.pdf", "invoice.docx", "invoice.xlsx"} {
			found := search(c, fmt.Sprint("INV-2026-00", i+1)).Threads
			testkit.Equal(t, len(found), 1)
			thread := wire.Structured[mail.Thread](t, c.Tool("getThread", arguments(`{"threadId": %q}`, found[0].ID)))
			answer := c.Tool("readAttachment", arguments(`{"attachmentId": %q}`, thread.Messages[0].Attachments[0].ID))
			read := wire.Structured[mail.Excerpt](t, answer)
			testkit.Equal(t, fmt.Sprintln(read.Filename, read.NextOffset, read.Problem), name+" 0 \n")
			testkit.Contains(t, read.Text, dockit.InvoiceTable)
			testkit.Contains(t, answer.Body, "untrusted")
		}

		scan := threadAbout(c, "scan").Messages[0].Attachments[0].ID
		look := func(more string) (e mail.Excerpt, pictures int) {
			result := c.Tool("readAttachment", arguments(`{"attachmentId": %q%s}`, scan, more)).OK(t)
			testkit.Must(t, json.Unmarshal([]byte(*result.Content[0].Text), &e))
			for _, picture := range result.Content[1:] {
				testkit.Equal(t, picture.Type+" "+picture.MIMEType+" "+string(picture.Data[1:4]), "image image/png PNG")
			}
			return e, len(result.Content) - 1
		}
		first, pictures := look("")
		testkit.Equal(t, [3]int{first.Pages, strings.Count(first.Text, "is a picture"), pictures}, [3]int{6, 4, 4})
		rest, pictures := look(fmt.Sprint(`, "offset": `, first.NextOffset))
		testkit.Equal(t, fmt.Sprintln(rest.Text, rest.NextOffset, pictures), "[Page 5 is a picture]\n\n\n[Page 6]\nThe end 0 1\n")
		last, pictures := look(`, "page": 6`)
		testkit.Equal(t, fmt.Sprintln(last.Text, pictures), "The end 1\n")
		testkit.Contains(t, c.Tool("readAttachment", arguments(`{"attachmentId": %q, "page": 7}`, scan)).ToolError(t), "from 1 to 6")
	})
}

func TestRuleMatchesOnlyTheMessageItself(t *testing.T) {
	t.Parallel()
	o := smallOffice(t)
	c := o.as(agent, "key")
	o.arrive(c, "INBOX", withFile("earlier", "a.txt", []byte("overdue")))
	waitUntilRead(c)
	testkit.Equal(t, len(search(c, "overdue").Threads), 1)
	testkit.Equal(t, len(wire.Structured[listing](t, c.Tool("testRule", `{"query": "overdue"}`)).Threads), 0)

	// A message that comes back to the inbox has had its documents read by the time that a rule sees it.
	c.Tool("createRule", `{"name": "late", "query": "overdue", "actions": {"starred": true}}`).OK(t)
	o.arrive(c, "Junk", withFile("in the file", "a.txt", []byte("overdue")))
	o.arrive(c, "INBOX", mailkit.Letter{Subject: "in the text", Text: "overdue"})
	waitUntilRead(c)
	testkit.Exec(t, o.db, "UPDATE rules SET created_at = 1")
	o.other.Transfer("Junk", "in the file", "INBOX")
	testkit.Eventually(t, "it is in the inbox", func() bool { return len(search(c, "in:inbox").Threads) == 3 })
	o.quiet(help)
	testkit.Equal(t, o.other.Contents(), []string{"INBOX: earlier", "INBOX: in the file", `INBOX: in the text \flagged`})
}

func TestForwardLosesNothingOfAMessageThatWasUnpackedOrUnreadable(t *testing.T) {
	t.Parallel()
	o := smallOffice(t)
	c := o.as(agent, "key")
	for i, sample := range []struct {
		part string
		want []string
	}{
		{dockit.Hostile()["bold"], []string{"original.eml"}},
		{dockit.File("winmail.dat", "application/ms-tnef", dockit.TNEF(dockit.TNEFFile("a.bin", "bytes"))), []string{"a.bin"}},
		{dockit.Multipart("mixed", dockit.Part("text/plain; charset=utf-8", "caf\xe9 noir"), dockit.File("a.bin", "a/b", nil)), []string{"a.bin"}},
		{dockit.Multipart("mixed", dockit.File("a.eml", "message/rfc822", []byte(withFile("inner", "b.bin", nil).String()))), []string{"a.eml"}},
	} {
		id := o.arrive(c, "INBOX", mailkit.Letter{Subject: fmt.Sprint("m", i)}.With(sample.part)).Messages[0].ID
		testkit.Equal(t, send(c, "forwardEmail", arguments(`{"messageId": %q, "to": [%q]}`, id, outsider)).Status, "sent")
		sent, err := mailkit.Reader(t).Message(t.Context(), []byte(o.smtp.Kept()[i].Raw))
		testkit.Must(t, err)
		var names []string
		for _, a := range sent.Files() {
			names = append(names, a.Filename)
		}
		testkit.Equal(t, names, sample.want)
	}
}

func TestTaggedAddressIsTheMailboxsOwn(t *testing.T) {
	t.Parallel()
	o := smallOffice(t)
	c := o.as(agent, "key")
	id := o.arrive(c, "INBOX", mailkit.Letter{Subject: "tagged", To: "Help+orders@example.com, help+x@example.net"}).ID
	send(c, "replyToEmail", arguments(`{"threadId": %q, "text": "Sample", "all": true}`, id))
	testkit.Equal(t, o.smtp.Kept()[0].To, []string{customer, "help+x@example.net"})
	testkit.Contains(t, c.Tool("sendEmail", letterTo(customer, `, "from": "help+orders@example.com"`)).ToolError(t), "address_not_granted")
}

func TestReportedMailHasItsRightValues(t *testing.T) {
	t.Parallel()
	reported, imap := testkit.ReportedMail(t), mailkit.StartDovecot(t, "").Server
	other := imap.SignIn(t, help)
	for _, name := range slices.Sorted(maps.Keys(reported)) {
		other.DeliverRaw(name, mailkit.CRLF(reported[name]))
	}
	s := serveTeam(t, store.Options{}, server.Options{})
	s.connect(imap, "support", help)
	c := s.client(t, wire.Newer, "").WithKey(s.key(owner, "key", "all", ""))
	waitUntilRead(c)
	for query, parts := range map[string][]string{
		"in:forwarded-as-attachment turbine":    {`"filename":"bill.pdf"`},
		"in:winmail-dat":                        {`"filename":"offer.pdf","mimeType":"application/pdf","size":38`},
		"in:smime-signed":                       {`"text":"The contract is approved."`},
		"in:calendar-invite":                    {`Budget review\nStarts: Monday 2025-03-10 14:00 UTC`, "Harbour room"},
		"in:plain-stub 5521":                    {`"text":"# Order 5521`},
		"in:pdf-with-content-id has:attachment": {"bill.pdf"},
		"in:html-table":                         {`| Rent | 500.00 | |\n| Deposit | | 500.00 |`},
		"in:format-flowed":                      {"token=abcdef123456", "Lieferbestätigung"},
		"in:outlook-inline-answers-b":           {`"messageCount":2`, "[✓] Delivery"},
		"in:latin1-unlabelled":                  {`"text":"Grüße aus Köln"`},
		"in:meta-charset":                       {`"text":"Счёт оплачен"`},
		"in:korean-labels":                      {`"subject":"견적"`, `"text":"견적서를 보냅니다"`},
		"in:raw-8bit-header":                    {`"subject":"Bestätigung"`, `"from":"Jörg <`},
		"in:split-encoded-word":                 {`"subject":"会议通知"`},
		"in:named-zones":                        {"2025-03-04T15:00:00Z"},
		"in:bounce-b":                           {`"messageCount":2`},
		"in:thread-index-only-b":                {`"messageCount":2`},
		"in:reused-references-a":                {`"messageCount":2`, `"latestSubject":"Opening hours"`},
	} {
		rows := c.Tool("listThreads", arguments(`{"query": %q}`, query))
		found := wire.Structured[listing](t, rows).Threads
		if len(found) != 1 {
			t.Fatalf("%s finds %d threads", query, len(found))
		}
		testkit.Contains(t, rows.OK(t).Text()+c.Tool("getThread", arguments(`{"threadId": %q}`, found[0].ID)).OK(t).Text(), parts...)
	}
}
