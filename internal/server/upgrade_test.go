package server_test

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"ambit/internal/mail"
	"ambit/internal/secret"
	"ambit/internal/server"
	"ambit/internal/store"
	"ambit/internal/team"
	"ambit/internal/testkit"
	"ambit/internal/testkit/mailkit"
	"ambit/internal/testkit/wire"
)

// The databases in testdata/upgrade were made by the release with format 7. It had synced
// the sample messages beside them, and was then given a rule that stars all new mail.

// reconnect gives the stored mailbox another server that holds the same mail, and keeps its index.
func reconnect(t *testing.T, database store.Options, url string) {
	ctx, db, keys := t.Context(), testkit.Open(t, database), secret.Source{Dir: database.DataDir}
	admin := team.New(db, slog.Default()).Admin("test")
	connection, err := admin.FindConnection(ctx, "support", help)
	testkit.Must(t, err)
	indexID := connection.IndexID
	connection.IMAP = url
	testkit.Must(t, admin.SaveConnection(ctx, connection, mailkit.Password, keys))
	testkit.Exec(t, db, "UPDATE connections SET index_id = $1", indexID)

	// Now the rule would act on any message that was announced again.
	testkit.Exec(t, db, "UPDATE rules SET next_uid = 1, created_at = 1")
	testkit.Exec(t, db, "UPDATE mail_watches SET next_uid = 1")
}

func TestIndexOfTheFirstReleaseGainsItsDocumentsAndKeepsItsIDs(t *testing.T) {
	for _, kind := range []string{"sqlite", "postgres"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			database, k := thaw(t, filepath.Join("testdata", "upgrade", "7."+kind+".gz"))
			imap := mailkit.InProcess(t, mailkit.Quirks{})
			other, proxy := imap.SignIn(t, help), testkit.NewProxy(t, imap.Address)
			for i := range 4 {
				raw, err := os.ReadFile(filepath.Join("testdata", "upgrade", fmt.Sprint(i+1, ".eml")))
				testkit.Must(t, err)
				other.DeliverRaw("INBOX", mailkit.CRLF(string(raw)))
			}
			reconnect(t, database, "imap://"+proxy.Address)

			proxy.Cut()
			s := serveEmptyTeam(t, database, server.Options{MailPoll: mail.MinPoll})
			c := s.client(t, wire.Newer, "").WithKey(k.Key)
			invoice, zone, failure := threadAbout(c, "Invoice"), threadAbout(c, "Zone"), threadAbout(c, "Failure")
			testkit.Equal(t, fmt.Sprintln(zone.Messages[0].Text, zone.Messages[0].Date, failure.MessageCount), "M\uFFFDnchen 2024-03-01T12:00:00Z 1\n")
			testkit.Equal(t, len(search(c, "INV-7001").Threads), 0)
			testkit.Equal(t, len(search(c, "delivered").Threads), 1)

			proxy.Mend()
			waitUntilRead(c)
			again := func(id string) *mail.Thread {
				return wire.Structured[mail.Thread](t, c.Tool("getThread", arguments(`{"threadId": %q}`, id)))
			}
			testkit.Equal(t, search(c, "INV-7001 windmill").Threads[0].ID, invoice.ID)
			attachments := again(invoice.ID).Messages[0].Attachments
			testkit.Equal(t, attachments[:2], invoice.Messages[0].Attachments)
			testkit.Equal(t, attachments[2].Filename, "bill.csv")
			testkit.Contains(t, c.Tool("readAttachment", arguments(`{"attachmentId": %q}`, invoice.Messages[0].Attachments[1].ID)).OK(t).Text(), "INV-7001")
			redated := again(zone.ID).Messages[0]
			testkit.Equal(t, fmt.Sprintln(redated.ID, redated.Text, redated.Date, redated.Folders), zone.Messages[0].ID+" München 2024-03-01T20:00:00Z [INBOX]\n")
			testkit.Equal(t, search(c, "").Threads[0].ID, zone.ID)
			testkit.Equal(t, again(failure.ID).MessageCount, 2)

			other.Deliver("INBOX", mailkit.Letter{Subject: "new"})
			testkit.Eventually(t, "the rule acts on new mail", func() bool { return slices.Contains(other.Contents(), `INBOX: new \flagged`) })
			arrivals, _, err := store.One(t.Context(), s.db, store.Column[int], "SELECT count(*) FROM river_job WHERE kind = 'arrival'")
			testkit.Must(t, err)
			testkit.Equal(t, arrivals, 1)
		})
	}
}
