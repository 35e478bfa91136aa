package mail_test

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"ambit/internal/access"
	"ambit/internal/mail"
	"ambit/internal/secret"
	"ambit/internal/store"
	"ambit/internal/team"
	"ambit/internal/testkit"
	"ambit/internal/testkit/mailkit"
)

type letter = mailkit.Letter

const owner, quickly = "owner@example.com", 20 * time.Millisecond

// A desk is a team whose Owner reaches every mailbox of workspace "support".
type desk struct {
	*mail.Service
	admin mail.Admin
	team  *team.Team
	db    *store.DB
	t     testkit.T
	key   string
	log   *testkit.Buffer
}

func newDesk(t testkit.T, database store.Options) *desk {
	t.Helper()
	database.DataDir = cmp.Or(database.DataDir, testkit.Files{}.Dir(t))
	d := &desk{db: testkit.Open(t, database), t: t, log: &testkit.Buffer{}}
	d.team = team.New(d.db, slog.New(slog.DiscardHandler))
	d.Service = mail.New(d.team, mail.Options{DB: d.db, Secrets: secret.Source{Value: strings.Repeat("sample", 6)}, Logger: slog.New(slog.DiscardHandler)})
	t.Cleanup(d.Close)
	a, ctx := d.team.Admin("test"), t.Context()
	d.admin = d.Admin(a)
	testkit.Must(t, errors.Join(a.AddPerson(ctx, owner, team.PersonSettings{}), a.AddWorkspace(ctx, "support", owner), a.GrantAddress(ctx, "support", owner, access.Anyone)))
	d.key = newKey(t, a, access.RolePermissions())
	return d
}

func newKey(t testkit.T, a *team.Admin, permissions access.Permissions) string {
	key, _, err := a.CreateKey(t.Context(), owner, "test", team.Limits{Permissions: access.PermissionLimit{Named: permissions}})
	testkit.Must(t, err)
	return key
}

func withFile(subject, content string) letter {
	return letter{
		Subject: subject, Header: "Content-Type: multipart/mixed; boundary=b\n",
		Text: "--b\n\nSee the file.\n--b\nContent-Disposition: attachment; filename=\"Q3 report.txt\"\n\n" + content + "\n--b--",
	}
}

func (d *desk) connect(url, account string) *desk {
	d.t.Helper()
	testkit.Must(d.t, d.admin.AddConnection(d.t.Context(), "support", account, mail.Settings{IMAP: url, Password: mailkit.Password}))
	return d
}

// sync runs until it is stopped or the test ends.
func (d *desk) sync(poll time.Duration) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	wait := d.Sync(ctx, poll, slog.New(slog.NewTextHandler(d.log, nil)))
	stop = sync.OnceFunc(func() {
		cancel()
		wait()
	})
	d.t.Cleanup(stop)
	return stop
}

// syncOnce leaves the index as the mailbox is now.
func (d *desk) syncOnce() *desk {
	d.t.Helper()
	defer d.sync(time.Hour)()
	testkit.Eventually(d.t, "the sync is complete", func() bool { return !d.box().Status().Syncing })
	return d
}

// synced returns a desk that has read the help mailbox of a server, and reads no more.
func synced(t testkit.T, s mailkit.Server) *desk {
	t.Helper()
	return newDesk(t, store.Options{}).connect(s.URL(), mailkit.Help).syncOnce()
}

// box opens the oldest mailbox.
func (d *desk) box() *mail.Mailbox {
	d.t.Helper()
	ceiling, err := d.team.Resolve(d.t.Context(), d.key)
	testkit.Must(d.t, err)
	m, _ := ceiling.Active()
	box, err := d.Open(d.t.Context(), m)
	testkit.Must(d.t, err)
	return box
}

// list follows every cursor.
func (d *desk) list(l mail.Listing) (all []mail.Summary) {
	d.t.Helper()
	for {
		page, next, err := d.box().Threads(d.t.Context(), l)
		testkit.Must(d.t, err)
		if all, l.Cursor = append(all, page...), next; next == "" {
			return all
		}
	}
}

func (d *desk) subjects(query string) (subjects []string) {
	d.t.Helper()
	for _, s := range d.list(mail.Listing{Query: query}) {
		subjects = append(subjects, s.Subject)
	}
	return subjects
}

// idOf returns the id of the thread that has a subject.
func (d *desk) idOf(subject string) string {
	d.t.Helper()
	found := d.list(mail.Listing{Query: `in:anywhere subject:"` + subject + `"`})
	if len(found) != 1 {
		d.t.Fatalf("%d threads have the subject %q", len(found), subject)
	}
	return found[0].ID
}

func (d *desk) read(id string) (messages []mail.Message) {
	d.t.Helper()
	for cursor := ""; ; {
		page, err := d.box().Thread(d.t.Context(), id, cursor)
		if errors.Is(err, mail.ErrNotFound) {
			return nil
		}
		testkit.Must(d.t, err)
		if messages, cursor = append(messages, page.Messages...), page.NextCursor; cursor == "" {
			return messages
		}
	}
}

// contents is the index, in the form of [mailkit.Client.Contents].
func (d *desk) contents() (lines []string) {
	d.t.Helper()
	for _, s := range d.list(mail.Listing{Query: "in:anywhere"}) {
		for _, m := range d.read(s.ID) {
			for _, folder := range m.Folders {
				lines = append(lines, mailkit.Line(folder, m.Subject, m.Unread, m.Starred, m.Labels))
			}
		}
	}
	slices.Sort(lines)
	return lines
}

func (d *desk) waitFor(want ...string) {
	d.t.Helper()
	testkit.Eventually(d.t, "the index is "+strings.Join(want, ", "), func() bool { return gocmp.Equal(d.contents(), want, cmpopts.EquateEmpty()) })
}

func (d *desk) update(c mail.Change, ids ...string) []mail.Outcome {
	d.t.Helper()
	outcomes, err := d.box().Update(d.t.Context(), ids, c)
	testkit.Must(d.t, err)
	return outcomes
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("want an error with %q", parts)
	}
	testkit.Contains(t, err.Error(), parts...)
}
