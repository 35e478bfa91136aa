package server_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ambit/internal/access"
	"ambit/internal/console"
	"ambit/internal/mail"
	"ambit/internal/mail/rule"
	"ambit/internal/server"
	"ambit/internal/store"
	"ambit/internal/team"
	"ambit/internal/testkit"
	"ambit/internal/testkit/mailkit"
	"ambit/internal/testkit/web"
	"ambit/internal/testkit/wire"
)

const password = "a sample password"

func (s staffed) stranger() web.Visitor { return web.NewVisitor(s.t, s.url) }

func (s staffed) signedIn(email string) web.Visitor {
	s.t.Helper()
	token, err := s.ResetLink(s.t.Context(), email)
	testkit.Must(s.t, err)
	v := s.stranger()
	v.Post(console.LinkPath(token), "password", password).Want(s.t, http.StatusSeeOther)
	return v
}

// wantNowhere looks in the log and in an SQLite database's files.
func (s staffed) wantNowhere(secrets ...string) {
	s.t.Helper()
	files, _ := filepath.Glob(filepath.Join(s.db.DataDir, store.FileName+"*"))
	all := []string{s.log.String()}
	for _, file := range files {
		data, _ := os.ReadFile(file)
		all = append(all, string(data))
	}
	for _, secret := range secrets {
		if len(files) == 0 || strings.Contains(strings.Join(all, ""), secret) {
			s.t.Errorf("%q is stored or logged", secret)
		}
	}
}

func (s staffed) value(query string, args ...any) string {
	s.t.Helper()
	value, _, err := store.One(s.t.Context(), s.db, store.Column[string], query, args...)
	testkit.Must(s.t, err)
	return value
}

func (s staffed) workspacePath(name string) string {
	return "/workspaces/" + s.value("SELECT id FROM workspaces WHERE name = $1", name)
}

func (s staffed) mailboxPath(address string) string {
	return "/mailboxes/" + s.value("SELECT id FROM connections WHERE addresses LIKE $1", address+"%")
}

// state is all that a page could change.
func (o office) state() string {
	var all []string
	for _, rows := range []string{
		"email || operator || disabled || scope || password_hash || default_connection FROM people", "name FROM workspaces", "name || permissions FROM roles",
		"person_id || role FROM members", "person_id || pattern FROM address_grants", "name || permissions || revoked_at FROM credentials", "addresses || secret FROM connections",
		"hash FROM links", "name || text FROM templates", "definition || enabled || author FROM rules", "id FROM outbox",
	} {
		all = append(all, o.value("WITH r (x) AS (SELECT "+rows+") SELECT COALESCE(string_agg(x, ' '), '') FROM r"))
	}
	return strings.Join(append(all, o.other.Contents()...), "\n")
}

// The standings of those who walk the console. Each may do all that the one before may.
const (
	nobody = iota
	ownerElsewhere
	viewer
	member
	admin
	workspaceOwner
	operator
)

// A step is a request that works for someone of a standing, in an order in which each still can.
type step struct {
	least            int
	pattern, filling string // what its {id} stands for, or else its query
	form             []string
}

