// Package finding turns the candidates that rules find into diagnostics. It is
// the one place that settles levels, ignore comments, generated files,
// duplicates and fixes.
package finding

import (
	"fmt"
	"go/token"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/project"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// A Rule finds one kind of defect.
type Rule struct {
	Name     string
	Requires []*analysis.Analyzer
	// FactTypes lists the rule's own facts, if it has any.
	FactTypes []analysis.Fact
	// Check, if set, finds the candidates of all levels in one package.
	Check func(*Pass)
	// Join, if set, finds those that only a whole project shows, from the results of Surveys. See package project.
	Join    func(*project.Project) []Conclusion
	Surveys []*analysis.Analyzer
}

// A Level says how much a finding matters, and so who gets to see it.
type Level int

// The levels, from the one that is always reported.
const (
	Error   Level = iota // the code shows the harm
	Warning              // the code recovers, or the harm depends on something unseen
	Strict               // a warning about a test, or about a design that many teams accept
)

// Severity returns the level as users see it.
func (l Level) Severity() string {
	if l == Error {
		return "error"
	}
	return "warning"
}

// name is what a baseline stores.
func (l Level) name() string {
	if l == Strict {
		return "strict"
	}
	return l.Severity()
}

// A Finding is a candidate for a diagnostic.
type Finding struct {
	At      analysis.Range
	Level   Level
	Message string // one line: what goes wrong at run time, then what to do
	Trace   []Step // the evidence, in the order in which it runs
	// Fix runs only if the finding is reported. Use [rewrite.None] for one that never has a fix.
	Fix rewrite.Fixer
	// CommentFix takes the place of Fix where only comments change.
	CommentFix *rewrite.CommentFix
	// Defect identifies the faulty code. Of the findings that share it, that of
	// the earliest rule in the suite is reported. It defaults to the start of At.
	Defect token.Pos

	conclusion *Conclusion
}

// Defects gives one [Finding.Defect] to findings whose common cause has no position in the package, such as a line of a helper.
type Defects[Cause comparable] map[Cause]token.Pos

// Of returns the defect of the first finding with the given cause, which may be this one's own.
func (d Defects[Cause]) Of(cause Cause, own token.Pos) token.Pos {
	if !d[cause].IsValid() {
		d[cause] = own
	}
	return d[cause]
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

// Withdraw removes the candidates so far for which moot is true.
func (p *Pass) Withdraw(moot func(Finding) bool) {
	p.found.findings = slices.DeleteFunc(p.found.findings, moot)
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
