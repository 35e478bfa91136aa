package console

import (
	"cmp"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"ambit/internal/gate"
	"ambit/internal/mail/rule"
)

// ruleID returns the id in the query, or "" for a new rule.
func ruleID(v *visit) string { return v.query("id") }

// newRuleOr is the recording of a route that serves both a new rule and one that exists.
func newRuleOr(ofNew, ofExisting recording) recording {
	return func(v *visit) gate.Action {
		if ruleID(v) == "" {
			return ofNew(v)
		}
		return ofExisting(v)
	}
}

func rulesPath(box *gate.Mailbox) string { return mailboxPath(box.Ceiling) + "/rules" }

func showRules(v *visit, box *gate.Mailbox) error {
	rules, err := box.Rules.List(v.ctx)
	if err != nil {
		return err
	}
	return v.show("rules", "Rules", rules)
}

func describeActions(a rule.Actions) string {
	var does []string
	if a.ReplyWithTemplate != "" {
		does = append(does, "replies with the template "+a.ReplyWithTemplate)
	}
	if len(a.ForwardTo) > 0 {
		does = append(does, "forwards to "+strings.Join(a.ForwardTo, ", "))
	}
	if a.Read != nil {
		does = append(does, either(*a.Read, "marks read", "marks unread"))
	}
	if a.Starred != nil {
		does = append(does, either(*a.Starred, "adds a star", "takes the star off"))
	}
	if len(a.AddLabels) > 0 {
		does = append(does, "labels "+strings.Join(a.AddLabels, ", "))
	}
	if a.MoveTo != "" {
		does = append(does, "moves to "+a.MoveTo)
	}
	return sentence(strings.Join(does, "; "))
}

func either(isOn bool, on, off string) string {
	if isOn {
		return on
	}
	return off
}

func showRule(v *visit, box *gate.Mailbox) error {
	var r rule.Rule
	if id := ruleID(v); id != "" {
		var err error
		r, err = box.Rules.Get(v.ctx, id)
		if err != nil {
			return err
		}
	}
	v.form.fill(ruleFields(r))
	return v.show("rule", cmp.Or(r.Name, "New rule"), r)
}

// ruleFields is the inverse of [readRule].
func ruleFields(r rule.Rule) url.Values {
	return url.Values{
		"name":              {r.Name},
		"query":             {r.Query},
		"from":              {r.From},
		"read":              {formatFlag(r.Actions.Read)},
		"starred":           {formatFlag(r.Actions.Starred)},
		"addLabels":         {strings.Join(r.Actions.AddLabels, ", ")},
		"moveTo":            {r.Actions.MoveTo},
		"forwardTo":         {strings.Join(r.Actions.ForwardTo, ", ")},
		"replyWithTemplate": {r.Actions.ReplyWithTemplate},
	}
}

func readRule(f *form) rule.Edit {
	isSeparator := func(r rune) bool { return r == ',' || r == ';' } // not a space, since a recipient may have a name
	return rule.Edit{
		Name:  new(f.text("name")),
		Query: new(f.text("query")),
		From:  new(f.text("from")),
		Actions: &rule.Actions{
			Read:              parseFlag(f.Get("read")),
			Starred:           parseFlag(f.Get("starred")),
			AddLabels:         f.list("addLabels"),
			MoveTo:            f.text("moveTo"),
			ForwardTo:         strings.FieldsFunc(f.text("forwardTo"), isSeparator),
			ReplyWithTemplate: f.text("replyWithTemplate"),
		},
	}
}

// formatFlag returns "" for a flag that a rule leaves as it is.
func formatFlag(flag *bool) string {
	if flag == nil {
		return ""
	}
	return strconv.FormatBool(*flag)
}

func parseFlag(text string) *bool {
	isOn, err := strconv.ParseBool(text)
	if err != nil {
		return nil
	}
	return &isOn
}

func saveRule(v *visit, box *gate.Mailbox) error {
	if ruleID(v) != "" {
		return updateRule(v, box, readRule(v.form))
	}
	saved, err := box.Rules.Create(v.ctx, readRule(v.form))
	if err != nil {
		return err
	}
	return finishSavingRule(v, box, saved)
}

func switchRule(v *visit, box *gate.Mailbox) error {
	return updateRule(v, box, rule.Edit{Enabled: new(v.form.has("on"))})
}

func updateRule(v *visit, box *gate.Mailbox, edit rule.Edit) error {
	saved, err := box.Rules.Update(v.ctx, ruleID(v), edit)
	if err != nil {
		return err
	}
	return finishSavingRule(v, box, saved)
}

// finishSavingRule tells the audit log what the rule now does, as the tools that save a rule do.
func finishSavingRule(v *visit, box *gate.Mailbox, saved rule.Rule) error {
	box.Report.SetDetail(fmt.Sprintf("%s %q %s %s", saved.ID, saved.Name, saved.Status, saved.Actions))
	return v.done(rulesPath(box), "saved")
}

func deleteRule(v *visit, box *gate.Mailbox) error {
	if err := box.Rules.Delete(v.ctx, ruleID(v)); err != nil {
		return err
	}
	return v.done(rulesPath(box), "removed")
}
