package server_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"ambit/internal/access"
	"ambit/internal/mail"
	"ambit/internal/server"
	"ambit/internal/store"
	"ambit/internal/team"
	"ambit/internal/testkit"
	"ambit/internal/testkit/mailkit"
	"ambit/internal/testkit/wire"
)

const help, sales = mailkit.Help, mailkit.Sales

type listing struct {
	mail.Status
	Connection, NextCursor string
	Threads                []mail.Summary
}

func arguments(format string, values ...any) wire.Raw {
	return wire.Raw(fmt.Sprintf(format, values...))
}

// connect adds a mailbox to a workspace, and grants it to the owner and to others.
func (s staffed) connect(imap mailkit.Server, workspace, account string, granted ...string) {
	s.t.Helper()
	s.connectWith(mail.Settings{IMAP: imap.URL(), Password: mailkit.Password}, workspace, account, granted...)
}

func (s staffed) connectWith(settings mail.Settings, workspace, account string, granted ...string) {
	s.t.Helper()
	ctx := s.t.Context()
	testkit.Must(s.t, s.Mail.Admin(s.Admin).AddConnection(ctx, workspace, account, settings))
	for _, person := range append(granted, owner) {
		testkit.Must(s.t, s.GrantAddress(ctx, workspace, person, access.Pattern(account)))
	}
	testkit.Eventually(s.t, "the mailbox is synced", func() bool {
		all, err := s.Mail.Admin(s.Admin).Connections(ctx, "")
		return err == nil && !slices.ContainsFunc(all, func(c mail.Connection) bool { return c.Sync.State != "synced" })
	})
}

// twoMailboxes has the agent as Admin of help, in "support", and as Viewer of sales, in "sales".
func twoMailboxes(t *testing.T, database store.Options) (staffed, mailkit.Server) {
	t.Helper()
	s, imap, ctx := serveTeam(t, database, server.Options{}), mailkit.InProcess(t, mailkit.Quirks{}), t.Context()
	testkit.Must(t, errors.Join(s.SetMember(ctx, "support", agent, "Admin"), s.AddWorkspace(ctx, "sales", owner), s.SetMember(ctx, "sales", agent, "Viewer")))
	for _, account := range []string{help, sales} {
		imap.SignIn(t, account).Deliver("INBOX", mailkit.Letter{
			Subject: "to " + account, ID: "same", Header: "Content-Type: multipart/mixed; boundary=b\n", Text: "--b\n\nconfidential\n--b\nContent-Type: application/pdf\n\nbytes\n--b--",
		})
	}
	s.connect(imap, "support", help, agent)
	s.connect(imap, "sales", sales, agent)
	return s, imap
}

func firstThread(c wire.Client, connection string) string {
	return wire.Structured[listing](c.T, c.Tool("listThreads", arguments(`{"connection": %q}`, connection))).Threads[0].ID
}

const viewerMayNotOrganise = "Refused (missing_permission): your role in this mailbox is Viewer, which does not include “Organise email”"

