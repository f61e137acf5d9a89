package order

import (
	"go/token"
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
)

// A flow works out the marks of a top-level function and its closures.
type flow struct {
	*tracer
	f      *program.Func
	loops  map[*ir.BasicBlock][]*loop
	sorted map[birth]bool
	once   latches

	values   map[slot]marks
	stores   map[memory.Root]*stores
	size     int // of all values and stores
	sorts    program.Set[Input]
	compared program.Set[Mark] // by its origin or its input alone
	writes   []Write
}

// A slot is a value, or one result of a call.
type slot struct {
	value ir.Value
	index int
}

// stores are those into one root.
type stores struct {
	marked []*store
	to     map[memory.Path][]*store
	known  map[storeKey]*store
}

type storeKey struct {
	at   ir.Instruction
	path memory.Path
}

type store struct {
	storeKey
	marks    marks
	replaces bool
}

// solve goes through the code until the marks have come round all loops and out of all closures.
// A sort undoes the marks of its list from their birth on, so a newly found one means a new start.
func (w *flow) solve() {
	rounds := w.findLoops()
	var code []ir.Instruction
	for _, member := range w.f.Group() {
		for _, block := range paths.FlowOrder(member.IR) {
			if w.f.CanRun(block.Instrs[0]) {
				code = append(code, block.Instrs...)
			}
		}
	}
	w.once = latchesIn(w.f, code)
	for sorted := -1; sorted < len(w.sorted); {
		sorted, w.values, w.stores, w.size = len(w.sorted), map[slot]marks{}, map[memory.Root]*stores{}, 0
		for i, param := range w.f.IR.Params {
			w.set(slot{param, 0}, marks{{From: Input{Param: i + 1}}}.typed(param.Type()))
		}
		for round, size := 0, -1; round < rounds && size != w.size && w.f.Spend(len(code)); round++ {
			size, w.writes, w.compared = w.size, nil, program.Set[Mark]{}
			for _, instr := range code {
				w.step(instr)
			}
		}
	}
}

func (w *flow) step(instr ir.Instruction) {
	switch instr := instr.(type) {
	case *ir.Store:
		_, isArray := instr.Val.Type().Underlying().(*types.Array) // a literal fills it after the slice is taken
		w.put(instr, instr.Addr, "", w.content(instr.Val, instr), !isArray)
		w.fillByIndex(instr)
	case *ir.MapUpdate:
		w.put(instr, instr.Map, memory.Entry, w.content(instr.Value, instr), false)
	case ir.CallInstruction:
		w.call(w.f.CallOf(instr))
	case *ir.Range: // its type is none of Go's
		w.set(slot{instr, 0}, w.content(instr.X, instr).part(memory.Entry))
	case ir.Value:
		w.set(slot{instr, 0}, w.compute(instr, instr.(ir.Instruction)).typed(instr.Type()))
	}
}

func (w *flow) compute(v ir.Value, at ir.Instruction) marks {
	switch v := v.(type) {
	case *ir.FieldAddr:
		return w.own(v.X).part(memory.FieldStep(v.X.Type(), v.Field))
	case *ir.IndexAddr:
		return w.own(v.X).part(memory.Entry)
	case *ir.Field:
		return w.own(v.X).part(memory.FieldStep(v.X.Type(), v.Field))
	case *ir.Index, *ir.MapLookup:
		return w.content(*at.Operands(nil)[0], at).part(memory.Entry)
	case *ir.Load, *ir.Slice:
		return w.content(*at.Operands(nil)[0], at)
	case *ir.MakeInterface, *ir.ChangeInterface, *ir.ChangeType, *ir.Convert, *ir.TypeAssert, *ir.TypeSwitch, *ir.Next:
		return w.own(*at.Operands(nil)[0])
	case *ir.Extract:
		const mapKey = 1
		if _, isCall := v.Tuple.(*ir.Call); isCall {
			return w.values[slot{v.Tuple, v.Index}]
		} else if _, isEntry := v.Tuple.(*ir.Next); !isEntry || v.Index > mapKey {
			return w.own(v.Tuple)
		}
	case *ir.Phi:
		var all []marks
		for _, edge := range v.Edges {
			all = append(all, w.own(edge))
		}
		return union(all...)
	case *ir.CompositeValue:
		var all []marks
		for i, field := range v.Values {
			if ms := w.content(field, at); len(ms) > 0 {
				all = append(all, ms.under(memory.FieldStep(v.Type(), i)))
			}
		}
		return union(all...)
	case *ir.BinOp:
		if program.IsBasicOf(v.Type(), types.IsString) {
			return w.join(at, Text, v.X, v.Y)
		} else if (v.Op == token.EQL || v.Op == token.NEQ) && program.IsBasic(v.X.Type()) && !isConstant(v.X) && !isConstant(v.Y) {
			w.compare(union(w.own(v.X), w.own(v.Y)))
		}
	}
	return nil
}

// isConstant reports whether v is a constant, or a list of them.
func isConstant(v ir.Value) bool {
	if elements := program.Elements(v); elements != nil {
		return !slices.ContainsFunc(elements, func(element ir.Value) bool { return !isConstant(element) })
	}
	_, ok := program.Unwrap(v).(ir.Constant)
	return ok
}

func (w *flow) own(v ir.Value) marks { return w.values[slot{v, 0}] }

func (w *flow) set(to slot, ms marks) {
	if old := w.values[to]; len(ms)+len(old) > 0 && w.f.Spend(len(ms)) {
		w.values[to], w.size = ms, w.size+len(ms)-len(old)
	}
}

