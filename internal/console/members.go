package console

import (
	"net/url"
	"slices"

	"ambit/internal/access"
	"ambit/internal/fault"
	"ambit/internal/gate"
	"ambit/internal/signin"
	"ambit/internal/team"
)

func membersPath(w *gate.Workspace) string { return workspacePath(w.Ceiling) + "/members" }

func memberPath(w *gate.Workspace, email string) string {
	return workspacePath(w.Ceiling) + "/member?email=" + url.QueryEscape(email)
}

// givableRoles returns the names of the roles that the person may hand out.
func givableRoles(v *visit, w *gate.Workspace) ([]string, error) {
	roles, err := w.Account.Admin().Team.Roles(v.ctx, w.Ceiling.Name())
	if err != nil {
		return nil, err
	}
	var names []string
	for _, role := range roles {
		if w.Ceiling.RequireAtLeast(role.Held(), nil) == nil {
			names = append(names, role.Name)
		}
	}
	return names, nil
}

type membersView struct {
	Members     []team.Member
	Invitations []signin.Link
	Roles       []string
}

func showMembers(v *visit, w *gate.Workspace) error {
	admin := w.Account.Admin()
	members, err := admin.Team.Members(v.ctx, w.Ceiling.Name())
	if err != nil {
		return err
	}
	invitations, err := admin.SignIn.Invitations(v.ctx, w.Ceiling.Name())
	if err != nil {
		return err
	}
	roles, err := givableRoles(v, w)
	if err != nil {
		return err
	}
	return v.show("members", "Members", membersView{Members: members, Invitations: invitations, Roles: roles})
}

func invite(v *visit, w *gate.Workspace) error {
	grants, err := v.form.patterns("addresses")
	if err != nil {
		return err
	}
	email := v.form.text("email")
	token, err := w.Account.Admin().SignIn.Invite(v.ctx, w.Ceiling.Name(), email, v.form.Get("role"), grants)
	if err != nil {
		return err
	}
	return v.show("secret", "Invitation", secretView{
		Text:  v.absolute(LinkPath(token)),
		About: "Send this to " + email + " yourself. It works once, within 7 days, for whoever opens it.",
		Back:  membersPath(w),
	})
}

func uninvite(v *visit, w *gate.Workspace) error {
	if err := w.Account.Admin().SignIn.Uninvite(v.ctx, w.Ceiling.Name(), v.query("email")); err != nil {
		return err
	}
	return v.done(membersPath(w), "removed")
}

type memberView struct {
	Member team.Member
	Roles  []string // nil if the member's role holds more than the person's own
}

func showMember(v *visit, w *gate.Workspace) error {
	members, err := w.Account.Admin().Team.Members(v.ctx, w.Ceiling.Name())
	if err != nil {
		return err
	}
	member, err := find(members, func(m team.Member) bool { return m.Email == v.query("email") })
	if err != nil {
		return err
	}
	roles, err := givableRoles(v, w)
	if err != nil {
		return err
	}
	if !slices.Contains(roles, member.Role) {
		roles = nil
	}
	values := askingFields(member.Asking)
	values.Set("role", member.Role)
	v.form.fill(values)
	return v.show("member", member.Email, memberView{Member: member, Roles: roles})
}

// changeMember serves each form of a member's page.
func changeMember(v *visit, w *gate.Workspace) error {
	email := v.query("email")
	switch {
	case v.form.has("revoke"):
		return revokeAddress(v, w, email)
	case v.form.has("address"):
		return grantAddress(v, w, email)
	case v.form.has("ask-first-except"):
		return setMemberAsking(v, w, email)
	default:
		return setMemberRole(v, w, email)
	}
}

func revokeAddress(v *visit, w *gate.Workspace, email string) error {
	pattern := access.Pattern(v.form.Get("revoke"))
	if _, err := w.Account.Admin().Team.RevokeAddress(v.ctx, w.Ceiling.Name(), email, pattern); err != nil {
		return err
	}
	return v.done(memberPath(w, email), "saved")
}

func grantAddress(v *visit, w *gate.Workspace, email string) error {
	pattern, err := access.ParsePattern(v.form.Get("address"))
	if err != nil {
		return fault.InField("address", err)
	}
	if err := w.Account.Admin().Team.GrantAddress(v.ctx, w.Ceiling.Name(), email, pattern); err != nil {
		return err
	}
	return v.done(memberPath(w, email), "saved")
}

func setMemberRole(v *visit, w *gate.Workspace, email string) error {
	if err := w.Account.Admin().Team.SetMember(v.ctx, w.Ceiling.Name(), email, v.form.Get("role")); err != nil {
		return err
	}
	if email == v.person() {
		return v.done(workspacePath(w.Ceiling), "saved") // their new role may not open the member's page
	}
	return v.done(memberPath(w, email), "saved")
}

func setMemberAsking(v *visit, w *gate.Workspace, email string) error {
	unasked, err := readUnasked(v.form)
	if err != nil {
		return err
	}
	if unasked == nil {
		unasked = access.Patterns{access.Anyone}
	}
	if err := w.Account.Admin().Team.SetMembership(v.ctx, w.Ceiling.Name(), email, team.Membership{Unasked: unasked}); err != nil {
		return err
	}
	return v.done(memberPath(w, email), "saved")
}

func removeMember(v *visit, w *gate.Workspace) error {
	email := v.query("email")
	if err := w.Account.Admin().Team.RemoveMember(v.ctx, w.Ceiling.Name(), email); err != nil {
		return err
	}
	if email == v.person() {
		return v.done(appsPath, "removed") // they have left the workspace
	}
	return v.done(membersPath(w), "removed")
}
