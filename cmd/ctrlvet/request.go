package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/paths"
	"github.com/ctrlvet/ctrlvet/internal/suite"
	"github.com/ctrlvet/ctrlvet/internal/workspace"
)

// newRequest returns the code that the command line asks about.
func newRequest(opts *options, project finding.Project) (workspace.Request, error) {
	dir, err := filepath.Abs(opts.dir)
	if err != nil {
		return workspace.Request{}, err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return workspace.Request{}, fmt.Errorf("-C: %s is not a directory", opts.dir)
	}
	store, err := openCache(opts)
	if err != nil {
		return workspace.Request{}, err
	}
	return workspace.Request{
		Dir: dir, Args: opts.args, Tests: opts.tests, Hook: opts.hook, Joiner: suite.Joiner(project),
		Cache: store, Settings: project.Describe,
		Tags: func(dir string) (string, error) {
			tags, err := project.Config.Tags(dir)
			return strings.Join(tags, ","), cmp.Or(err, project.Read(dir))
		},
		Excludes: func(file string) bool {
			path := filepath.ToSlash(paths.Relative(dir, file))
			policy, _ := project.Config.For(file) // project.Err keeps the error
			return policy.Excluded || slices.ContainsFunc(opts.settings.Exclude, func(pattern *regexp.Regexp) bool { return pattern.MatchString(path) })
		},
	}, project.Read(dir)
}
