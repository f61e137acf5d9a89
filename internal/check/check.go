// Package check runs analyzers on each package while it is being loaded.
//
// Unlike checker.Analyze, it keeps neither syntax nor analyzer results once a
// package is done, lets analyzers read overlays, and survives their panics.
package check

import (
	"go/token"
	"maps"
	"slices"
	"sync"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/packages"

	"github.com/ctrlvet/ctrlvet/internal/baseline"
	"github.com/ctrlvet/ctrlvet/internal/load"
	"github.com/ctrlvet/ctrlvet/internal/patch"
)

// Run loads and checks packages. If progress is not nil, it is called once they
// are listed and after each of them, one call at a time.
func Run(cfg load.Config, analyzers []*analysis.Analyzer, progress func(done, total int)) (*Result, error) {
	if err := analysis.Validate(analyzers); err != nil {
		return nil, err
	}
	program, err := load.List(cfg)
	if err != nil {
		return nil, err
	}
	var (
		facts   = newFactStore()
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
	program.Visit(func(unit *load.Unit) {
		findings, matches, errs := checkUnit(unit, analyzers, facts)

		mu.Lock()
		defer mu.Unlock()
		result.Findings = append(result.Findings, findings...)
		result.Matches = append(result.Matches, matches...)
		for _, name := range unit.GoFiles {
			loaded[name] = true
		}
		if len(errs) > 0 {
			result.Failures = append(result.Failures, Failure{Package: unit.ID, Dir: unit.Dir, Files: unit.GoFiles, Errors: errs, Missing: unit.Missing})
		} else if unit.Root {
			result.Files = append(result.Files, unit.GoFiles...)
			checked = append(checked, unit.Package)
		}
		if unit.Root && progress != nil {
			done[unit.Dir] = true
			progress(len(done), total)
		}
	})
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
		failures[i].Dependents = dependents[f.Package]
	}
}

func checkUnit(unit *load.Unit, analyzers []*analysis.Analyzer, facts *factStore) (findings []Finding, matches []baseline.Match, errs []Error) {
	for _, e := range unit.Errors {
		errs = append(errs, Error{e.Pos, e.Msg})
	}
	if unit.Root && unit.Module != nil && !unit.FirstParty && !unit.IllTyped && len(unit.GoFiles) > 0 {
		// The rules pass over dependencies, which must not look like a clean result.
		return nil, nil, []Error{{Message: "it belongs to a dependency; run ctrlvet in a checkout of " + unit.Module.Path}}
	}
	if unit.IllTyped {
		return nil, nil, errs
	}
	run := &unitRun{unit: unit, facts: facts, results: map[*analysis.Analyzer]any{}}
	files := map[string]*File{}
	for _, analyzer := range analyzers {
		var err error
		if unit.Root {
			err = run.analyze(analyzer)
		} else {
			err = run.exportFacts(analyzer)
		}
		if err != nil {
			return nil, nil, []Error{{Message: err.Error()}}
		}
	}
	if unit.Root {
		for _, d := range run.diagnostics {
			findings = append(findings, resolve(d, unit, files))
		}
		matches = run.matches
	}
	return findings, matches, nil
}

// resolve turns a diagnostic into a finding, which outlives the unit.
func resolve(d diagnostic, unit *load.Unit, files map[string]*File) Finding {
	fileAt := func(pos token.Pos) *File {
		name := unit.Fset.File(pos).Name()
		if unit.Fset.Position(pos).Filename != name {
			return nil
		}
		if files[name] == nil {
			files[name] = &File{Name: name, Content: unit.Sources[name], ImportNames: map[string]string{}}
			for _, imported := range unit.Types.Imports() {
				files[name].ImportNames[imported.Path()] = imported.Name()
			}
		}
		return files[name]
	}
	finding := Finding{
		Package: unit.ID, Rule: d.analyzer.Name, Category: d.Category, Message: d.Message, Level: d.Level, NoFix: d.NoFix,
		Start: unit.Fset.Position(d.Pos), End: unit.Fset.Position(max(d.Pos, d.End)),
		Fingerprint: d.Entry.Fingerprint, Entry: d.Entry,
	}
	for _, step := range d.Trace {
		finding.Trace = append(finding.Trace, Step{Step: step})
	}
	if d.Pos.IsValid() {
		finding.File = fileAt(d.Pos)
	}
	// cgo's output is no file of the user's, but its line directives lead to one.
	if finding.Source = unit.Fset.PositionFor(d.Pos, false).Filename; !slices.Contains(unit.GoFiles, finding.Source) {
		finding.Source = finding.Start.Filename
	}
	if !unit.FirstParty || len(d.SuggestedFixes) == 0 || len(d.SuggestedFixes[0].TextEdits) == 0 {
		return finding
	}
	suggested := d.SuggestedFixes[0]
	fix := &Fix{Message: suggested.Message, File: fileAt(suggested.TextEdits[0].Pos)}
	for _, e := range suggested.TextEdits {
		if fix.File == nil || fileAt(e.Pos) != fix.File {
			finding.NoFix = "cgo or a line directive stands between this code and its file"
			return finding
		}
		file := unit.Fset.File(e.Pos)
		fix.Edits = append(fix.Edits, patch.Edit{Start: file.Offset(e.Pos), End: file.Offset(max(e.Pos, e.End)), New: string(e.NewText)})
	}
	finding.Fix = fix
	return finding
}
