package check

import (
	"fmt"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/baseline"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/load"
)

// A unitRun runs each analyzer at most once on one package.
type unitRun struct {
	unit        *load.Unit
	facts       *factStore
	results     map[*analysis.Analyzer]any
	diagnostics []diagnostic
	matches     []baseline.Match
}

type diagnostic struct {
	finding.Report
	analyzer *analysis.Analyzer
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
	pass := r.newPass(analyzer)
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
		if report.Recorded != nil {
			r.matches = append(r.matches, *report.Recorded)
		} else {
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
			r.diagnostics = append(r.diagnostics, diagnostic{finding.Report{Diagnostic: d}, analyzer})
		},
		ReadFile: unit.ReadFile,
	}
	if m := unit.Module; m != nil {
		pass.Module = &analysis.Module{Path: m.Path, Version: m.Version, GoVersion: m.GoVersion, Main: m.Main, Dir: m.Dir, GoMod: m.GoMod}
	}
	r.facts.connect(pass)
	return pass
}
