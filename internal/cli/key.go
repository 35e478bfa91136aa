package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"ambit/internal/access"
	"ambit/internal/team"
)

func newKey(g *globals) *cobra.Command {
	return noun("key", "Manage API keys", newKeyCreate(g), newKeyRevoke(g), newKeyList(g))
}

func newKeyRevoke(g *globals) *cobra.Command {
	cmd := g.admin(adminCommand{
		help: help{use: "revoke EMAIL KEY", short: "End a key for good, by its name", examples: []string{"ambit key revoke agent@example.com laptop"}},
		run: func(ctx context.Context, r adminRun) error {
			email := r.arg(0)
			name := r.arg(1)
			if err := r.team.RevokeKey(ctx, email, name); err != nil {
				return err
			}
			return r.done("Revoked key %s of %s.", name, email)
		},
	})
	cmd.Aliases = []string{"remove"}
	return cmd
}

func newKeyList(g *globals) *cobra.Command {
	return listCommand(g, table[team.Credential]{
		help:    help{use: "list [EMAIL]", short: "List keys", examples: []string{"ambit key list agent@example.com"}},
		columns: credentialColumns,
		load:    loadKeys,
		cells:   credentialCells,
	})
}

func loadKeys(ctx context.Context, r adminRun) ([]team.Credential, error) {
	return r.team.Keys(ctx, r.arg(0))
}

var credentialColumns = []string{"EMAIL", "NAME", "PERMISSIONS", "WORKSPACES", "ADDRESSES", "RECIPIENTS", "SCOPE", "EXPIRES", "LAST USED", "ASKS FIRST"}

func credentialCells(c team.Credential) []string {
	return []string{
		c.Email,
		c.Name,
		commas(c.Permissions),
		commas(c.Workspaces),
		commas(c.Addresses),
		commas(c.Recipients),
		c.Scope,
		when(c.Expires),
		when(c.LastUsed),
		c.Describe(),
	}
}

type keyFlags struct {
	name                                           string
	permissions, workspaces, addresses, recipients []string // nil unless given
	scope                                          scopeFlag
	expires                                        period
	asking                                         askingFlags
}

func newKeyCreate(g *globals) *cobra.Command {
	var f keyFlags
	cmd := g.admin(adminCommand{
		help: help{
			use:   "create EMAIL",
			short: "Make a key, and print it once",
			examples: []string{
				"ambit key create agent@example.com --name laptop",
				"ambit key create agent@example.com --name n8n --scope 'library=runbooks' --expires 90d",
				"ambit key create agent@example.com --name assistant --permissions all --ask-first --ask-first-except '*@example.com'",
				"ambit key create admin@example.com --name metrics --permissions server:operate",
			},
		},
		run: func(ctx context.Context, r adminRun) error {
			limits, err := f.limits(ctx, g, r)
			if err != nil {
				return err
			}
			key, ceiling, err := r.team.CreateKey(ctx, r.arg(0), f.name, limits)
			if err != nil {
				return err
			}
			describeKey(r.cmd.ErrOrStderr(), ceiling)
			_, err = fmt.Fprintln(r.cmd.OutOrStdout(), key)
			return err
		},
	})
	cmd.Long = `Make a key. It is printed alone on standard output, and cannot be shown again.

A key can do what both its person and its limits allow, at the time of each
request. A list that is left out restricts nothing, and an empty one allows nothing.`
	f.scope.add(cmd, "the most of the catalogue that it may see, as a `scope` such as 'library=x&tags=a,b'")
	flags := cmd.Flags()
	flags.StringVar(&f.name, "name", "", "what to call it")
	flags.StringArrayVar(&f.permissions, "permissions", nil, "`list` of permissions, or all to follow the role (default catalogue:read)")
	flags.StringArrayVar(&f.workspaces, "workspaces", nil, "`list` of workspaces (default: those that the person is in now)")
	flags.StringArrayVar(&f.addresses, "addresses", nil, "`list` of addresses or *@domain that it may use")
	flags.StringArrayVar(&f.recipients, "recipients", nil, "`list` of addresses or *@domain that it may write to")
	flags.Var(&f.expires, "expires", "how long it lasts, such as 90d (default: for ever)")
	f.asking.add(cmd)
	requireFlags(cmd, "name")
	completeFlag(cmd, "permissions", completePermissions(append(access.AllPermissions().List(), "all")))
	completeFlag(cmd, "workspaces", g.completeNames("WORKSPACE"))
	return cmd
}

