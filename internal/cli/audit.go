package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"ambit/internal/audit"
)

func newAudit(g *globals) *cobra.Command {
	var filter audit.Filter
	var workspace string
	var since period
	cmd := listCommand(g, table[audit.Entry]{
		help: help{
			use:      "audit",
			short:    "Show the newest entries of the audit log",
			examples: []string{"ambit audit", "ambit audit --person agent@example.com --since 7d --json"},
		},
		columns: []string{"TIME", "PERSON", "VIA", "ACTION", "WORKSPACE", "CONNECTION", "OUTCOME", "DETAIL"},
		load: func(ctx context.Context, r adminRun) ([]audit.Entry, error) {
			if filter.Limit < 1 {
				return nil, usagef("--limit must be 1 or more")
			}
			if since > 0 {
				filter.Since = time.Now().Add(-time.Duration(since))
			}
			return r.audit.List(ctx, workspace, filter)
		},
		cells: func(e audit.Entry) []string {
			return []string{when(e.At), e.Person, e.Via, e.Action, e.Workspace, e.Connection, e.Outcome, e.Detail}
		},
	})
	cmd.Flags().StringVar(&filter.Person, "person", "", "only what was done by the person with this `email`")
	cmd.Flags().StringVar(&workspace, "workspace", "", "only what was done in the workspace of this `name`")
	cmd.Flags().Var(&since, "since", "only what is newer than this, such as 7d")
	cmd.Flags().IntVar(&filter.Limit, "limit", 100, "how many entries at most")
	completeFlag(cmd, "person", g.completeNames("EMAIL"))
	completeFlag(cmd, "workspace", g.completeNames("WORKSPACE"))
	return cmd
}