func (o office) steps(appID, keyID string) []step {
	c := o.as(owner, "fixtures")
	c.Tool("saveTemplate", `{"name": "secret template", "subject": "x", "text": "x"}`).OK(o.t)
	ruleID := "id=" + wire.Structured[rule.Rule](o.t, c.Tool("createRule", `{"name": "secret rule", "query": "", "actions": {"read": true}}`)).ID
	draft := func() string {
		return wire.Structured[mail.SavedDraft](o.t, c.Tool("saveDraft", `{"to": ["a@example.org"], "subject": "secret draft"}`)).DraftID
	}
	const w, m, junior = "/workspaces/{workspace}", "/mailboxes/{mailbox}", "email=junior@example.com"
	servers := []string{"imap", o.imap.URL(), "smtp", o.smtp.URL, "password", mailkit.Password}
	return []step{
		{ownerElsewhere, "GET /{$}", "", nil}, {ownerElsewhere, "GET /account", "", nil}, {ownerElsewhere, "GET /account/apps", "", nil}, {ownerElsewhere, "GET /account/keys", "", nil},
		{ownerElsewhere, "GET /account/keys/new", "", nil}, {ownerElsewhere, "POST /account/keys/new", "", []string{"name", "new"}}, {ownerElsewhere, "POST /account/preview", "", readOnly},
		{ownerElsewhere, "GET /catalogue", "q=x", nil}, {ownerElsewhere, "GET /catalogue/read", "uri=skill://n8n/_index.md", nil},

		// These are the operator's own, which is why nobody else may touch them.
		{operator, "GET /account/apps/{id}", appID, nil}, {operator, "POST /account/apps/{id}", appID, nil}, {operator, "POST /account/apps/{id}/remove", appID, nil},
		{operator, "GET /account/keys/{id}", keyID, nil}, {operator, "POST /account/keys/{id}", keyID, nil}, {operator, "POST /account/keys/{id}/revoke", keyID, nil},

		{viewer, "GET " + w, "", nil}, {viewer, "GET " + w + "/templates", "", nil}, {viewer, "POST " + m + "/default", "", nil},
		{viewer, "GET " + m + "/drafts", "", nil}, {viewer, "GET " + m + "/drafts/{id}", draft(), nil}, {viewer, "GET " + m + "/outbox", "", nil}, {viewer, "GET " + m + "/rules", "", nil},

		{member, "POST " + m + "/drafts/{id}/send", draft(), nil}, {member, "POST " + m + "/drafts/{id}/delete", draft(), nil},
		{member, "GET " + m + "/rule", ruleID, nil}, {member, "POST " + m + "/rule", ruleID, []string{"name", "x", "moveTo", "trash"}},
		{member, "POST " + m + "/rule/switch", ruleID, nil}, {member, "POST " + m + "/rule/delete", ruleID, nil},
		{member, "GET " + w + "/template", "name=secret+template", nil}, {member, "POST " + w + "/template", "", []string{"name", "new"}},
		{member, "POST " + w + "/template/delete", "name=secret+template", nil},

		{admin, "GET " + w + "/audit", "", nil}, {admin, "GET " + w + "/members", "", nil}, {admin, "GET " + w + "/member", junior, nil},
		{admin, "POST " + w + "/members", "", []string{"email", "new@example.com", "role", "Member", "addresses", help}}, {admin, "POST " + w + "/members/uninvite", "email=new@example.com", nil},
		{admin, "POST " + w + "/member", junior, []string{"role", "Admin"}}, {admin, "POST " + w + "/member", junior, []string{"address", help}},
		{workspaceOwner, "POST " + w + "/member", junior, []string{"address", sales}}, {workspaceOwner, "POST " + w + "/member", junior, []string{"role", "Owner"}},
		{workspaceOwner, "POST " + w + "/member", "email=senior@example.com", []string{"revoke", "*"}}, {workspaceOwner, "POST " + w + "/member/remove", "email=senior@example.com", nil},
		{workspaceOwner, "POST " + w + "/members", "", []string{"email", "new@example.com", "role", "Viewer", "addresses", "*"}},
		{workspaceOwner, "POST " + w + "/members", "", []string{"email", "new@example.com", "role", "Owner"}},
		{admin, "POST " + w + "/member/remove", junior, nil},
		{admin, "GET " + w + "/roles", "", nil}, {admin, "POST " + w + "/role", "", []string{"name", "New", "permission", "threads:read"}},
		{admin, "GET " + w + "/role", "name=New", nil}, {admin, "POST " + w + "/role/remove", "name=New", nil},
		{workspaceOwner, "POST " + w + "/role", "", []string{"name", "Deputy", "permission", "workspace:manage"}},
		{workspaceOwner, "POST " + w + "/role", "name=Senior", []string{"permission", "emails:send"}},
		{admin, "GET " + w + "/connect", "", nil}, {admin, "GET " + w + "/connection", "address=" + help, nil}, {workspaceOwner, "GET " + w + "/connection", "address=" + sales, nil},
		{admin, "POST " + w + "/connection", "address=" + help, []string{"alias", billing, "smtp", ""}},
		{workspaceOwner, "POST " + w + "/connection", "address=" + help, []string{"alias", billing + " new@example.com"}},
		{workspaceOwner, "POST " + w + "/connection", "address=" + help, []string{"alias", ""}},
		{workspaceOwner, "POST " + w + "/connection", "address=" + sales, []string{"alias", "x@example.com"}},
		{operator, "POST " + w + "/connect", "", append(servers, "address", "third@example.com", "username", help)}, // which is at a private address
		{workspaceOwner, "POST " + w + "/connection/remove", "address=" + sales, nil}, {admin, "POST " + w + "/connection/remove", "address=" + help, nil},
		{workspaceOwner, "GET " + w + "/settings", "", nil}, {workspaceOwner, "POST " + w + "/settings", "", []string{"name", "support"}},

		{operator, "GET /catalogue/diagnostics", "", nil}, {operator, "GET /server/people", "", nil}, {operator, "POST /server/people", "", []string{"email", "another@example.com"}},
		{operator, "GET /server/person", junior, nil}, {operator, "POST /server/person", junior, []string{"operator", "yes"}}, {operator, "POST /server/person/reset", junior, nil},
		{operator, "POST /server/person/remove", junior, nil}, {operator, "GET /server/workspaces", "", nil}, {operator, "POST /server/workspaces", "", []string{"name", "new", "owner", agent}},
		{ownerElsewhere, "POST /account", "", []string{"current", password, "password", "another password"}},
	}
}

