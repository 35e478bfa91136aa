package access_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"ambit/internal/access"
	"ambit/internal/testkit"
)

// member is in one workspace, with a grant on the main address of its second mailbox and on the third.
func member(t *testing.T, role, limit string, edit func(*access.Person, *access.Credential)) access.Ceiling {
	t.Helper()
	builtIn, _ := access.BuiltInRole(role)
	p := access.Person{Email: "person@x.test", Memberships: []access.Membership{{
		WorkspaceID: "w1", Workspace: "Sample", Role: builtIn, Grants: access.Patterns{"a@x.test", "*@y.test"},
		Connections: []access.Connection{
			{ID: "c0", Addresses: []string{"secret@x.test"}},
			{ID: "c2", Addresses: []string{"c@y.test"}, Added: now.Add(time.Hour)},
			{ID: "c1", Addresses: []string{"a@x.test", "b@x.test"}, Added: now},
		},
	}}}
	c := access.Credential{Kind: "key", Workspaces: []access.WorkspaceID{"w1"}, Addresses: access.Patterns{"*"}, Recipients: access.Patterns{"*@x.test"}}
	var err error
	c.Permissions, err = access.ParsePermissionLimit(limit)
	testkit.Must(t, err)
	if edit != nil {
		edit(&p, &c)
	}
	ceiling, err := access.Resolve(p, c, now)
	testkit.Must(t, err)
	return ceiling
}

func active(c access.Ceiling) access.Mailbox {
	m, _ := c.Active()
	return m
}

func TestRefusalsNameBothHalves(t *testing.T) {
	sender := active(member(t, "member", "all", nil))
	silent := active(member(t, "member", "all", func(_ *access.Person, c *access.Credential) { c.Recipients = nil }))
	operator := member(t, "owner", "all", func(p *access.Person, _ *access.Credential) { p.Operator = true })
	for want, err := range map[string]error{
		"(missing_permission): your role in this mailbox is Viewer, which does not include “Send email”":             active(member(t, "viewer", "", nil)).Require(access.ThreadsRead, access.EmailsSend),
		"(missing_scope): this key is limited to “Read email”, which does not include “Send email”":                  active(member(t, "admin", "threads:read", nil)).RequireSend("b@x.test"),
		"(missing_scope): this key is limited to no permission, which does not include “Read email”":                 active(member(t, "admin", "", nil)).Require(access.ThreadsRead),
		"(address_not_granted): you may send as a@x.test, not as b@x.test":                                           sender.RequireSend("b@x.test", "c@y.test"),
		"(recipient_not_allowed): this key may write only to *@x.test, not to c@y.test":                              sender.RequireSend("A@x.test", "B@X.test", "c@y.test"),
		"(recipient_not_allowed): this key may write to nobody, not to b@x.test":                                     silent.RequireSend("a@x.test", "b@x.test"),
		"(missing_permission): you have no role that includes “Read skills and prompts”":                             member(t, "none", "all", nil).Require(access.CatalogueRead),
		"(missing_permission): you are not an operator, and only operators have “Operate the server”":                member(t, "owner", "server:operate", nil).Require(access.ServerOperate),
		"(missing_permission): you can reach no mailbox, and “made:up” needs one":                                    operator.Require("made:up"),
		"(missing_permission): you are not signed in, and this needs “Read email”":                                   access.Anonymous().Require(access.ThreadsRead),
		"(missing_permission): you are not signed in, and this needs “Send email”":                                   active(access.Anonymous()).RequireSend(""),
		"(rate_limited): this key may ask twice; try again in 2 s":                                                   access.TooFast("this key may ask twice", 1100*time.Millisecond),
		"(missing_scope): this key is limited to what your role allows, which does not include “Operate the server”": operator.Require(access.ServerOperate),
	} {
		testkit.Equal(t, fmt.Sprint(err), "Refused "+want)
	}
}

func TestBuiltInRoles(t *testing.T) {
	added := map[string]string{}
	before := ""
	for _, role := range access.BuiltInRoles() {
		added[role.Name] = strings.TrimPrefix(role.Permissions.String(), before)
		before = role.Permissions.String() + ","
	}
	testkit.Equal(t, added, map[string]string{
		"Viewer": "catalogue:read,threads:read,templates:read,rules:read",
		"Member": "threads:write,drafts:write,emails:send,templates:write,rules:write",
		"Admin":  "connections:write,members:write,roles:write,audit:read",
		"Owner":  "workspace:manage",
	})
	testkit.Equal(t, []bool{access.CatalogueRead.IsServerWide(), access.ThreadsRead.IsServerWide()}, []bool{true, false})
}

