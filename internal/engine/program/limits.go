package program

import (
	"fmt"
	"go/ast"

	"github.com/ctrlvet/ctrlvet/internal/finding"
)

// The limits for a top-level function with its closures. One that passes either is named as not checked.
const (
	MaxStatements = 50_000
	// MaxSteps is for all searches together, and takes a few seconds to reach.
	MaxSteps = 50_000_000
)

// Spend counts steps of work on f, and reports whether the work may go on. Every loop whose rounds can outnumber
// the instructions of f calls it. If it says no, f has been named and no answer about it is used.
func (f *Func) Spend(steps int) bool {
	if f.group.steps += steps; f.group.steps > MaxSteps && f.IsChecked() {
		f.GiveUp(fmt.Sprintf("following its values takes more than %d steps; split it", MaxSteps))
	}
	return f.IsChecked()
}

// GiveUp names the top-level function of f as not checked. Rules skip it from then on.
func (f *Func) GiveUp(cause string) {
	if f.IsChecked() {
		f.group.failed = true
		f.Package.failures = append(f.Package.failures, finding.Failure{Pos: f.Top().Syntax().Pos(), Function: f.Top().Name(), Cause: cause})
	}
}

// IsChecked reports whether nothing has given up on the top-level function of f.
func (f *Func) IsChecked() bool { return !f.group.failed }

// protect does work on a function that is still checked, and gives up on it after a panic.
func (f *Func) protect(work func()) {
	if f.IsChecked() {
		for _, failure := range finding.Protect(f.Top().Syntax().Pos(), f.Top().Name(), work) {
			f.GiveUp(failure.Cause)
		}
	}
}

func (p *Package) tooLarge(fn ast.Node, name string) bool {
	if int(fn.End()-fn.Pos()) <= MaxStatements {
		return false
	}
	statements := 0
	for node := range ast.Preorder(fn) {
		if _, ok := node.(ast.Stmt); ok {
			statements++
		}
	}
	if statements > MaxStatements {
		cause := fmt.Sprintf("it has %d statements, and the limit is %d", statements, MaxStatements)
		p.failures = append(p.failures, finding.Failure{Pos: fn.Pos(), Function: name, Cause: cause})
	}
	return statements > MaxStatements
}
