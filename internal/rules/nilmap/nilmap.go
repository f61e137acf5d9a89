// Package nilmap finds a store into the labels, annotations or data of an object that may have none.
package nilmap

import (
	"cmp"
	"fmt"
	"slices"

	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/nilness"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
)

// Rule is the nilmap rule.
var Rule = &finding.Rule{
	Name: "nilmap", Requires: []*analysis.Analyzer{engine.Analyzer}, FactTypes: []analysis.Fact{new(nilness.Summary), new(builtFields)},
	Check: func(pass *finding.Pass) { engine.Check(pass, func(p *program.Package) { check(pass, p) }) },
}

func check(pass *finding.Pass, p *program.Package) {
	stores, habits := nilness.Stores(pass.Pass, p), habitsOf(pass, p)
	// What a test passes to a helper says nothing about the program.
	stores = slices.DeleteFunc(stores, func(s nilness.Store) bool {
		return s.InTest && !p.InTestCode(s.Site().Pos()) || habits.mayBeFiltered(s.Cause)
	})
	slices.SortStableFunc(stores, func(a, b nilness.Store) int {
		return cmp.Or(cmp.Compare(habits.grade(a), habits.grade(b)), cmp.Compare(rank(a.Cause), rank(b.Cause)))
	})
	var reported program.Set[ir.Instruction]
	for _, store := range stores {
		if at := store.Site(); reported.Add(at) {
			here := p.PosOf(at.Pos())
			trouble, note := explain(store, store.Cause.Pos.From(here))
			var trace object.Evidence
			trace.Add(store.Cause.Pos, note)
			for via := store.Via; via != nil; via = via.Rest {
				trace.Add(via.Call, "this call leads to the store")
			}
			trace.Add(store.Pos, "a store into a nil map panics")
			subject := "this store"
			if store.Pos != here {
				subject = "the store at " + store.Pos.From(here)
			}
			pass.Add(finding.Finding{
				At: program.SiteSyntax(at), Level: max(habits.grade(store), p.Level(at.Pos())), Trace: trace, Fix: fix(at),
				Message: fmt.Sprintf("%s panics%s; make the map first", subject, trouble),
			})
		}
	}
}

// rank orders the causes of one store. A literal comes last if the code may go on with it only where it does not store.
func rank(cause nilness.Cause) int {
	if cause.Reason == nilness.Built && !cause.IsSure && !cause.IfNew {
		return int(nilness.Specified) + 1
	}
	return int(cause.Reason)
}

// explain says when the store panics, and what happens at the cause, which is at the given place.
func explain(store nilness.Store, place string) (trouble, note string) {
	cause := store.Cause
	kind, field := cmp.Or(cause.Kind, "object"), cmp.Or(cause.Path.String(), store.Field)
	switch {
	case cause.Reason == nilness.Built && cause.IfNew:
		return fmt.Sprintf(" if the object does not exist yet: it is built at %s without %s", place, store.Field), "the object is built here, and its " + store.Field + " map is nil"
	case cause.Reason == nilness.Built && cause.IsSure:
		return fmt.Sprintf(": the object is built at %s without %s", place, store.Field), "the object is built here, and its " + store.Field + " map is nil"
	case cause.Reason == nilness.Built:
		return fmt.Sprintf(" if it gets the object that is built at %s without %s", place, store.Field), "the object is built here, and its " + store.Field + " map is nil"
	case cause.Reason == nilness.Emptied:
		return fmt.Sprintf(" if the stored object has no %s: the answer to the write at %s replaces the empty map with nil", store.Field, place), "the answer leaves out an empty map"
	case cause.Reason == nilness.Admitted:
		return fmt.Sprintf(" if the admitted %s has no %s", kind, field), "the object comes from the request here"
	case cause.Reason == nilness.Specified:
		return fmt.Sprintf(" if the %s passed at %s has no %s", kind, place, field), "its author may have left the map out"
	case isNeverRead(cause):
		return fmt.Sprintf(": the Secret read at %s never has StringData", place), "the object is read here, and the server keeps only Data"
	}
	return fmt.Sprintf(" if the %s read at %s has no %s", kind, place, field), "the object is read here, and an empty map comes back as nil"
}