// signingIn are the routes that have no ceiling yet, or that other tests take through a whole flow.
var signingIn = []string{
	"GET /sign-in", "POST /sign-in", "POST /sign-out", "GET /sign-in/oidc", "GET /sign-in/oidc/callback", "GET /join", "POST /join",
	"GET /oauth/authorize", "POST /oauth/authorize", "GET /connect/callback",
}

func TestNoPageOrActionIsBeyondItsPersonsCeiling(t *testing.T) {
	for standing, role := range []string{"nobody", "Owner elsewhere", "Viewer", "Member", "Admin", "Owner", "operator"} {
		t.Run(role, func(t *testing.T) {
			t.Parallel()
			o, ctx, none := smallOffice(t), t.Context(), team.PersonSettings{}
			o.connect(o.imap, "support", sales)
			testkit.Must(t, errors.Join(
				o.AddPerson(ctx, "junior@example.com", none), o.SetMember(ctx, "support", "junior@example.com", "Viewer"), o.SetRole(ctx, "support", "Senior", access.Permissions{}),
				o.AddPerson(ctx, "senior@example.com", none), o.SetMember(ctx, "support", "senior@example.com", "Senior"), o.GrantAddress(ctx, "support", "senior@example.com", "*"),
				o.AddWorkspace(ctx, "elsewhere", agent), o.GrantAddress(ctx, "elsewhere", agent, "*"),
			))
			v, before := o.signedIn(owner), ""
			o.register("App", "none", callback).code(v)
			o.key(owner, "key", "all", "")
			steps := o.steps(o.value("SELECT id FROM credentials WHERE kind = 'app'"), o.value("SELECT id FROM credentials WHERE name = 'key'"))
			switch standing {
			case nobody:
				v = o.stranger()
			case ownerElsewhere:
				v = o.signedIn(agent)
				testkit.Must(t, o.RemoveMember(ctx, "support", agent))
			case operator:
			default:
				v = o.signedIn(agent)
				testkit.Must(t, o.SetMember(ctx, "support", agent, role))
			}
			paths := strings.NewReplacer("/workspaces/{workspace}", o.workspacePath("support"), "/mailboxes/{mailbox}", o.mailboxPath(help), "{$}", "")
			ungranted := strings.NewReplacer(o.mailboxPath(help), o.mailboxPath(sales))
			refused := func(method, path string, s step) {
				before = o.state()
				p := request(v, method, path, s.form)
				toSignIn := strings.HasPrefix(p.Location(), "/sign-in")
				if p.Status < http.StatusBadRequest && !toSignIn || p.Status >= http.StatusInternalServerError || o.state() != before || standing < viewer && leak.MatchString(p.HTML) {
					t.Errorf("%s %s %v gave %d, or changed or showed something", method, path, s.form, p.Status)
				}
			}
			walked := slices.Clone(signingIn)
			for _, s := range steps {
				method, path, _ := strings.Cut(paths.Replace(s.pattern), " ")
				if walked = append(walked, s.pattern); strings.Contains(path, "{id}") {
					path = strings.Replace(path, "{id}", s.filling, 1)
				} else {
					path += "?" + s.filling
				}
				if other := ungranted.Replace(path); other != path && standing < operator {
					refused(method, other, s)
				}
				if standing < s.least {
					refused(method, path, s)
				} else if p := request(v, method, path, s.form); p.Status >= http.StatusBadRequest || strings.HasPrefix(p.Location(), "/sign-in") {
					p.Want(t, 0, s.pattern)
				} else if standing < workspaceOwner && strings.Contains(p.HTML, sales) && !strings.Contains(path, "/audit") && !strings.Contains(path, "/member") { // which name grants
					t.Errorf("%s tells of a mailbox that is not granted", s.pattern)
				}
			}
			testkit.Equal(t, slices.Compact(slices.Sorted(slices.Values(walked))), slices.Sorted(slices.Values(console.Patterns())))
		})
	}
}

