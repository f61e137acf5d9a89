package flow

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// maxBranches is how many blocks back the search for a test of a value goes.
const maxBranches = 4

// isNilAcross reports whether an edge is taken only if v is nil, as the one that skips `if v != nil { v = ... }` is.
// A lister returns nil with every error.
func (f *Func) isNilAcross(v ir.Value, from, to *ir.BasicBlock) bool {
	branch, ok := from.Control().(*ir.If)
	if !ok {
		return false
	}
	tested, isNotEqual := nilTest(branch.Cond)
	if isNil := isNotEqual == (from.Succs[1] == to); isNil {
		return tested == v
	}
	object, isResult := v.(*ir.Extract)
	err, testsResult := tested.(*ir.Extract)
	return isResult && testsResult && object.Tuple == err.Tuple && kube.IsError(err.Type()) && err != object && f.readsCache(object.Tuple)
}

func (f *Func) readsCache(v ir.Value) bool {
	c := f.CallOf(v)
	return c != nil && c.API.Style == kube.Cache
}

// isNilIn reports whether every way into a block has found v to be nil, at most depth blocks before.
func (f *Func) isNilIn(v ir.Value, block *ir.BasicBlock, depth int) bool {
	if made, ok := v.(ir.Instruction); depth == 0 || len(block.Preds) == 0 || ok && made.Block() == block {
		return false
	}
	return !slices.ContainsFunc(block.Preds, func(from *ir.BasicBlock) bool {
		return !f.isNilAcross(v, from, block) && !f.isNilIn(v, from, depth-1)
	})
}
