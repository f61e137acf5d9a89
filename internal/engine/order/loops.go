package order

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A loop goes through the entries of a map, a list or an iterator.
type loop struct {
	header *ir.BasicBlock // nil for a range over a function, whose body is a closure
	start  ir.Instruction // where it takes what it goes through
	over   ir.Value
	next   *ir.Next // of a map
}

// findLoops notes the loops around each block from which another round can follow.
// It returns how many passes it takes for a mark to get anywhere.
func (w *flow) findLoops() (passes int) {
	w.loops, passes = map[*ir.BasicBlock][]*loop{}, 1
	for _, member := range w.f.Group() {
		var around []*loop
		if at := member.Site.At; at != nil && !member.Site.Later {
			around = slices.Clip(w.loops[at.Block()])
			if _, isBody := member.Syntax().(*ast.RangeStmt); isBody {
				around = append(around, &loop{start: at, over: at.(*ir.Call).Call.Value})
			}
		}
		for _, block := range member.IR.Blocks {
			w.loops[block] = slices.Clip(around)
		}
		for _, header := range member.IR.Blocks {
			l := w.loopAt(header)
			for _, block := range paths.LoopUnder(w.f, header) {
				w.loops[block] = append(w.loops[block], l)
				passes = max(passes, 2+len(w.loops[block])+member.Depth)
			}
		}
		passes = max(passes, 1+2*member.Depth)
	}
	return passes
}

func (w *flow) loopAt(header *ir.BasicBlock) *loop {
	l := &loop{header: header}
	branch, ok := header.Control().(*ir.If)
	if !ok {
		return l
	}
	switch cond := branch.Cond.(type) {
	case *ir.Extract:
		if next, ok := cond.Tuple.(*ir.Next); ok && !next.IsString {
			l.start, l.over, l.next = next.Iter.(*ir.Range), next.Iter.(*ir.Range).X, next
		}
	case *ir.BinOp:
		if length := w.f.CallOf(cond.Y); cond.Op == token.LSS && length != nil && length.Builtin == "len" {
			l.start, l.over = length.Instr, length.Args[0]
		}
	}
	return l
}

// isIn reports whether the loop computes v anew in each round.
func (w *flow) isIn(l *loop, v ir.Value) bool {
	switch v := program.Unwrap(v).(type) {
	case ir.Constant:
	case *ir.Parameter:
		return v.Parent() != w.f.IR && slices.Contains(w.loops[v.Parent().Blocks[0]], l)
	case *ir.FreeVar:
		bindings := w.f.Owner(v).Site.Bindings
		return bindings != nil && w.isIn(l, bindings[slices.Index(v.Parent().FreeVars, v)])
	case ir.Instruction:
		if elements := program.Elements(v.(ir.Value)); elements != nil {
			return slices.ContainsFunc(elements, func(element ir.Value) bool { return w.isIn(l, element) })
		}
		return slices.Contains(w.loops[v.Block()], l)
	}
	return false
}

// join returns the marks of a list or a text that instr makes of parts. In a loop, one of them may be what earlier rounds have made.
func (w *flow) join(instr ir.Instruction, form Form, parts ...ir.Value) marks {
	var all []marks
	for i, part := range parts {
		ms := w.content(part, instr)
		others := slices.Delete(slices.Clone(parts), i, i+1)
		gathered := w.gather(instr, form, others, func(l *loop) bool { return w.isCarried(l, part, new(program.Set[ir.Value])) })
		if i == 0 && slices.ContainsFunc(others, func(v ir.Value) bool { return !isConstant(v) }) {
			all = append(all, ms.grown(form))
		}
		if form == Text {
			ms = ms.spelt()
		}
		all = append(all, ms, w.born(gathered, instr, 0))
	}
	return union(all...)
}