func (f *keyFlags) limits(ctx context.Context, g *globals, r adminRun) (team.Limits, error) {
	permissions, err := f.permissionLimit()
	if err != nil {
		return team.Limits{}, usagef("--permissions: %w", err)
	}
	addresses, err := parsePatternFlag(f.addresses)
	if err != nil {
		return team.Limits{}, usagef("--addresses: %w", err)
	}
	recipients, err := parsePatternFlag(f.recipients)
	if err != nil {
		return team.Limits{}, usagef("--recipients: %w", err)
	}
	unasked, err := f.asking.unasked(r)
	if err != nil {
		return team.Limits{}, err
	}
	expires, err := f.expiry(r)
	if err != nil {
		return team.Limits{}, err
	}
	scope, err := f.scope.parse(ctx, g)
	if err != nil {
		return team.Limits{}, err
	}
	if r.wasGiven("scope") && scope.IsZero() {
		return team.Limits{}, errEmptyScope
	}
	return team.Limits{
		Permissions: permissions,
		Workspaces:  splitList(f.workspaces),
		Addresses:   addresses,
		Recipients:  recipients,
		Unasked:     unasked,
		Scope:       scope,
		Expires:     expires,
	}, nil
}

func (f *keyFlags) permissionLimit() (access.PermissionLimit, error) {
	if f.permissions == nil {
		return access.PermissionLimit{Named: access.NewPermissions(access.CatalogueRead)}, nil
	}
	return access.ParsePermissionLimit(commas(f.permissions))
}

// parsePatternFlag returns nil, which restricts nothing, only for a flag that was left out.
func parsePatternFlag(values []string) (access.Patterns, error) {
	if values == nil {
		return nil, nil
	}
	return access.ParsePatterns(commas(values))
}

// expiry returns the zero time for a key that lasts for ever.
func (f *keyFlags) expiry(r adminRun) (time.Time, error) {
	if !r.wasGiven("expires") {
		return time.Time{}, nil
	}
	if f.expires == 0 {
		return time.Time{}, usagef("--expires must be more than 0: leave it out for a key that lasts for ever")
	}
	return time.Now().Add(time.Duration(f.expires)), nil
}

// describeKey says what a new key can do now.
func describeKey(w io.Writer, c access.Ceiling) {
	who := c.Who()
	line := func(format string, args ...any) { fmt.Fprintln(w, printable(fmt.Sprintf(format, args...))) }
	line("Key %q of %s. It will not be shown again.", who.Credential, who.Person)
	if err := c.Require(access.CatalogueRead); err != nil {
		line("  Catalogue: none. %v", err)
	} else {
		line("  Catalogue: %s", cmp.Or(c.Scope(), "all of it"))
	}
	if c.Has(access.ServerOperate) {
		line("  Server: health details, reindex and metrics")
	}
	for _, workspace := range c.Workspaces() {
		permissions := workspace.Permissions()
		if permissions == (access.Permissions{}) {
			line("  Workspace %s: nothing", workspace.Name())
			continue
		}
		line("  Workspace %s, as %s: %s", workspace.Name(), workspace.Role(), permissions)
		line("    Addresses: %s", cmp.Or(workspace.Addresses().String(), "none; see ambit address grant"))
		if permissions.Has(access.EmailsSend) || permissions.Has(access.DraftsWrite) {
			line("    Recipients: %s", cmp.Or(c.Recipients().String(), "none"))
		}
		if permissions.Has(access.EmailsSend) && workspace.Unasked().AsksFirst() {
			line("    Without approval: %s", cmp.Or(workspace.Unasked().String(), "nobody"))
		}
	}
	line("  Expires: %s", when(who.Expires))
}
