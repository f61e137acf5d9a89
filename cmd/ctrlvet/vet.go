package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/ctrlvet/ctrlvet/analyzers"
)

// calledByGoCommand recognises the three calls that go vet and go fix make.
func calledByGoCommand(args []string) bool {
	return slices.Equal(args, []string{"-V=full"}) || slices.Equal(args, []string{"-flags"}) ||
		len(args) > 0 && strings.HasSuffix(args[len(args)-1], "vet.cfg")
}

// runAsVetTool does not return.
func runAsVetTool() {
	addRuleFlags(flag.CommandLine, new(analyzers.Options)) // so that go vet passes them on
	rules, rest, err := takeRuleFlags(os.Args[1:])
	if err != nil {
		os.Exit(int(fail(os.Stderr, err)))
	}
	suite, err := analyzers.New(rules)
	if err != nil {
		os.Exit(int(fail(os.Stderr, err)))
	}
	os.Args = append(os.Args[:1], rest...)
	unitchecker.Main(suite...)
}

// takeRuleFlags separates the flags that choose rules, go vet's -RULE=BOOL
// among them, from the others. unitchecker would only silence a rule that is
// switched off, and that rule would still displace the findings of the others.
func takeRuleFlags(args []string) (rules analyzers.Options, rest []string, err error) {
	flags := flag.NewFlagSet("ctrlvet", flag.ContinueOnError)
	addRuleFlags(flags, &rules)
	for _, rule := range allRules() {
		flags.BoolFunc(rule.Name, "", func(value string) error {
			on, err := strconv.ParseBool(value)
			if on {
				rules.Enable = append(rules.Enable, rule.Name)
			} else {
				rules.Disable = append(rules.Disable, rule.Name)
			}
			return err
		})
	}
	for i := 0; i < len(args); i++ {
		name, value, hasValue := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		switch {
		case !strings.HasPrefix(args[i], "-") || flags.Lookup(name) == nil:
			rest = append(rest, args[i])
			continue
		case hasValue:
		case (name == "enable" || name == "disable" || name == "severity") && i+1 < len(args):
			i++
			value = args[i]
		default:
			value = "true"
		}
		if err := flags.Set(name, value); err != nil {
			return rules, nil, fmt.Errorf("invalid value %q for -%s: %w", value, name, err)
		}
	}
	return rules, rest, nil
}
