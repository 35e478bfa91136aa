package console

import (
	"net/url"
	"strings"

	"ambit/internal/access"
	"ambit/internal/fault"
	"ambit/internal/gate"
	"ambit/internal/team"
)

func rolesPath(w *gate.Workspace) string { return workspacePath(w.Ceiling) + "/roles" }

func showRoles(v *visit, w *gate.Workspace) error {
	roles, err := w.Account.Admin().Team.Roles(v.ctx, w.Ceiling.Name())
	if err != nil {
		return err
	}
	return v.show("roles", "Roles", roles)
}

type roleView struct {
	Name        string // "" for a new role
	Permissions []access.Permission
}

// showRole shows the form of the role that the query names, or of a new one.
func showRole(v *visit, w *gate.Workspace) error {
	data := roleView{Name: v.query("name"), Permissions: access.RolePermissions().List()}
	if data.Name == "" {
		return v.show("role", "New role", data)
	}
	roles, err := w.Account.Admin().Team.Roles(v.ctx, w.Ceiling.Name())
	if err != nil {
		return err
	}
	role, err := find(roles, func(r team.Role) bool { return strings.EqualFold(r.Name, data.Name) })
	if err != nil {
		return err
	}
	values := url.Values{}
	for _, p := range role.Permissions {
		values.Add("permission", string(p))
	}
	v.form.fill(values)
	return v.show("role", data.Name, data)
}

// saveRole changes the role that the query names, or adds the one that the form names.
func saveRole(v *visit, w *gate.Workspace) error {
	permissions, err := access.ParsePermissions(v.form.ticked("permission"), access.RolePermissions())
	if err != nil {
		return fault.InField("permissions", err)
	}
	admin := w.Account.Admin().Team
	if name := v.query("name"); name != "" {
		err = admin.SetRole(v.ctx, w.Ceiling.Name(), name, permissions)
	} else {
		err = admin.AddRole(v.ctx, w.Ceiling.Name(), v.form.text("name"), permissions)
	}
	if err != nil {
		return err
	}
	return v.done(rolesPath(w), "saved")
}

func removeRole(v *visit, w *gate.Workspace) error {
	if err := w.Account.Admin().Team.RemoveRole(v.ctx, w.Ceiling.Name(), v.query("name")); err != nil {
		return err
	}
	return v.done(rolesPath(w), "removed")
}
