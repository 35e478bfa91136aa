package access_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"ambit/internal/access"
	"ambit/internal/testkit"
)

var (
	now          = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	addresses    = []string{"a@x.test", "b@x.test", "a@y.test", "a@sub.x.test"}
	patterns     = append([]string{"*", "*@x.test", "*@y.test"}, addresses...)
	libraryNames = []string{"north", "south"}

	permissions = []access.Permission{access.CatalogueRead, access.ThreadsRead, access.EmailsSend, access.WorkspaceManage, access.ServerOperate}
)

// A world is a person and a key, in plain lists that the naive model reads.
type world struct {
	Operator, Disabled bool
	Library            string
	Seats              []seat
	Key                key
	Correspondent      string
}

type seat struct {
	Permissions []access.Permission
	Grants      []string
	Mailboxes   [][]string
	Unasked     []string
}

type key struct {
	All                   bool
	Permissions           []access.Permission
	Workspaces            []int
	Addresses, Recipients []string
	Library               string
	HoursLeft             int // 0 is for ever
	Revoked               bool
	Unasked               []string
}

func some[T comparable](from []T) *rapid.Generator[[]T] {
	return rapid.Custom(func(t *rapid.T) []T {
		kept := rapid.SliceOfN(rapid.Bool(), len(from), len(from)).Draw(t, "kept")
		return slices.DeleteFunc(slices.Clone(from), func(item T) bool { return !kept[slices.Index(from, item)] })
	})
}

func drawWorld(t *rapid.T) world {
	library := rapid.SampledFrom([]string{"", "north", "south"})
	rarely := rapid.Map(rapid.IntRange(0, 19), func(n int) bool { return n == 13 })
	w := world{Operator: rapid.Bool().Draw(t, "operator"), Disabled: rarely.Draw(t, "disabled"), Library: library.Draw(t, "library")}
	for range rapid.IntRange(0, 3).Draw(t, "seats") {
		mailbox := rapid.SliceOfNDistinct(rapid.SampledFrom(addresses), 1, 3, rapid.ID)
		w.Seats = append(w.Seats, seat{some(permissions).Draw(t, "role"), some(patterns).Draw(t, "grants"), rapid.SliceOfN(mailbox, 0, 3).Draw(t, "mailboxes"), some(patterns).Draw(t, "unasked")})
	}
	w.Key = key{
		rapid.Bool().Draw(t, "all"), some(permissions).Draw(t, "permissions"), some([]int{0, 1, 2}).Draw(t, "workspaces"),
		some(patterns).Draw(t, "addresses"), some(patterns).Draw(t, "recipients"), library.Draw(t, "scope"),
		rapid.SampledFrom([]int{0, 0, 1, 1, 1, -1}).Draw(t, "hours"), rarely.Draw(t, "revoked"), some(patterns).Draw(t, "unasked"),
	}
	w.Correspondent = rapid.SampledFrom([]string{"", "", addresses[0], addresses[2]}).Draw(t, "correspondent")
	return w
}

