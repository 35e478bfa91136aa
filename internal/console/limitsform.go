package console

import (
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"ambit/internal/access"
	"ambit/internal/fault"
	"ambit/internal/gate"
	"ambit/internal/team"
)

// A limitsView is the form for the limits of a key or an app.
type limitsView struct {
	Presets     []access.Preset
	Permissions []access.Permission
	Workspaces  []access.Workspace
	Addresses   []string
	Scopes      []string // to suggest
	Lives       []life
	MayOperate  bool
	Reach       reach
}

// A life is one choice of when a credential expires.
type life struct{ Value, Label string }

// A reach is what the limits in the form would give now.
type reach struct {
	Tools     []*gate.Tool
	Mailboxes []access.Mailbox
	AsksFirst bool   // in every mailbox that it may send from
	Problem   string // with the form, which then gives nothing
}

// limitsForm fills the form from a credential, which is zero for a new one.
func limitsForm(v *visit, account *gate.Account, c team.Credential) (limitsView, error) {
	ceiling := account.Self.Ceiling
	if c.ID == "" {
		c = newCredential(ceiling)
	}
	v.form.fill(limitFields(c))
	reach, err := reachOfForm(v, account)
	if err != nil {
		return limitsView{}, err
	}
	return limitsView{
		Presets:     access.Presets(),
		Permissions: access.ClientPermissions().List(),
		Workspaces:  ceiling.Workspaces(),
		Addresses:   addressChoices(v.form, ceiling),
		Scopes:      scopeSuggestions(account),
		Lives:       lifeChoices(c),
		Reach:       reach,
	}, nil
}

// keyLimitsForm is [limitsForm] for a key.
func keyLimitsForm(v *visit, account *gate.Account, key team.Credential) (limitsView, error) {
	limits, err := limitsForm(v, account, key)
	if err != nil {
		return limitsView{}, err
	}
	limits.MayOperate = account.Self.Ceiling.Has(access.ServerOperate)
	return limits, nil
}

// newCredential returns what the form first proposes: the safest preset, in all of the person's workspaces.
func newCredential(ceiling access.Ceiling) team.Credential {
	c := team.Credential{Addresses: []string{anyone}, Recipients: []string{anyone}}
	for _, p := range access.Presets()[0].Limit.Names() {
		c.Permissions = append(c.Permissions, string(p))
	}
	for _, w := range ceiling.Workspaces() {
		c.Workspaces = append(c.Workspaces, w.Name())
	}
	return c
}

const anyone = string(access.Anyone)

// limitFields is the inverse of [readKeyLimits].
func limitFields(c team.Credential) url.Values {
	values := url.Values{
		"preset":    {"custom"},
		"workspace": c.Workspaces,
		"addresses": {"all"},
		"write-to":  {"anyone"},
		"scope":     {c.Scope},
	}

	limit := storedPermissions(c.Permissions)
	values["operate"] = tick(limit.Named.Has(access.ServerOperate))
	limit.Named = limit.Named.Without(access.ServerOperate)
	maps.Copy(values, askingFields(c.Asking))
	if preset, isPreset := presetOf(limit); isPreset && !c.AsksFirst {
		values.Set("preset", preset.ID)
	}
	if c.AsksFirst && limit.FollowsRole {
		values.Set("preset", askingPreset)
	}
	for _, p := range limit.Named.List() {
		values.Add("permission", string(p))
	}

	if !slices.Contains(c.Addresses, anyone) {
		values.Set("addresses", "some")
		values["address"] = c.Addresses
	}
	if !slices.Contains(c.Recipients, anyone) {
		values.Set("write-to", "some")
		values.Set("recipients", strings.Join(c.Recipients, ", "))
	}

	switch {
	case time.Now().Before(c.Expires):
		values.Set("expires", c.Expires.Format(time.RFC3339))
	case !c.Expires.IsZero():
		values.Set("expires", "30") // so that saving an expired credential does not make it last for ever
	}
	return values
}

// addressChoices returns the addresses that the person may send as, and any pattern that the form holds already.
func addressChoices(f *form, ceiling access.Ceiling) []string {
	choices := slices.Clone(f.values["address"])
	for _, m := range ceiling.Mailboxes() {
		choices = append(choices, m.Senders()...)
	}
	slices.Sort(choices)
	return slices.Compact(choices)
}

// scopeSuggestions returns none for a person who has no slice of the catalogue.
func scopeSuggestions(account *gate.Account) []string {
	view, err := account.Catalogue()
	if err != nil {
		return nil
	}
	var scopes []string
	for _, library := range view.Facets().Libraries {
		scopes = append(scopes, "library="+library)
	}
	return scopes
}

func lifeChoices(c team.Credential) []life {
	choices := []life{
		{Value: "", Label: "Never"},
		{Value: "30", Label: "In 30 days"},
		{Value: "90", Label: "In 90 days"},
		{Value: "365", Label: "In a year"},
	}
	if time.Now().Before(c.Expires) {
		choices = append(choices, life{Value: c.Expires.Format(time.RFC3339), Label: "As it is: " + when(c.Expires)})
	}
	return choices
}

// asksForPreview reports whether a form was sent only to see what its limits would give. A browser without JavaScript does that.
func (f *form) asksForPreview() bool { return f.has("preview") }

// reachOfForm asks the real gate what it would list. A mistake in the form is no error, since the form is still being filled in.
func reachOfForm(v *visit, account *gate.Account) (reach, error) {
	limits, err := readLimits(v.form, account)
	if fault.IsHidden(err) {
		return reach{}, err
	}
	if err != nil {
		return reach{Problem: sentence(fault.Text(err))}, nil
	}
	ceiling, err := account.Admin().Team.Preview(v.ctx, limits)
	if err != nil {
		return reach{}, err
	}
	sending := slices.DeleteFunc(ceiling.Mailboxes(), func(m access.Mailbox) bool { return !m.Has(access.EmailsSend) })
	sendsFreely := slices.ContainsFunc(sending, func(m access.Mailbox) bool { return !m.Workspace().Unasked().AsksFirst() })
	return reach{Tools: v.site.toolsFor(ceiling), Mailboxes: ceiling.Mailboxes(), AsksFirst: len(sending) > 0 && !sendsFreely}, nil
}

// showPreview draws only the part of the form that the page's script keeps up to date.
func showPreview(v *visit, account *gate.Account) error {
	reach, err := reachOfForm(v, account)
	if err != nil {
		return err
	}
	return v.draw("credential", "reach", "", credentialView{Limits: limitsView{Reach: reach}})
}

// storedPermissions reads the permissions of a credential. Any that it cannot read allow nothing.
func storedPermissions(names []string) access.PermissionLimit {
	limit, _ := access.ParsePermissionLimit(strings.Join(names, ","))
	return limit
}

func presetOf(limit access.PermissionLimit) (access.Preset, bool) {
	for _, preset := range access.Presets() {
		if preset.Limit == limit {
			return preset, true
		}
	}
	return access.Preset{}, false
}

func describePermissions(names []string) string {
	limit := storedPermissions(names)
	if preset, isPreset := presetOf(limit); isPreset {
		return preset.Name
	}
	var labels []string
	if limit.FollowsRole {
		labels = append(labels, "Everything my role allows")
	}
	for _, p := range limit.Named.List() {
		labels = append(labels, p.Label())
	}
	if len(labels) == 0 {
		return "Nothing"
	}
	return strings.Join(labels, ", ")
}
