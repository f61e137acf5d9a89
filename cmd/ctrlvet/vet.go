package main

import (
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/analysis/unitchecker"

	"github.com/ctrlvet/ctrlvet/internal/config"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/suite"
)

// calledByGoCommand recognises the three calls that go vet and go fix make.
func calledByGoCommand(args []string) bool {
	return slices.Equal(args, []string{"-V=full"}) || slices.Equal(args, []string{"-flags"}) ||
		len(args) > 0 && strings.HasSuffix(args[len(args)-1], "vet.cfg")
}

// runAsVetTool does not return.
func runAsVetTool() {
	if os.Args[1] == "-V=full" {
		if err := printBuildID(os.Stdout); err != nil {
			os.Exit(int(fail(os.Stderr, err)))
		}
		os.Exit(0)
	}
	suite.Parser().AddFlags(flag.CommandLine, config.VetFlags, new(config.Settings)) // so that go vet passes them on
	given, rest, err := takeSettings(os.Args[1:])
	if err != nil {
		os.Exit(int(fail(os.Stderr, err)))
	}
	project, err := suite.Open(given)
	if err == nil && os.Args[1] != "-flags" {
		err = readProjectFiles(project, os.Args[len(os.Args)-1])
	}
	if err != nil {
		os.Exit(int(fail(os.Stderr, err)))
	}
	os.Args = append(os.Args[:1], rest...)
	unitchecker.Main(suite.Analyzers(project)...)
}

// readProjectFiles finds a faulty file while the process can still fail. go vet
// prints an analyzer's error once, and from then on calls the package clean.
func readProjectFiles(project finding.Project, vetConfig string) error {
	content, err := os.ReadFile(vetConfig)
	if err != nil {
		return err
	}
	var unit unitchecker.Config
	if err := json.Unmarshal(content, &unit); err != nil || unit.VetxOnly {
		return err
	}
	return project.Read(unit.Dir)
}

// printBuildID answers go vet's question for the key of its cache, which is
// the only way for a change of the configuration or the baseline to get there.
func printBuildID(w io.Writer) error {
	// go vet passes no flags here, and -baseline=false must still get past a faulty baseline.
	project, err := suite.Open(config.Settings{Baseline: new(false)})
	if err != nil {
		return err
	}
	key, err := suite.CacheKey(project)
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	program, err := os.ReadFile(self)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "ctrlvet version devel buildID=%x%s\n", sha256.Sum256(program), key)
	return err
}

// takeSettings separates ctrlvet's flags, go vet's -RULE=BOOL among them, from
// the others. unitchecker would only silence a rule that is switched off, and
// that rule would still displace the findings of the others.
func takeSettings(args []string) (given config.Settings, rest []string, err error) {
	flags, parser := flag.NewFlagSet("ctrlvet", flag.ContinueOnError), suite.Parser()
	parser.AddFlags(flags, config.VetFlags, &given)
	for _, rule := range parser.Rules {
		flags.BoolFunc(rule, "", func(value string) error {
			on, err := strconv.ParseBool(value)
			switch {
			case err != nil:
				return err
			case on:
				return flags.Set("enable", rule)
			}
			return flags.Set("disable", rule)
		})
	}
	for i := 0; i < len(args); i++ {
		name, value, hasValue := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		switch known := flags.Lookup(name); {
		case !strings.HasPrefix(args[i], "-") || known == nil:
			rest = append(rest, args[i])
			continue
		case hasValue:
		case !standsAlone(known) && i+1 < len(args):
			i++
			value = args[i]
		default:
			value = "true"
		}
		if err := flags.Set(name, value); err != nil {
			return given, nil, fmt.Errorf("invalid value %q for -%s: %w", value, name, err)
		}
	}
	return given, rest, nil
}

func standsAlone(f *flag.Flag) bool {
	value, ok := f.Value.(interface{ IsBoolFlag() bool })
	return ok && value.IsBoolFlag()
}
