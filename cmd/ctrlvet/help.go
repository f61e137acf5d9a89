package main

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"text/tabwriter"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/analyzers"
	"github.com/ctrlvet/ctrlvet/cmd/ctrlvet/internal/output"
)

const usage = `ctrlvet finds and fixes bugs in Kubernetes controllers and webhooks.

Usage:
  ctrlvet [flags]              check every module at or below the current folder
  ctrlvet [flags] packages     check packages, such as ./...
  ctrlvet [flags] file.go...   check the files' packages, and report on those files
  ctrlvet baseline [flags]     record today's findings, so that only new ones are reported
  ctrlvet baseline -prune      remove the recorded findings that are gone
  ctrlvet rbac [flags] [pkgs]  print the least permissions that each binary needs
  ctrlvet lsp [flags]          serve an editor, on standard input and output
  ctrlvet clean                empty the cache
  ctrlvet help [rule]          print this text, or explain a rule

Settings are also read from .ctrlvet.yaml, at or above the code. Flags win.

The exit code is 0 when clean, 1 with errors or warnings, and 2 when something
could not be checked or the call is wrong.
`

// allRules leaves out the last analyzer, which reports on the run itself.
func allRules() []*analysis.Analyzer {
	all := analyzers.All()
	return all[:len(all)-1]
}

func findRule(name string) *analysis.Analyzer {
	for _, rule := range allRules() {
		if rule.Name == name {
			return rule
		}
	}
	return nil
}

func printHelp(w io.Writer, topics []string) error {
	if len(topics) > 1 {
		return errors.New("help takes one rule at most")
	}
	if len(topics) == 1 && !slices.Contains([]string{"baseline", "lsp", "clean"}, topics[0]) { // which the general text explains
		for _, analyzer := range analyzers.All() {
			if analyzer.Name == topics[0] {
				_, err := fmt.Fprintf(w, "# %s\n\n%s\n", analyzer.Name, analyzer.Doc)
				return err
			}
		}
		if _, err := analyzers.New(analyzers.Options{Enable: topics}); err != nil {
			return err
		}
	}
	fmt.Fprintf(w, "%s\nFlags:\n", usage)
	flags := new(options).flagSet()
	flags.SetOutput(w)
	flags.PrintDefaults()
	fmt.Fprintln(w, "\nRules:")
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, rule := range allRules() {
		fmt.Fprintf(table, "  %s\t%s\n", rule.Name, output.Summary(rule))
	}
	return table.Flush()
}
