package errflow

import (
	"go/token"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// onFailure returns what the code does because the tested error is not nil, apart from passing it on.
func (e *errorFollower) onFailure(test *ir.BinOp, known Uses) Uses {
	owner := e.f.Owner(test)
	var uses Uses
	for _, c := range requeues(owner) {
		if paths.Reaches(test, c.Instr) {
			uses |= e.note(c.Instr, Requeued)
		}
	}
	signalled := false
	_, isNotEqual := paths.NilTest(test)
	for _, user := range *test.Referrers() {
		branch, ok := user.(*ir.If)
		if !ok {
			continue
		}
		succeeded, failed := branchesOf(branch)
		if returnsNewError(owner, succeeded) && !returnsNewError(owner, failed) && !isNotEqual {
			return Tested // the call is meant to fail
		}
		if _, aborts := failed.Control().(*ir.Panic); aborts {
			e.fatal = true
			e.ends = slices.Insert(e.ends, 0, errorEnd{instr: failed.Control()})
		}
		for _, block := range paths.Region(failed) {
			if signalsFailure(owner, block, failed) {
				signalled = true
			}
			for _, instr := range block.Instrs {
				if c := owner.CallOf(instr); c != nil && Enqueues(c) {
					uses |= e.note(instr, Requeued)
				}
			}
			ret, ok := block.Control().(*ir.Return)
			if !ok {
				continue
			}
			for _, result := range ret.Results {
				if result = storedResult(result); asksForRequeue(result) {
					uses |= e.note(ret, Requeued)
				} else if kube.IsError(result.Type()) && !program.IsNil(result) && !known.Has(Returned|leaves) {
					uses |= e.note(ret, e.returnedBy(ret).withoutCause())
				}
			}
		}
	}
	if signalled && !(known | uses).Has(Returned|CauseLost|leaves) {
		uses |= Escaped
	}
	return uses
}

// branchesOf returns where a test of an error against nil leads.
func branchesOf(test *ir.If) (succeeded, failed *ir.BasicBlock) {
	next := test.Block().Succs
	if _, isNotEqual := paths.NilTest(test.Cond); isNotEqual {
		return next[1], next[0]
	}
	return next[0], next[1]
}

func returnsNewError(f *program.Func, block *ir.BasicBlock) bool {
	ret, ok := block.Control().(*ir.Return)
	return ok && slices.ContainsFunc(ret.Results, func(v ir.Value) bool {
		c := f.CallOf(v)
		return c != nil && kube.MakesError(c.Callee)
	})
}

// signalsFailure reports whether a block of the branch for an error tells other code of
// it without the error: by a flag, a count, a list of messages, a result that holds another error, an HTTP answer, or the project's own code out of sight.
func signalsFailure(f *program.Func, block, branch *ir.BasicBlock) bool {
	var values []ir.Value
	for _, instr := range block.Instrs {
		switch instr := instr.(type) {
		case *ir.Return:
			values = append(values, instr.Results...)
		case *ir.Store:
			if _, isArgument := instr.Addr.(*ir.IndexAddr); !isArgument {
				values = append(values, instr.Val)
			}
		case *ir.CompositeValue:
			if program.IsUsedBy[*ir.Return](instr) && slices.ContainsFunc(instr.Values, func(v ir.Value) bool { return kube.IsError(v.Type()) && !program.IsNil(v) }) {
				return true
			}
		case *ir.Call:
			if c := f.CallOf(instr); c.Builtin == "append" || kube.PathOf(c.Callee) == "sync/atomic" || tellsSomeone(c) {
				return true
			}
		}
	}
	for _, next := range block.Succs {
		if !branch.Dominates(next) {
			for _, phi := range next.Phis() {
				values = append(values, phi.(*ir.Phi).Edges[slices.Index(next.Preds, block)])
			}
		}
	}
	return slices.ContainsFunc(values, func(v ir.Value) bool {
		if sum, ok := v.(*ir.BinOp); ok {
			return sum.Op == token.ADD && branch.Dominates(sum.Block())
		}
		_, isConstant := v.(*ir.Const)
		return isConstant && paths.ZeronessOf(f, v, paths.Facts{}) == paths.NonZero
	})
}

// storedResult sees through the variable in which a function with deferred calls keeps a result.
func storedResult(v ir.Value) ir.Value {
	if load, ok := v.(*ir.Load); ok {
		for _, instr := range slices.Backward(load.Block().Instrs) {
			if store, ok := instr.(*ir.Store); ok && store.Addr == load.X && store.ID() < load.ID() {
				return store.Val
			}
		}
	}
	return v
}

func asksForRequeue(result ir.Value) bool {
	_, isZero := result.(ir.Constant)
	return kube.IsReconcileResult(result.Type()) && !isZero
}

// tellsSomeone reports whether c answers an HTTP request, or runs code of the project that is out of sight and is not shaped like a logger.
func tellsSomeone(c *program.Call) bool {
	isOwn := c.Callee == nil || c.Callee.Pkg() != nil && c.In.Package.IsOwn(c.Callee.Pkg())
	return isOwn && c.Opaque() && !c.Signature().Variadic() && c.Signature().Results().Len() == 0 ||
		slices.ContainsFunc(c.Operands(), func(v ir.Value) bool { return kube.AnswersRequest(program.Unwrap(v).Type()) })
}

// Enqueues reports whether c puts a key on a work queue, or has a helper do so.
func Enqueues(c *program.Call) bool {
	return kube.Enqueues(c.Callee) || c.CalleeSummary() != nil && handlingIn(c.CalleeSummary()).Enqueues
}

// requeues returns the calls by which f puts keys back on a work queue.
func requeues(f *program.Func) []*program.Call {
	type requeueing []*program.Call
	calls := program.Memo[requeueing](&f.Memos)
	if *calls == nil {
		*calls = slices.DeleteFunc(append([]*program.Call{}, f.Calls()...), func(c *program.Call) bool { return !kube.Requeues(c.Callee) })
	}
	return *calls
}
