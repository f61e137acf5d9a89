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
	c := conflictPath{f: f, conflict: []memory.Location{memory.RootOf(write.Instr, index)}, budget: paths.MaxSearch}
	c.follow([]*ir.BasicBlock{write.Instr.Block()}, nil)
	if c.budget <= 0 {
		return c.conflict
	}
	return c.returned
}

// A conflictPath enumerates the paths that a conflict takes, which are few.
type conflictPath struct {
	f        *program.Func
	conflict []memory.Location
	returned []memory.Location
	budget   int
}

// follow goes on from the last block of path. failed holds the errors that the path found not to be nil.
func (c *conflictPath) follow(path []*ir.BasicBlock, failed []memory.Location) {
	if c.budget--; c.budget <= 0 {
		return
	}
	block := path[len(path)-1]
	for i, next := range block.Succs {
		alsoFailed := failed
		if branch, ok := block.Control().(*ir.If); ok {
			tested, isNotEqual := paths.NilTest(branch.Cond)
			if call := c.f.CallOf(branch.Cond); call != nil && kube.ErrorUseOf(call.Callee) == kube.TestsConflict {
				tested, isNotEqual = call.Args[0], true
			}
			refs, isFailure := c.refsOn(path, tested), isNotEqual == (i == 0)
			if slices.Equal(refs, c.conflict) && !isFailure {
				continue
			} else if isFailure && !slices.Equal(refs, c.conflict) {
				alsoFailed = slices.Concat(failed, refs)
			}
		}
		if !slices.Contains(path, next) {
			c.follow(append(slices.Clip(path), next), alsoFailed)
		}
	}
	if ret, ok := block.Control().(*ir.Return); ok {
		for _, r := range c.refsOn(path, ret.Results[len(ret.Results)-1]) {
			if !slices.Contains(failed, r) {
				c.returned = memory.Union(c.returned, r)
			}
		}
	}
}

// refsOn is like Refs, with each phi decided by the path.
func (c *conflictPath) refsOn(path []*ir.BasicBlock, v ir.Value) []memory.Location {
	if phi, ok := v.(*ir.Phi); ok {
		if i := slices.Index(path, phi.Block()); i > 0 {
			return c.refsOn(path[:i], phi.Edges[slices.Index(phi.Block().Preds, path[i-1])])
		}
	}
	return memory.Locations(c.f, v)
}
