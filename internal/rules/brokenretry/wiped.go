package brokenretry

import (
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/errflow"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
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
	if get := r.body.CallOf(obj.Root.Node); r.write.API.Object != 0 && get != nil && get.API.Verb == kube.Get && r.contains(get.Instr) && len(r.written) == 1 {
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

// checkReadAfterConflict reports a Get that follows a failed update, if the next attempt sends the object just as it was read.
func checkReadAfterConflict(pass *finding.Pass, read *program.Call) {
	f := read.In
	for _, failed := range errflow.ConflictsBefore(f, read.Instr) {
		fresh := object.FilledBy(read)
		if failed.API.Verb != kube.Update || failed.In != f || !paths.Dominates(failed.Instr, read.Instr) || len(fresh) != 1 ||
			!types.Identical(object.TypeIn(failed), object.TypeIn(read)) || object.CallsBack(f) {
			continue
		}
		updates := func(e *object.Event) bool { return e.API.Verb == kube.Update && e.API.Status == failed.API.Status }
		alters := func(e *object.Event) bool { return e.Alters("") }
		again := object.NextAfter(f, read, fresh[0], updates, (*object.Event).IsRequest)
		if runner := f.CallOf(f.Site.At); again == nil && runner != nil && runner.Runner() == kube.RetriesConflicts &&
			errflow.UsesOf(f, failed).Has(errflow.Returned) && !object.Any(f, fresh[0], alters) {
			again = object.First(f, fresh[0], updates, (*object.Event).IsRequest)
		}
		if again == nil || object.NextAfter(f, read, fresh[0], alters, updates) != nil {
			continue
		}
		var trace object.Evidence
		trace.AddAt(f, failed.Instr, "this write can conflict")
		trace.AddAt(f, read.Instr, "the stored object is read here, without the change")
		trace.AddEvent(again[0], "the next attempt sends it back as it is")
		found := finding.Finding{At: program.SiteSyntax(read.Instr), Trace: trace, Fix: rewrite.None("only the author knows which of the changes to make again")}
		if f.Package.InTestCode(read.Instr.Pos()) {
			found.Level = finding.Warning
		}
		found.Message = engine.Describe(f, read.Instr, "after a conflict this read takes the place of the changed object, so the write at %s succeeds and stores nothing; "+
			"make the change again after the read", again[0])
		pass.Add(found)
	}
}