func TestCallIsCheckedOnTheMailboxThatItActsOn(t *testing.T) {
	testkit.OnBothDatabases(t, func(t *testing.T, database store.Options) {
		s, imap := twoMailboxes(t, database)
		wire.InBothGenerations(t, func(t *testing.T, revision string) {
			c := s.client(t, revision, "").WithKey(s.key(agent, revision, "all", ""))
			star := func(id, more string) wire.Answer {
				return c.Tool("updateThreads", arguments(`{"threadIds": [%s], "starred": true%s}`, id, more))
			}
			mine, theirs := `"`+firstThread(c, help)+`"`, `"`+firstThread(c, sales)+`"`
			testkit.Equal(t, slices.Contains(c.List("tools/list"), "updateThreads"), true)
			testkit.Equal(t, star(theirs, "").ToolError(t), viewerMayNotOrganise)
			testkit.Equal(t, star(theirs, `, "connection": "`+help+`"`).ToolError(t), viewerMayNotOrganise)
			testkit.Equal(t, star(mine+","+theirs, "").ToolError(t), viewerMayNotOrganise)
			testkit.Contains(t, c.Tool("updateThreads", arguments(`{"threadIds": [%s], "THREADIDS": [%s], "read": true}`, mine, theirs)).ToolError(t), "no argument")

			testkit.Contains(t, c.Tool("setActiveConnection", `{"connection": "Sales@example.com"}`).OK(t).Text(), `"role":"Viewer"`, `"toolsLost":["updateThreads","sendEmail",`)
			testkit.Equal(t, slices.Contains(c.List("tools/list"), "updateThreads"), revision == wire.Newer)
			testkit.Contains(t, c.Tool("listThreads", "{}").OK(t).Text(), `"connection":"`+sales, "to "+sales)
			for _, stale := range []wire.Answer{star(theirs, ""), star(`"made up"`, ""), star("7", `, "misspelt": 1`), c.Tool("updateThreads", "{}")} {
				testkit.Equal(t, stale.ToolError(t), viewerMayNotOrganise)
			}
			testkit.Contains(t, star(mine, `, "toolCallId": "x"`).OK(t).Text(), `"connection":"`+help, `"ok":true`)

			testkit.Must(t, s.SetMember(t.Context(), "support", agent, "Viewer"))
			testkit.Equal(t, star(mine, "").ToolError(t), viewerMayNotOrganise)
			testkit.Equal(t, star(mine, `, "connection": "nobody"`).ToolError(t), viewerMayNotOrganise)
			testkit.Equal(t, slices.Contains(c.List("tools/list"), "updateThreads"), false)
			testkit.Must(t, s.SetMember(t.Context(), "support", agent, "Admin"))

			c = s.client(t, revision, "").WithKey(s.key(agent, "reader "+revision, "threads:read", ""))
			testkit.Equal(t, star(mine, "").ToolError(t), "Refused (missing_scope): this key is limited to “Read email”, which does not include “Organise email”")
			testkit.Equal(t, imap.SignIn(t, sales).Contents(), []string{"INBOX: to " + sales})
			testkit.Equal(t, imap.SignIn(t, help).Contents(), []string{"INBOX: to " + help + ` \flagged`})
		})
	})
}

func TestMailboxOutsideTheCeilingIsOneThatDoesNotExist(t *testing.T) {
	s, _ := twoMailboxes(t, store.Options{})
	ctx, all := t.Context(), s.client(t, wire.Newer, "").WithKey(s.key(owner, "all", "all", ""))
	thread, own := firstThread(all, sales), firstThread(all, help)
	attachment := wire.Structured[mail.Thread](t, all.Tool("getThread", arguments(`{"threadId": %q}`, thread))).Messages[0].Attachments[0].ID
	all.Tool("getAttachment", arguments(`{"attachmentId": %q}`, attachment)).OK(t)
	all.Tool("readAttachment", arguments(`{"attachmentId": %q}`, attachment)).OK(t)
	connections, err := s.Connections(ctx, "sales")
	testkit.Must(t, err)

	// One key lacks the grant, one the address, and one the workspace.
	keys := []string{s.key(agent, "ungranted", "all", "")}
	s.client(t, wire.Newer, "").WithKey(keys[0]).Tool("setActiveConnection", arguments(`{"connection": %q}`, sales)).OK(t)
	_, err = s.RevokeAddress(ctx, "sales", agent, sales)
	testkit.Must(t, err)
	for i, limits := range []team.Limits{{Addresses: access.Patterns{help}}, {Workspaces: []string{"support"}}} {
		limits.Permissions.FollowsRole = true
		key, _, err := s.CreateKey(ctx, owner, fmt.Sprint(i), limits)
		testkit.Must(t, err)
		keys = append(keys, key)
	}
	probe := func() (answers []string) {
		for _, key := range keys {
			for _, revision := range []string{wire.Older, wire.Newer} {
				c := s.client(t, revision, "").WithKey(key)
				answers = append(answers, c.Call("tools/list", wire.Params{}).Body)
				for tool := range strings.FieldsSeq("whoAmI getConnections setActiveConnection listFolders listThreads getThread getAttachment readAttachment") {
					for _, name := range []string{"", sales, connections[0].ID} {
						given := arguments(`{"connection": %q, "threadId": %q, "attachmentId": %q, "query": "confidential"}`, name, thread, attachment)
						if tool == "setActiveConnection" {
							given = arguments(`{"connection": %q}`, name)
						}
						answers = append(answers, c.Tool(tool, given).Body)
					}
				}
				answers = append(answers, c.Tool("updateThreads", arguments(`{"threadIds": [%q], "read": true}`, thread)).Body,
					c.Tool("getThread", arguments(`{"threadId": %q}`, own[:10]+thread[10:])).Body)
			}
		}
		return answers
	}
	before := probe()
	testkit.Must(t, s.Mail.Admin(s.Admin).RemoveConnection(ctx, "sales", sales))
	testkit.Equal(t, before, probe())
	testkit.Contains(t, strings.Join(before, ""), "to "+help, "thread not found", "attachment not found", "connection not found")
}

