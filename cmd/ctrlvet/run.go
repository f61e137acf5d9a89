package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/cmd/ctrlvet/internal/fix"
	"github.com/ctrlvet/ctrlvet/cmd/ctrlvet/internal/output"
	"github.com/ctrlvet/ctrlvet/internal/check"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/suite"
	"github.com/ctrlvet/ctrlvet/internal/workspace"
)

type exitCode int

const (
	exitClean exitCode = iota
	exitFindings
	exitTrouble
)

// A suiteMaker is [suite.Analyzers], or a stand-in with which tests provoke faults.
type suiteMaker func(finding.Project) []*analysis.Analyzer

// run is the standalone command.
func run(args []string, newSuite suiteMaker, stdout, stderr io.Writer) exitCode {
	opts, err := parseOptions(args)
	code := exitClean
	switch {
	case errors.Is(err, flag.ErrHelp):
		err = printHelp(stdout, nil)
	case err != nil:
		err = fmt.Errorf("%w\nRun \"ctrlvet help\" for usage", err)
	case opts.version:
		err = printVersion(stdout)
	case len(opts.args) > 0 && opts.args[0] == "help":
		err = printHelp(stdout, opts.args[1:])
	case len(opts.args) > 0 && opts.args[0] == "clean" && !opts.record && !opts.roles:
		err = clearCache(opts.args[1:])
	case opts.editor:
		err = serveEditor(opts, newSuite, os.Stdin, stdout)
	case opts.roles:
		code, err = printRoles(opts, stdout, stderr)
	default:
		code, err = lint(opts, newSuite, stdout, stderr)
	}
	if err != nil {
		return fail(stderr, err)
	}
	return code
}

func fail(stderr io.Writer, err error) exitCode {
	fmt.Fprintln(stderr, "ctrlvet:", err)
	return exitTrouble
}

func lint(opts *options, newSuite suiteMaker, stdout, stderr io.Writer) (exitCode, error) {
	project, err := suite.Open(opts.settings)
	if err != nil {
		return 0, err
	}
	rules := newSuite(project)
	request, err := newRequest(opts, project)
	if err != nil {
		return 0, err
	}
	code, err := workspace.Open(request)
	if err != nil {
		return 0, err
	}
	checkWith := func(overlay map[string][]byte) (*check.Result, error) {
		purpose := ""
		if overlay != nil {
			purpose = "trying the fixes: "
		}
		progress := output.StartProgress(stderr, purpose)
		defer progress.Stop()
		result, err := code.Check(context.Background(), rules, overlay, progress.Update)
		return result, cmp.Or(project.Err(), err)
	}
	result, err := checkWith(nil)
	if err != nil {
		return 0, err
	}
	report := &output.Report{Result: result, Dir: request.Dir, Rules: rules, Version: version()}

	if opts.fix || opts.diff {
		plan, err := fix.NewPlan(result, checkWith)
		if err != nil {
			return 0, err
		}
		report.Plan, report.Written = plan, !opts.diff
		if report.Written {
			if err := plan.Write(checkWith); err != nil {
				return 0, err
			}
			report.Result = plan.After
		}
	}
	report.Baselines = reviewBaselines(project, request, report.Result)
	if opts.record {
		return writeBaselines(project, report, opts.prune, stderr)
	}
	printReport := output.Formats[opts.format]
	if opts.diff {
		printReport = output.Diff
	}
	if err := printReport(stdout, report); err != nil {
		return 0, err
	}
	output.Status(stderr, report)
	if opts.format == "text" && !opts.diff {
		output.PointToHelp(stderr, report)
	}

	switch {
	case len(report.Problems()) > 0, slices.ContainsFunc(report.Findings, output.IsUnchecked),
		slices.ContainsFunc(report.Omissions, func(o check.Omission) bool { return o.Demanded }):
		return exitTrouble, nil
	case len(report.Findings) > 0:
		return exitFindings, nil
	}
	return exitClean, nil
}
