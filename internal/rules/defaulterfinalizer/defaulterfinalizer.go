// Package defaulterfinalizer finds defaulters and mutating handlers that add a
// finalizer in a way that keeps objects Terminating, or leaves the wrong finalizers.
package defaulterfinalizer

import (
	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/model/admission"
)

// Rule is the rule defaulterfinalizer.
var Rule = &finding.Rule{
	Name:      "defaulterfinalizer",
	Requires:  admission.Requires,
	FactTypes: []analysis.Fact{new(reconciled)},
	Check:     check,
}

// An injection is a place that adds a finalizer, with what is wrong with it for any handler that leads there.
type injection struct {
	admission.Injection
	duringDeletion bool
	onSettable     bool

	// The rest is of the handler with which it does most harm.
	owner   *program.Func
	row     int // of levels
	handler string
	trace   []finding.Step
}

func check(pass *finding.Pass) {
	var all []*injection
	bySite := map[ir.Instruction]*injection{}
	admission.Each(pass, func(h *admission.Handler) {
		if !h.Mutating {
			return
		}
		for _, found := range h.Injections {
			// Code that is out of sight may have looked at the list.
			if found.Mode == admission.Appends && h.DependsOnUnseen(found) {
				found.Mode = admission.AddsIfMissing
			}
			_, site := found.Site()
			j := bySite[site]
			if j == nil {
				j = &injection{Injection: found, row: len(levels)}
				bySite[site], all = j, append(all, j)
			}
			if row := rowOf(h, found); row < j.row {
				j.owner, j.row, j.handler, j.trace = h.Func, row, h.Name(), h.TraceOfInjection(found)
			}
			j.duringDeletion, j.onSettable = j.duringDeletion || duringDeletion(h, found), j.onSettable || onSettable(h, found)
			j.Mode = max(j.Mode, found.Mode)
		}
	})
	engine.Check(pass, func(pkg *program.Package) {
		byReconcilers := findReconciled(pass, pkg)
		for _, j := range all {
			f, site := j.Site()
			pass.Fail(finding.Protect(f.Top().Syntax().Pos(), f.Top().Name(), func() {
				pass.Add(finding.Finding{
					At: program.SiteSyntax(site), Level: levels[j.row].level, Message: j.handler + " " + levels[j.row].harm, Trace: j.trace,
					Fix: fix(j, byReconcilers),
				})
			})...)
		}
	})
}
