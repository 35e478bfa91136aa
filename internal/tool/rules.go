package tool

import (
	"context"
	"errors"
	"fmt"

	"ambit/internal/access"
	"ambit/internal/mail"
	"ambit/internal/mail/rule"
)

type rulesOutput struct {
	Connection string      `json:"connection"`
	Rules      []rule.Rule `json:"rules"`
}

var listRules = declareOnMailbox(needs(access.RulesRead), Info{
	Name: "listRules", Title: "List rules", ReadOnly: true,
	Description: "List a mailbox's rules for new mail, and why any is paused.",
}, func(ctx context.Context, r *request, box *mail.Mailbox, _ onConnection) (rulesOutput, error) {
	rules, err := r.Rules.List(ctx, box)
	return rulesOutput{r.connection(), rules}, err
})

type testRuleInput struct {
	RuleID string  `json:"ruleId,omitempty"`
	Query  *string `json:"query,omitempty"`
	onConnection
}

type testRuleOutput struct {
	Connection string `json:"connection"`
	mail.Status
	Notice  string         `json:"notice"`
	Rule    *rule.Rule     `json:"rule,omitempty"`
	Threads []mail.Summary `json:"threads"`
	More    bool           `json:"more"`
}

var testRule = declareOnMailbox(needs(access.RulesRead, access.ThreadsRead), Info{
	Name: "testRule", Title: "Try a rule", ReadOnly: true, OpenWorld: true,
	Description: "Show the newest inbox threads that a rule or a query matches. It changes nothing.",
}, func(ctx context.Context, r *request, box *mail.Mailbox, in testRuleInput) (out testRuleOutput, err error) {
	r.audit.Detail, out = in.RuleID, testRuleOutput{Connection: r.connection(), Status: box.Status(), Notice: untrusted}
	if in.RuleID != "" {
		found, err := r.Rules.Get(ctx, box, in.RuleID)
		if err != nil {
			return out, err
		}
		if out.Rule = &found; in.Query == nil || *in.Query == "" {
			in.Query = &found.Query
		}
	} else if in.Query == nil {
		return out, errors.New("give ruleId or query")
	}
	threads, next, err := box.Threads(ctx, mail.Listing{Folder: "inbox", Query: *in.Query, AsRule: true})
	out.Threads, out.More = threads, next != ""
	return out, err
})

type createRuleInput struct {
	Name    string       `json:"name"`
	Query   string       `json:"query" jsonschema:"As for listThreads, but not within attachments. Empty matches all."`
	Actions rule.Actions `json:"actions"`
	From    string       `json:"from,omitempty"`
	onConnection
}

type ruleOutput struct {
	Connection string `json:"connection"`
	rule.Rule
}

// saveRule records a call before it saves a rule, and then what the rule does.
func (r *request) saveRule(ctx context.Context, save func() (rule.Rule, error)) (ruleOutput, error) {
	if err := r.start(ctx); err != nil {
		return ruleOutput{}, err
	}
	saved, err := save()
	if err == nil {
		r.audit.Detail = fmt.Sprintf("%s %q %s %s", saved.ID, saved.Name, saved.Status, saved.Actions)
	}
	return ruleOutput{r.connection(), saved}, err
}

var createRule = declareOnMailbox(needs(access.RulesWrite), Info{
	Name: "createRule", Title: "Create a rule", OpenWorld: true,
	Description: "Create a rule that acts once on each new inbox message that matches. It acts as you, so each action needs the permission that it would as a call.",
}, func(ctx context.Context, r *request, box *mail.Mailbox, in createRuleInput) (ruleOutput, error) {
	return r.saveRule(ctx, func() (rule.Rule, error) {
		return r.Rules.Create(ctx, box, rule.Edit{Name: &in.Name, Query: &in.Query, From: &in.From, Actions: &in.Actions})
	})
})

type updateRuleInput struct {
	RuleID  string        `json:"ruleId"`
	Name    *string       `json:"name,omitempty"`
	Query   *string       `json:"query,omitempty"`
	Actions *rule.Actions `json:"actions,omitempty"`
	From    *string       `json:"from,omitempty"`
	Enabled *bool         `json:"enabled,omitempty"`
	onConnection
}

var updateRule = declareOnMailbox(needs(access.RulesWrite), Info{
	Name: "updateRule", Title: "Change a rule", Destructive: true, Idempotent: true, OpenWorld: true,
	Description: "Change a rule, which then acts as you. Actions replace all that it had.",
}, func(ctx context.Context, r *request, box *mail.Mailbox, in updateRuleInput) (ruleOutput, error) {
	r.audit.Detail = in.RuleID
	return r.saveRule(ctx, func() (rule.Rule, error) {
		return r.Rules.Update(ctx, box, in.RuleID, rule.Edit{Name: in.Name, Query: in.Query, From: in.From, Actions: in.Actions, Enabled: in.Enabled})
	})
})

type deleteRuleInput struct {
	RuleID string `json:"ruleId"`
	onConnection
}

var deleteRule = declareOnMailbox(needs(access.RulesWrite), Info{
	Name: "deleteRule", Title: "Delete a rule", Destructive: true, Idempotent: true, Description: "Delete a rule.",
}, func(ctx context.Context, r *request, box *mail.Mailbox, in deleteRuleInput) (deletedOutput, error) {
	return r.delete(ctx, in.RuleID, func() error { return r.Rules.Delete(ctx, box, in.RuleID) })
})
