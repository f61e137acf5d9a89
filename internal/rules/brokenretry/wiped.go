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

// wipedChange returns a change made before the retry that every attempt reads over and does not make again.
func (r retry) wipedChange(write *program.Call) (change *object.Event, read ir.Instruction) {
	outer := r.call.In
	for _, obj := range r.written(write) {
		inside := object.Events(r.body, obj)
		before := []memory.Location{obj}
		if reads := object.First(r.body, obj, func(e *object.Event) bool { return e.Kind == object.Read || e.Kind == object.Write }, never); len(reads) == 1 && reads[0].Kind == object.Read {
			read = reads[0].Here()
		} else if before, read = r.replacedByGet(write, obj); before == nil {
			continue
		}
		for _, old := range before {
			for _, change := range r.pendingChanges(old) {
				if !change.Normalizes && change.Field.In(kube.Status) == write.API.Status && !object.Escapes(r.body, obj) &&
					!slices.ContainsFunc(inside, func(e *object.Event) bool { return e.Alters(change.Field) }) && outer == r.body.Parent {
					return change, read
				}
			}
		}
	}
	return nil, nil
}

// replacedByGet returns what a captured variable held before the retry, if the body always assigns it the result of a Get.
func (r retry) replacedByGet(write *program.Call, object memory.Location) (before []memory.Location, read ir.Instruction) {
	get := r.body.CallOf(object.Root.Node)
	if write.API.Object == 0 || get == nil || get.API.Verb != kube.Get || len(r.written(write)) != 1 {
		return nil, nil
	}
	variable, ok := write.Args[write.API.Object].(*ir.Load)
	if !ok {
		return nil, nil
	}
	return memory.Follow(r.body, memory.Locations(r.body, variable.X), memory.Deref, r.call.Instr), get.Instr
}

// pendingChanges returns the changes to an object that the server has not seen when the retry starts.
func (r retry) pendingChanges(obj memory.Location) []*object.Event {
	f := r.call.In
	sends := object.Select(f, obj, func(e *object.Event) bool {
		return e.Instr != r.call.Instr && (e.Kind == object.Write || e.Kind == object.Read || e.Kind == object.Escape) && paths.Reaches(e.Instr, r.call.Instr)
	})
	slices.Reverse(sends) // the nearest mostly settles it
	return object.Select(f, obj, func(e *object.Event) bool {
		return e.Kind == object.Change && !e.Initial && e.Instr != r.call.Instr && paths.Reaches(e.Instr, r.call.Instr) &&
			!slices.ContainsFunc(sends, func(s *object.Event) bool {
				// One call, to a helper or to another retry, may both make the change and send it.
				return s.Instr == e.Instr && s.Kind == object.Write || paths.Reaches(e.Instr, s.Instr)
			}) && e.IsContent()
	})
}

func never(*object.Event) bool { return false }
