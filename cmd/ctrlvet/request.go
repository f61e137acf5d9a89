package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/paths"
	"github.com/ctrlvet/ctrlvet/internal/workspace"
)

// newRequest returns the code that the command line asks about.
func newRequest(opts *options) (workspace.Request, error) {
	dir, err := filepath.Abs(opts.dir)
	if err != nil {
		return workspace.Request{}, err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return workspace.Request{}, fmt.Errorf("-C: %s is not a directory", opts.dir)
	}
	return workspace.Request{
		Dir: dir, Args: opts.args, Tests: opts.tests, Hook: opts.hook,
		Tags: func(string) (string, error) { return opts.tags, nil },
		Excludes: func(file string) bool {
			path := filepath.ToSlash(paths.Relative(dir, file))
			return slices.ContainsFunc(opts.exclude, func(pattern *regexp.Regexp) bool { return pattern.MatchString(path) })
		},
	}, nil
}