func TestActiveConnectionIsTheChosenOneOrTheOldestInReach(t *testing.T) {
	for chosen, want := range map[access.ConnectionID]string{"": "a@x.test", "c2": "c@y.test", "c0": "a@x.test"} {
		testkit.Equal(t, active(member(t, "viewer", "all", func(_ *access.Person, c *access.Credential) { c.Active = chosen })).Address(), want)
	}
	c := member(t, "viewer", "all", func(_ *access.Person, c *access.Credential) { c.Addresses = access.Patterns{"*@x.test", "c@y.test"} })
	m := active(c)
	testkit.Equal(t, fmt.Sprint([]any{m.ID(), m.Workspace().ID(), m.Workspace().Name(), m.Workspace().Role()}, m.Senders(), c.Workspaces()[0].Addresses(), c.Recipients()), "[c1 w1 Sample Viewer] [a@x.test] a@x.test,c@y.test *@x.test")
	testkit.Equal(t, []bool{m.IsNamed("c1"), m.IsNamed(" B@x.test"), m.IsNamed("c2"), access.Mailbox{}.IsNamed("")}, []bool{true, true, false, false})
	testkit.Equal(t, access.Mailbox{}.Address(), "")
}

func TestCredentialEndsAtItsExpiry(t *testing.T) {
	_, err := access.Resolve(access.Person{}, access.Credential{Expires: now}, now)
	testkit.Equal(t, fmt.Sprint(err), "it has expired")
}

func TestPermissionsAreReadAsTyped(t *testing.T) {
	for text, want := range map[string]string{
		" Threads:Read, catalogue:read,":   "catalogue:read,threads:read",
		"server:operate,threads:read, ALL": "all,server:operate",
	} {
		limit, err := access.ParsePermissionLimit(text)
		testkit.Must(t, err)
		testkit.Equal(t, limit.String(), want)
	}
	_, err := access.ParsePermissionLimit("threads:reed")
	testkit.Contains(t, fmt.Sprint(err), `"threads:reed" is not a permission`, "catalogue:read, threads:read,", "server:operate, or all")
	_, err = access.ParsePermissions("server:operate", access.RolePermissions())
	testkit.Contains(t, fmt.Sprint(err), `"server:operate" is not a permission that can be given here`)
}

func TestPatternsMatchWholeAddressesAndDomains(t *testing.T) {
	parsed, err := access.ParsePatterns(" *@X.test, Zoe\u0308@y.test ,*@x.test")
	testkit.Must(t, err)
	testkit.Equal(t, parsed.String(), "*@x.test,zoë@y.test")
	for address, want := range map[string]bool{
		"A@x.TEST": true, "zoë@y.test": true, "zoe@y.test": false, "a@sub.x.test": false, "a@ax.test": false, "a@x.test.y.test": false,
		`"c@y.test"@x.test`: false, "c%y.test@x.test": false, "y.test!c@x.test": false, "c@y.test,a@x.test": false, "a@x.test <c@y.test>": false, "*@x.test": false, "": false,
	} {
		if parsed.Match(address) != want {
			t.Errorf("Match(%q) is not %v", address, want)
		}
	}
	for _, text := range []string{"x.test", "@x.test", "*@", "*@*.test", "a*@x.test", "A <a@x.test>", "a@x.test\nb@x.test", "a\u200b@x.test", strings.Repeat("a", 250) + "@x.test"} {
		if _, err := access.ParsePatterns(text); err == nil {
			t.Errorf("%q was read as a pattern", text)
		}
	}
}

func TestBoundScopeThatNamesNothingShowsNoOtherNames(t *testing.T) {
	catalogue := []access.Library{{Name: "hidden", Plugins: []access.Labels{access.NewLabels("secret", []string{"secret"})}}}
	for _, text := range []string{"library=gone", "categories=gone", "tags=gone"} {
		scope, err := access.ParseScope(text)
		testkit.Must(t, err)
		onKey := func(_ *access.Person, c *access.Credential) { c.Scope = scope }
		onPerson := func(p *access.Person, _ *access.Credential) { p.Scope = scope }
		for ending, edit := range map[string]func(*access.Person, *access.Credential){"this key": onKey, "your account": onPerson} {
			if _, end, _ := strings.Cut(fmt.Sprint(member(t, "viewer", "all", edit).CheckScope(catalogue)), ". "); end != "It is set on "+ending+", so an operator must change it." {
				t.Errorf("%s ends with %q", text, end)
			}
			testkit.Must(t, member(t, "viewer", "threads:read", edit).CheckScope(catalogue))
		}
	}
}
