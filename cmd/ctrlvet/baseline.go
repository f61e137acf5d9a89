package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/ctrlvet/ctrlvet/cmd/ctrlvet/internal/fix"
	"github.com/ctrlvet/ctrlvet/cmd/ctrlvet/internal/output"
	"github.com/ctrlvet/ctrlvet/internal/baseline"
	"github.com/ctrlvet/ctrlvet/internal/check"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/interrupt"
	"github.com/ctrlvet/ctrlvet/internal/paths"
	"github.com/ctrlvet/ctrlvet/internal/suite"
	"github.com/ctrlvet/ctrlvet/internal/workspace"
)

// reviewBaselines compares the baselines that a run has read with its result.
func reviewBaselines(project finding.Project, request workspace.Request, result *check.Result) (reviews []*baseline.Review) {
	run := baseline.Run{Matches: result.Matches, Checked: map[string]bool{}, Troubled: map[string]bool{}}
	if request.Tests && (len(request.Args) == 0 || slices.Contains(request.Args, "./...")) {
		run.Tree = request.Dir
	}
	for _, file := range result.Files {
		run.Checked[file] = true
	}
	for _, failure := range result.Failures {
		run.Troubled[failure.Dir] = true
		for _, file := range failure.Dependents {
			run.Troubled[filepath.Dir(file)] = true
		}
	}
	// Any finding may have depended on a function that was not checked.
	whole, rules := !slices.ContainsFunc(result.Findings, output.IsUnchecked), suite.Parser().Rules
	partial := len(result.Failures) > 0 || run.Tree == "" || slices.ContainsFunc(result.Omissions, hidesFromProject)
	run.Asks = func(file, rule string) bool {
		if partial && suite.NeedsProject(rule) {
			return false
		}
		policy, err := project.Config.For(file)
		return whole && err == nil && !request.Excludes(file) && (rule == finding.SelfName || slices.Contains(rules, rule) && policy.Runs(rule))
	}
	files, _ := project.Baselines.Found() // an error has ended the run by now
	for _, file := range files {
		reviews = append(reviews, file.Review(run))
	}
	return reviews
}

// hidesFromProject reports whether the project rules may have findings in the checked files that they cannot see now.
func hidesFromProject(o check.Omission) bool {
	return o.Reason == check.SkippedBinary || o.Reason == check.OtherModule || o.Reason == check.RefusedManifest
}

// writeBaselines is "ctrlvet baseline".
func writeBaselines(project finding.Project, report *output.Report, pruneOnly bool, stderr io.Writer) (exitCode, error) {
	reviews := map[string]*baseline.Review{}
	for _, review := range report.Baselines {
		reviews[review.File.Path] = review
	}
	status := *report
	status.Baselines = nil // no need to offer what is being done
	output.Status(stderr, &status)

	reviewIn := func(dir string) *baseline.Review {
		path := filepath.Join(dir, baseline.Format.Name)
		reviews[path] = cmp.Or(reviews[path], &baseline.Review{File: &baseline.File{Path: path}})
		return reviews[path]
	}
	for _, f := range report.Findings {
		if pruneOnly || output.IsUnchecked(f) {
			continue
		}
		home := report.Dir
		if file, _ := project.Baselines.For(filepath.Dir(f.Entry.File)); file != nil {
			home = filepath.Dir(file.Path)
		} else if !baseline.Format.Reaches(home, filepath.Dir(f.Entry.File)) {
			home = paths.Enclosing(filepath.Dir(f.Entry.File), "go.mod")
		}
		review := reviewIn(home)
		review.Added = append(review.Added, f.Entry)
	}
	incomplete := len(report.Problems()) > 0 || slices.ContainsFunc(report.Findings, output.IsUnchecked)
	switch {
	case len(reviews) > 0:
	case pruneOnly:
		return 0, fmt.Errorf(`there is no %s to prune; "ctrlvet baseline" makes one`, baseline.Format.Name)
	case !incomplete:
		reviewIn(report.Dir)
	}
	for _, path := range slices.Sorted(maps.Keys(reviews)) {
		review := reviews[path]
		if err := save(review.File, review.Text(!pruneOnly)); err != nil {
			return 0, fmt.Errorf("cannot write %s: %w", paths.Relative(report.Dir, path), err)
		}
		output.Recorded(stderr, report, review)
	}
	if incomplete {
		return 0, errors.New("some code was not checked, so its findings are not recorded and its entries are kept")
	}
	return exitClean, nil
}

func save(file *baseline.File, text []byte) error {
	if bytes.Equal(text, file.Content) {
		return nil
	}
	if len(text) > baseline.Format.MaxKiB<<10 {
		return fmt.Errorf("it would be larger than the limit of %d KiB", baseline.Format.MaxKiB)
	}
	defer interrupt.Hold()()
	if file.Content == nil {
		// An empty file is a valid baseline, and takes its mode from the umask.
		empty, err := os.OpenFile(file.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return err
		}
		if err := empty.Close(); err != nil {
			return err
		}
	}
	return fix.Change{File: file.Path, Old: file.Content, New: text}.Write()
}
