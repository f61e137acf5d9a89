package errflow

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A RetryLoop is a loop that makes a call again after a conflict, and ends when the call succeeds.
type RetryLoop struct {
	Blocks  map[*ir.BasicBlock]bool
	Endless bool // nothing ends it while the call conflicts
}

// RetryLoopAround returns the innermost loop around a call if that is a retry, or nil.
func RetryLoopAround(c *program.Call) *RetryLoop {
	if !paths.InCycle(c.Instr.Block()) || program.ErrorIndex(c.Signature()) < 0 {
		return nil
	}
	for header := c.Instr.Block(); header != nil && c.In.Spend(1); header = header.Idom() {
		if body := paths.LoopUnder(c.In, header); slices.Contains(body, c.Instr.Block()) {
			blocks := map[*ir.BasicBlock]bool{}
			for _, block := range body {
				blocks[block] = true
			}
			again, leaves := goesRound(c, blocks, true)
			if afterSuccess, _ := goesRound(c, blocks, false); again && !afterSuccess {
				return &RetryLoop{blocks, !leaves}
			}
			return nil
		}
	}
	return nil
}

// goesRound reports whether a loop can come back to c, and whether it can end first, after a conflict or else after a success.
func goesRound(c *program.Call, loop map[*ir.BasicBlock]bool, conflict bool) (again, leaves bool) {
	search := paths.NewSearch[struct{}](c.In)
	search.Enter(c.Instr.Block())
	for state := range search.States() {
		next := state.At.Block().Succs
		if branch, ok := state.At.Block().Control().(*ir.If); ok {
			cond, holds := paths.WithoutNot(branch.Cond, true)
			if failed, ifConflict, ifSuccess := askedBy(c.In, cond); slices.Contains(failed, c) {
				answer := ifSuccess
				if conflict {
					answer = ifConflict
				}
				switch {
				case answer == paths.Unknown && conflict:
					return false, true
				case answer == paths.Unknown:
				case (answer == paths.NonZero) == holds:
					next = next[:1]
				default:
					next = next[1:]
				}
			}
		}
		for _, to := range next {
			if again, leaves = again || to == c.Instr.Block(), leaves || !loop[to]; loop[to] {
				search.Enter(to)
			}
		}
	}
	return again, leaves
}

// askedBy returns the calls whose error a condition asks about, and its answers for a conflict and for no error.
func askedBy(f *program.Func, cond ir.Value) (failed []*program.Call, ifConflict, ifSuccess paths.Zeroness) {
	var operands []ir.Value
	if x, ifNonNil := paths.NilTest(cond); x != nil {
		if operands, ifConflict, ifSuccess = append(operands, x), paths.Zero, paths.NonZero; ifNonNil {
			ifConflict, ifSuccess = ifSuccess, ifConflict
		}
	} else if test := f.CallOf(cond); test != nil {
		switch operands = test.Operands(); kube.ErrorUseOf(test.Callee) {
		case kube.TestsConflict:
			ifConflict, ifSuccess = paths.NonZero, paths.Zero
		case kube.TestsOther:
			ifConflict, ifSuccess = paths.Zero, paths.Zero
		}
	}
	for _, v := range operands {
		for _, r := range memory.Locations(f, v) {
			if c := f.CallOf(r.Root.Node); c != nil && kube.IsError(v.Type()) {
				failed = append(failed, c)
			}
		}
	}
	return failed, ifConflict, ifSuccess
}

// ConflictsBefore returns the calls of which one has failed, perhaps with a conflict, when instr runs. It goes by the nearest test of an error.
func ConflictsBefore(f *program.Func, instr ir.Instruction) []*program.Call {
	for cond, holds := range paths.Conditions(instr) {
		if failed, ifConflict, ifSuccess := askedBy(f, cond); failed != nil && ifConflict != ifSuccess {
			if (ifConflict == paths.NonZero) == holds {
				return failed
			}
			break
		} else if failed != nil && (holds || ifConflict == paths.Unknown) {
			break // it is some other error
		}
	}
	return nil
}