func (w world) resolve(t testkit.T) (access.Ceiling, error) {
	parse := func(list []string) access.Patterns {
		parsed, err := access.ParsePatterns(strings.Join(list, ","))
		testkit.Must(t, err)
		return parsed
	}
	scope := func(library string) (s access.Scope) {
		if library != "" {
			s, _ = access.ParseScope("library=" + library)
		}
		return s
	}
	p := access.Person{Email: "person@x.test", Operator: w.Operator, Disabled: w.Disabled, Scope: scope(w.Library)}
	for i, s := range w.Seats {
		m := access.Membership{WorkspaceID: access.WorkspaceID(fmt.Sprint(i)), Role: access.Role{Name: "Custom", Permissions: access.NewPermissions(s.Permissions...)}, Grants: parse(s.Grants), Unasked: parse(s.Unasked)}
		for j, addresses := range s.Mailboxes {
			m.Connections = append(m.Connections, access.Connection{ID: access.ConnectionID(fmt.Sprint(i, "/", j)), Addresses: addresses})
		}
		p.Memberships = append(p.Memberships, m)
	}
	c := access.Credential{
		Kind: "key", Permissions: access.PermissionLimit{FollowsRole: w.Key.All, Named: access.NewPermissions(w.Key.Permissions...)},
		Addresses: parse(w.Key.Addresses), Recipients: parse(w.Key.Recipients), Scope: scope(w.Key.Library), Revoked: w.Key.Revoked,
		Unasked: parse(w.Key.Unasked),
	}
	for _, i := range w.Key.Workspaces {
		c.Workspaces = append(c.Workspaces, access.WorkspaceID(fmt.Sprint(i)))
	}
	if w.Key.HoursLeft != 0 {
		c.Expires = now.Add(time.Duration(w.Key.HoursLeft) * time.Hour)
	}
	ceiling, err := access.Resolve(p, c, now)
	if err != nil || w.Correspondent == "" {
		return ceiling, err
	}
	only, err := access.ParseCorrespondent(w.Correspondent)
	return ceiling.With(only), err
}

// answers asks a ceiling everything. An answer is "yes" or a refusal's code, and
// is absent for what is not found.
func (w world) answers(t testkit.T) map[string]string {
	c, _ := w.resolve(t)
	answers := map[string]string{}
	if !c.Who().IsSignedIn() {
		testkit.Equal(t, fmt.Sprint(c), fmt.Sprint(access.Ceiling{}))
		return answers
	}
	ask := func(question string, err error) {
		answers[question] = "yes"
		if refusal, ok := errors.AsType[*access.Refusal](err); ok {
			answers[question] = string(refusal.Code)
		}
	}
	for _, p := range permissions {
		ask("server "+string(p), c.Require(p))
		testkit.Equal(t, c.Has(p), c.Require(p) == nil)
	}
	for _, library := range libraryNames {
		if c.Admits(library, access.Labels{}) {
			ask("library "+library, nil)
		}
	}
	for _, m := range c.Mailboxes() {
		id := string(m.ID())
		ask(id, nil)
		for _, p := range permissions[1:4] {
			ask(id+" "+string(p), m.Require(p))
			testkit.Equal(t, m.Has(p), m.Require(p) == nil)
		}
		for _, from := range addresses {
			for _, to := range addresses {
				ask(id+" "+from+" "+to, m.RequireSend(from, to))
				testkit.Equal(t, m.RequireApprover(from, to) != nil, true) // since it is a key
			}
			ask(id+" unasked "+from, m.RequireUnasked(from))
		}
	}
	return answers
}

func matches(patterns []string, address string) bool {
	return slices.Contains(patterns, "*") || slices.Contains(patterns, address) || slices.Contains(patterns, "*@"+strings.Split(address, "@")[1])
}

