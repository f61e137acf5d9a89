package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/projectfile"
)

// A Resolver joins the settings that a run was given with the files that it finds.
type Resolver struct {
	// Given comes from flags, the plugin or a program, and wins over the files.
	Given Settings
	files *projectfile.Finder[file]
}

var errNoRule = errors.New("every rule is disabled, so nothing would be checked")

// NewResolver fails if the given settings leave no rule.
func (p Parser) NewResolver(given Settings) (*Resolver, error) {
	leavesARule := func(layers ...Settings) bool {
		return slices.ContainsFunc(p.Rules, Policy{layers: append(layers, given)}.Runs)
	}
	if !leavesARule() {
		return nil, errNoRule
	}
	return &Resolver{given, projectfile.NewFinder(Format, func(path string, content []byte) (*file, error) {
		f, err := p.parseFile(path, content)
		if err == nil && !leavesARule(f.Settings) &&
			!slices.ContainsFunc(f.overrides, func(o pathSettings) bool { return leavesARule(f.Settings, o.Settings) }) {
			return nil, fmt.Errorf("%s: %w", path, errNoRule)
		}
		return f, err
	})}, nil
}

// For returns the policy for the absolute path of a Go file. The given Exclude
// has no part in it: only the command knows what those patterns are relative to.
func (r *Resolver) For(goFile string) (Policy, error) {
	var policy Policy
	f, err := r.files.For(filepath.Dir(goFile))
	if f != nil {
		relative, _ := filepath.Rel(filepath.Dir(f.path), goFile) // the file was found above it
		matches := func(pattern *regexp.Regexp) bool { return pattern.MatchString(filepath.ToSlash(relative)) }
		policy = Policy{slices.ContainsFunc(f.Exclude, matches), []Settings{f.Settings}}
		for _, o := range f.overrides {
			if slices.ContainsFunc(o.paths, matches) {
				policy.layers = append(policy.layers, o.Settings)
			}
		}
	}
	policy.layers = append(policy.layers, r.Given)
	return policy, err
}

// Tags returns the build tags for packages that are loaded from dir.
func (r *Resolver) Tags(dir string) ([]string, error) {
	f, err := r.files.For(dir)
	if f == nil || r.Given.Tags != nil {
		return r.Given.Tags, err
	}
	return f.Tags, nil
}

// Describe returns text that differs whenever the settings for the code in a folder do.
func (r *Resolver) Describe(dir string) string {
	given, _ := json.Marshal(r.Given) // they are plain data
	return fmt.Sprintf("%s %x", given, r.files.Hash(dir))
}

// Err returns an error that one of the files has given so far.
func (r *Resolver) Err() error {
	_, err := r.files.Found()
	return err
}
