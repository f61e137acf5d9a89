package paths

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// MaxBranches is how many blocks back the search for a test of a value goes.
const MaxBranches = 4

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

// IsNilIn reports whether every way into a block has found v to be nil, at most depth blocks before.
func IsNilIn(f *program.Func, v ir.Value, block *ir.BasicBlock, depth int) bool {
	if made, ok := v.(ir.Instruction); depth == 0 || len(block.Preds) == 0 || ok && made.Block() == block {
		return false
	}
	return !slices.ContainsFunc(block.Preds, func(from *ir.BasicBlock) bool {
		return !IsNilAcross(f, v, from, block) && !IsNilIn(f, v, from, depth-1)
	})
}
