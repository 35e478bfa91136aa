package cli

import (
	"context"

	"github.com/spf13/cobra"

	"ambit/internal/team"
)

func newMember(g *globals) *cobra.Command {
	return noun("member", "Manage who is in a workspace", newMemberSet(g), newMemberList(g), newMemberRemove(g))
}

func newMemberSet(g *globals) *cobra.Command {
	var role string
	cmd := g.admin(adminCommand{
		help: help{
			use:      "set WORKSPACE EMAIL",
			short:    "Add a person to a workspace, or change their role there",
			examples: []string{"ambit member set support agent@example.com --role Member"},
		},
		run: func(ctx context.Context, r adminRun) error {
			workspace := r.arg(0)
			email := r.arg(1)
			if err := r.team.SetMember(ctx, workspace, email, role); err != nil {
				return err
			}
			return r.done("%s now has the role %s in %s.", email, role, workspace)
		},
	})
	cmd.Flags().StringVar(&role, "role", "", "Viewer, Member, Admin, Owner or a `role` of the workspace's own")
	requireFlags(cmd, "role")
	completeFlag(cmd, "role", g.completeNames("ROLE"))
	return cmd
}

func newMemberList(g *globals) *cobra.Command {
	return listCommand(g, table[team.Member]{
		help:    help{use: "list [WORKSPACE]", short: "List members", examples: []string{"ambit member list support"}},
		columns: []string{"WORKSPACE", "EMAIL", "ROLE", "ADDRESSES"},
		load:    func(ctx context.Context, r adminRun) ([]team.Member, error) { return r.team.Members(ctx, r.arg(0)) },
		cells:   func(m team.Member) []string { return []string{m.Workspace, m.Email, m.Role, commas(m.Addresses)} },
	})
}

func newMemberRemove(g *globals) *cobra.Command {
	return g.admin(adminCommand{
		help: help{
			use:      "remove WORKSPACE EMAIL",
			short:    "Take a person out of a workspace, with their grants",
			examples: []string{"ambit member remove support agent@example.com"},
		},
		run: func(ctx context.Context, r adminRun) error {
			workspace := r.arg(0)
			email := r.arg(1)
			if err := r.team.RemoveMember(ctx, workspace, email); err != nil {
				return err
			}
			return r.done("Removed %s from %s.", email, workspace)
		},
	})
}
