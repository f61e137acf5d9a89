// Package cachemutation finds changes to objects that belong to an informer's cache.
package cachemutation

import (
	"cmp"
	"fmt"
	"slices"

	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// Rule is the cachemutation rule.
var Rule = &finding.Rule{
	Name:     "cachemutation",
	Requires: []*analysis.Analyzer{flow.Analyzer},
	Check: func(pass *finding.Pass) {
		flow.Check(pass, func(pkg *flow.Package) {
			handlers := findHandlers(pkg)
			pkg.Each(func(f *flow.Func) { check(pass, f, handlers) })
		})
	},
}

// A loan is an object that a function got from a cache, with the mutations of it in source order.
type loan struct {
	// The mutation to report, and what it changes: the first that does more than fill in the kind.
	worst     flow.Mutation
	source    flow.Source
	from      ir.Node // the call or the parameter that it came by
	mutations []flow.Mutation
	// Filling in the kind or a default, sorting, or dropping the managed fields misleads no reader.
	doesMoreThanTidy bool
}

// isEvent reports whether the object is an event handler's argument.
func (l *loan) isEvent() bool {
	_, ok := l.from.(*ir.Parameter)
	return ok
}

func (l *loan) object() flow.Ref {
	object, _, _ := l.source.Ref.Split()
	return object
}

// objects returns the names under which the code knows the object: the cache's own, and any shallow copy that shares the changed memory.
func (l *loan) objects() []flow.Ref {
	objects := []flow.Ref{l.object()}
	for _, m := range l.mutations {
		for _, place := range m.Places {
			if object, _, _ := place.Split(); !slices.Contains(objects, object) {
				objects = append(objects, object)
			}
		}
	}
	return objects
}

func check(pass *finding.Pass, f *flow.Func, handlers map[*flow.Func]role) {
	var loans []*loan
	byNode := map[ir.Node]*loan{}
	mutations := slices.Clone(f.Mutations())
	slices.SortStableFunc(mutations, func(a, b flow.Mutation) int { return cmp.Compare(a.Instr.Pos(), b.Instr.Pos()) })
	for _, m := range mutations {
		if m.Call != nil && handlers[m.Call.Body] != 0 {
			continue // the handler has its own finding
		}
		for _, s := range f.Shared(m) {
			from := lender(f, m, s, handlers)
			if from == nil {
				continue
			}
			if byNode[from] == nil {
				byNode[from] = &loan{worst: m, source: s, from: from}
				loans = append(loans, byNode[from])
			}
			l := byNode[from]
			l.doesMoreThanTidy = l.doesMoreThanTidy || !fillsKind(s) && !m.Tidies && !fieldOf(s).In(kube.ManagedFields)
			if l.mutations = append(l.mutations, m); fillsKind(l.source) && !fillsKind(s) {
				l.worst, l.source = m, s
			}
		}
	}
	for _, l := range loans {
		at, level := l.worst.Instr, f.Package.Level(l.worst.Instr.Pos())
		if isDoubtful(f, l, handlers) {
			level = finding.Strict
		}
		what, origin := "the object", "that this event handler is given"
		if l.source.Origin != nil {
			origin = "read at " + f.Where(f.Package.PosOf(l.from.Pos()), at)
		}
		if field := fieldOf(l.source); field != "" {
			what = field.String() + " of the object"
		}
		who := "this"
		if deep := l.worst.Deep; deep != (finding.SourcePos{}) {
			who = "this call, at " + f.Where(deep, at) + ","
		}
		pass.Add(finding.Finding{
			At: flow.SiteSyntax(at), Level: level, Defect: l.from.Pos(), Fix: fix(pass, f, l),
			Message: fmt.Sprintf("%s changes %s %s, which belongs to the informer's cache, so other readers see a change that the server may never get; "+
				"change a DeepCopy", who, what, origin),
		})
	}
}

// fieldOf returns the field of an object that a source is, or "".
func fieldOf(s flow.Source) flow.Path {
	if s.Origin != nil {
		s.Ref.Path = s.Origin.Path
	}
	_, field, _ := s.Ref.Split()
	return field
}

// fillsKind reports whether a change is to the kind or API version, which decoding clears and every writer sets alike.
func fillsKind(s flow.Source) bool { return fieldOf(s).In(kube.TypeMeta) }

// lender returns the call or parameter by which the mutated memory came from a cache, or nil.
func lender(f *flow.Func, m flow.Mutation, s flow.Source, handlers map[*flow.Func]role) ir.Node {
	// Stores also hold things of the project's own, which are its to change.
	// The server refuses to create an object that has a version, so only a template inside one gets an answer.
	if fieldOf(s) == "" && (!changesWholeObject(m) || m.Creates) {
		return nil
	}
	if s.Cached() {
		return s.Via.Instr
	}
	if param, ok := s.Ref.Root.Node.(*ir.Parameter); ok && s.Origin == nil {
		isArgument := param.Parent().Signature.Recv() == nil || param != param.Parent().Params[0]
		if handlers[f.Owner(param)] != 0 && isArgument || kube.IsWatchEvent(param.Type()) {
			return param
		}
	}
	return nil
}

func changesWholeObject(m flow.Mutation) bool {
	if store, ok := m.Instr.(*ir.Store); ok {
		return kube.IsObject(store.Val.Type())
	}
	return m.Call != nil && slices.ContainsFunc(m.Call.Operands(), func(v ir.Value) bool { return kube.IsObject(flow.Unwrap(v).Type()) })
}
