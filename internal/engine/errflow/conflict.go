package errflow

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// ReturnedOnConflict returns the errors that f may return after the call has failed
// with a conflict, apart from those returned because they are not nil. A nil result is left out too.
func ReturnedOnConflict(f *program.Func, write *program.Call) []memory.Location {
	index := program.ErrorIndex(write.Signature())
	if index < 0 || program.ErrorIndex(f.IR.Signature) < 0 {
		return nil
	}
	conflict := []memory.Location{memory.RootOf(write.Instr, index)}
	var returned program.Set[memory.Location]
	search := paths.NewSearch[errorFact](f)
	search.Enter(write.Instr.Block())
	for state := range search.States() {
		block, known := state.At.Block(), state.Data
		if ret, ok := block.Control().(*ir.Return); ok {
			for _, r := range memory.Locations(f, known.resolve(ret.Results[len(ret.Results)-1])) {
				if !known.hasFailed(r) {
					returned.Add(r)
				}
			}
		}
		tested, ifFailed := errorTest(f, block)
		locs := memory.Locations(f, known.resolve(tested))
		for i, to := range block.Succs {
			next, isFailure, isConflict := known, ifFailed == (i == 0), slices.Equal(locs, conflict)
			if isConflict && !isFailure || to == write.Instr.Block() {
				continue
			}
			for _, r := range locs {
				if isFailure && !isConflict && !next.hasFailed(r) {
					next = errorFact{failed: r, older: next}
				}
			}
			if next, isNew := next.entering(block, to); isNew {
				search.Add(paths.State[errorFact]{At: to.Instrs[0], Data: next})
			}
		}
	}
	if search.GaveUp() {
		return conflict
	}
	return returned.List
}

// errorTest returns the error that a block ends by testing, or nil, and whether the test is true if that is a conflict.
func errorTest(f *program.Func, block *ir.BasicBlock) (tested ir.Value, ifFailed bool) {
	if branch, ok := block.Control().(*ir.If); ok {
		if call := f.CallOf(branch.Cond); call != nil && kube.ErrorUseOf(call.Callee) == kube.TestsConflict {
			return call.Args[0], true
		} else if x, ifNonNil := paths.NilTest(branch.Cond); x != nil && isErrorLike(x.Type()) {
			return x, ifNonNil
		}
	}
	return nil, false
}

// An errorFact is the latest thing that a path has learnt: which value a phi has, or that an error is not nil.
type errorFact struct {
	phi, is ir.Value
	failed  memory.Location
	older   any // an errorFact, by value so that equal paths compare as equal
}

func (k errorFact) find(matches func(errorFact) bool) (errorFact, bool) {
	for ok := true; ok; k, ok = k.older.(errorFact) {
		if matches(k) {
			return k, true
		}
	}
	return k, false
}

func (k errorFact) hasFailed(r memory.Location) bool {
	_, ok := k.find(func(fact errorFact) bool { return fact.failed == r })
	return ok
}

func (k errorFact) resolve(v ir.Value) ir.Value {
	if fact, ok := k.find(func(fact errorFact) bool { return fact.phi == v }); ok {
		return fact.is
	}
	return v
}

// entering returns k with the errors that an edge decides, and false if the path has been there before.
func (k errorFact) entering(from, to *ir.BasicBlock) (errorFact, bool) {
	next := k
	for _, instr := range to.Phis() {
		if phi := instr.(*ir.Phi); isErrorLike(phi.Type()) {
			if _, again := k.find(func(fact errorFact) bool { return fact.phi == phi }); again {
				return k, false
			}
			next = errorFact{phi: phi, is: k.resolve(phi.Edges[slices.Index(to.Preds, from)]), older: next}
		}
	}
	return next, true
}
