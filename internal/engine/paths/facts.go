package paths

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"sort"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A Zeroness is what a path knows of a flag, an error or a pointer.
type Zeroness uint8

// The values of a Zeroness.
const (
	Unknown Zeroness = iota
	Zero             // false or nil
	NonZero
)

func (t Zeroness) not() Zeroness { return [...]Zeroness{Unknown, NonZero, Zero}[t] }

// An Outcome is what is known of a function's results on one way out of it: a [Zeroness] for each, up to the last that is known.
type Outcome string

// With returns o with the zeroness of the i'th result, which comes after all that o knows.
func (o Outcome) With(i int, is Zeroness) Outcome {
	if is == Unknown {
		return o
	}
	return o + Outcome(append(make([]byte, i-len(o)), byte(is)))
}

// Facts is what one path knows. It keeps a search off paths that cannot run, such as going on after a helper
// said "stop" or returned an error. A fact about a variable's address is one about its content. It is never changed in place.
type Facts []fact

type fact struct {
	about ir.Value
	is    Zeroness
}

// With returns b with what it says about v replaced.
func (b Facts) With(v ir.Value, is Zeroness) Facts {
	if v == nil || b.About(v) == is {
		return b
	}
	result := slices.DeleteFunc(append(make(Facts, 0, len(b)+1), b...), func(old fact) bool { return old.about == v })
	if is != Unknown {
		result = append(result, fact{v, is})
	}
	return result
}

// Within reports whether other knows all that b knows.
func (b Facts) Within(other Facts) bool {
	n, _ := b.beyond(other)
	return n == 0
}

// beyond counts the facts of b that other lacks, and returns one of them.
func (b Facts) beyond(other Facts) (n int, one fact) {
	for _, known := range b {
		if !slices.Contains(other, known) {
			n, one = n+1, known
		}
	}
	return n, one
}

// About returns what b says about v itself.
func (b Facts) About(v ir.Value) Zeroness {
	for _, known := range b {
		if known.about == v {
			return known.is
		}
	}
	return Unknown
}

// usefulIn drops the facts that nothing from the start of block on can ask for.
func (b Facts) usefulIn(block *ir.BasicBlock) Facts {
	for _, known := range b {
		if !mayBeTested(known.about, block) {
			b = b.With(known.about, Unknown)
		}
	}
	return b
}

func mayBeTested(v ir.Value, from *ir.BasicBlock) bool {
	var home *ir.BasicBlock // a path that comes round to it makes v anew
	if made, ok := v.(ir.Instruction); ok {
		home = made.Block()
	}
	users := v.Referrers()
	if users == nil || home != nil && !home.Dominates(from) {
		return false
	}
	const many = 16 // keeping a fact that nothing asks for changes no answer, and is cheaper than a long scan
	return len(*users) > many || slices.ContainsFunc(*users, func(user ir.Instruction) bool {
		block := user.Block()
		switch user.(type) {
		case *ir.Phi:
			return block == from && InCycle(from) || block != from && block.SCC != nil && from.Reaches(block)
		case *ir.If, *ir.UnOp, *ir.BinOp, *ir.Return, *ir.Store:
		default:
			if !isVariable(v) && !kube.IsError(v.Type()) {
				return false
			}
		}
		return block == from || block != home && block.SCC != nil && from.Reaches(block)
	})
}

func isVariable(addr ir.Value) bool {
	switch addr.(type) {
	case *ir.Alloc, *ir.FreeVar:
		return true
	}
	return false
}

// ZeronessOf returns what b implies about v.
func ZeronessOf(f *program.Func, v ir.Value, b Facts) Zeroness {
	if known := b.About(v); known != Unknown && !isVariable(v) {
		return known
	}
	if x, isNotEqual := NilTest(v); x != nil {
		if isNotEqual {
			return ZeronessOf(f, x, b)
		}
		return ZeronessOf(f, x, b).not()
	}
	switch v := v.(type) {
	case *ir.Const:
		if v.Value == nil || v.Value.Kind() == constant.Bool {
			return ZeronessIf(!IsZero(v))
		}
	case *ir.Alloc, *ir.MakeInterface:
		return NonZero
	case *ir.UnOp:
		if v.Op == token.NOT {
			return ZeronessOf(f, v.X, b).not()
		}
	case *ir.Load:
		if _, isGlobal := v.X.(*ir.Global); isGlobal && kube.IsError(v.Type()) {
			return NonZero // a sentinel
		}
		return b.About(v.X)
	case *ir.Call:
		c := f.CallOf(v)
		switch use := kube.ErrorUseOf(c.Callee); {
		case kube.MakesError(c.Callee):
			return NonZero
		case use == kube.Wraps && !c.Signature().Variadic() || use == kube.Wraps && len(c.Args) > 1:
			if inner := ZeronessOf(f, c.Args[0], b); inner == Zero || kube.PathOf(c.Callee) != kube.ClientPath {
				return inner
			}
		case (use == kube.TestsConflict || use == kube.TestsOther || use == kube.Unwraps || asksAboutError(c)) && ZeronessOf(f, c.Args[0], b) == Zero:
			return Zero
		}
	}
	return Unknown
}