var leak = regexp.MustCompile("secret|support|junior|" + help)

func request(v web.Visitor, method, path string, form []string) web.Page {
	if method == http.MethodGet {
		return v.Get(path)
	}
	return v.Post(path, form...)
}

func TestAuditDetailsTakeAGrant(t *testing.T) {
	o := smallOffice(t)
	o.connectWith(mail.Settings{IMAP: o.imap.URL(), SMTP: o.smtp.URL, Password: mailkit.Password}, "support", sales)
	testkit.Must(t, o.SetMember(t.Context(), "support", agent, "Admin"))
	c := o.as(owner, "key")
	send(c, "sendEmail", letterTo(customer, `, "from": "`+help+`"`))
	send(c, "sendEmail", letterTo(outsider, `, "from": "`+sales+`", "connection": "`+sales+`"`))
	p := o.signedIn(agent).Get(o.workspacePath("support")+"/audit").Want(t, http.StatusOK, customer, "on another mailbox")
	testkit.Equal(t, strings.Contains(p.HTML, outsider) || strings.Contains(p.HTML, "on "+sales), false)
}

func TestMistakeKeepsWhatWasTypedAndMarksItsField(t *testing.T) {
	testkit.OnBothDatabases(t, func(t *testing.T, database store.Options) {
		o := openOffice(t, database, mailkit.InProcess(t, mailkit.Quirks{}))
		v, w, m := o.signedIn(owner), o.workspacePath("support"), o.mailboxPath(help)
		for _, row := range []struct {
			path string
			form []string // the first field is the wrong one
		}{
			{"/account/keys/new", []string{"name", "a,b", "recipients", "x@example.org"}},
			{"/account/keys/new", []string{"recipients", "nobody", "name", "kept"}},
			{"/account", []string{"current", "wrong password", "password", "long enough"}},
			{"/server/people", []string{"email", agent}},
			{"/server/person?email=" + agent, []string{"scope", "tags=nothing"}},
			{"/server/workspaces", []string{"owner", "nobody@example.com", "name", "kept"}},
			{w + "/members", []string{"addresses", "nobody", "email", "new@example.com"}},
			{w + "/member?email=" + agent, []string{"address", "nobody"}},
			{w + "/role", []string{"name", "admin"}},
			{w + "/role", []string{"name", "Vİewer"}},
			{w + "/template", []string{"subject", "{{ a b }}", "name", "kept"}},
			{w + "/connect", []string{"imap", "pop://x", "address", sales, "password", "hunter2 password"}},
			{w + "/connect", []string{"password", "hunter2 password", "address", sales, "imap", o.imap.URL()}},
			{w + "/settings", []string{"name", "wrong"}},
			{m + "/rule", []string{"query", "(", "name", "kept", "moveTo", "trash"}},
			{m + "/rule", []string{"forwardTo", "nobody", "name", "kept"}},
		} {
			p := v.Post(row.path, row.form...)
			if marked := regexp.MustCompile(`<input id="(\w+)"[^>]*aria-invalid`).FindStringSubmatch(p.HTML); p.Status/100 != 4 || marked == nil || marked[1] != row.form[0] || strings.Contains(p.HTML, "see ambit") {
				p.Want(t, 0, fmt.Sprint(row))
			}
			for pair := range slices.Chunk(row.form, 2) {
				testkit.Equal(t, strings.Contains(p.Text(), `value="`+pair[1]+`"`), pair[0] != "password" && pair[0] != "current")
			}
		}
		v.Post(w+"/role", "name", "a\x00").Want(t, http.StatusBadRequest)
		v.Post(w+"/template", "text", strings.Repeat("x", 3<<20)).Want(t, http.StatusBadRequest, "2 MiB")
	})
}

