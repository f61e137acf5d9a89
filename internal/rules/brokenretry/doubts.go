package brokenretry

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
)

// onlyWastesRequests reports whether a retry that fails is made up for by a requeue, which starts from a fresh object.
func (r retry) onlyWastesRequests(write *flow.Call) bool {
	return r.call.In.IsRequeued(r.call) && !r.mayTakeItForDone(write)
}

// mayTakeItForDone reports whether an attempt can return before the write on a test of the object.
// It would find there the change of the attempt before, and report success with nothing written.
func (r retry) mayTakeItForDone(write *flow.Call) bool {
	for ret := range r.body.Returns() {
		if flow.IsNil(ret.Results[0]) && !flow.Dominates(write.Instr, ret) && r.looksBefore(write, ret) {
			return true
		}
	}
	return false
}

func (r retry) looksBefore(write *flow.Call, later ir.Instruction) bool {
	written := r.written(write)
	for instr := range r.body.Instructions() {
		if flow.Dominates(instr, later) && slices.ContainsFunc(written, func(object flow.Ref) bool { return r.body.LooksAt(instr, object) }) {
			return true
		}
	}
	return false
}
