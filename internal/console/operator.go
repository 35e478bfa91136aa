package console

import (
	"net/url"

	"ambit/internal/access"
	"ambit/internal/fault"
	"ambit/internal/gate"
	"ambit/internal/team"
)

const peoplePath = "/server/people"

func showPeople(v *visit, account *gate.Account) error {
	people, err := account.Admin().Team.People(v.ctx)
	if err != nil {
		return err
	}
	return v.show("people", "People", people)
}

func addPerson(v *visit, account *gate.Account) error {
	if err := account.Admin().Team.AddPerson(v.ctx, v.form.text("email"), team.PersonSettings{}); err != nil {
		return err
	}
	return v.done(peoplePath, "added")
}

func showPerson(v *visit, account *gate.Account) error {
	people, err := account.Admin().Team.People(v.ctx)
	if err != nil {
		return err
	}
	person, err := find(people, func(p team.Person) bool { return p.Email == v.query("email") })
	if err != nil {
		return err
	}
	v.form.fill(url.Values{
		"operator": tick(person.Operator),
		"disabled": tick(person.Disabled),
		"scope":    {person.Scope},
	})
	return v.show("person", person.Email, person)
}

func setPerson(v *visit, account *gate.Account) error {
	scope, err := access.ParseScope(v.form.Get("scope"))
	if err != nil {
		return fault.InField("scope", err)
	}
	if err := account.CheckScope(scope); err != nil {
		return fault.InField("scope", err)
	}
	settings := team.PersonSettings{
		Operator: new(v.form.has("operator")),
		Disabled: new(v.form.has("disabled")),
		Scope:    &scope,
	}
	if err := account.Admin().Team.SetPerson(v.ctx, v.query("email"), settings); err != nil {
		return err
	}
	return v.done(peoplePath, "saved")
}

func resetPerson(v *visit, account *gate.Account) error {
	email := v.query("email")
	token, err := account.Admin().SignIn.ResetLink(v.ctx, email)
	if err != nil {
		return err
	}
	return v.show("secret", "Password link", secretView{
		Text:  v.absolute(LinkPath(token)),
		About: "Give this to " + email + " alone. It works once, within a day. If they joined by invitation, their first reset also ends their keys and apps.",
		Back:  peoplePath,
	})
}

func removePerson(v *visit, account *gate.Account) error {
	if err := account.Admin().Team.RemovePerson(v.ctx, v.query("email")); err != nil {
		return err
	}
	return v.done(peoplePath, "removed")
}

func showWorkspaces(v *visit, account *gate.Account) error {
	workspaces, err := account.Admin().Team.Workspaces(v.ctx)
	if err != nil {
		return err
	}
	v.form.fill(url.Values{"owner": {v.person()}})
	return v.show("workspaces", "All workspaces", workspaces)
}

func addWorkspace(v *visit, account *gate.Account) error {
	if err := account.Admin().Team.AddWorkspace(v.ctx, v.form.Get("name"), v.form.text("owner")); err != nil {
		return err
	}
	return v.done("/server/workspaces", "added")
}

// findWorkspace returns the one that the query names.
func findWorkspace(v *visit, account *gate.Account) (team.Workspace, error) {
	workspaces, err := account.Admin().Team.Workspaces(v.ctx)
	if err != nil {
		return team.Workspace{}, err
	}
	return find(workspaces, func(w team.Workspace) bool { return w.Name == v.query("name") })
}

func showOperatedWorkspace(v *visit, account *gate.Account) error {
	w, err := findWorkspace(v, account)
	if err != nil {
		return err
	}
	v.form.fill(url.Values{"scope": {w.Scope}})
	return v.show("operated", "Workspace "+w.Name, w)
}

func setOperatedWorkspace(v *visit, account *gate.Account) error {
	scope, err := access.ParseScope(v.form.Get("scope"))
	if err == nil {
		err = account.CheckScope(scope)
	}
	if err != nil {
		return fault.InField("scope", err)
	}
	if err := account.Admin().Team.SetSlice(v.ctx, v.query("name"), scope); err != nil {
		return err
	}
	return v.done("/server/workspaces", "saved")
}