// gather returns the marks that the loops around instr give to a list or a text, if that outlasts their rounds and instr adds to it.
func (w *flow) gather(instr ir.Instruction, form Form, added []ir.Value, outlasts func(*loop) bool) (ms marks) {
	for _, l := range w.loops[instr.Block()] {
		if l.over == nil || !slices.ContainsFunc(added, func(v ir.Value) bool { return v != nil && w.isIn(l, v) }) || !outlasts(l) || w.picksOne(l, instr) {
			continue
		}
		if l.next == nil {
			ms = union(ms, w.content(l.over, l.start).sequence(form))
		} else {
			ms = union(ms, w.arises(MapRange, l.start, l.over).sequence(form))
		}
	}
	return ms
}

// isCarried reports whether v holds what the loop's last round has left.
func (w *flow) isCarried(l *loop, v ir.Value, seen *program.Set[ir.Value]) bool {
	if v = program.Unwrap(v); !w.isIn(l, v) || !seen.Add(v) || !w.f.Spend(1) {
		return false
	}
	var parts []ir.Value
	switch v := v.(type) {
	case *ir.Phi:
		if v.Block() == l.header {
			return !program.IsBasicOf(v.Type(), types.IsNumeric)
		}
		parts = v.Edges
	case *ir.BinOp:
		parts = []ir.Value{v.X, v.Y}
	case *ir.Call:
		if c := w.f.CallOf(v); c.Builtin == "append" {
			parts = c.Args[:1]
		}
	case *ir.Load:
		return w.outlasts(l, v.X, "", v) && w.isAssignedIn(l, v.X, "")
	case *ir.MapLookup:
		return !w.isIn(l, v.Index) && w.outlasts(l, v.X, "", v) && w.isAssignedIn(l, v.X, memory.Entry)
	}
	return slices.ContainsFunc(parts, func(part ir.Value) bool { return w.isCarried(l, part, seen) })
}

// outlasts reports whether a part of the memory behind v is the same in each round, and has not been assigned in this one when at runs.
func (w *flow) outlasts(l *loop, v ir.Value, part memory.Path, at ir.Instruction) bool {
	for _, loc := range memory.Locations(w.f, v) {
		if last := w.lastReplacement(loc.Plus(part), at); last != nil && slices.Contains(w.loops[last.Block()], l) {
			return false
		}
	}
	for w.isIn(l, v) {
		switch step := program.Unwrap(v).(type) {
		case *ir.FieldAddr:
			v = step.X
		case *ir.Load:
			v = step.X
		case *ir.IndexAddr:
			if v = step.X; w.isIn(l, step.Index) {
				return false
			}
		default:
			return false
		}
	}
	return true
}

func (w *flow) isAssignedIn(l *loop, v ir.Value, part memory.Path) bool {
	return slices.ContainsFunc(memory.Locations(w.f, v), func(loc memory.Location) bool {
		return w.stores[loc.Root] != nil && slices.ContainsFunc(w.stores[loc.Root].to[plain(loc.Path+part)], func(s *store) bool {
			return w.f.CallOf(s.at) == nil && slices.Contains(w.loops[s.at.Block()], l)
		})
	})
}

// fillByIndex marks a list whose entries a loop assigns one after the other.
func (w *flow) fillByIndex(s *ir.Store) {
	entry, ok := s.Addr.(*ir.IndexAddr)
	if !ok {
		return
	}
	index := entry.Index
	if sum, ok := index.(*ir.BinOp); ok {
		index = sum.X
	}
	counter, ok := index.(*ir.Phi)
	ms := w.gather(s, Listed, []ir.Value{s.Val}, func(l *loop) bool { return ok && counter.Block() == l.header && w.outlasts(l, entry.X, "", s) })
	w.put(s, entry.X, "", w.born(ms, s, 0), false)
}

// picksOne reports whether instr runs only for the entry with a certain key, or for the object with a certain name.
func (w *flow) picksOne(l *loop, instr ir.Instruction) bool {
	identifies := func(v ir.Value) bool {
		switch v := program.Unwrap(v).(type) {
		case *ir.Extract:
			return v.Tuple == ir.Value(l.next) && v.Index == 1
		case *ir.Load:
			field, ok := v.X.(*ir.FieldAddr)
			return ok && kube.IsMetadata(field.X.Type()) && program.VariableAt(field).Name() == "Name" && !w.outlasts(l, field, "", v)
		case *ir.Call:
			c := w.f.CallOf(v)
			return c.Effect.Field == kube.ObjectName && !w.outlasts(l, c.Args[0], "", v)
		}
		return false
	}
	for cond, holds := range paths.Conditions(instr) {
		if test, ok := cond.(*ir.BinOp); ok && (test.Op == token.EQL && holds || test.Op == token.NEQ && !holds) && identifies(test.X) != identifies(test.Y) {
			return true
		}
	}
	return false
}

