package brokenretry

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// takesItForDone returns the statement by which an attempt can return before the write on a test of the object, or nil.
// It would find there the change of the attempt before, and report success with nothing written.
func (r retry) takesItForDone(write *flow.Call) *ir.Return {
	for ret := range r.body.Returns() {
		if flow.IsNil(ret.Results[0]) && !flow.Dominates(write.Instr, ret) && r.looksBefore(write, ret) {
			return ret
		}
	}
	return nil
}

// unsentChange returns a change that the body makes to the object that it read and not to the one that it writes, or nil.
// A field that is copied from the written object is sent all the same.
func (r retry) unsentChange(write, read *flow.Call) *flow.Event {
	fresh := []flow.Ref{read.ResultRef()}
	if read.API.Style == kube.Runtime {
		fresh = r.body.Refs(read.Args[read.API.Object])
	}
	written := r.written(write)
	if len(fresh) != 1 || len(written) != 1 || r.body.Escapes(fresh[0]) {
		return nil
	}
	events := r.body.Events(fresh[0])
	if slices.ContainsFunc(events, func(e *flow.Event) bool { return e.Kind != flow.Read && e.Kind != flow.Change }) {
		return nil
	}
	others := slices.Concat(r.body.Events(written[0]), r.pendingChanges(written[0]))
	for _, change := range events {
		if change.Kind == flow.Change && change.IsContent() && !change.Initial && !change.Mirrored && flow.Reaches(change.Instr, write.Instr) &&
			!slices.ContainsFunc(others, func(e *flow.Event) bool { return e.Alters(change.Field) }) {
			return change
		}
	}
	return nil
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
