package flow

import (
	"go/token"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// onFailure returns what the code does because the tested error is not nil, apart from passing it on.
func (e *errorFollower) onFailure(test *ir.BinOp, known Fate) Fate {
	owner := e.f.Owner(test)
	var fate Fate
	for _, c := range owner.requeues() {
		if Reaches(test, c.Instr) {
			fate |= e.note(c.Instr, Requeued)
		}
	}
	signalled := false
	_, isNotEqual := nilTest(test)
	for _, user := range *test.Referrers() {
		branch, ok := user.(*ir.If)
		if !ok {
			continue
		}
		succeeded, failed := branchesOf(branch)
		if owner.returnsNewError(succeeded) && !owner.returnsNewError(failed) && !isNotEqual {
			return Tested // the call is meant to fail
		}
		if _, aborts := failed.Control().(*ir.Panic); aborts {
			e.fatal = true
			e.ends = slices.Insert(e.ends, 0, errorEnd{instr: failed.Control()})
		}
		for _, block := range Region(failed) {
			if owner.signalsFailure(block, failed) {
				signalled = true
			}
			for _, instr := range block.Instrs {
				if c := owner.CallOf(instr); c != nil && c.enqueues() {
					fate |= e.note(instr, Requeued)
				}
			}
			ret, ok := block.Control().(*ir.Return)
			if !ok {
				continue
			}
			for _, result := range ret.Results {
				if result = storedResult(result); asksForRequeue(result) {
					fate |= e.note(ret, Requeued)
				} else if kube.IsError(result.Type()) && !IsNil(result) && !known.Has(Returned|leaves) {
					fate |= e.note(ret, e.returnedBy(ret).flattened())
				}
			}
		}
	}
	if signalled && !(known | fate).Has(Returned|Flattened|leaves) {
		fate |= Handed
	}
	return fate
}

// branchesOf returns where a test of an error against nil leads.
func branchesOf(test *ir.If) (succeeded, failed *ir.BasicBlock) {
	next := test.Block().Succs
	if _, isNotEqual := nilTest(test.Cond); isNotEqual {
		return next[1], next[0]
	}
	return next[0], next[1]
}

func (f *Func) returnsNewError(block *ir.BasicBlock) bool {
	ret, ok := block.Control().(*ir.Return)
	return ok && slices.ContainsFunc(ret.Results, func(v ir.Value) bool {
		c := f.CallOf(v)
		return c != nil && kube.MakesError(c.Callee)
	})
}

// signalsFailure reports whether a block of the branch for an error tells other code of
// it without the error: by a flag, a count, a list of messages, a result that holds another error, an HTTP answer, or the project's own code out of sight.
func (f *Func) signalsFailure(block, branch *ir.BasicBlock) bool {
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
			if isReturned(instr) && slices.ContainsFunc(instr.Values, func(v ir.Value) bool { return kube.IsError(v.Type()) && !IsNil(v) }) {
				return true
			}
		case *ir.Call:
			if c := f.CallOf(instr); c.Builtin == "append" || kube.PathOf(c.Callee) == "sync/atomic" || c.tellsSomeone() {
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
		return isConstant && f.truth(v, beliefs{}) == NonZero
	})
}

// Region returns the blocks that run only if a branch is taken to first, up to a bound.
func Region(first *ir.BasicBlock) []*ir.BasicBlock {
	if len(first.Preds) != 1 {
		return nil
	}
	blocks := []*ir.BasicBlock{first}
	for i := 0; i < len(blocks) && len(blocks) < maxSummary; i++ {
		blocks = append(blocks, blocks[i].Dominees()...)
	}
	return blocks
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
func (c *Call) tellsSomeone() bool {
	isOwn := c.Callee == nil || c.Callee.Pkg() != nil && c.In.Package.IsOwn(c.Callee.Pkg())
	return isOwn && c.Opaque() && !c.Signature().Variadic() && c.Signature().Results().Len() == 0 ||
		slices.ContainsFunc(c.Operands(), func(v ir.Value) bool { return kube.AnswersRequest(Unwrap(v).Type()) })
}

// enqueues reports whether c puts a key on a work queue, or has a helper do so.
func (c *Call) enqueues() bool {
	return kube.Enqueues(c.Callee) || c.callee() != nil && handlingIn(c.callee()).Enqueues
}

// requeues returns the calls by which f puts keys back on a work queue.
func (f *Func) requeues() []*Call {
	type requeueing []*Call
	calls := Memo[requeueing](&f.Memos)
	if *calls == nil {
		*calls = slices.DeleteFunc(append([]*Call{}, f.Calls()...), func(c *Call) bool { return !kube.Requeues(c.Callee) })
	}
	return *calls
}
