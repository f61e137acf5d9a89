package flow

import (
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A Truth is what a path knows of a flag, an error or a pointer.
type Truth uint8

// The truths.
const (
	Unknown Truth = iota
	Zero          // false or nil
	NonZero
)

func (t Truth) not() Truth { return [...]Truth{Unknown, NonZero, Zero}[t] }

// An Outcome is what is known of a function's first results on one way out of it.
type Outcome [6]Truth

// beliefs is what one path knows, newest first. It keeps a walk off paths that
// cannot run, such as going on after a helper said "stop" or returned an error.
// A belief about a variable's address is one about its content.
type beliefs [6]belief

type belief struct {
	about ir.Value
	truth Truth
}

func (b beliefs) with(v ir.Value, truth Truth) beliefs {
	var result beliefs
	n := 0
	if truth != Unknown && v != nil {
		result[0], n = belief{v, truth}, 1
	}
	for _, old := range b {
		if old.about != nil && old.about != v && n < len(result) {
			result[n] = old
			n++
		}
	}
	return result
}

func (b beliefs) about(v ir.Value) Truth {
	for _, known := range b {
		if known.about == v {
			return known.truth
		}
	}
	return Unknown
}

// usefulIn drops the beliefs about values that nothing from block on looks at.
func (b beliefs) usefulIn(block *ir.BasicBlock) beliefs {
	const manyUsers = 16
	for _, known := range b {
		if known.about == nil {
			break
		}
		users := known.about.Referrers()
		if users == nil || len(*users) <= manyUsers && !slices.ContainsFunc(*users, func(user ir.Instruction) bool {
			return user.Block().SCC != nil && block.Reaches(user.Block())
		}) {
			b = b.with(known.about, Unknown)
		}
	}
	return b
}

// nilTest returns x and whether the test is x != nil, if v compares x with nil.
func nilTest(v ir.Value) (x ir.Value, isNotEqual bool) {
	if test, ok := v.(*ir.BinOp); ok && (test.Op == token.EQL || test.Op == token.NEQ) && isReference(test.X.Type()) {
		if IsNil(test.Y) {
			return test.X, test.Op == token.NEQ
		} else if IsNil(test.X) {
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

// truth returns what b implies about v.
func (f *Func) truth(v ir.Value, b beliefs) Truth {
	if known := b.about(v); known != Unknown && !isVariable(v) {
		return known
	}
	if x, isNotEqual := nilTest(v); x != nil {
		if isNotEqual {
			return f.truth(x, b)
		}
		return f.truth(x, b).not()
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
			return f.truth(v.X, b).not()
		}
	case *ir.Load:
		if _, isGlobal := v.X.(*ir.Global); isGlobal && kube.IsError(v.Type()) {
			return NonZero // a sentinel
		}
		return b.about(v.X)
	case *ir.Call:
		c := f.CallOf(v)
		switch use := kube.ErrorUseOf(c.Callee); {
		case kube.MakesError(c.Callee):
			return NonZero
		case use == kube.Wraps && !c.Signature().Variadic() || use == kube.Wraps && len(c.Args) > 1:
			if inner := f.truth(c.Args[0], b); inner == Zero || kube.PathOf(c.Callee) != kube.ClientPath {
				return inner
			}
		case (use == kube.TestsConflict || use == kube.TestsOther || use == kube.Unwraps || c.asksAboutError()) && f.truth(c.Args[0], b) == Zero:
			return Zero
		}
	}
	return Unknown
}

// asksAboutError reports whether c is like IsNotFound(err): the project's own by its body, and a library's by its signature.
func (c *Call) asksAboutError() bool {
	if len(c.Args) != 1 || c.Args[0] == nil || !isErrorPredicate(c.Signature()) {
		return false
	}
	return c.summary != nil && c.summary.behaviour().FalseForNil || c.Opaque() && !c.IsDynamic()
}

func isErrorPredicate(sig *types.Signature) bool {
	return sig.Params().Len() == 1 && kube.IsError(sig.Params().At(0).Type()) &&
		sig.Results().Len() == 1 && types.Identical(sig.Results().At(0).Type(), types.Typ[types.Bool])
}

func (f *Func) isFalseForNil() bool {
	return len(f.IR.Params) == 1 && isErrorPredicate(f.IR.Signature) && f.returnsFrom(f.IR.Blocks[0], beliefs{}.with(f.IR.Params[0], Zero)) == Zero
}

// assume returns b with the knowledge that v has the given truth.
func (f *Func) assume(v ir.Value, truth Truth, b beliefs) beliefs {
	if x, isNotEqual := nilTest(v); x != nil {
		if !isNotEqual {
			truth = truth.not()
		}
		return f.assume(x, truth, b)
	}
	switch v := v.(type) {
	case ir.Constant, *ir.Alloc, *ir.FreeVar:
		return b
	case *ir.UnOp:
		if v.Op == token.NOT {
			return f.assume(v.X, truth.not(), b)
		}
	case *ir.Load:
		if isVariable(v.X) {
			return b.with(v.X, truth)
		}
	case *ir.Call:
		if c := f.CallOf(v); truth == NonZero && len(c.Args) > 0 && c.Args[0] != nil && kube.IsError(c.Args[0].Type()) && kube.ErrorUseOf(c.Callee) != 0 {
			b = f.assume(c.Args[0], NonZero, b)
		}
	}
	return b.with(v, truth)
}

// after returns b as it stands when instr has run.
func (f *Func) after(instr ir.Instruction, b beliefs) beliefs {
	switch instr := instr.(type) {
	case *ir.Store:
		if isVariable(instr.Addr) {
			return b.with(instr.Addr, f.truth(instr.Val, b))
		}
	case *ir.Phi, *ir.Extract: // set on the way into the block, and by the call
	case *ir.Call:
		for _, known := range b {
			// Its results are new, and a closure that runs here may set the variables that it captured.
			result, _ := known.about.(*ir.Extract)
			if known.about == ir.Value(instr) || result != nil && result.Tuple == ir.Value(instr) || isVariable(known.about) && f.runsClosureAt(instr) {
				b = b.with(known.about, Unknown)
			}
		}
	case ir.Value:
		if b.about(instr) != Unknown {
			return b.with(instr, Unknown) // a loop came round
		}
	}
	return b
}

func (f *Func) runsClosureAt(call *ir.Call) bool {
	return f.CallOf(call).runsClosure() || slices.ContainsFunc(call.Call.Args, func(arg ir.Value) bool {
		_, ok := Unwrap(arg).(*ir.MakeClosure)
		return ok
	})
}

// across returns b as it stands after the i'th edge out of a block, or false if b rules that edge out.
func (f *Func) across(from *ir.BasicBlock, i int, b beliefs) (beliefs, bool) {
	if branch, ok := from.Control().(*ir.If); ok {
		needed := [...]Truth{NonZero, Zero}[i]
		if f.truth(branch.Cond, b) == needed.not() {
			return b, false
		}
		b = f.assume(branch.Cond, needed, b)
	}
	to, before := from.Succs[i], b
	edge := slices.Index(to.Preds, from)
	for _, instr := range to.Phis() {
		phi := instr.(*ir.Phi)
		b = b.with(phi, f.truth(phi.Edges[edge], before))
	}
	return b.usefulIn(to), true
}

// beliefsAt returns what the nearest branches around instr imply.
func (f *Func) beliefsAt(instr ir.Instruction) beliefs {
	var guarded []*ir.BasicBlock
	for block, n := instr.Block(), 0; block != nil && n < len(beliefs{}); block, n = block.Idom(), n+1 {
		if len(block.Preds) == 1 {
			guarded = append(guarded, block)
		}
	}
	var b beliefs
	for _, block := range slices.Backward(guarded) {
		if branch, ok := block.Preds[0].Control().(*ir.If); ok {
			b = f.assume(branch.Cond, [...]Truth{NonZero, Zero}[slices.Index(block.Preds[0].Succs, block)], b)
		}
	}
	// A variable may have been assigned since the outermost of those tests.
	assigns := func(user ir.Instruction) bool {
		_, isStore := user.(*ir.Store)
		return isStore && guarded[len(guarded)-1].Dominates(user.Block()) && user.Block() != guarded[0].Preds[0] && Reaches(user, instr)
	}
	for _, known := range b {
		if isVariable(known.about) && (len(*known.about.Referrers()) > maxSummary || slices.ContainsFunc(*known.about.Referrers(), assigns)) {
			b = b.with(known.about, Unknown)
		}
	}
	return b
}

// ReturnsIf returns the truth of f's first result, if it is the same on every path after the call c gave a result of the given truth.
func (f *Func) ReturnsIf(c *Call, truth Truth) Truth {
	return f.returnsFrom(c.Instr.Block(), beliefs{}.with(c.Result(0), truth))
}

func (f *Func) returnsFrom(start *ir.BasicBlock, known beliefs) (result Truth) {
	all := []course{{block: start, beliefs: known}}
	for i := 0; i < len(all); i++ {
		here := all[i]
		if ret, ok := here.block.Control().(*ir.Return); ok {
			answer := f.truth(ret.Results[0], here.beliefs)
			if answer == Unknown || answer == result.not() {
				return Unknown
			}
			result = answer
		}
		for edge, to := range here.block.Succs {
			if b, possible := f.across(here.block, edge, here.beliefs); possible && !slices.Contains(all, course{block: to, beliefs: b}) {
				all = append(all, course{block: to, beliefs: b})
			}
		}
		if len(all) > maxSearch {
			return Unknown
		}
	}
	return result
}
