// Package check runs analyzers on each package while it is being loaded.
//
// Unlike checker.Analyze, it keeps neither syntax nor analyzer results once a
// package is done, lets analyzers read overlays, and survives their panics.
package check

import (
	"maps"
	"slices"
	"sync"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/packages"

	"github.com/ctrlvet/ctrlvet/internal/load"
)

// Run loads packages and checks each by itself. If progress is not nil, it is called once they
// are listed and after each of them, one call at a time.
func Run(cfg load.Config, analyzers []*analysis.Analyzer, progress func(done, total int)) (*Result, error) {
	return RunProject(cfg, analyzers, nil, progress)
}

// RunProject is like [Run], but shows the rules the manifests and then judges the project as a whole, unless phase is nil.
func RunProject(cfg load.Config, analyzers []*analysis.Analyzer, phase *Phase, progress func(done, total int)) (*Result, error) {
	if err := analysis.Validate(analyzers); err != nil {
		return nil, err
	}
	program, err := load.List(cfg)
	if err != nil {
		return nil, err
	}
	var (
		facts   = new(factStore)
		whole   = phase.start(program, cfg, facts)
		mu      sync.Mutex
		result  Result
		done    = map[string]bool{}
		checked []*packages.Package
		loaded  = map[string]bool{}
	)
	total := program.Folders()
	if progress != nil {
		progress(0, total)
	}
	add := func(unit *load.Unit, o *outcome, errs []Error) {
		facts.publish(unit, o)
		whole.admit(unit, o, len(errs) > 0)

		mu.Lock()
		defer mu.Unlock()
		for _, name := range unit.GoFiles {
			loaded[name] = true
		}
		switch {
		case unit.Context:
		case len(errs) > 0:
			result.Failures = append(result.Failures, Failure{Package: unit.ID, Dir: unit.Dir, Files: unit.GoFiles, Errors: errs, Missing: unit.Missing})
		case unit.Root:
			result.Findings = append(result.Findings, o.Findings...)
			result.Matches = append(result.Matches, o.Matches...)
			result.Files = append(result.Files, unit.GoFiles...)
			checked = append(checked, unit.Package)
		}
		if unit.Root && progress != nil {
			done[unit.Dir] = true
			progress(len(done), total)
		}
	}
	memory := newMemory(cfg.Cache, analyzers, whole, facts)
	err = program.Visit(load.Visitor{
		Recall: func(unit *load.Unit) bool {
			o := memory.recall(unit)
			if o != nil {
				add(unit, o, nil)
			}
			return o != nil
		},
		Visit: func(unit *load.Unit) {
			o, errs := newUnitRun(unit, facts, whole).run(analyzers)
			memory.remember(unit, o, len(errs) == 0)
			add(unit, o, errs)
		},
	})
	if err != nil {
		return nil, err
	}
	if err := whole.join(&result, loaded, memory); err != nil {
		return nil, err
	}
	attachSources(result.Findings, loaded, program.ReadFile)
	result.Inputs = slices.Sorted(maps.Keys(loaded))
	addDependents(result.Failures, checked)
	result.sort()
	return &result, nil
}

func addDependents(failures []Failure, checked []*packages.Package) {
	dependents := map[string][]string{}
	for _, f := range failures {
		dependents[f.Package] = nil
	}
	if len(dependents) == 0 {
		return
	}
	for _, pkg := range checked {
		for imported := range packages.Postorder([]*packages.Package{pkg}) {
			if files, failed := dependents[imported.ID]; failed {
				dependents[imported.ID] = append(files, pkg.GoFiles...)
			}
		}
	}
	for i, f := range failures {
		failures[i].Dependents = slices.Sorted(slices.Values(dependents[f.Package]))
	}
}
