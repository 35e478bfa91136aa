package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"ambit/internal/app"
	"ambit/internal/audit"
	"ambit/internal/mail"
	"ambit/internal/mail/provider"
	"ambit/internal/secret"
	"ambit/internal/signin"
	"ambit/internal/store"
	"ambit/internal/team"
	"ambit/internal/textfile"
)

func (g *globals) storeOptions() (store.Options, error) {
	dir, err := g.dataDirectory()
	if err != nil {
		return store.Options{}, err
	}
	return store.Options{DataDir: dir, URL: g.database}, nil
}

// openDatabase makes no database unless it is asked to, so that a mistyped --data-dir is noticed.
func (g *globals) openDatabase(ctx context.Context, mayCreate bool) (*store.DB, error) {
	options, err := g.storeOptions()
	if err != nil {
		return nil, err
	}
	if !mayCreate && !options.Exists() {
		return nil, fmt.Errorf("there is no database in %s: give the server's --data-dir or --database, or start one with ambit user add", options.DataDir)
	}
	return store.Open(ctx, options)
}

// secrets returns where the key to the mailbox passwords is. The key has no flag, because other users can see a process's arguments.
func secrets(db *store.DB) secret.Source {
	source := secret.Source{Value: strings.TrimSpace(os.Getenv(secret.Variable))}
	if db.Dialect == store.SQLite {
		source.Dir = db.DataDir
	}
	return source
}

// commandLine is whoever runs a command. They hold the database, and so have no ceiling.
var commandLine = team.DatabaseHolder("command line")

// An adminRun is one run of a command that works on the database.
type adminRun struct {
	cmd  *cobra.Command
	args []string

	team   *team.Admin
	signIn *signin.Admin
	mail   mail.Admin
	audit  *audit.Log
}

// arg returns "" for an optional argument that was left out.
func (r adminRun) arg(i int) string {
	if i >= len(r.args) {
		return ""
	}
	return r.args[i]
}

// wasGiven reports whether a flag is on the command line.
func (r adminRun) wasGiven(flag string) bool { return r.cmd.Flags().Changed(flag) }

// done says what was done, on standard error so that scripts need not filter it. It returns nil, for a command to return.
func (r adminRun) done(format string, args ...any) error {
	fmt.Fprintln(r.cmd.ErrOrStderr(), printable(fmt.Sprintf(format, args...)))
	return nil
}

// help is what a command says of itself.
type help struct {
	use      string // its name and arguments; an optional one is in brackets
	short    string
	examples []string
}

// An adminCommand is a command that works on the database.
type adminCommand struct {
	help      help
	mayCreate bool // the database, if there is none
	signsIn   bool // to a mailbox, which may take an OAuth client
	run       func(context.Context, adminRun) error
}

// admin returns a command whose arguments are counted and completed as its usage names them.
func (g *globals) admin(c adminCommand) *cobra.Command {
	parameters := strings.Fields(c.help.use)[1:]
	required := len(parameters) - strings.Count(c.help.use, "[")
	var providers providerFlags
	cmd := &cobra.Command{
		Use:               c.help.use,
		Short:             c.help.short,
		Example:           "  " + strings.Join(c.help.examples, "\n  "),
		ValidArgsFunction: g.completeArguments(parameters),
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) < required || len(args) > len(parameters) {
				return fmt.Errorf("the usage is: %s", cmd.UseLine())
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := providers.check(); err != nil {
				return err
			}
			db, err := g.openDatabase(cmd.Context(), c.mayCreate)
			if err != nil {
				return err
			}
			defer db.Close()
			return c.run(cmd.Context(), newAdminRun(db, cmd, args, providers.forMail()))
		},
	}
	if c.signsIn {
		providers.addForMail(cmd.Flags())
		fromEnvironment(cmd.Flags())
	}
	return cmd
}

func newAdminRun(db *store.DB, cmd *cobra.Command, args []string, providers []provider.OAuth) adminRun {
	a := app.New(app.Options{DB: db, Secrets: secrets(db), Providers: providers, Logger: slog.Default()})
	admin := a.Admin(commandLine)
	return adminRun{cmd: cmd, args: args, team: admin.Team, signIn: admin.SignIn, mail: admin.Mail, audit: a.Audit}
}

// noun returns a command that only holds verbs, and fails on a verb that it does not have. Its examples are the first of each verb's.
func noun(name, short string, verbs ...*cobra.Command) *cobra.Command {
	var examples []string
	for _, verb := range verbs {
		first, _, _ := strings.Cut(verb.Example, "\n")
		examples = append(examples, first)
	}
	cmd := &cobra.Command{
		Use:     name,
		Short:   short,
		Example: strings.Join(examples, "\n"),
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(verbs...)
	return cmd
}

func requireFlags(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		cobra.CheckErr(cmd.MarkFlagRequired(name))
	}
}

// splitList returns the items of a flag that may be repeated, and may hold commas. It returns
// nil if the flag was left out, and an empty list if the flag was given with nothing in it.
func splitList(values []string) []string {
	if values == nil {
		return nil
	}
	isComma := func(r rune) bool { return r == ',' }
	return append([]string{}, strings.FieldsFunc(commas(values), isComma)...)
}

var errNoPasswordLine = usagef("--password-stdin needs the password on standard input, as one line of UTF-8 text")

// readPassword reads one line, and keeps its spaces.
func readPassword(in io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(in, 64<<10))
	if err != nil {
		return "", err
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return "", errNoPasswordLine
	}
	password := strings.TrimRight(text, "\r\n")
	if password == "" || strings.ContainsAny(password, "\r\n") {
		return "", errNoPasswordLine
	}
	return password, nil
}
