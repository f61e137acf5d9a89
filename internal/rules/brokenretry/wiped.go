package brokenretry

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// wipedChange finds a change made before the retry that every attempt reads over and does not make again.
func (r retry) wipedChange() *fault {
	for _, obj := range r.written {
		before, read := r.readOver(obj)
		for _, old := range before {
			for _, change := range r.pendingChanges(old) {
				if change.Normalizes || change.Field.In(kube.Status) != r.write.API.Status || object.Escapes(r.body, obj) || r.call.In != r.body.Parent ||
					object.Any(r.body, obj, func(e *object.Event) bool { return e.Alters(change.Field) }) {
					continue
				}
				return &fault{
					what:   r.say("the change of %s at %s is wiped by the read at %s, so the retry writes %s without it", change.Field, change, read, r.write.ObjectName()),
					advice: "make the change inside the retry, after the read",
					steps: append(r.step(change.Here(), "the change is made here, before the retry"),
						r.attempt("it is written here without the change", r.step(read, "this read replaces the object")...)...),
					silent: true, defect: read.Pos(),
					fix: r.fixer(func(a attempt) (string, error) { return a.moveAfterRead(read) }),
				}
			}
		}
	}
	return nil
}

// readOver returns the read with which every attempt starts, and the objects from before the retry that it takes the place of:
// the written one, or what a captured variable held that is given the result of a Get.
func (r retry) readOver(obj memory.Location) (before []memory.Location, read ir.Instruction) {
	if first := object.First(r.body, obj, (*object.Event).IsRequest, object.Never); len(first) == 1 && first[0].Kind == object.Read {
		return []memory.Location{obj}, first[0].Here()
	}
	if get := r.body.CallOf(obj.Root.Node); r.write.API.Object != 0 && get != nil && get.API.Verb == kube.Get && len(r.written) == 1 {
		if variable, ok := r.write.Args[r.write.API.Object].(*ir.Load); ok {
			return memory.Follow(r.body, memory.Locations(r.body, variable.X), memory.Deref, r.call.Instr), get.Instr
		}
	}
	return nil, nil
}

// pendingChanges returns the changes to an object that the server has not seen when the retry starts.
func (r retry) pendingChanges(obj memory.Location) []*object.Event {
	earlier := slices.DeleteFunc(object.Since(r.call.In, obj, r.call.Instr, (*object.Event).IsRequest), func(e *object.Event) bool { return e.Instr == r.call.Instr || !paths.Reaches(e.Instr, r.call.Instr) })
	return slices.DeleteFunc(slices.Clone(earlier), func(e *object.Event) bool {
		return !e.IsEdit() || slices.ContainsFunc(earlier, func(s *object.Event) bool {
			// One call, to a helper or to another retry, may both make the change and send it.
			return s.Instr == e.Instr && s.Kind == object.Write || (s.IsRequest() || s.Kind == object.Escape) && paths.Reaches(e.Instr, s.Instr)
		})
	})
}
