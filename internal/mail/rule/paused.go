package rule

import (
	"context"
	"fmt"

	"ambit/internal/connection"
	"ambit/internal/fault"
)

// A Pause is a rule that is switched on, and whose author may no longer do what it does.
type Pause struct {
	RuleID                string
	Workspace, Connection string
	Name, Author          string
	Cause                 string
}

// String words a pause without its mailbox.
func (p Pause) String() string {
	return fmt.Sprintf("rule %q is paused, since %s may no longer do what it does: %s", p.Name, p.Author, p.Cause)
}

// Pauses returns the paused rules of a connection. It acts for nobody, and is for operators only.
func (s *Store) Pauses(ctx context.Context, c connection.Connection) ([]Pause, error) {
	rules, err := s.Of(ctx, c.ID)
	if err != nil {
		return nil, err
	}
	var pauses []Pause
	for _, r := range rules {
		if !r.enabled {
			continue
		}
		err := s.checkAuthor(ctx, r)
		if fault.KindOf(err) == fault.KindRefused {
			pauses = append(pauses, Pause{RuleID: r.id, Workspace: c.Workspace, Connection: c.Address, Name: r.Name(), Author: r.author, Cause: err.Error()})
			continue
		}
		if err != nil {
			return nil, err
		}
	}
	return pauses, nil
}

// checkAuthor returns the refusal that a rule would meet if it acted now.
func (s *Store) checkAuthor(ctx context.Context, r Saved) error {
	m, err := s.team.Renew(ctx, r.mandate)
	if err != nil {
		return err
	}
	return r.definition.permits(m)
}
