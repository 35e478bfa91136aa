package cli

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"ambit/internal/team"
)

func newWorkspace(g *globals) *cobra.Command {
	return noun("workspace", "Manage workspaces", newWorkspaceAdd(g), newWorkspaceList(g), newWorkspaceRemove(g))
}

func newWorkspaceAdd(g *globals) *cobra.Command {
	var owner string
	cmd := g.admin(adminCommand{
		help: help{use: "add NAME", short: "Add a workspace", examples: []string{"ambit workspace add support --owner admin@example.com"}},
		run: func(ctx context.Context, r adminRun) error {
			name := r.arg(0)
			if err := r.team.AddWorkspace(ctx, name, owner); err != nil {
				return err
			}
			return r.done("Added workspace %s, with %s as its Owner.", name, owner)
		},
	})
	cmd.Flags().StringVar(&owner, "owner", "", "`email` of its first Owner")
	requireFlags(cmd, "owner")
	completeFlag(cmd, "owner", g.completeNames("EMAIL"))
	return cmd
}

func newWorkspaceList(g *globals) *cobra.Command {
	return listCommand(g, table[team.Workspace]{
		help:    help{use: "list", short: "List workspaces", examples: []string{"ambit workspace list"}},
		columns: []string{"WORKSPACE", "OWNERS", "MEMBERS"},
		load:    loadWorkspaces,
		cells:   func(w team.Workspace) []string { return []string{w.Name, commas(w.Owners), strconv.Itoa(w.Members)} },
	})
}

func loadWorkspaces(ctx context.Context, r adminRun) ([]team.Workspace, error) {
	return r.team.Workspaces(ctx)
}

func newWorkspaceRemove(g *globals) *cobra.Command {
	return g.admin(adminCommand{
		help: help{
			use:      "remove WORKSPACE",
			short:    "Remove a workspace, with its roles, members, connections and grants",
			examples: []string{"ambit workspace remove support"},
		},
		run: func(ctx context.Context, r adminRun) error {
			name := r.arg(0)
			if err := r.team.RemoveWorkspace(ctx, name); err != nil {
				return err
			}
			if err := r.mail.Sweep(ctx); err != nil {
				return err
			}
			return r.done("Removed workspace %s.", name)
		},
	})
}
