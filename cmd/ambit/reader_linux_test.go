package main

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"ambit/internal/mail"
	"ambit/internal/testkit"
	"ambit/internal/testkit/dockit"
	"ambit/internal/testkit/mailkit"
	"ambit/internal/testkit/wire"
)

type inbox struct {
	mail.Status
	Threads []mail.Summary
}

func find(c wire.Client, query string) *inbox {
	return wire.Structured[inbox](c.T, c.Tool("listThreads", wire.Raw(fmt.Sprintf(`{"query": %q, "limit": 100}`, query))))
}

func serveMailbox(t *testing.T) (*testkit.Process, wire.Client, mailkit.Client) {
	a := ambit(t)
	dovecot := mailkit.StartDovecot(t, "")
	key := staff(t, a)
	connect(t, a, "--imap "+dovecot.URL())
	p := a.Serve(t, "--rate-limit", "0", "--mail-poll", "100ms")
	return p, wire.Client{T: t, Revision: wire.Newer, URL: p.URL}.WithKey(key), dovecot.SignIn(t, help)
}

func isRunning(id int) bool {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", id))
	return err == nil && !strings.Contains(string(status), "zombie")
}

func TestHostileMailIsListedWithAProblemAndTheNextArrives(t *testing.T) {
	t.Parallel()
	p, c, other := serveMailbox(t)
	for name, part := range dockit.Hostile() {
		other.Deliver("INBOX", mailkit.Letter{Subject: name}.With(part))
	}
	other.Deliver("INBOX", mailkit.Letter{Subject: "bomb"}.With(dockit.File("bomb.docx", "application/octet-stream", dockit.ZipBomb(t))))
	other.Deliver("INBOX", mailkit.Letter{Subject: "next"})
	testkit.Eventually(t, "all is read", func() bool {
		all := find(c, "")
		return len(all.Threads) == 6 && all.Status == mail.Status{}
	})
	for _, row := range find(c, "").Threads {
		thread := c.Tool("getThread", wire.Raw(`{"threadId": "`+row.ID+`"}`)).OK(t).Text()
		testkit.Equal(t, strings.Contains(thread, `"problem"`), row.Subject != "next")
		testkit.Equal(t, row.Problem == "", row.Subject == "next" || row.Subject == "bomb")
		testkit.Contains(t, row.From, "customer@example.org")
	}

	for i := range 100 { // minutes of work, which a signal must not wait for
		other.Deliver("INBOX", mailkit.Letter{Subject: fmt.Sprint("slow", i)}.With(dockit.Hostile()["rules"]))
	}
	var readers []int
	testkit.Eventually(t, "a reader runs", func() bool {
		readers = testkit.Readers(p.Pid)
		return len(readers) > 0
	})
	testkit.Must(t, p.Stop())
	for _, id := range readers {
		testkit.Equal(t, isRunning(id), false)
	}
}

func TestKillingTheReadersLosesNoMessageOrDocument(t *testing.T) {
	t.Parallel()
	p, c, other := serveMailbox(t)
	const count = 40
	kills := 0
	for i := range count {
		other.Deliver("INBOX", mailkit.Letter{Subject: fmt.Sprint("m", i)}.With(dockit.File("a.docx", "application/octet-stream", dockit.DOCX(t, "inside", nil))))
		if i%4 == 0 {
			testkit.Eventually(t, "a reader runs", func() bool { return len(testkit.Readers(p.Pid)) > 0 })
			for _, id := range testkit.Readers(p.Pid) {
				_ = syscall.Kill(id, syscall.SIGKILL) // it may have been killed already
				kills++
			}
			testkit.Eventually(t, "the message is listed", func() bool { return len(find(c, "").Threads) > i })
		}
	}
	testkit.Eventually(t, "every document is found", func() bool { return len(find(c, "inside").Threads) == count })
	for _, row := range find(c, "").Threads {
		testkit.Equal(t, row.Problem, "")
	}
	t.Logf("%d kills", kills)

	readers := testkit.Readers(p.Pid)
	testkit.Must(t, p.Kill())
	for _, id := range readers {
		testkit.Eventually(t, "the reader ends with its server", func() bool { return !isRunning(id) })
	}
}
