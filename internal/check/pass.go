package check

import (
	"fmt"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/baseline"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/load"
	"github.com/ctrlvet/ctrlvet/internal/manifest"
)

// A unitRun runs each analyzer at most once on one package.
type unitRun struct {
	unit        *load.Unit
	facts       *unitFacts
	results     map[*analysis.Analyzer]any
	diagnostics []diagnostic
	doubtful    []diagnostic // unused ignore comments that the project phase may still use
	matches     []baseline.Match
	files       map[string]*File
	whole       *wholeRun
}

func newUnitRun(unit *load.Unit, facts *factStore, whole *wholeRun) *unitRun {
	return &unitRun{unit: unit, facts: facts.of(unit), whole: whole, results: map[*analysis.Analyzer]any{}, files: map[string]*File{}}
}

// run returns all that outlives the unit. If there are errors, that is only its facts and some surveys.
func (r *unitRun) run(analyzers []*analysis.Analyzer) (*outcome, []Error) {
	o := &outcome{API: r.unit.API, Imports: importsOf(withoutTests(r.unit))}
	errs := r.check(analyzers)
	errs = r.survey(o, errs)
	o.Findings, o.Matches, o.Facts, o.Reads = r.resolve(r.diagnostics), r.matches, r.facts.exported(), r.facts.read()
	for _, d := range r.doubtful {
		o.Doubts = append(o.Doubts, doubt{r.place(d), d.Doubt})
	}
	return o, errs
}

// check runs the analyzers on a root, and on any other unit as much of them as a root needs.
func (r *unitRun) check(analyzers []*analysis.Analyzer) (errs []Error) {
	unit := r.unit
	for _, e := range unit.Errors {
		errs = append(errs, Error{e.Pos, e.Msg})
	}
	if unit.Root && unit.Module != nil && !unit.FirstParty && !unit.IllTyped && len(unit.GoFiles) > 0 {
		// The rules pass over dependencies, which must not look like a clean result.
		return []Error{{Message: "it belongs to a dependency; run ctrlvet in a checkout of " + unit.Module.Path}}
	}
	if unit.IllTyped || unit.Context {
		return errs
	}
	run := r.exportFacts
	if unit.Root {
		run = r.analyze
	}
	for _, analyzer := range analyzers {
		if err := run(analyzer); err != nil {
			return []Error{{Message: err.Error()}}
		}
	}
	return nil
}

type diagnostic struct {
	finding.Report
	rule string
}

// exportFacts runs as much of an analyzer as the package's importers need.
func (r *unitRun) exportFacts(analyzer *analysis.Analyzer) error {
	if len(analyzer.FactTypes) > 0 {
		return r.analyze(analyzer)
	}
	for _, required := range analyzer.Requires {
		if err := r.exportFacts(required); err != nil {
			return err
		}
	}
	return nil
}

func (r *unitRun) analyze(analyzer *analysis.Analyzer) (err error) {
	if _, done := r.results[analyzer]; done {
		return nil
	}
	if analyzer == manifest.Analyzer && r.whole != nil {
		r.results[analyzer] = r.whole.manifestsOf(r.unit).forPackages
		return nil
	}
	pass := r.newPass(analyzer)
	if r.whole != nil && slices.Contains(r.whole.surveys, analyzer) {
		pass.Files = withoutTests(r.unit)
	}
	for _, required := range analyzer.Requires {
		if err := r.analyze(required); err != nil {
			return err
		}
		pass.ResultOf[required] = r.results[required]
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error in %s: %v", analyzer.Name, cause)
		}
	}()
	first := len(r.diagnostics)
	if r.results[analyzer], err = analyzer.Run(pass); err != nil {
		return fmt.Errorf("%s: %w", analyzer.Name, err)
	}
	reports, _ := r.results[analyzer].([]finding.Report)
	for i, report := range reports {
		switch {
		case report.Recorded != nil:
			r.matches = append(r.matches, *report.Recorded)
		case report.Doubt != finding.NoDoubt:
			r.doubtful = append(r.doubtful, diagnostic{report, analyzer.Name})
		default:
			r.diagnostics[first+i].Report = report
		}
	}
	return nil
}

func (r *unitRun) newPass(analyzer *analysis.Analyzer) *analysis.Pass {
	unit := r.unit
	pass := &analysis.Pass{
		Analyzer: analyzer, Fset: unit.Fset, Files: unit.Syntax,
		OtherFiles: unit.OtherFiles, IgnoredFiles: unit.IgnoredFiles,
		Pkg: unit.Types, TypesInfo: unit.TypesInfo, TypesSizes: unit.TypesSizes,
		Module:   &analysis.Module{},
		ResultOf: map[*analysis.Analyzer]any{},
		Report: func(d analysis.Diagnostic) {
			r.diagnostics = append(r.diagnostics, diagnostic{finding.Report{Diagnostic: d}, analyzer.Name})
		},
		ReadFile: unit.ReadFile,
	}
	if m := unit.Module; m != nil {
		pass.Module = &analysis.Module{Path: m.Path, Version: m.Version, GoVersion: m.GoVersion, Main: m.Main, Dir: m.Dir, GoMod: m.GoMod}
	}
	r.facts.connect(pass)
	return pass
}
