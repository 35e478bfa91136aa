package console

import (
	"slices"
	"time"

	"ambit/internal/audit"
	"ambit/internal/fault"
	"ambit/internal/gate"
)

const auditRows = 100

type auditView struct {
	Entries []audit.Entry // newest first
	Older   string        // the time before which there may be more
}

func showAudit(v *visit, w *gate.Workspace) error {
	before, _ := time.Parse(time.RFC3339Nano, v.query("before")) // the zero time picks the newest entries
	entries, err := w.Audit.List(v.ctx, audit.Filter{Before: before, Limit: auditRows})
	if err != nil {
		return err
	}
	var older string
	if len(entries) == auditRows {
		older = entries[0].At.Format(time.RFC3339Nano)
	}
	slices.Reverse(entries)
	return v.show("audit", "Audit log", auditView{Entries: entries, Older: older})
}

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
