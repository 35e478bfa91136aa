package tool

import (
	"context"

	"ambit/internal/access"
	"ambit/internal/fault"
	"ambit/internal/gate"
	"ambit/internal/mail"
	"ambit/internal/mail/template"
)

func templateTools() []*gate.Tool {
	return []*gate.Tool{
		gate.MailboxTool(listTemplates, gate.Info{
			Name:        "listTemplates",
			Title:       "List templates",
			Description: "List the email templates of a mailbox's workspace, with their variables.",
			Needs:       needs(access.TemplatesRead),
			ReadOnly:    true,
		}),
		gate.MailboxTool(saveTemplate, gate.Info{
			Name:        "saveTemplate",
			Title:       "Save a template",
			Description: "Add or replace an email template of the workspace. Write a variable as {{ name }}.",
			Needs:       needs(access.TemplatesWrite),
			Destructive: true,
			Idempotent:  true,
		}),
		gate.MailboxTool(deleteTemplate, gate.Info{
			Name:        "deleteTemplate",
			Title:       "Delete a template",
			Description: "Delete an email template.",
			Needs:       needs(access.TemplatesWrite),
			Destructive: true,
			Idempotent:  true,
		}),
		gate.MailboxTool(sendWithTemplate, gate.Info{
			Name:        "sendWithTemplate",
			Title:       "Send a template",
			Description: "Send an email made from a template, with a value for each of its variables.",
			Needs:       needs(access.EmailsSend),
			Destructive: true,
			OpenWorld:   true,
		}),
	}
}

// templatesSize is how many bytes of text and HTML a list of templates shows.
const templatesSize = 30_000

type templatesInput struct {
	Name string `json:"name,omitempty" jsonschema:"Show only this one, whole."`
	onConnection
}

type shownTemplate struct {
	template.Template
	Variables []string `json:"variables"`
	Abridged  bool     `json:"abridged,omitempty"` // its text and HTML are left out
}

type templatesOutput struct {
	Connection string          `json:"connection"`
	Templates  []shownTemplate `json:"templates"`
}

func listTemplates(ctx context.Context, box *gate.Mailbox, in templatesInput) (templatesOutput, error) {
	if in.Name != "" {
		t, err := box.Templates.Get(ctx, in.Name)
		if err != nil {
			return templatesOutput{}, err
		}
		whole := shownTemplate{Template: t, Variables: t.Variables()}
		return templatesOutput{Connection: box.Address(), Templates: []shownTemplate{whole}}, nil
	}
	all, err := box.Templates.List(ctx)
	if err != nil {
		return templatesOutput{}, err
	}
	return templatesOutput{Connection: box.Address(), Templates: abridge(all)}, nil
}

// abridge leaves out the text and the HTML of each template that the list has no room for.
func abridge(all []template.Template) []shownTemplate {
	list := []shownTemplate{}
	room := templatesSize
	for _, t := range all {
		shown := shownTemplate{Template: t, Variables: t.Variables()}
		size := len(t.Text) + len(t.HTML)
		if size <= room {
			room -= size
		} else {
			shown.Abridged = true
			shown.Text = ""
			shown.HTML = ""
		}
		list = append(list, shown)
	}
	return list
}

type saveTemplateInput struct {
	template.Template
	onConnection
}

func (in saveTemplateInput) Detail() string { return in.Name }

type saveTemplateOutput struct {
	Connection string   `json:"connection"`
	Name       string   `json:"name"`
	Variables  []string `json:"variables"`
}

func saveTemplate(ctx context.Context, box *gate.Mailbox, in saveTemplateInput) (saveTemplateOutput, error) {
	if err := box.Templates.Save(ctx, in.Template); err != nil {
		return saveTemplateOutput{}, err
	}
	return saveTemplateOutput{Connection: box.Address(), Name: in.Name, Variables: in.Variables()}, nil
}

type deleteTemplateInput struct {
	Name string `json:"name"`
	onConnection
}

func (in deleteTemplateInput) Detail() string { return in.Name }

func deleteTemplate(ctx context.Context, box *gate.Mailbox, in deleteTemplateInput) (deletedOutput, error) {
	err := box.Templates.Delete(ctx, in.Name)
	return deletedOutput{Connection: box.Address(), Deleted: in.Name}, err
}

type sendTemplateInput struct {
	Template  string            `json:"template"`
	To        []string          `json:"to"`
	Variables map[string]string `json:"variables,omitempty"`
	sender
	copies
	once
	onConnection
}

func (in sendTemplateInput) Detail() string { return in.Template }

func sendWithTemplate(ctx context.Context, box *gate.Mailbox, in sendTemplateInput) (sendOutput, error) {
	if in.Template == "" {
		return sendOutput{}, fault.Invalid("the template is empty: give the name of one")
	}
	sending := mail.Sending{
		Letter:         mail.Letter{From: in.From, To: in.To, Cc: in.Cc, Bcc: in.Bcc},
		IdempotencyKey: in.IdempotencyKey,
		Template:       in.Template,
		Variables:      in.Variables,
	}
	return send(ctx, box, sending, nil)
}
