// Package tool declares each tool once, and holds what derives from the
// declarations: the two gates, [List] and [Call], and the reference page. It
// knows nothing of MCP's wire format.
package tool

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"ambit/internal/access"
	"ambit/internal/catalogue"
	"ambit/internal/mail"
	"ambit/internal/team"
)

// A Caller is who a tool acts for, as resolved for one request.
type Caller struct {
	Ceiling   access.Ceiling
	Catalogue *catalogue.View // made from Ceiling
	Domains
	Native Features

	// ListsEveryMailbox is for a client whose list of tools may not change with the active connection.
	ListsEveryMailbox bool

	// TooFast is set if the credential is past its rate. Any other refusal comes first.
	TooFast *access.Refusal
}

// A request is one call that has passed the gate.
type request struct {
	*Caller
	audit   team.Call // its Mailbox is the one acted on, and a tool adds the Detail
	failure error     // for the audit log, of a call whose result says that part of it failed
}

// start records a call that is about to change something.
func (r *request) start(ctx context.Context) error { return r.Team.Start(ctx, &r.audit) }

func (r *request) connection() string { return r.audit.Mailbox.Address() }

// Features are the parts of MCP that a client has for itself, and so needs no
// mirror tools for.
type Features struct{ Resources, Prompts bool }

// A Tool is one declaration.
type Tool struct {
	Info
	Input  *jsonschema.Schema
	Output *jsonschema.Schema // nil if it may return a [Document]

	needs requirement
	run   func(context.Context, *request, json.RawMessage) (any, error)
}

// Info is what a client is told of a tool.
type Info struct {
	Name, Title, Description string
	ReadOnly                 bool
	Idempotent               bool // to repeat a call changes nothing more
	Destructive              bool // it can undo what someone did, or do what cannot be undone
	OpenWorld                bool // it brings in strangers' words, or reaches them

	mirrors Features
	audited bool // each call is recorded, as it is for any tool that needs a mailbox
}

// A Document is a result that reaches the model as it is. Any other result is
// data, and is sent both as structured content and as JSON text.
type Document struct {
	Text   []string
	Images []Image
}

// An Image is one that models take.
type Image struct {
	MIMEType string
	Content  []byte
}

// isImage reports whether models take a file as an image.
func isImage(mimeType string, size int) bool {
	return size <= 5<<20 && slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mimeType)
}

// A requirement is what a caller must have. The zero one is the strictest that
// names no permission: to be signed in.
type requirement struct{ permissions []access.Permission }

// mailbox reports whether r is checked on the mailbox that a call acts on.
func (r requirement) mailbox() bool {
	return slices.ContainsFunc(r.permissions, func(p access.Permission) bool { return !p.IsServerWide() })
}

var signedIn = requirement{}

func needs(first access.Permission, more ...access.Permission) requirement {
	return requirement{append([]access.Permission{first}, more...)}
}

func declare[In, Out any](r requirement, info Info, handle func(context.Context, *request, In) (Out, error)) *Tool {
	t := &Tool{Info: info, needs: r, Input: flatSchema[In]()}
	if out := reflect.TypeFor[Out](); out != reflect.TypeFor[Document]() && out.Kind() != reflect.Interface {
		t.Output = flatSchema[Out]()
	}
	t.run = func(ctx context.Context, c *request, arguments json.RawMessage) (any, error) {
		in, err := decode[In](t.Input, arguments, !t.ReadOnly)
		if err != nil {
			return nil, err
		}
		return handle(ctx, c, in)
	}
	return t
}

// declareOnMailbox declares a tool that gets a handle on the mailbox that the gate checked.
func declareOnMailbox[In, Out any](r requirement, info Info, handle func(context.Context, *request, *mail.Mailbox, In) (Out, error)) *Tool {
	return declare(r, info, func(ctx context.Context, r *request, in In) (out Out, err error) {
		box, err := r.Mail.Open(ctx, r.audit.Mailbox)
		if err != nil {
			return out, err
		}
		return handle(ctx, r, box, in)
	})
}

var all []*Tool

// init breaks a cycle: whoAmI reads the list that holds it.
func init() {
	all = []*Tool{
		searchSkills, listResources, readResource, listPrompts, getPrompt, whoAmI, getConnections, setActiveConnection,
		listFolders, listThreads, getThread, readAttachment, getAttachment, updateThreads,
		sendEmail, replyToEmail, forwardEmail, getSendStatus, saveDraft, deleteDraft, sendDraft,
		listTemplates, saveTemplate, deleteTemplate, sendWithTemplate, listRules, testRule, createRule, updateRule, deleteRule,
	}
}

// All returns every tool, whoever may use it.
func All() []*Tool { return slices.Clone(all) }

// Permissions returns those that a caller of t must have.
func (t *Tool) Permissions() []access.Permission { return slices.Clone(t.needs.permissions) }