// content returns the marks of v, with those that stores have given the memory behind it when at runs.
func (w *flow) content(v ir.Value, at ir.Instruction) marks {
	if v == nil {
		return nil
	} else if !program.IsReference(v.Type()) {
		return w.own(v)
	}
	// A list or a map that has been read stays what it is when its variable is assigned.
	_, isCollection := program.Unwrap(v).Type().Underlying().(interface{ Elem() types.Type })
	if _, isPointer := program.Unwrap(v).Type().Underlying().(*types.Pointer); isPointer {
		isCollection = false
	}
	var all []marks
	locs, isReplaced := memory.Locations(w.f, v), false
	for _, loc := range locs {
		into, path := w.stores[loc.Root], plain(loc.Path)
		if into == nil || len(into.marked)+len(w.own(v)) == 0 || !w.f.Spend(len(into.marked)) {
			continue
		}
		var barrier ir.Instruction
		if !isCollection {
			barrier = w.lastReplacement(loc, at)
			isReplaced = barrier != nil && len(locs) == 1
		}
		for _, s := range into.marked {
			var ms marks
			if s.path.Within(path) && (!isCollection || s.path != path || !s.replaces) {
				ms = s.marks.under(s.path[len(path):])
			} else if !isCollection && path.Within(s.path) {
				ms = s.marks.part(path[len(s.path):])
			}
			if len(ms) > 0 && (s.at == barrier || w.survives(s, loc.Root, at, barrier)) {
				all = append(all, ms)
			}
		}
	}
	if !isReplaced {
		all = append(all, w.own(v))
	}
	return union(all...)
}

// survives reports whether at can see what a store has put into root.
func (w *flow) survives(s *store, root memory.Root, at, barrier ir.Instruction) bool {
	if made, ok := root.Node.(ir.Instruction); ok && barrier == nil && paths.Precedes(w.f, made, at) {
		barrier = made
	}
	if s.at != barrier && !paths.MayPrecede(w.f, s.at, at, barrier) {
		return false
	}
	// A part of the value may have been assigned again by itself.
	return !slices.ContainsFunc(s.marks, func(m Mark) bool { return m.Origin != nil }) || func() bool {
		last := w.lastReplacement(memory.Location{Root: root, Path: s.path}, at)
		return last == nil || last == s.at || paths.MayPrecede(w.f, s.at, at, last)
	}()
}

// lastReplacement returns the last store of all of a location that has always run when at does, or nil.
func (w *flow) lastReplacement(loc memory.Location, at ir.Instruction) (last ir.Instruction) {
	into, path := w.stores[loc.Root], plain(loc.Path)
	for n := 0; into != nil && n <= len(path); n++ {
		for _, s := range slices.Backward(into.to[path[:n]]) {
			if w.f.Spend(1) && s.replaces && path.Within(s.path) && paths.Precedes(w.f, s.at, at) {
				if last == nil || paths.Precedes(w.f, last, s.at) {
					last = s.at
				}
				break
			}
		}
	}
	return last
}

// put records that at adds marks to a part of the memory behind target, or replaces that part.
func (w *flow) put(at ir.Instruction, target ir.Value, part memory.Path, ms marks, replaces bool) {
	if len(ms) == 0 && !replaces {
		return
	}
	locs := memory.Locations(w.f, target)
	for _, loc := range locs {
		into := w.stores[loc.Root]
		if into == nil {
			into = &stores{to: map[memory.Path][]*store{}, known: map[storeKey]*store{}}
			w.stores[loc.Root] = into
		}
		key := storeKey{at, plain(loc.Plus(part).Path)}
		s := into.known[key]
		if s == nil {
			s = &store{storeKey: key, replaces: replaces && len(locs) == 1 && !key.path.Has(memory.Entry)}
			into.known[key], into.to[key.path] = s, append(into.to[key.path], s)
		}
		if len(s.marks) == 0 && len(ms) > 0 {
			into.marked = append(into.marked, s)
		}
		w.size -= len(s.marks)
		s.marks = union(s.marks, ms.mapped(func(m *Mark) bool {
			field := loc.Plus(part + m.At)
			m.Gated = m.Gated || field.Path.Has(":") && (isFirstValue(w.f, at, field) || !paths.InCycle(at.Block()) && isGated(w.f, at))
			return !w.once.onTransition(field)
		}))
		w.size += len(s.marks)
		w.f.Spend(len(s.marks))
	}
}

// born returns the marks of a new list or text, unless it is going to be sorted.
func (w *flow) born(ms marks, instr ir.Instruction, slot int) marks {
	return ms.mapped(func(m *Mark) bool { m.birth = birth{instr, slot, m.At}; return !w.sorted[m.birth] })
}

// sort notes that the value is sorted, or all lists in it are.
func (w *flow) sort(ms marks, deep bool) {
	for _, m := range ms {
		switch {
		case m.At != "" && !deep:
		case m.birth.instr != nil:
			w.sorted[m.birth] = true
		case m.Form == Same && m.From.Param > 0:
			w.sorts.Add(m.From)
		}
	}
}

// compare notes that the value is compared with another in a way that sees its order.
func (w *flow) compare(ms marks) {
	for _, m := range ms.spelt() {
		w.compared.Add(Mark{Form: Text, Origin: m.Origin, From: m.From, Deep: m.Deep})
	}
}
