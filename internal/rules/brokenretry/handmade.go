package brokenretry

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/errflow"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// isHandMade reports whether the retry is a loop, or a poll whose condition answers "not yet" to a conflict.
func (r retry) isHandMade() bool { return r.loop != nil || kube.EndsOnError(r.call.Callee) }

// isSameEachRound tells a retry from a loop that tries one entry of a list after the other, until a write succeeds.
func isSameEachRound(send object.VersionedWrite, loop *errflow.RetryLoop) bool {
	return !slices.ContainsFunc(send.Versions, func(s memory.Provenance) bool { return s.Location.Path.Has(memory.Entry) }) ||
		slices.ContainsFunc(send.Call.Operands(), func(v ir.Value) bool {
			made, ok := program.Unwrap(v).(ir.Instruction)
			return ok && kube.IsObject(program.Unwrap(v).Type()) && !loop.Blocks[made.Block()]
		})
}

// conditionOf returns the function that a poll runs, or nil.
func conditionOf(poll *program.Call) *program.Func {
	if passed := poll.Passed(); len(passed) == 1 {
		return passed[0].Body
	}
	return nil
}

// pollsAgain reports whether the condition of a poll answers "not yet" to a conflict of a write.
func pollsAgain(condition *program.Func, write *program.Call) bool {
	return slices.ContainsFunc(slices.Collect(condition.Returns()), func(ret *ir.Return) bool {
		return len(ret.Results) == 2 && paths.ZeronessOf(condition, ret.Results[0], nil) == paths.Zero && program.IsNil(ret.Results[1]) &&
			slices.Contains(errflow.ConflictsBefore(condition, ret), write)
	})
}