func TestNobodyReachesMailWithoutAKeyAndAGrant(t *testing.T) {
	s := serveTeam(t, store.Options{}, server.Options{Auth: server.AuthOff})
	s.connect(mailkit.InProcess(t, mailkit.Quirks{}), "support", help)
	anonymous := s.client(t, wire.Newer, "")
	for _, tool := range []string{"getConnections", "listThreads"} {
		wantError(t, anonymous.Tool(tool, "{}"), invalidParams, "Unknown tool")
		testkit.Equal(t, slices.Contains(anonymous.List("tools/list"), tool), false)
	}
	ungranted := anonymous.WithKey(s.key(agent, "key", "all", ""))
	testkit.Equal(t, slices.Contains(ungranted.List("tools/list"), "listThreads"), false)
	testkit.Contains(t, ungranted.Tool("listThreads", arguments(`{"connection": %q}`, help)).ToolError(t), "Refused (missing_permission): you can reach no mailbox")

	testkit.Must(t, s.Mail.Admin(s.Admin).SetConnection(t.Context(), "support", help, mail.Settings{Aliases: []string{"billing@example.com"}}))
	testkit.Must(t, s.GrantAddress(t.Context(), "support", agent, "billing@example.com"))
	testkit.Contains(t, ungranted.Tool("listFolders", `{"connection": "billing@example.com"}`).OK(t).Text(), `"connection":"`+help, "INBOX")
}

func TestEveryMailCallIsAuditedOrIsNotMade(t *testing.T) {
	s, imap := twoMailboxes(t, store.Options{})
	c := s.client(t, wire.Newer, "").WithKey(s.key(agent, "key", "all", ""))
	mine, theirs := firstThread(c, help), firstThread(c, sales)
	c.Tool("getThread", arguments(`{"threadId": %q}`, theirs))
	c.Tool("listThreads", `{"query": "confidential ("}`)
	c.Tool("updateThreads", arguments(`{"threadIds": [%q], "read": true}`, theirs))
	c.Tool("updateThreads", arguments(`{"threadIds": [%q], "read": true}`, mine))
	c.Tool("updateThreads", `{"threadIds": ["gone"], "read": true}`)
	c.Tool("setActiveConnection", arguments(`{"connection": %q}`, sales))
	entries, err := s.Audit(t.Context(), team.AuditFilter{Person: agent, Limit: 100})
	testkit.Must(t, err)
	var lines []string
	for _, e := range entries[1:] { // after the sign-in
		lines = append(lines, strings.Join([]string{e.Action, e.Workspace, e.Connection, e.Outcome}, " "))
	}
	testkit.Equal(t, lines, []string{
		"listThreads support " + help + " ok", "listThreads sales " + sales + " ok", "getThread sales " + sales + " ok", "listThreads support " + help + " failed",
		"updateThreads sales " + sales + " missing_permission", "updateThreads support " + help + " ok", "updateThreads support " + help + " failed",
		"setActiveConnection sales " + sales + " ok",
	})
	if encoded, _ := json.Marshal(entries); strings.Contains(string(encoded), "confidential") {
		t.Errorf("the audit log holds mail: %s", encoded)
	}

	testkit.Exec(t, s.db, "DROP TABLE audit")
	wantError(t, c.Tool("getThread", arguments(`{"threadId": %q}`, mine)), 503, "Unavailable")
	wantError(t, c.Tool("updateThreads", arguments(`{"threadIds": [%q], "moveTo": "trash"}`, mine)), 503, "Unavailable")
	testkit.Equal(t, imap.SignIn(t, help).Contents(), []string{"INBOX: to " + help + ` \seen`})
}
