// Package cachemutation finds changes to objects that belong to an informer's cache.
package cachemutation

import (
	"cmp"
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
	objects   program.Set[memory.Location] // the cache's own, and any shallow copy that shares the changed memory
	sentBy    *object.Event                // may be nil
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

// hasOneChange reports whether a single instruction makes all the changes.
func (l *loan) hasOneChange() bool {
	return !slices.ContainsFunc(l.mutations, func(m memory.Mutation) bool { return m.Instr != l.worst.Instr })
}

func (l *loan) object() memory.Location {
	obj, _, _ := l.source.Location.Split()
	return obj
}

func check(pass *finding.Pass, f *program.Func, handouts handouts, defects finding.Defects[finding.SourcePos]) {
	for _, l := range loansOf(f, handouts) {
		if mayNotBeCached(f, l.from) {
			continue
		}
		l.sentBy = sentBy(f, l)
		level, harm := grade(f, l)
		found, change := finding.Finding{Level: level, Trace: traceOf(f, l, handouts), Defect: l.from.Pos(), Fix: fix(f, l)}, l.worst
		if culprit := culpritOf(f, l); culprit != nil {
			change, found.Defect = *culprit, culprit.Instr.Pos()
			found.Fix = rewrite.None("the change goes through a shallow copy, and only the author knows how much of the object to copy")
		}
		// The handlers of a watch that hand their objects to one helper need one copy, there.
		if param, ok := l.from.(*ir.Parameter); ok && kube.IsWatchEvent(param.Type()) && l.worst.Deep.Line != 0 && l.hasOneChange() {
			found.Defect = defects.Of(l.worst.Deep, found.Defect)
		}
		engine.Report(pass, f, change.Instr, found, "%s, %s; change a DeepCopy", describe(f, l, change), harm)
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
			for _, place := range append([]memory.Location{s.Location}, m.Locations...) {
				obj, _, _ := place.Split()
				l.objects.Add(obj)
			}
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
func traceOf(f *program.Func, l *loan, handouts handouts) object.Evidence {
	trace := handouts.traceTo(f, l.source)
	trace.AddMutation(f, l.worst, "it is changed here")
	if m := l.mapWrite(f); m != nil && !l.worst.InMap {
		trace.AddMutation(f, *m, "one of its maps is written here")
	}
	if l.sentBy != nil {
		trace.AddEvent(l.sentBy, "the change is sent here")
	}
	return trace
}

// describe says what a change does, for a finding there.
func describe(f *program.Func, l *loan, change memory.Mutation) string {
	say := func(words string, place any) string { return engine.Describe(f, change.Instr, words, place) }
	who, what, origin := "this", "the object", "that this event handler is given"
	if change.Deep.Line != 0 {
		who = say("this call, at %s,", change.Deep)
	}
	if field := fieldOf(l.source); field != "" {
		what = field.String() + " of the object"
	}
	switch {
	case l.source.Read != nil:
		origin = say("read at %s", l.from)
	case l.call != nil:
		origin = say("passed at %s", l.call)
	case change.Instr != l.worst.Instr:
		origin = say("that the event handler at %s is given", l.from)
	}
	return who + " changes " + what + " " + origin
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
	isObject := func(v ir.Value) bool { return kube.IsObject(program.Unwrap(v).Type()) }
	store, isStore := m.Instr.(*ir.Store)
	return fieldOf(s) != "" ||
		!m.Creates && (isStore && kube.IsObject(store.Val.Type()) || m.Call != nil && (m.Call.API.Verb == kube.Apply || slices.ContainsFunc(m.Call.Operands(), isObject)))
}