func TestStrangersWordsStayTextInEveryPage(t *testing.T) {
	const attack = `"><img src=x id=attack>`
	o := smallOffice(t)
	o.change(t, files{"ambit.yaml": "libraries: [{name: lib, source: ./lib}]", "lib/a/SKILL.md": "---\nname: a\ndescription: '" + attack + "'\n---\n" + attack})
	a, v, c := o.register(attack, "none", callback), o.signedIn(owner), o.as(owner, attack)
	a.code(v)
	letter := arguments(`{"to": [%q], "subject": %[2]q, "text": %[2]q, "html": %[2]q, "attachments": [{"filename": %[2]q, "text": "x"}]}`, customer, attack)
	draft := wire.Structured[mail.SavedDraft](t, c.Tool("saveDraft", letter)).DraftID
	send(c, "sendEmail", letter)
	c.Tool("saveTemplate", arguments(`{"name": %[1]q, "subject": %[1]q, "text": %[1]q}`, attack)).OK(t)
	c.Tool("createRule", arguments(`{"name": %q, "query": "", "actions": {"read": true}}`, attack)).OK(t)
	w, m := o.workspacePath("support"), o.mailboxPath(help)
	for _, path := range []string{
		a.request(), "/account/apps", "/account/keys", "/catalogue", "/catalogue?q=" + url.QueryEscape(attack), "/catalogue/read?uri=skill://lib/a/SKILL.md",
		w + "/audit", w + "/templates", w + "/template?name=" + url.QueryEscape(attack), m + "/drafts", m + "/drafts/" + draft, m + "/outbox", m + "/rules",
	} {
		p := v.Get(path).Want(t, http.StatusOK, "<img src=x")
		testkit.Equal(t, strings.Contains(p.HTML, "<img src=x"), false)
		testkit.Contains(t, p.Header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'")
	}
}

func TestPersonReviewsADraftWholeAndSendsIt(t *testing.T) {
	o := smallOffice(t)
	draft := wire.Structured[mail.SavedDraft](t, o.as(agent, "key").Tool("saveDraft", letterTo(customer, `, "bcc": ["`+outsider+`"], "html": "<p hidden>Other words</p>"`))).DraftID
	v, m := o.signedIn(agent), o.mailboxPath(help)
	v.Get(m+"/drafts/"+draft).Want(t, http.StatusOK, outsider, "Other words")
	v.Get(v.Post(m+"/drafts/"+draft+"/send").Location()).Want(t, http.StatusOK, customer+": sent")
	testkit.Contains(t, strings.Join(o.audited(), "\n"), "console session draft.read "+help+" ok", "console session sendDraft "+help+" ok")

	v.Post(m+"/rule", "name", "kept", "read", "true").Want(t, http.StatusSeeOther)
	v.Post("/sign-out")
	waitForRule(o.as(owner, "key"), `"active"`)
}

func TestReviewOfADraftShowsAPlainVersionThatSaysSomethingElse(t *testing.T) {
	o := smallOffice(t)
	saved := o.as(agent, "key").Tool("saveDraft", arguments(`{"to": [%q], "subject": "s", "text": "Smuggled words", "html": "<p>Harmless greeting</p>"}`, customer))
	page := o.mailboxPath(help) + "/drafts/" + wire.Structured[mail.SavedDraft](t, saved).DraftID
	o.signedIn(agent).Get(page).Want(t, http.StatusOK, "Smuggled words", "Harmless greeting")
}

func TestMailboxWhoseSMTPServerIsClearedCannotSend(t *testing.T) {
	o := smallOffice(t)
	o.signedIn(owner).Post(o.workspacePath("support")+"/connection?address="+help, "smtp", "").Want(t, http.StatusSeeOther)
	testkit.Contains(t, o.as(agent, "key").Tool("sendEmail", letterTo(customer, "")).ToolError(t), "no SMTP server")
}

func TestCatalogueShowsWhatAScopeGivesWithinThePersonsOwn(t *testing.T) {
	s := serveTeam(t, store.Options{}, server.Options{})
	testkit.Must(t, s.SetPerson(t.Context(), agent, team.PersonSettings{Scope: new(parseScope(t, "library=n8n"))}))
	v := s.signedIn(agent)
	p := v.Get("/catalogue?library=&tags=oncall").Want(t, http.StatusOK, "'"+s.url+"/mcp?tags=oncall'", "rota")
	testkit.Equal(t, regexp.MustCompile("penpot|grafana|design|flows").FindString(p.HTML), "")
	v.Get("/catalogue?library=penpot").Want(t, http.StatusOK, "no such library")
	v.Get("/catalogue/read?uri=skill://penpot/_index.md").Want(t, http.StatusNotFound)
}

func TestDefaultMailboxIsWhereACredentialStarts(t *testing.T) {
	s, _ := twoMailboxes(t, store.Options{})
	s.signedIn(agent).Post(s.mailboxPath(sales)+"/default").Want(t, http.StatusSeeOther)
	testkit.Contains(t, s.client(t, wire.Newer, "").WithKey(s.key(agent, "key", "all", "")).Tool("listFolders", "{}").OK(t).Text(), `"connection":"`+sales)
}
