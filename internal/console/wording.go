package console

import (
	"cmp"
	"slices"
	"strings"

	"ambit/internal/access"
	"ambit/internal/audit"
	"ambit/internal/gate"
)

// A wordedEntry is an entry of the audit log, in words for people.
type wordedEntry struct {
	audit.Entry
	What, How, Result string
	Tone              string // good, warn or bad
}

// actionWords has the actions that are no tool's. A tool's words are its title.
var actionWords = map[string]string{
	audit.SignIn:        "Sign in",
	"upload":            "Upload a file",
	"address.grant":     "Grant an address",
	"address.revoke":    "Take back an address",
	"app.approve":       "Connect an app",
	"app.remove":        "Disconnect an app",
	"app.revoke":        "End an app's sign-in",
	"app.set":           "Change an app's limits",
	"connection.add":    "Connect a mailbox",
	"connection.remove": "Remove a mailbox",
	"connection.set":    "Change a mailbox",
	"connection.test":   "Test a mailbox",
	"database.restore":  "Restore a backup",
	"draft.read":        "Read a draft",
	"drafts.list":       "List the drafts",
	"key.create":        "Make a key",
	"key.revoke":        "Revoke a key",
	"key.rotate":        "Give a key a new secret",
	"key.set":           "Change a key's limits",
	"member.invite":     "Invite someone",
	"member.join":       "Accept an invitation",
	"member.remove":     "Remove a member",
	"member.set":        "Add or change a member",
	"member.uninvite":   "Withdraw an invitation",
	"outbox.approve":    "Approve a message",
	"outbox.decline":    "Decline a message",
	"outbox.hold":       "Ask for approval",
	"outbox.list":       "List the outbox",
	"outbox.read":       "Review a message",
	"outbox.resend":     "Send a message again",
	"outbox.send":       "Hand a message to the mail server",
	"role.remove":       "Remove a role",
	"role.set":          "Add or change a role",
	"rule.run":          "Run a rule",
	"secret.rotate":     "Change the secret key",
	"user.add":          "Add a person",
	"user.default":      "Choose a default mailbox",
	"user.password":     "Change a password",
	"user.remove":       "Remove a person",
	"user.reset":        "Make a password link",
	"user.set":          "Change a person",
	"webhook.add":       "Add a webhook",
	"webhook.deliver":   "Post to a webhook",
	"webhook.remove":    "Remove a webhook",
	"webhook.set":       "Change a webhook",
	"webhook.test":      "Test a webhook",
	"workspace.add":     "Add a workspace",
	"workspace.remove":  "Remove a workspace",
	"workspace.set":     "Change a workspace",
	"POST /reindex":     "Reload the catalogue",
}

var outcomeWords = map[string]string{
	audit.OK:                           "Done",
	audit.Failed:                       "Failed",
	audit.Started:                      "Begun",
	audit.Refused:                      "Refused, for any reason",
	string(access.MissingPermission):   "Refused: beyond their role",
	string(access.MissingScope):        "Refused: beyond the key or app",
	string(access.AddressNotGranted):   "Refused: address not granted",
	string(access.RecipientNotAllowed): "Refused: recipient not allowed",
	string(access.ApprovalNeeded):      "Refused: needs approval",
	string(access.RateLimited):         "Refused: too many",
	anyOutcome:                         "Any",
}

var outcomeTones = map[string]string{audit.OK: "good", audit.Started: "warn"}

func wordOutcome(outcome string) string { return cmp.Or(outcomeWords[outcome], outcome) }

func wordEntry(e audit.Entry, tools []*gate.Tool) wordedEntry {
	return wordedEntry{Entry: e, What: wordAction(e.Action, tools), How: wordVia(e.Via), Result: wordOutcome(e.Outcome), Tone: cmp.Or(outcomeTones[e.Outcome], "bad")}
}

func wordAction(action string, tools []*gate.Tool) string {
	if i := slices.IndexFunc(tools, func(t *gate.Tool) bool { return t.Name == action }); i >= 0 {
		return tools[i].Title
	}
	if words, isKnown := actionWords[action]; isKnown {
		return words
	}
	if strings.Contains(action, " /") { // a route, which is recorded only if it is refused
		return "Use a page"
	}
	return action
}

func wordVia(via string) string {
	kind, name, _ := strings.Cut(via, " ")
	switch access.CredentialKind(kind) {
	case access.Session:
		return "in the console"
	case access.Key, access.App:
		return "with the " + kind + " “" + name + "”"
	}
	if via == "" {
		return ""
	}
	return "from the " + via
}