// asksAboutError reports whether c is like IsNotFound(err): the project's own by its body, and a library's by its signature.
func asksAboutError(c *program.Call) bool {
	if len(c.Args) != 1 || c.Args[0] == nil || !isErrorPredicate(c.Signature()) {
		return false
	}
	return c.Summary != nil && c.Summary.Control().FalseForNil || c.Opaque() && !c.IsDynamic()
}

func isErrorPredicate(sig *types.Signature) bool {
	return sig.Params().Len() == 1 && kube.IsError(sig.Params().At(0).Type()) &&
		sig.Results().Len() == 1 && types.Identical(sig.Results().At(0).Type(), types.Typ[types.Bool])
}

// IsFalseForNil reports whether f asks about an error, and says no if there is none.
func IsFalseForNil(f *program.Func) bool {
	return len(f.IR.Params) == 1 && isErrorPredicate(f.IR.Signature) && returnsFrom(f, f.IR.Blocks[0], Facts{}.With(f.IR.Params[0], Zero)) == Zero
}

// assume returns b with the knowledge that v has the given zeroness.
func assume(f *program.Func, v ir.Value, is Zeroness, b Facts) Facts {
	if x, isNotEqual := NilTest(v); x != nil {
		if !isNotEqual {
			is = is.not()
		}
		return assume(f, x, is, b)
	}
	switch v := v.(type) {
	case ir.Constant, *ir.Alloc, *ir.FreeVar:
		return b
	case *ir.UnOp:
		if v.Op == token.NOT {
			return assume(f, v.X, is.not(), b)
		}
	case *ir.Load:
		if isVariable(v.X) {
			return b.With(v.X, is)
		}
	case *ir.Call:
		if c := f.CallOf(v); is == NonZero && len(c.Args) > 0 && c.Args[0] != nil && kube.IsError(c.Args[0].Type()) && kube.ErrorUseOf(c.Callee) != 0 {
			b = assume(f, c.Args[0], NonZero, b)
		}
	}
	return b.With(v, is)
}

// After returns b as it stands when instr has run.
func After(f *program.Func, instr ir.Instruction, b Facts) Facts {
	switch instr := instr.(type) {
	case *ir.Store:
		if isVariable(instr.Addr) {
			return b.With(instr.Addr, ZeronessOf(f, instr.Val, b))
		}
	case *ir.Phi, *ir.Extract: // set on the way into the block, and by the call
	case *ir.Call:
		for _, known := range b {
			// Its results are new, and a closure that runs here may set the variables that it captured.
			result, _ := known.about.(*ir.Extract)
			if known.about == ir.Value(instr) || result != nil && result.Tuple == ir.Value(instr) || isVariable(known.about) && runsClosureAt(f, instr) {
				b = b.With(known.about, Unknown)
			}
		}
	case ir.Value:
		if b.About(instr) != Unknown {
			return b.With(instr, Unknown) // a loop came round
		}
	}
	return b
}

func runsClosureAt(f *program.Func, call *ir.Call) bool {
	return f.CallOf(call).RunsClosure() || slices.ContainsFunc(call.Call.Args, func(arg ir.Value) bool {
		_, ok := program.Unwrap(arg).(*ir.MakeClosure)
		return ok
	})
}

// Across returns b as it stands after the i'th edge out of a block, or false if b rules that edge out.
func Across(f *program.Func, from *ir.BasicBlock, i int, b Facts) (Facts, bool) {
	if branch, ok := from.Control().(*ir.If); ok {
		needed := ZeronessIf(i == 0)
		if ZeronessOf(f, branch.Cond, b) == needed.not() {
			return b, false
		}
		b = assume(f, branch.Cond, needed, b)
	}
	to, before := from.Succs[i], b
	edge := slices.Index(to.Preds, from)
	for _, instr := range to.Phis() {
		phi := instr.(*ir.Phi)
		b = b.With(phi, ZeronessOf(f, phi.Edges[edge], before))
	}
	return b.usefulIn(to), true
}

