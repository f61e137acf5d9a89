package program

import (
	"fmt"
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// The limits for a top-level function with its closures. One that passes either is named as not checked.
const (
	MaxStatements = 50_000
	// MaxSteps is for all searches together.
	MaxSteps = 50_000_000
)

// maxPlainSteps takes the place of MaxSteps in a package that knows nothing of Kubernetes. The pointers of a parser can
// use up any budget, and no finding is in it. So such a function is set aside, and only a caller that gives it an object is named.
const maxPlainSteps = 5_000_000

// isPlain reports whether a package has no Kubernetes type, and calls no first-party code that has one.
func isPlain(pass *analysis.Pass) bool {
	for _, imported := range pass.Pkg.Imports() {
		if fact := new(summarised); kube.IsAPI(imported.Path()) || pass.ImportPackageFact(imported, fact) && !fact.Plain {
			return false
		}
	}
	seen := map[types.Type]bool{}
	for _, value := range pass.TypesInfo.Types {
		if !seen[value.Type] && kube.IsObjectLike(value.Type) {
			return false
		}
		seen[value.Type] = true
	}
	return true
}

// HandsOn notes that a call gives memory to unknown code, which matters if that is a function that was set aside.
func (c *Call) HandsOn(isObject bool) {
	switch f := c.In; {
	case !c.isSetAside:
	case f.Package.isPlain:
		f.setAside()
	case isObject:
		f.GiveUp(fmt.Sprintf("the call at line %d gives an object to code whose values take more than %d steps to follow",
			f.Package.PosOf(c.Instr.Pos()).Line, maxPlainSteps))
	}
}

func (f *Func) setAside() {
	if f.IsChecked() {
		f.group.failed, f.group.isSetAside = true, true
	}
}

// Spend counts steps of work on f, and reports whether the work may go on. Every loop whose rounds can outnumber
// the instructions of f calls it. If it says no, f has been named or set aside, and no answer about it is used.
func (f *Func) Spend(steps int) bool {
	if f.group.steps += steps; f.group.steps > maxPlainSteps && f.Package.isPlain {
		f.setAside()
	} else if f.group.steps > MaxSteps && f.IsChecked() {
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
