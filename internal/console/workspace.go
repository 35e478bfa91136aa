package console

import (
	"ambit/internal/fault"
	"ambit/internal/gate"
)

func showWorkspaceSettings(v *visit, _ *gate.Workspace) error {
	return v.show("workspace", "Settings", nil)
}

func removeWorkspace(v *visit, w *gate.Workspace) error {
	if v.form.text("name") != w.Ceiling.Name() {
		return fault.InField("name", fault.Invalid("type the name of the workspace to remove it"))
	}
	if err := w.Account.Admin().Team.RemoveWorkspace(v.ctx, w.Ceiling.Name()); err != nil {
		return err
	}
	return v.done(appsPath, "removed")
}
