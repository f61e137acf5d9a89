package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/cmd/ctrlvet/internal/output"
	"github.com/ctrlvet/ctrlvet/internal/cache"
	"github.com/ctrlvet/ctrlvet/internal/config"
	"github.com/ctrlvet/ctrlvet/internal/suite"
)

// options is the standalone command line.
type options struct {
	dir                string
	tests, hook, cache bool
	editor             bool // "ctrlvet lsp"
	settings           config.Settings
	record, prune      bool // "ctrlvet baseline", and its flag
	roles, why         bool // "ctrlvet rbac", and its flag
	format             string
	fix, diff, version bool
	args               []string
}

func (o *options) flagSet() *flag.FlagSet {
	flags := flag.NewFlagSet("ctrlvet", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&o.dir, "C", ".", "run in `dir`")
	flags.BoolVar(&o.tests, "test", true, "check test files too")
	flags.BoolVar(&o.hook, "hook", false, "for commit hooks: skip the named files that a run with no arguments passes over")
	flags.BoolVar(&o.cache, "cache", true, "keep results between runs, in $"+cache.Variable+" or the user's cache folder")
	suite.Parser().AddFlags(flags, config.CommandFlags, &o.settings)
	flags.BoolVar(&o.prune, "prune", false, `with "ctrlvet baseline": remove the stale entries, and add none`)
	flags.BoolVar(&o.why, "why", false, `with "ctrlvet rbac": name the call behind each verb`)
	flags.StringVar(&o.format, "format", "text", "print findings in this `format`: "+formatNames()+`; with "ctrlvet rbac": markers, yaml`)
	flags.Bool("json", false, "short for -format=json")
	flags.BoolVar(&o.fix, "fix", false, "apply the fixes, and report what remains")
	flags.BoolVar(&o.diff, "diff", false, "print what -fix would change, and change nothing")
	flags.BoolVar(&o.version, "version", false, "print the version")
	return flags
}

func formatNames() string { return strings.Join(slices.Sorted(maps.Keys(output.Formats)), ", ") }

func parseOptions(args []string) (*options, error) {
	o := new(options)
	flags := o.flagSet()
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	o.record, o.roles, o.editor = flags.Arg(0) == "baseline", flags.Arg(0) == "rbac", flags.Arg(0) == "lsp"
	if o.record || o.roles || o.editor {
		args = flags.Args()[1:]
		if err := flags.Parse(args); err != nil {
			return nil, err
		}
	}
	o.args = flags.Args()
	if flags.Lookup("json").Value.String() == "true" {
		if o.format != "text" && o.format != "json" {
			return nil, fmt.Errorf("-json contradicts -format=%s", o.format)
		}
		o.format = "json"
	}
	if err := cmp.Or(o.checkRBACCall(), o.checkEditorCall()); err != nil {
		return nil, err
	}
	if output.Formats[o.format] == nil && !o.roles {
		return nil, fmt.Errorf("unknown format %q; the formats are %s", o.format, formatNames())
	}
	if o.diff && o.format != "text" {
		return nil, fmt.Errorf("-diff prints a diff, so it cannot print %s too", o.format)
	}
	for _, arg := range o.args {
		if strings.HasPrefix(arg, "-") {
			return nil, fmt.Errorf("put %s before the packages", arg)
		}
	}
	if len(o.args) > 0 && args[0] != o.args[0] && args[len(args)-len(o.args)-1] == "-strict" && findRule(strings.Split(o.args[0], ",")[0]) != nil {
		return nil, fmt.Errorf("write -strict=%s, with an equals sign", o.args[0])
	}
	return o, o.checkBaselineCall()
}

// checkBaselineCall refuses what "ctrlvet baseline" would pass over, and what only it heeds.
func (o *options) checkBaselineCall() error {
	switch {
	case o.prune && !o.record:
		return errors.New(`-prune belongs to "ctrlvet baseline"`)
	case o.record && (o.fix || o.diff || o.format != "text" || !o.settings.UsesBaseline()):
		return errors.New(`"ctrlvet baseline" does not go with -fix, -diff, -format or -baseline=false`)
	}
	return nil
}
