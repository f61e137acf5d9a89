package paths

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A Zeroness is what a path knows of a flag, an error or a pointer.
type Zeroness uint8

// The truths.
const (
	Unknown Zeroness = iota
	Zero             // false or nil
	NonZero
)

func (t Zeroness) not() Zeroness { return [...]Zeroness{Unknown, NonZero, Zero}[t] }

// An Outcome is what is known of a function's first results on one way out of it.
type Outcome [6]Zeroness

// Facts is what one path knows, newest first. It keeps a walk off paths that
// cannot run, such as going on after a helper said "stop" or returned an error.
// A belief about a variable's address is one about its content.
type Facts [6]fact

type fact struct {
	about ir.Value
	is    Zeroness
}

func (b Facts) With(v ir.Value, truth Zeroness) Facts {
	var result Facts
	n := 0
	if truth != Unknown && v != nil {
		result[0], n = fact{v, truth}, 1
	}
	for _, old := range b {
		if old.about != nil && old.about != v && n < len(result) {
			result[n] = old
			n++
		}
	}
	return result
}

func (b Facts) About(v ir.Value) Zeroness {
	for _, known := range b {
		if known.about == v {
			return known.is
		}
	}
	return Unknown
}

// usefulIn drops the beliefs about values that nothing from block on looks at.
func (b Facts) usefulIn(block *ir.BasicBlock) Facts {
	const manyUsers = 16
	for _, known := range b {
		if known.about == nil {
			break
		}
		users := known.about.Referrers()
		if users == nil || len(*users) <= manyUsers && !slices.ContainsFunc(*users, func(user ir.Instruction) bool {
			return user.Block().SCC != nil && block.Reaches(user.Block())
		}) {
			b = b.With(known.about, Unknown)
		}
	}
	return b
}

// NilTest returns x and whether the test is x != nil, if v compares x with nil.
func NilTest(v ir.Value) (x ir.Value, isNotEqual bool) {
	if test, ok := v.(*ir.BinOp); ok && (test.Op == token.EQL || test.Op == token.NEQ) && program.IsReference(test.X.Type()) {
		if program.IsNil(test.Y) {
			return test.X, test.Op == token.NEQ
		} else if program.IsNil(test.X) {
			return test.Y, test.Op == token.NEQ
		}
	}
	return nil, false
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
		if v.Value == nil || v.Value.Kind() == constant.Bool && !constant.BoolVal(v.Value) {
			return Zero
		} else if v.Value.Kind() == constant.Bool {
			return NonZero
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

func IsFalseForNil(f *program.Func) bool {
	return len(f.IR.Params) == 1 && isErrorPredicate(f.IR.Signature) && returnsFrom(f, f.IR.Blocks[0], Facts{}.With(f.IR.Params[0], Zero)) == Zero
}

// assume returns b with the knowledge that v has the given truth.
func assume(f *program.Func, v ir.Value, truth Zeroness, b Facts) Facts {
	if x, isNotEqual := NilTest(v); x != nil {
		if !isNotEqual {
			truth = truth.not()
		}
		return assume(f, x, truth, b)
	}
	switch v := v.(type) {
	case ir.Constant, *ir.Alloc, *ir.FreeVar:
		return b
	case *ir.UnOp:
		if v.Op == token.NOT {
			return assume(f, v.X, truth.not(), b)
		}
	case *ir.Load:
		if isVariable(v.X) {
			return b.With(v.X, truth)
		}
	case *ir.Call:
		if c := f.CallOf(v); truth == NonZero && len(c.Args) > 0 && c.Args[0] != nil && kube.IsError(c.Args[0].Type()) && kube.ErrorUseOf(c.Callee) != 0 {
			b = assume(f, c.Args[0], NonZero, b)
		}
	}
	return b.With(v, truth)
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
		needed := [...]Zeroness{NonZero, Zero}[i]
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

// FactsAt returns what the nearest branches around instr imply.
func FactsAt(f *program.Func, instr ir.Instruction) Facts {
	var guarded []*ir.BasicBlock
	for block, n := instr.Block(), 0; block != nil && n < len(Facts{}); block, n = block.Idom(), n+1 {
		if len(block.Preds) == 1 {
			guarded = append(guarded, block)
		}
	}
	var b Facts
	for _, block := range slices.Backward(guarded) {
		if branch, ok := block.Preds[0].Control().(*ir.If); ok {
			b = assume(f, branch.Cond, [...]Zeroness{NonZero, Zero}[slices.Index(block.Preds[0].Succs, block)], b)
		}
	}
	// A variable may have been assigned since the outermost of those tests.
	assigns := func(user ir.Instruction) bool {
		_, isStore := user.(*ir.Store)
		return isStore && guarded[len(guarded)-1].Dominates(user.Block()) && user.Block() != guarded[0].Preds[0] && Reaches(user, instr)
	}
	for _, known := range b {
		if isVariable(known.about) && (len(*known.about.Referrers()) > program.MaxSummary || slices.ContainsFunc(*known.about.Referrers(), assigns)) {
			b = b.With(known.about, Unknown)
		}
	}
	return b
}

// ReturnsIf returns the truth of f's first result, if it is the same on every path after the call c gave a result of the given truth.
func ReturnsIf(f *program.Func, c *program.Call, truth Zeroness) Zeroness {
	return returnsFrom(f, c.Instr.Block(), Facts{}.With(c.Result(0), truth))
}

func returnsFrom(f *program.Func, start *ir.BasicBlock, known Facts) (result Zeroness) {
	type state struct {
		block *ir.BasicBlock
		facts Facts
	}
	all := []state{{block: start, facts: known}}
	for i := 0; i < len(all); i++ {
		here := all[i]
		if ret, ok := here.block.Control().(*ir.Return); ok {
			answer := ZeronessOf(f, ret.Results[0], here.facts)
			if answer == Unknown || answer == result.not() {
				return Unknown
			}
			result = answer
		}
		for edge, to := range here.block.Succs {
			if b, possible := Across(f, here.block, edge, here.facts); possible && !slices.Contains(all, state{block: to, facts: b}) {
				all = append(all, state{block: to, facts: b})
			}
		}
		if len(all) > MaxSearch {
			return Unknown
		}
	}
	return result
}
