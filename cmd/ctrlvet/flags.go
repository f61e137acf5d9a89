package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/analyzers"
	"github.com/ctrlvet/ctrlvet/cmd/ctrlvet/internal/output"
)

// options is the standalone command line.
type options struct {
	dir, tags          string
	tests, hook        bool
	rules              analyzers.Options
	exclude            []*regexp.Regexp
	format             string
	fix, diff, version bool
	args               []string
}

func (o *options) flagSet() *flag.FlagSet {
	flags := flag.NewFlagSet("ctrlvet", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.StringVar(&o.dir, "C", ".", "run in `dir`")
	flags.StringVar(&o.tags, "tags", "", "comma-separated build `tags`")
	flags.BoolVar(&o.tests, "test", true, "check test files too")
	flags.BoolVar(&o.hook, "hook", false, "for commit hooks: skip the named files that a run with no arguments passes over")
	addRuleFlags(flags, &o.rules)
	flags.Func("exclude", "neither report nor fix files whose relative path matches `regexp`; may be repeated", func(text string) error {
		pattern, err := regexp.Compile(text)
		if text == "" {
			return errors.New("it would exclude every file")
		}
		o.exclude = append(o.exclude, pattern)
		return err
	})
	flags.StringVar(&o.format, "format", "text", "print findings in this `format`: "+formatNames())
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
	o.args = flags.Args()
	if flags.Lookup("json").Value.String() == "true" {
		if o.format != "text" && o.format != "json" {
			return nil, fmt.Errorf("-json contradicts -format=%s", o.format)
		}
		o.format = "json"
	}
	if output.Formats[o.format] == nil {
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
	return o, nil
}

// addRuleFlags defines the flags that mean the same standalone and under go vet.
func addRuleFlags(flags *flag.FlagSet, rules *analyzers.Options) {
	appendTo := func(list *[]string) func(string) error {
		return func(names string) error {
			for name := range strings.SplitSeq(names, ",") {
				*list = append(*list, strings.TrimSpace(name))
			}
			return nil
		}
	}
	flags.Func("enable", "run only these comma-separated `rules`", appendTo(&rules.Enable))
	flags.Func("disable", "do not run these comma-separated `rules`", appendTo(&rules.Disable))
	flags.StringVar((*string)(&rules.Severity), "severity", "", "report and fix only findings of this `level` or above: error, or warning (the default)")
	flags.BoolFunc("strict", "also warn of tests, and of designs that many teams accept; -strict=rule,rule does so for some rules", func(value string) error {
		switch value {
		case "true":
			rules.Strict = []string{"all"}
		case "false":
			rules.Strict = nil
		default:
			return appendTo(&rules.Strict)(value)
		}
		return nil
	})
}
