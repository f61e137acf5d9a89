package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/cmd/ctrlvet/internal/paths"
	"github.com/ctrlvet/ctrlvet/internal/check"
	"github.com/ctrlvet/ctrlvet/internal/load"
)

// A scope is the code that the command line asks about.
type scope struct {
	dir     string        // absolute
	loads   []load.Config // one for each module
	files   []string      // sorted; if any are named, only they are reported on
	exclude []*regexp.Regexp
}

func newScope(opts *options) (*scope, error) {
	dir, err := filepath.Abs(opts.dir)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("-C: %s is not a directory", opts.dir)
	}
	s := &scope{dir: dir, exclude: opts.exclude}
	var patterns []string
	for _, arg := range opts.args {
		path := arg
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		switch info, err := os.Stat(path); {
		case !strings.HasSuffix(arg, ".go"), err == nil && info.IsDir():
			patterns = append(patterns, arg)
		case err != nil:
			return nil, err
		default:
			s.files = append(s.files, filepath.Clean(path))
		}
	}
	slices.Sort(s.files)
	patternsByDir := map[string][]string{}
	switch {
	case len(s.files) > 0 && len(patterns) > 0:
		return nil, errors.New("name either packages or files, not both")
	case len(s.files) > 0:
		for _, file := range s.files {
			module := paths.Enclosing(filepath.Dir(file), "go.mod")
			patternsByDir[module] = append(patternsByDir[module], filepath.Dir(file))
		}
	case len(patterns) > 0:
		patternsByDir[dir] = patterns
	default:
		patternsByDir[dir] = []string{"./..."}
	}
	for _, dir := range slices.Sorted(maps.Keys(patternsByDir)) {
		patterns := slices.Compact(slices.Sorted(slices.Values(patternsByDir[dir])))
		s.loads = append(s.loads, load.Config{Dir: dir, Patterns: patterns, Tests: opts.tests, Tags: opts.tags})
	}
	return s, nil
}

// check runs the suite and keeps what the scope covers.
func (s *scope) check(suite []*analysis.Analyzer, overlay map[string][]byte, progress func(done, total int)) (*check.Result, error) {
	all := new(check.Result)
	for _, cfg := range s.loads {
		cfg.Overlay = overlay
		result, err := check.Run(cfg, suite, progress)
		if err != nil {
			return nil, err
		}
		all.Add(result)
	}
	all.Files = slices.DeleteFunc(all.Files, s.omits)
	all.Findings = slices.DeleteFunc(all.Findings, func(f check.Finding) bool { return s.omits(f.Start.Filename) })
	all.Failures = slices.DeleteFunc(all.Failures, func(f check.Failure) bool {
		if len(f.Files) == 0 {
			// "./..." passes over a directory whose files all need other build tags. So do named files.
			return slices.ContainsFunc(s.files, func(file string) bool { return filepath.Dir(file) == f.Dir })
		}
		return !slices.ContainsFunc(f.Files, func(file string) bool { return !s.excludes(file) })
	})
	if len(all.Files) == 0 && len(all.Failures) == 0 && len(s.files) == 0 {
		return nil, errors.New("no Go file is left to check; see -exclude, -test and -tags")
	}
	return all, nil
}

func (s *scope) omits(file string) bool {
	return s.excludes(file) || len(s.files) > 0 && !sortedHas(s.files, file)
}

func sortedHas(files []string, file string) bool {
	_, found := slices.BinarySearch(files, file)
	return found
}

func (s *scope) excludes(file string) bool {
	path := filepath.ToSlash(paths.Relative(s.dir, file))
	return slices.ContainsFunc(s.exclude, func(pattern *regexp.Regexp) bool { return pattern.MatchString(path) })
}

// skipped returns the named files that are no part of the build.
func (s *scope) skipped(result *check.Result) []string {
	return slices.DeleteFunc(slices.Clone(s.files), func(file string) bool {
		return s.excludes(file) || sortedHas(result.Files, file) ||
			slices.ContainsFunc(result.Failures, func(f check.Failure) bool { return slices.Contains(f.Files, file) })
	})
}
