package brokenretry

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// takesItForDone returns the statement by which an attempt can return before the write on a test of the object, or nil.
// It would find there the change of the attempt before, and report success with nothing written.
func (r retry) takesItForDone(write *program.Call) *ir.Return {
	for ret := range r.body.Returns() {
		if program.IsNil(ret.Results[0]) && !paths.Dominates(write.Instr, ret) && r.looksBefore(write, ret) {
			return ret
		}
	}
	return nil
}

// unsentChange returns a change that the body makes to the object that it read and not to the one that it writes, or nil.
// A field that is copied from the written object is sent all the same.
func (r retry) unsentChange(write, read *program.Call) *object.Event {
	fresh := []memory.Location{memory.ResultOf(read)}
	if read.API.Style == kube.Runtime {
		fresh = memory.Locations(r.body, read.Args[read.API.Object])
	}
	written := r.written(write)
	if len(fresh) != 1 || len(written) != 1 || object.Escapes(r.body, fresh[0]) {
		return nil
	}
	events := object.Events(r.body, fresh[0])
	if slices.ContainsFunc(events, func(e *object.Event) bool { return e.Kind != object.Read && e.Kind != object.Change }) {
		return nil
	}
	others := slices.Concat(object.Events(r.body, written[0]), r.pendingChanges(written[0]))
	for _, change := range events {
		if change.Kind == object.Change && change.IsContent() && !change.Initial && !change.Copied && paths.Reaches(change.Instr, write.Instr) &&
			!slices.ContainsFunc(others, func(e *object.Event) bool { return e.Alters(change.Field) }) {
			return change
		}
	}
	return nil
}

func (r retry) looksBefore(write *program.Call, later ir.Instruction) bool {
	written := r.written(write)
	for instr := range r.body.Instructions() {
		if paths.Dominates(instr, later) && slices.ContainsFunc(written, func(obj memory.Location) bool { return object.LooksAt(r.body, instr, obj) }) {
			return true
		}
	}
	return false
}
