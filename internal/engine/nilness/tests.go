package nilness

import (
	"go/token"
	"slices"
	"strings"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// assume starts a search on the paths on which v has the given zeroness.
func (q *query) assume(s state, v ir.Value, is paths.Zeroness) {
	if q.demand(&s, v, is) {
		q.search.Add(s)
	}
}

// demand notes that v has the given zeroness on the path, and reports whether the map can be nil all the same.
func (q *query) demand(s *state, v ir.Value, is paths.Zeroness) bool {
	v, holds := paths.WithoutNot(v, is == paths.NonZero)
	if q.isSubject(*s, provenBy(q.f, v, holds)) {
		q.isSafe = true
		return false
	}
	if x, ifNonZero := paths.ZeroTest(v); x != nil {
		v, holds = x, holds == ifNonZero
	} else if c := q.f.CallOf(v); c != nil && holds && len(c.Args) == 1 && c.Args[0] != nil && kube.IsError(c.Args[0].Type()) {
		v = c.Args[0] // such as IsNotFound
	}
	maker := q.f.CallOf(v)
	switch v := v.(type) {
	case *ir.Const:
		return paths.IsZero(v) != holds
	case *ir.Extract:
		maker = q.f.CallOf(v.Tuple)
	}
	_, isPhi := v.(*ir.Phi)
	if isPhi || maker != nil && (holds && kube.IsError(v.Type()) || q.summaryOf(maker).Tests != nil) {
		if s.Facts.About(v) == paths.ZeronessIf(!holds) {
			return false
		}
		s.Facts = s.Facts.With(v, paths.ZeronessIf(holds))
	}
	return true
}

// provenBy returns the maps that are not nil if a condition has the given outcome.
func provenBy(f *program.Func, cond ir.Value, holds bool) []memory.Location {
	var nonZero []ir.Value
	switch cond := cond.(type) {
	case *ir.Extract:
		if next, ok := cond.Tuple.(*ir.Next); ok && holds {
			nonZero = []ir.Value{next.Iter.(*ir.Range).X}
		} else if holds {
			nonZero = []ir.Value{cond}
		}
	case *ir.BinOp:
		if x, ifNonZero := paths.ZeroTest(cond); x != nil && holds == ifNonZero {
			nonZero = []ir.Value{x}
		} else if isEquation := cond.Op == token.EQL || cond.Op == token.NEQ; x == nil && (!isEquation || holds == (cond.Op == token.EQL)) {
			nonZero = []ir.Value{cond.X, cond.Y}
		}
	case *ir.Call:
		if c := f.CallOf(cond); holds && kube.MapTestedBy(c.Callee) != "" {
			return examinedBy(f, cond)
		} else if holds && c.Summary == nil {
			nonZero = c.Operands() // a library is asked whether they match, or contain something
		}
	}
	var all []memory.Location
	for _, v := range nonZero {
		all = append(all, entriesOf(f, mapBehind(f, v))...)
	}
	return all
}

// mapBehind returns the map that v is, or is the length or an entry of. It returns nil for any other value.
func mapBehind(f *program.Func, v ir.Value) ir.Value {
	switch v := program.Unwrap(v).(type) {
	case *ir.Extract:
		if lookup, ok := v.Tuple.(*ir.MapLookup); ok {
			return mapBehind(f, lookup.X)
		}
	case *ir.MapLookup:
		return mapBehind(f, v.X)
	case *ir.Call:
		if c := f.CallOf(v); c.Builtin == "len" {
			return mapBehind(f, c.Args[0])
		}
	}
	if v = program.Unwrap(v); isStringMap(v.Type()) {
		return v
	}
	return nil
}

// entriesOf returns the locations of a map, which may be nil. The copy that an unstructured object gives counts as its own.
func entriesOf(f *program.Func, entries ir.Value) []memory.Location {
	locs := memory.Locations(f, entries)
	if c := f.CallOf(memory.Definition(f, entries)); c != nil && c.Effect.Field != "" {
		return append(memory.Extend(memory.Locations(f, c.Args[0]), memory.FieldPath(c.Effect.Field)+memory.Deref), locs...)
	}
	return locs
}

func holderOf(entries memory.Location) memory.Location {
	return memory.Location{Root: entries.Root, Path: memory.Path(strings.TrimSuffix(string(entries.Path), string(memory.Deref)))}
}

// examinedBy returns the maps that the instruction of v looks for a key in, or compares or measures.
func examinedBy(f *program.Func, v ir.Value) (all []memory.Location) {
	var operands []ir.Value
	switch v := v.(type) {
	case *ir.MapLookup:
		operands = []ir.Value{v.X}
	case *ir.BinOp:
		operands = []ir.Value{v.X}
	case *ir.Range:
		operands = []ir.Value{v.X}
	case *ir.Call:
		if c := f.CallOf(v); kube.MapTestedBy(c.Callee) != "" {
			return memory.Extend(memory.Locations(f, c.Args[0]), memory.Path("."+kube.MapTestedBy(c.Callee))+memory.Deref)
		} else if c.Builtin == "len" || c.Summary == nil && isFlag(v.Type()) {
			operands = c.Operands()
		}
	}
	for _, operand := range operands {
		if isStringMap(program.Unwrap(operand).Type()) {
			all = append(all, entriesOf(f, operand)...)
		}
	}
	return all
}

// LookUps returns the maps of objects in which f looks for a key, each with its kind and path alone.
func LookUps(f *program.Func) (all []Cause) {
	for instr := range f.Instructions() {
		if _, isLookup := instr.(*ir.MapLookup); isLookup || f.CallOf(instr) != nil && f.CallOf(instr).Builtin == "" && instr.(ir.CallInstruction).Value() != nil {
			for _, entries := range examinedBy(f, instr.(ir.Value)) {
				all = append(all, inObject(Cause{}, holderOf(entries)))
			}
		}
	}
	return all
}

// isSubject reports whether one of some maps is that of the search, or a copy of it, or its original.
func (q *query) isSubject(s state, others []memory.Location) bool {
	if len(others) == 0 {
		return false
	}
	own := []memory.Location{s.Data.holder.Plus(memory.Deref)}
	if s.Data.value != nil && s.Data.path == "" {
		own = entriesOf(q.f, s.Data.value)
	} else if s.Data.value != nil {
		own = memory.Extend(memory.Locations(q.f, s.Data.value), s.Data.path+memory.Deref)
	}
	withSources := func(locs []memory.Location) []memory.Location {
		for _, source := range memory.ProvenanceOf(q.f, locs, s.At) {
			locs = append(slices.Clip(locs), source.Location)
		}
		return locs
	}
	overlap := func(a, b []memory.Location) bool {
		return slices.ContainsFunc(a, func(loc memory.Location) bool { return slices.Contains(b, loc) })
	}
	return overlap(own, others) || overlap(withSources(own), withSources(others))
}

// isExamined reports whether the instruction of s looks at the map in a way that can keep a nil one from going on.
func (q *query) isExamined(s state, c *program.Call) bool {
	if lookup, ok := s.At.(*ir.MapLookup); ok {
		return q.isReliedOn(lookup) && q.isSubject(s, examinedBy(q.f, lookup))
	}
	return c != nil && slices.ContainsFunc(q.summaryOf(c).Tests, func(test Test) bool {
		result := c.Result(test.Result)
		is := s.Facts.About(result)
		// A result that is kept for later may be tested where no fact tells of it.
		isRuledOut := is != paths.Unknown && !slices.Contains(test.IfNil, is) || is == paths.Unknown && result != nil && len(test.IfNil) < 2 && q.isReliedOn(result)
		return (isRuledOut || test.IfNil == nil) && q.isSubject(s, memory.Locate(c, test.Map))
	})
}

// isReliedOn reports whether code does more with a value than test it in a branch.
func (q *query) isReliedOn(v ir.Value) bool {
	return slices.ContainsFunc(*v.Referrers(), func(user ir.Instruction) bool {
		switch user := user.(type) {
		case *ir.If, *ir.BlankStore, *ir.MapUpdate:
			return false
		case *ir.Return, *ir.Phi:
			return !isFlag(v.Type()) && !kube.IsError(v.Type())
		case *ir.Extract, *ir.BinOp, *ir.UnOp, *ir.Convert:
			return q.isReliedOn(user.(ir.Value))
		case *ir.Call:
			c := q.f.CallOf(user)
			return c.Builtin != "len" && (c.Summary != nil || !isFlag(user.Type())) || q.isReliedOn(user)
		}
		return true
	})
}
