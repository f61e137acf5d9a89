package brokenretry

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// wipedChange returns a change made before the retry that every attempt reads over and does not make again.
func (r retry) wipedChange(write *flow.Call) (change *flow.Event, read ir.Instruction) {
	outer := r.call.In
	for _, object := range r.written(write) {
		inside := r.body.Events(object)
		before := []flow.Ref{object}
		if reads := r.body.First(object, func(e *flow.Event) bool { return e.Kind == flow.Read || e.Kind == flow.Write }, never); len(reads) == 1 && reads[0].Kind == flow.Read {
			read = reads[0].Here()
		} else if before, read = r.replacedByGet(write, object); before == nil {
			continue
		}
		for _, old := range before {
			for _, change := range r.pendingChanges(old) {
				if !change.Tidies && change.Field.In(kube.Status) == write.API.Status && !r.body.Escapes(object) &&
					!slices.ContainsFunc(inside, func(e *flow.Event) bool { return e.Alters(change.Field) }) && outer == r.body.Parent {
					return change, read
				}
			}
		}
	}
	return nil, nil
}

// replacedByGet returns what a captured variable held before the retry, if the body always assigns it the result of a Get.
func (r retry) replacedByGet(write *flow.Call, object flow.Ref) (before []flow.Ref, read ir.Instruction) {
	get := r.body.CallOf(object.Root.Node)
	if write.API.Object == 0 || get == nil || get.API.Verb != kube.Get || len(r.written(write)) != 1 {
		return nil, nil
	}
	variable, ok := write.Args[write.API.Object].(*ir.Load)
	if !ok {
		return nil, nil
	}
	return r.body.Follow(r.body.Refs(variable.X), flow.Deref, r.call.Instr), get.Instr
}

// pendingChanges returns the changes to an object that the server has not seen when the retry starts.
func (r retry) pendingChanges(object flow.Ref) []*flow.Event {
	f := r.call.In
	sends := f.Select(object, func(e *flow.Event) bool {
		return e.Instr != r.call.Instr && (e.Kind == flow.Write || e.Kind == flow.Read || e.Kind == flow.Escape)
	})
	return f.Select(object, func(e *flow.Event) bool {
		return e.Kind == flow.Change && e.IsContent() && !e.Initial && e.Instr != r.call.Instr && flow.Reaches(e.Instr, r.call.Instr) &&
			!slices.ContainsFunc(sends, func(s *flow.Event) bool {
				// One call, to a helper or to another retry, may both make the change and send it.
				return (s.Instr == e.Instr && s.Kind == flow.Write || flow.Reaches(e.Instr, s.Instr)) && flow.Reaches(s.Instr, r.call.Instr)
			})
	})
}

func never(*flow.Event) bool { return false }