// FactsAt returns what the branches that lead to instr imply for the code from there on.
func FactsAt(f *program.Func, instr ir.Instruction) Facts {
	f, block := f.Owner(instr), instr.Block()
	return factsAtStart(f, block).unassigned(f, block, block, func(store ir.Instruction) bool { return store.Block() == block && store.ID() < instr.ID() })
}

func factsAtStart(f *program.Func, block *ir.BasicBlock) Facts {
	return Inherited(f, block, func(block *ir.BasicBlock, facts Facts) Facts {
		above := block.Idom()
		facts = facts.unassigned(f, above, block, func(store ir.Instruction) bool {
			at := store.Block()
			return at == above || len(block.Preds) > 1 && above.Dominates(at) && at.Reaches(block)
		})
		if cond, holds := ConditionOf(block); cond != nil {
			facts = assume(f, cond, ZeronessIf(holds), facts)
		}
		return facts.usefulIn(block)
	})
}

// unassigned drops the facts about variables that one of the chosen stores assigns. All those lie between two blocks in the flow of control.
func (b Facts) unassigned(f *program.Func, from, to *ir.BasicBlock, chosen func(store ir.Instruction) bool) Facts {
	for _, known := range b {
		if !isVariable(known.about) {
			continue
		}
		stores := storesOf(f, known.about)
		stores = stores[sort.Search(len(stores), func(i int) bool { return stores[i].Block().SCC.Index <= from.SCC.Index }):]
		stores = stores[:sort.Search(len(stores), func(i int) bool { return stores[i].Block().SCC.Index < to.SCC.Index })]
		if slices.ContainsFunc(stores, chosen) {
			b = b.With(known.about, Unknown)
		}
	}
	f.Spend(len(b))
	return b
}

// storesOf returns the stores of f that use the address of a variable, in the flow of control.
func storesOf(f *program.Func, variable ir.Value) []ir.Instruction {
	type byVariable map[ir.Value][]ir.Instruction
	stores := program.Once(&f.Memos, func(stores *byVariable) { *stores = byVariable{} })
	if _, known := (*stores)[variable]; !known {
		own := slices.DeleteFunc(slices.Clone(*variable.Referrers()), func(user ir.Instruction) bool {
			_, isStore := user.(*ir.Store)
			return !isStore || user.Parent() != f.IR || user.Block().SCC == nil
		})
		sort.Slice(own, func(i, j int) bool { return comesBefore(own[i], own[j]) })
		(*stores)[variable] = own
	}
	return (*stores)[variable]
}

// ZeronessIf returns the zeroness of a condition with the given outcome.
func ZeronessIf(holds bool) Zeroness {
	if holds {
		return NonZero
	}
	return Zero
}

// ZeronessAt returns what the branches between the instruction that makes v and instr have found out about v.
func ZeronessAt(f *program.Func, v ir.Value, instr ir.Instruction) Zeroness {
	for cond, holds := range Conditions(instr) {
		if test, ok := cond.(ir.Instruction); ok && test.Parent() == v.Parent() && !Dominates(v.(ir.Instruction), test) || !f.Spend(1) {
			break
		}
		if is := assume(f, cond, ZeronessIf(holds), nil).About(v); is != Unknown {
			return is
		}
	}
	return Unknown
}

// ReturnsIf returns the zeroness of f's first result, if it is the same on every path after the call c gave a result of the given zeroness.
func ReturnsIf(f *program.Func, c *program.Call, is Zeroness) Zeroness {
	return returnsFrom(f, c.Instr.Block(), Facts{}.With(c.Result(0), is))
}

func returnsFrom(f *program.Func, start *ir.BasicBlock, known Facts) (result Zeroness) {
	search := NewSearch[struct{}](f)
	search.Add(State[struct{}]{At: start.Instrs[0], Facts: known})
	for state := range search.States() {
		block := state.At.Block()
		if ret, ok := block.Control().(*ir.Return); ok {
			answer := ZeronessOf(f, ret.Results[0], state.Facts)
			if answer == Unknown || answer == result.not() {
				return Unknown
			}
			result = answer
		}
		for edge, to := range block.Succs {
			if facts, possible := Across(f, block, edge, state.Facts); possible {
				search.Add(State[struct{}]{At: to.Instrs[0], Facts: facts})
			}
		}
	}
	if search.GaveUp() {
		return Unknown
	}
	return result
}
