package paths

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// IsNilAcross reports whether an edge is taken only if v is nil, as the one that skips `if v != nil { v = ... }` is.
// A lister returns nil with every error.
func IsNilAcross(f *program.Func, v ir.Value, from, to *ir.BasicBlock) bool {
	branch, ok := from.Control().(*ir.If)
	if !ok {
		return false
	}
	tested, isNotEqual := NilTest(branch.Cond)
	if isNil := isNotEqual == (from.Succs[1] == to); isNil {
		return tested == v
	}
	object, isResult := v.(*ir.Extract)
	err, testsResult := tested.(*ir.Extract)
	return isResult && testsResult && object.Tuple == err.Tuple && kube.IsError(err.Type()) && err != object && readsCache(f, object.Tuple)
}

func readsCache(f *program.Func, v ir.Value) bool {
	c := f.CallOf(v)
	return c != nil && c.API.Style == kube.Cache
}

// IsNilIn reports whether every way into a block has found v to be nil.
func IsNilIn(f *program.Func, v ir.Value, block *ir.BasicBlock) bool {
	_, isResult := v.(*ir.Extract)
	if !isResult && (v.Referrers() == nil || !slices.ContainsFunc(*v.Referrers(), isNilTest)) {
		return false
	}
	search := NewSearch[struct{}](f)
	search.Enter(block)
	for state := range search.States() {
		to := state.At.Block()
		if made, ok := v.(ir.Instruction); len(to.Preds) == 0 || ok && made.Block() == to {
			return false
		}
		for _, from := range to.Preds {
			if !IsNilAcross(f, v, from, to) {
				search.Enter(from)
			}
		}
	}
	return !search.GaveUp()
}

func isNilTest(instr ir.Instruction) bool {
	v, _ := instr.(ir.Value)
	x, _ := NilTest(v)
	return x != nil
}
