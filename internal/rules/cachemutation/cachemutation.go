// Package cachemutation finds changes to objects that belong to an informer's cache.
package cachemutation

import (
	"cmp"
	"fmt"
	"slices"

	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// Rule is the cachemutation rule.
var Rule = &finding.Rule{
	Name:     "cachemutation",
	Requires: []*analysis.Analyzer{engine.Analyzer},
	Check: func(pass *finding.Pass) {
		engine.Check(pass, func(pkg *program.Package) {
			handouts := findHandouts(pkg)
			defects := finding.Defects[finding.SourcePos]{}
			pkg.Each(func(f *program.Func) { check(pass, f, handouts, defects) })
		})
	},
}

// A loan is an object that a function got from a cache, with the mutations of it in source order.
type loan struct {
	// The mutation to report, and what it changes: the first that does more than fill in the kind.
	worst     memory.Mutation
	source    memory.Provenance
	from      ir.Node // the call or the parameter that it came by
	mutations []memory.Mutation
	// Filling in the kind or a default, sorting, or dropping the managed fields misleads no reader.
	doesMoreThanTidy bool
	setsVersion      bool // on an object that is still the cache's current one
	handout
}

// isEvent reports whether the object is an argument of an event handler, or of a method behind an interface.
func (l *loan) isEvent() bool {
	_, ok := l.from.(*ir.Parameter)
	return ok
}

func (l *loan) object() memory.Location {
	object, _, _ := l.source.Location.Split()
	return object
}

// objects returns the names under which the code knows the object: the cache's own, and any shallow copy that shares the changed memory.
func (l *loan) objects() []memory.Location {
	objects := []memory.Location{l.object()}
	for _, m := range l.mutations {
		for _, place := range m.Locations {
			if object, _, _ := place.Split(); !slices.Contains(objects, object) {
				objects = append(objects, object)
			}
		}
	}
	return objects
}

func check(pass *finding.Pass, f *program.Func, handouts handouts, defects finding.Defects[finding.SourcePos]) {
	for _, l := range loansOf(f, handouts) {
		if !mayNotBeCached(f, l.from) {
			found := describe(f, l, handouts.traceTo(f, l.source), culpritOf(f, l))
			// The handlers of a watch that hand their objects to one helper need one copy, there.
			if param, ok := l.from.(*ir.Parameter); ok && kube.IsWatchEvent(param.Type()) && l.worst.Deep != (finding.SourcePos{}) &&
				!slices.ContainsFunc(l.mutations, func(m memory.Mutation) bool { return m.Instr != l.worst.Instr }) {
				found.Defect = defects.Of(l.worst.Deep, found.Defect)
			}
			pass.Add(found)
		}
	}
}

func loansOf(f *program.Func, handouts handouts) (loans []*loan) {
	byNode := map[ir.Node]*loan{}
	mutations := slices.Clone(memory.Mutations(f))
	slices.SortStableFunc(mutations, func(a, b memory.Mutation) int { return cmp.Compare(a.Instr.Pos(), b.Instr.Pos()) })
	for _, m := range mutations {
		if m.Call != nil && handouts.getsObjects(m.Call.Body) {
			continue
		}
		for _, s := range memory.Shared(f, m) {
			from := handouts.lender(s)
			if from == nil || !changesAnObject(m, s) {
				continue
			}
			if byNode[from] == nil {
				byNode[from] = &loan{worst: m, source: s, from: from, handout: handouts.of(s)}
				loans = append(loans, byNode[from])
			}
			l := byNode[from]
			l.doesMoreThanTidy = l.doesMoreThanTidy || !fillsKind(s) && !m.Normalizes && !fieldOf(s).In(kube.ManagedFields)
			l.mutations = append(l.mutations, m)
			setsVersion := fieldOf(s).In(kube.ResourceVersion) && !handouts.of(s).isOld
			if fillsKind(l.source) && !fillsKind(s) || setsVersion && !l.setsVersion {
				l.worst, l.source = m, s
			}
			l.setsVersion = l.setsVersion || setsVersion
		}
	}
	return loans
}

// describe puts the finding at the change in f, or at the culprit in a helper if that is not nil.
func describe(f *program.Func, l *loan, trace object.Evidence, culprit *memory.Mutation) finding.Finding {
	level, harm := grade(f, l)
	trace.AddMutation(f, l.worst, "it is changed here")
	if m := l.mapWrite(f); m != nil && !l.worst.InMap {
		trace.AddMutation(f, *m, "one of its maps is written here")
	}
	if write := sentBy(f, l); write != nil {
		trace.AddEvent(write, "the change is sent here")
	}
	at, deep := l.worst.Instr, l.worst.Deep
	found := finding.Finding{
		Defect: l.from.Pos(), Fix: fix(f, l),
	}
	if culprit != nil {
		at, deep = culprit.Instr, culprit.Deep
		found = finding.Finding{Defect: at.Pos(), Fix: rewrite.None("the change goes through a shallow copy, and only the author knows how much of the object to copy")}
	}
	who := "this"
	if deep != (finding.SourcePos{}) {
		who = "this call, at " + f.Where(deep, at) + ","
	}
	what, origin := "the object", "that this event handler is given"
	switch {
	case l.source.Read != nil:
		origin = "read at " + f.Where(f.Package.PosOf(l.from.Pos()), at)
	case l.call != nil:
		origin = "passed at " + f.Where(f.Package.PosOf(l.call.Instr.Pos()), at)
	case culprit != nil:
		origin = "that the event handler at " + f.Where(f.Package.PosOf(l.from.Pos()), at) + " is given"
	}
	if field := fieldOf(l.source); field != "" {
		what = field.String() + " of the object"
	}
	found.At, found.Level, found.Trace = program.SiteSyntax(at), max(level, f.Package.Level(l.worst.Instr.Pos())), trace
	found.Message = fmt.Sprintf("%s changes %s %s, %s; change a DeepCopy", who, what, origin, harm)
	return found
}

// fieldOf returns the field of an object that a source is, or "".
func fieldOf(s memory.Provenance) memory.Path {
	if s.Read != nil {
		s.Location.Path = s.Read.Path
	}
	_, field, _ := s.Location.Split()
	return field
}

// fillsKind reports whether a change is to the kind or API version, which decoding clears and every writer sets alike.
func fillsKind(s memory.Provenance) bool { return fieldOf(s).In(kube.TypeMeta) }

// changesAnObject reports whether a mutation changes a Kubernetes object. Stores also hold things of the project's own, which are its to change.
// The server refuses to create an object that has a version, so only a template inside one gets an answer.
func changesAnObject(m memory.Mutation, s memory.Provenance) bool {
	return fieldOf(s) != "" || changesWholeObject(m) && !m.Creates
}

func changesWholeObject(m memory.Mutation) bool {
	if store, ok := m.Instr.(*ir.Store); ok {
		return kube.IsObject(store.Val.Type())
	}
	return m.Call != nil && m.Call.API.Verb == kube.Apply || m.Call != nil && slices.ContainsFunc(m.Call.Operands(), func(v ir.Value) bool { return kube.IsObject(program.Unwrap(v).Type()) })
}
