package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/cmd/ctrlvet/internal/output"
	"github.com/ctrlvet/ctrlvet/cmd/ctrlvet/internal/roles"
	"github.com/ctrlvet/ctrlvet/internal/check"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/model/inventory"
	"github.com/ctrlvet/ctrlvet/internal/project"
	"github.com/ctrlvet/ctrlvet/internal/suite"
	"github.com/ctrlvet/ctrlvet/internal/workspace"
)

// checkRBACCall refuses what "ctrlvet rbac" would pass over, and what only it heeds.
func (o *options) checkRBACCall() error {
	switch {
	case o.why && !o.roles:
		return errors.New(`-why belongs to "ctrlvet rbac"`)
	case o.roles && (o.fix || o.diff || o.hook):
		return errors.New(`"ctrlvet rbac" does not go with -fix, -diff or -hook`)
	case o.roles && !slices.Contains([]string{"text", "markers", "yaml"}, o.format):
		return fmt.Errorf(`"ctrlvet rbac" prints markers or yaml, not %s`, o.format)
	}
	return nil
}

// printRoles is "ctrlvet rbac".
func printRoles(opts *options, stdout, stderr io.Writer) (exitCode, error) {
	report, err := takeInventory(opts, stderr)
	if err != nil {
		return 0, err
	}
	printer := roles.Printer{Dir: report.Dir, YAML: opts.format == "yaml", Why: opts.why, Enforced: len(opts.settings.Strict) > 0}
	var found []*roles.Role
	complete := len(report.Problems()) == 0
	for _, p := range report.Projects {
		for _, b := range inventory.Binaries(p) {
			if role := printer.RoleOf(b); slices.Contains(report.Files, b.Span.File) && !role.IsEmpty() {
				found = append(found, role)
			}
		}
	}
	if err := printer.Print(stdout, found); err != nil {
		return 0, err
	}
	report.Files = nil // no count of findings
	output.Status(stderr, report)
	for _, role := range found {
		if len(role.Gaps) > 0 {
			complete = false
			fmt.Fprintf(stderr, "ctrlvet: the role of %s is incomplete; its comments say why\n", role.Binary)
		}
	}
	switch {
	case !complete || slices.ContainsFunc(report.Omissions, isSkippedBinary):
		return exitTrouble, nil
	case len(found) == 0:
		return 0, errors.New("no main package among these is seen to make a request to an API server")
	}
	return exitClean, nil
}

func isSkippedBinary(o check.Omission) bool { return o.Reason == check.SkippedBinary }

func takeInventory(opts *options, stderr io.Writer) (*output.Report, error) {
	opts.tests, opts.settings.Enable, opts.settings.Disable = false, nil, nil
	settings, err := suite.Open(opts.settings)
	if err != nil {
		return nil, err
	}
	request, err := newRequest(opts, settings)
	if err != nil {
		return nil, err
	}
	request.KeepProjects = true
	request.Joiner = finding.NewJoiner([]*finding.Rule{{
		Name: "rbac", Surveys: []*analysis.Analyzer{inventory.Analyzer}, Join: func(*project.Project) []finding.Conclusion { return nil },
	}}, settings)
	code, err := workspace.Open(request)
	if err != nil {
		return nil, err
	}
	progress := output.StartProgress(stderr, "")
	defer progress.Stop()
	result, err := code.Check(context.Background(), nil, nil, progress.Update)
	return &output.Report{Result: result, Dir: request.Dir}, cmp.Or(settings.Err(), err)
}
