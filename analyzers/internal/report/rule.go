// Package report turns the candidates that rules find into diagnostics. It is
// the one place that settles levels, ignore comments, generated files,
// duplicates and overlapping fixes.
package report

import (
	"fmt"
	"go/token"

	"golang.org/x/tools/go/analysis"
)

// A Rule finds one kind of defect.
type Rule struct {
	Name     string
	Requires []*analysis.Analyzer
	// FactTypes lists the rule's own facts, if it has any.
	FactTypes []analysis.Fact
	// Check finds the candidates of both levels in one package.
	Check func(*Pass)
}

// A Level says who wants to see a finding.
type Level int

// The levels, from the one that is always reported.
const (
	Default Level = iota // a maintainer would act on it
	Strict               // the literal pattern, which many teams accept
)

// A Finding is a candidate for a diagnostic.
type Finding struct {
	At      analysis.Range
	Level   Level
	Message string // one line: what goes wrong at run time, then what to do
	// Fix is nil where no fix can be shown safe. It edits one file.
	Fix *analysis.SuggestedFix
	// Defect identifies the faulty code. Of the findings that share it, that of
	// the earliest rule in the suite is reported. It defaults to the start of At.
	Defect token.Pos
}

// A Failure is a function that could not be checked.
type Failure struct {
	Pos      token.Pos
	Function string
	Cause    string
}

// A Pass is an analysis pass that collects candidates instead of reporting.
type Pass struct {
	*analysis.Pass
	found candidates
}

type candidates struct {
	findings []Finding
	failures []Failure
}

// Add records a candidate.
func (p *Pass) Add(f Finding) {
	if !f.Defect.IsValid() {
		f.Defect = f.At.Pos()
	}
	p.found.findings = append(p.found.findings, f)
}

// Fail records functions that could not be checked.
func (p *Pass) Fail(failures ...Failure) {
	p.found.failures = append(p.found.failures, failures...)
}

// Protect runs the check of one function, so that a panic costs only that function.
func Protect(pos token.Pos, function string, check func()) (failures []Failure) {
	defer func() {
		if cause := recover(); cause != nil {
			failures = []Failure{{pos, function, fmt.Sprintf("internal error: %v", cause)}}
		}
	}()
	check()
	return nil
}