// arises returns the mark of a list that instr makes of a map, if that can have several keys.
func (w *flow) arises(source Source, instr ir.Instruction, entries ir.Value) marks {
	origin, known := w.origins[originKey{site: instr}]
	if !known && (entries == nil || !w.hasOneKey(w.f, entries) && !isKnownSmall(w.f, entries, instr)) {
		origin = &Origin{Source: source, Pos: w.f.Package.PosOf(instr.Pos()), site: instr}
		if param, ok := memory.Definition(w.f, entries).(*ir.Parameter); ok {
			origin.Param = 1 + slices.Index(w.f.IR.Params, param)
		}
	}
	if w.origins[originKey{site: instr}] = origin; origin == nil {
		return nil
	}
	return marks{{Form: Listed, Origin: origin}}
}

// isKnownSmall reports whether instr runs only if a test has found at most one key in a map.
func isKnownSmall(f *program.Func, entries ir.Value, instr ir.Instruction) bool {
	for cond, holds := range paths.Conditions(instr) {
		test, ok := cond.(*ir.BinOp)
		if !ok {
			continue
		}
		length := f.CallOf(test.X)
		if limit, ok := test.Y.(*ir.Const); ok && length != nil && length.Builtin == "len" && paths.Spell(limit) == "1" &&
			slices.Equal(memory.Locations(f, length.Args[0]), memory.Locations(f, entries)) &&
			(holds && (test.Op == token.EQL || test.Op == token.LEQ) || !holds && (test.Op == token.NEQ || test.Op == token.GTR)) {
			return true
		}
	}
	return false
}

// hasOneKey reports whether the code shows that a map has one key at most.
func (t *tracer) hasOneKey(f *program.Func, entries ir.Value) bool {
	if is, known := t.small[entries]; known {
		return is
	}
	t.small[entries] = false // for a recursive call
	t.small[entries] = !slices.ContainsFunc(memory.Locations(f, entries), func(loc memory.Location) bool {
		return loc.Path != "" || !t.startsSmall(f, loc)
	})
	return t.small[entries]
}

func (t *tracer) startsSmall(f *program.Func, loc memory.Location) bool {
	var keys program.Set[string]
	for _, member := range f.Group() {
		f.Spend(len(memory.Mutations(member)))
		for _, m := range memory.Mutations(member) {
			if m.Removes || !slices.Contains(m.Locations, loc.Plus(memory.Entry)) {
				continue
			}
			entry, ok := m.Instr.(*ir.MapUpdate)
			if !ok || paths.InLoop(member, entry) && !isConstant(entry.Key) {
				return false
			}
			keys.Add(entry.Key.Name())
		}
	}
	switch root := loc.Root.Node.(type) {
	case *ir.MakeMap:
		return len(keys.List) <= 1 && !slices.ContainsFunc(*root.Referrers(), func(user ir.Instruction) bool {
			c := f.CallOf(user)
			return c != nil && (c.Opaque() || c.Effect.Action == kube.Reads && c.Callee.Name() == "Insert") // of a set
		})
	case *ir.Parameter:
		owner := f.Owner(root)
		i := slices.Index(owner.IR.Params, root)
		return keys.List == nil && len(owner.Callers()) > 0 && !slices.ContainsFunc(owner.Callers(), func(c *program.Call) bool {
			return i >= len(c.Args) || !t.hasOneKey(c.In, c.Args[i])
		})
	case *ir.Call:
		s := t.summaryOf(f.CallOf(root))
		return keys.List == nil && s != nil && slices.Contains(s.Small, loc.Root.Index)
	}
	return false
}
