package console

import (
	"cmp"
	"net/url"

	"ambit/internal/gate"
	"ambit/internal/mail/template"
)

// templateName returns the name in the query, which is that of a template that exists, or else the name in the form.
func templateName(v *visit) string { return cmp.Or(v.query("name"), v.form.Get("name")) }

func templatesPath(w *gate.Workspace) string { return workspacePath(w.Ceiling) + "/templates" }

func showTemplates(v *visit, w *gate.Workspace) error {
	all, err := w.Templates.List(v.ctx)
	if err != nil {
		return err
	}
	return v.show("templates", "Templates", all)
}

// showTemplate shows the form of the template that the query names, or of a new one.
func showTemplate(v *visit, w *gate.Workspace) error {
	name := v.query("name")
	if name == "" {
		return v.show("template", "New template", template.Template{})
	}
	t, err := w.Templates.Get(v.ctx, name)
	if err != nil {
		return err
	}
	v.form.fill(url.Values{"subject": {t.Subject}, "text": {t.Text}, "html": {t.HTML}})
	return v.show("template", t.Name, t)
}

// saveTemplate replaces the template that the query names, or adds the one that the form names.
func saveTemplate(v *visit, w *gate.Workspace) error {
	t := template.Template{
		Name:    templateName(v),
		Subject: v.form.Get("subject"),
		Text:    v.form.lines("text"),
		HTML:    v.form.lines("html"),
	}
	save := w.Templates.Save
	if v.query("name") == "" {
		save = w.Templates.Add
	}
	if err := save(v.ctx, t); err != nil {
		return err
	}
	return v.done(templatesPath(w), "saved")
}

func deleteTemplate(v *visit, w *gate.Workspace) error {
	if err := w.Templates.Delete(v.ctx, templateName(v)); err != nil {
		return err
	}
	return v.done(templatesPath(w), "removed")
}