func (w world) naiveAnswers() map[string]string {
	answers := map[string]string{}
	k := w.Key
	if w.Disabled || k.Revoked || k.HoursLeft < 0 {
		return answers
	}
	answer := func(held bool, p access.Permission) string {
		switch {
		case !held:
			return "missing_permission"
		case !slices.Contains(k.Permissions, p) && (!k.All || p == access.ServerOperate):
			return "missing_scope"
		}
		return "yes"
	}
	reads := slices.ContainsFunc(w.Seats, func(s seat) bool { return slices.Contains(s.Permissions, access.CatalogueRead) })
	for _, p := range permissions {
		answers["server "+string(p)] = answer(p == access.CatalogueRead && reads || p == access.ServerOperate && w.Operator, p)
	}
	for _, library := range libraryNames {
		if answers["server catalogue:read"] == "yes" && (w.Library == "" || w.Library == library) && (k.Library == "" || k.Library == library) {
			answers["library "+library] = "yes"
		}
	}
	for i, s := range w.Seats {
		granted := func(address string) bool { return matches(s.Grants, address) && matches(k.Addresses, address) }
		for j, mailbox := range s.Mailboxes {
			if !slices.Contains(k.Workspaces, i) || !slices.ContainsFunc(mailbox, granted) {
				continue
			}
			id := fmt.Sprint(i, "/", j)
			answers[id] = "yes"
			for _, p := range permissions[1:4] {
				answers[id+" "+string(p)] = answer(slices.Contains(s.Permissions, p), p)
			}
			if w.Correspondent != "" && answers[id+" workspace:manage"] == "yes" {
				answers[id+" workspace:manage"] = "missing_scope"
			}
			for _, from := range addresses {
				answers[id+" unasked "+from] = "approval_needed"
				if matches(s.Unasked, from) && matches(k.Unasked, from) {
					answers[id+" unasked "+from] = "yes"
				}
				for _, to := range addresses {
					sends := answers[id+" emails:send"]
					if sends == "yes" && (!slices.Contains(mailbox, from) || !granted(from)) {
						sends = "address_not_granted"
					} else if sends == "yes" && (!matches(k.Recipients, to) || w.Correspondent != "" && w.Correspondent != to) {
						sends = "recipient_not_allowed"
					}
					answers[id+" "+from+" "+to] = sends
				}
			}
		}
	}
	return answers
}

// many runs a property several times a check, since each run is quick.
func many(t *testing.T, property func(*rapid.T, world)) {
	testkit.Property(t, func(t *rapid.T) {
		for range 20 {
			property(t, drawWorld(t))
		}
	})
}

func TestCeilingAgreesWithANaiveModel(t *testing.T) {
	seen := map[string]bool{}
	many(t, func(t *rapid.T, w world) {
		want := w.naiveAnswers()
		testkit.Equal(t, w.answers(t), want)
		for _, answer := range want {
			seen[answer] = true
		}
	})
	testkit.Equal(t, len(seen), 6)
}

func wantWithin(t *rapid.T, narrow, wide world) {
	allowed := wide.answers(t)
	for question, answer := range narrow.answers(t) {
		if answer == "yes" && allowed[question] != "yes" {
			t.Errorf("%+v allows %s, and %+v does not", narrow.Key, question, wide.Key)
		}
	}
}

func TestNoCredentialExceedsItsPerson(t *testing.T) {
	many(t, func(t *rapid.T, w world) {
		person := w
		person.Key = key{All: true, Permissions: permissions, Workspaces: []int{0, 1, 2}, Addresses: []string{"*"}, Recipients: []string{"*"}, Unasked: []string{"*"}}
		person.Correspondent = ""
		wantWithin(t, w, person)
		testkit.Equal(t, person.answers(t), person.naiveAnswers())
	})
}

func TestAddingALimitNeverAddsAuthority(t *testing.T) {
	many(t, func(t *rapid.T, w world) {
		within := func(list []string) []string {
			return some(slices.DeleteFunc(slices.Clone(patterns), func(p string) bool {
				return p == "*" && !slices.Contains(list, p) || p != "*" && !matches(list, p)
			})).Draw(t, "narrower")
		}
		for _, limit := range []func(*key){
			func(k *key) { k.All = false },
			func(k *key) { k.Permissions = some(k.Permissions).Draw(t, "fewer") },
			func(k *key) { k.Workspaces = some(k.Workspaces).Draw(t, "fewer") },
			func(k *key) { k.Addresses = within(k.Addresses) },
			func(k *key) { k.Recipients = within(k.Recipients) },
			func(k *key) { k.Unasked = within(k.Unasked) },
			func(k *key) { k.Library = (k.Library + "north")[:5] },
			func(k *key) { k.HoursLeft = -1 },
		} {
			limited := w
			limit(&limited.Key)
			wantWithin(t, limited, w)
		}
	})
}
