package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"text/tabwriter"
	"unicode"

	"github.com/spf13/cobra"

	"ambit/internal/catalogue"
	"ambit/internal/words"
)

type checkCommand struct {
	globals        *globals
	catalogue      catalogue.Options
	strict, asJSON bool
}

func newCheck(g *globals) *cobra.Command {
	c := &checkCommand{globals: g}
	cmd := &cobra.Command{
		Use:   "check [[NAME=]SOURCE...]",
		Short: "Load a catalogue and report what was repaired or left out",
		Long: `Load a catalogue as serve would, and report what was repaired or left out.

It exits with 1 if a source, plugin, skill or prompt cannot be served, and with
--strict also if anything needed a repair.`,
		Example: `  ambit check . --strict
  ambit check --config ambit.yaml --json`,
		RunE: c.run,
	}
	addCatalogueFlags(cmd.Flags(), &c.catalogue)
	fromEnvironment(cmd.Flags())
	cmd.Flags().BoolVar(&c.strict, "strict", false, "fail on warnings too")
	cmd.Flags().BoolVar(&c.asJSON, "json", false, "print the document that /health serves")
	return cmd
}

func (c *checkCommand) run(cmd *cobra.Command, sources []string) error {
	if c.catalogue.ConfigFile == "" && len(sources) == 0 {
		return errNoSource
	}
	options, err := c.globals.catalogueOptions(c.catalogue, sources)
	if err != nil {
		return err
	}
	options.Progress = progressPrinter(cmd.ErrOrStderr())
	live, err := catalogue.Open(cmd.Context(), options)
	if err != nil {
		return err
	}
	defer live.Close()
	if err := live.Settle(cmd.Context()); err != nil {
		return err
	}
	report := live.Report()
	if err := c.print(cmd.OutOrStdout(), report); err != nil {
		return err
	}
	return verdict(report.Findings(), c.strict)
}

func (c *checkCommand) print(w io.Writer, report *catalogue.Report) error {
	if c.asJSON {
		return printJSON(w, report)
	}
	findings := report.Findings()
	printFindings(w, findings)
	return printSummary(w, report, findings)
}

func progressPrinter(w io.Writer) func(catalogue.FetchEvent) {
	var mu sync.Mutex
	return func(e catalogue.FetchEvent) {
		mu.Lock()
		defer mu.Unlock()
		var verb string
		switch {
		case !e.Ended:
			verb = "fetching"
		case e.Err != nil:
			verb = "could not fetch"
		default:
			verb = "fetched"
		}
		fmt.Fprintln(w, verb, printable(e.Origin))
	}
}

func count(findings []catalogue.Finding, severity catalogue.Severity) int {
	n := 0
	for _, f := range findings {
		if f.Severity == severity {
			n++
		}
	}
	return n
}

func verdict(findings []catalogue.Finding, strict bool) error {
	if n := count(findings, catalogue.Error); n > 0 {
		return errors.New("the check found " + words.Count(n, "error"))
	}
	if n := count(findings, catalogue.Warning); n > 0 && strict {
		return errors.New("the strict check found " + words.Count(n, "warning"))
	}
	return nil
}

// printFindings groups the findings under the fetch that each is from.
func printFindings(w io.Writer, findings []catalogue.Finding) {
	for i, f := range findings {
		startsGroup := i == 0 || f.Fetch != findings[i-1].Fetch
		if startsGroup {
			fmt.Fprintln(w, printable(cmp.Or(f.Fetch, "config")))
		}
		place := cmp.Or(f.File, f.Owner)
		if f.Line > 0 {
			place += ":" + strconv.Itoa(f.Line)
		}
		fmt.Fprintln(w, printable(fmt.Sprintf("  %s: %s: %s", place, f.Severity, f.Problem)))
		if f.Fix != "" {
			fmt.Fprintln(w, "    fix:", f.Fix)
		}
		endsGroup := i == len(findings)-1 || f.Fetch != findings[i+1].Fetch
		if endsGroup {
			fmt.Fprintln(w)
		}
	}
}

func printSummary(w io.Writer, r *catalogue.Report, findings []catalogue.Finding) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "LIBRARY\tPLUGINS\tSKILLS\tPROMPTS\tFILES")
	for _, name := range slices.Sorted(maps.Keys(r.Libraries)) {
		l := r.Libraries[name]
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\n", name, len(l.Plugins), l.Skills, l.Prompts, l.Files)
	}
	fmt.Fprintf(table, "\n%s, %s, %s\n",
		words.Count(count(findings, catalogue.Error), "error"),
		words.Count(count(findings, catalogue.Warning), "warning"),
		words.Count(count(findings, catalogue.Note), "note"))
	return table.Flush()
}

// printable keeps a stranger's text from driving the terminal, or from starting
// a line that a CI system would take for a command.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return '\uFFFD'
		}
		return r
	}, s)
}
