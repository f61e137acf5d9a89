// Package defaulterfinalizer finds defaulters and mutating handlers that add a
// finalizer in a way that keeps objects Terminating, or leaves the wrong finalizers.
package defaulterfinalizer

import (
	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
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
	owner          *flow.Func // the first such handler
	handler        string
	duringDeletion bool
	onSettable     bool
	mayHaveIt      bool // the object is likely to come with the finalizer
}

func check(pass *finding.Pass) {
	var all []*injection
	bySite := map[ir.Instruction]*injection{}
	admission.Each(pass, func(h *admission.Handler) {
		if !h.Mutating {
			return
		}
		for _, found := range h.Injections {
			_, site := found.Site()
			j := bySite[site]
			if j == nil {
				j = &injection{Injection: found, owner: h.Func, handler: h.Name()}
				bySite[site], all = j, append(all, j)
			}
			if found.Cases.Has(admission.Deleting) && !h.MayBeCreateOnly && !j.duringDeletion {
				j.duringDeletion, j.handler = true, h.Name()
			}
			// A webhook on Pods or claims has no other way to pick those that are its business.
			j.onSettable = j.onSettable || h.DependsOnSettable(found) && !h.AdmitsBuiltIn()
			// Objects of built-in kinds are cloned and restored with their finalizers. A new custom resource seldom has one.
			j.mayHaveIt = j.mayHaveIt || found.Cases.Has(admission.Current) && !h.MayBeCreateOnly || !h.AdmitsCustomResource()
			j.Manner = max(j.Manner, found.Manner)
		}
	})
	flow.Check(pass, func(pkg *flow.Package) {
		byReconcilers := findReconciled(pass, pkg)
		for _, j := range all {
			f, _ := j.Site()
			pass.Fail(finding.Protect(f.Top().Syntax().Pos(), f.Top().Name(), func() {
				level, harm := j.verdict()
				pass.Add(finding.Finding{At: j.Syntax(), Level: level, Message: j.handler + " " + harm, Fix: fix(pass, j, byReconcilers)})
			})...)
		}
	})
}

func (j *injection) verdict() (level finding.Level, harm string) {
	switch {
	case j.duringDeletion:
		return finding.Error, "adds this finalizer back in the update that removes it, so a deleted object stays Terminating; add it only while DeletionTimestamp is zero, or only on create"
	case j.onSettable:
		return finding.Error, "decides on this finalizer from the object's spec, labels or annotations, which a later webhook may still set, so the result depends on webhook order; add it in the reconciler"
	case j.Manner == admission.Replaces:
		return finding.Error, "replaces the list of finalizers, so those that the client or another webhook set are lost; add the one finalizer to the list"
	case j.Manner == admission.Appends:
		if !j.mayHaveIt {
			level = finding.Strict
		}
		return level, "appends this finalizer without a look at the list, so an object that already has it gets a duplicate; add it only if it is missing"
	}
	return finding.Strict, "adds a finalizer at admission, so an object that no controller handles cannot be deleted; add it in the reconciler"
}
