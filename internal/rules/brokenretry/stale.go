package brokenretry

import (
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/errflow"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/model/controller"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// oldVersion finds a write whose version is settled before the first attempt.
func (r retry) oldVersion() *fault {
	if !r.isHandMade() && !r.isHidden() && !r.send.Uses.Has(errflow.Returned) || !r.isNeverRefreshed() {
		return nil
	}
	f := r.readsNothing()
	if fresh := r.freshRead(); fresh != nil {
		f = r.writesOldObject(fresh)
	}
	for _, s := range r.send.Versions {
		if s.Read != nil && s.Via != nil && !r.contains(s.Via.Instr) {
			f.steps = append(controller.ReadSteps(s, "the object gets its version here, before the retry"), f.steps...)
			break
		} else if param, ok := s.Location.Root.Node.(*ir.Parameter); ok && param.Pos().IsValid() {
			f.steps = append(r.step(param, "the object and its version come from the caller"), f.steps...)
			break
		}
	}
	if r.isHandMade() {
		f.fix = rewrite.None("the retry is written by hand, and only the author knows how it should go on after a failed read")
	} else if r.isHidden() {
		f.fix = rewrite.None("the retry also hides the conflict, and mending one of the two faults leaves it broken")
	}
	return f
}

func (r retry) readsNothing() *fault {
	f := &fault{
		what:   r.say("each attempt of this retry sends the same old version of %s, so one conflict fails them all", r.write.ObjectName()),
		advice: "read it and make the change inside the retry",
		steps:  r.attempt("each attempt sends that version, with no read in between"),
		fix:    r.fixer(attempt.addRead),
	}
	// An attempt that can return before the write, on a test of the object, finds there the change of the attempt before.
	for ret := range r.body.Returns() {
		if r.loop == nil && program.IsNil(ret.Results[0]) && !paths.Dominates(r.write.Instr, ret) && r.looksBefore(ret) {
			f.what = r.say("each attempt of this retry works on the same old version of %s, so after a conflict it fails again, or takes its own change for stored and reports success at %s",
				r.write.ObjectName(), ret)
			f.steps, f.silent = append(f.steps, r.step(ret, "a later attempt can find the change in memory, and end here")...), true
			break
		}
	}
	return f
}

func (r retry) looksBefore(later ir.Instruction) bool {
	return slices.ContainsFunc(r.written, func(obj memory.Location) bool {
		return slices.ContainsFunc(memory.Looks(r.body, obj), func(look memory.Look) bool {
			return paths.Dominates(look.Instr, later) && object.LooksAt(r.body, look.Instr, obj)
		})
	})
}

func (r retry) writesOldObject(fresh *program.Call) *fault {
	harm, steps := "one conflict fails every attempt", r.step(fresh.Instr, "a fresh object is read here")
	change := r.unsentChange(fresh)
	if change != nil {
		harm = r.say("the change of %s at %s is never sent", change.Field, change)
		steps = append(steps, r.step(change.Here(), "the fresh object is changed here")...)
	}
	return &fault{
		what:   r.say("this retry reads a fresh object at %s but writes the old %s, so %s", fresh, r.write.ObjectName(), harm),
		advice: "change and write the fresh one",
		steps:  r.attempt("the old object is written here", steps...),
		silent: change != nil,
		fix:    r.fixer(func(a attempt) (string, error) { return a.writeFresh(fresh) }),
	}
}

// freshRead returns the Get before the write that reads another object of the same type, or nil.
func (r retry) freshRead() *program.Call {
	for _, c := range r.body.Calls() {
		if c.API.Verb == kube.Get && r.write.API.Verb != 0 && r.contains(c.Instr) && paths.Dominates(c.Instr, r.write.Instr) && types.Identical(object.TypeIn(c), object.TypeIn(r.write)) {
			return c
		}
	}
	return nil
}

// unsentChange returns a change that the body makes to the object that it read and not to the one that it writes, or nil.
// A field that is copied from the written object is sent all the same.
func (r retry) unsentChange(read *program.Call) *object.Event {
	fresh := object.FilledBy(read)
	if len(fresh) != 1 || len(r.written) != 1 || object.Escapes(r.body, fresh[0]) ||
		object.Any(r.body, fresh[0], func(e *object.Event) bool { return e.Kind != object.Read && e.Kind != object.Change }) {
		return nil
	}
	others := slices.Concat(object.Events(r.body, r.written[0]), r.pendingChanges(r.written[0]))
	return object.Find(r.body, fresh[0], func(change *object.Event) bool {
		return change.IsEdit() && !change.Copied && paths.Reaches(change.Instr, r.write.Instr) &&
			!slices.ContainsFunc(others, func(e *object.Event) bool { return e.Alters(change.Field) })
	})
}

// oldBase finds a locked patch that takes its version from a copy which no attempt renews.
func (r retry) oldBase() *fault {
	if r.write.API.Verb != kube.Patch || !r.send.Uses.Has(errflow.Returned) {
		return nil
	}
	diff := object.DiffCall(r.body, r.write.Args[r.write.API.Object+1])
	if diff == nil {
		return nil
	}
	base := r.body.CallOf(memory.Definition(r.body, diff.Args[0]))
	if base == nil || base.Effect.Action != kube.DeepCopies || r.contains(base.Instr) || r.mayRefresh(memory.ResultOf(base)) {
		return nil
	}
	return &fault{
		what:   r.say("each attempt of this retry locks its patch on the version of the base from %s, so one conflict fails them all", base),
		advice: "copy the base inside the retry, after the read",
		steps:  append(r.step(base.Instr, "the base is copied here, before the retry"), r.attempt("the lock sends the base's version, and not the object's")...),
		fix:    rewrite.None("the patch may be meant to fail if the object has changed since that copy"),
	}
}

func (r retry) isNeverRefreshed() bool {
	hasVersion := false
	for _, s := range r.send.Versions {
		if s.Via != nil && r.contains(s.Via.Instr) {
			if s.Is(kube.Update) && s.Via == r.write {
				continue // a failed write returns nothing fresh
			}
			return false
		}
		if _, isLiteral := s.Location.Root.Node.(*ir.CompositeValue); isLiteral || s.Read == nil && slices.ContainsFunc(r.written, r.isCreatedInstead) {
			continue // with no version, the write does not conflict
		}
		obj, _, _ := s.Location.Split()
		// What a method was called on outlives its attempts. Anything else from inside may be new.
		_, isParameter := s.Location.Root.Node.(*ir.Parameter)
		if r.contains(s.Location.Root.Node) && !isParameter || r.mayRefresh(obj) {
			return false
		}
		hasVersion = true
	}
	return hasVersion && !slices.ContainsFunc(r.written, r.mayRefresh)
}

// isCreatedInstead reports whether a path that does not lead to the retry, or to its write, creates the object,
// or whether each attempt tries that first. The server creates no object that has a version, so this one comes without.
func (r retry) isCreatedInstead(obj memory.Location) bool {
	createsInsteadOf := func(f *program.Func, call *program.Call) bool {
		return object.Any(f, obj, func(e *object.Event) bool {
			return e.API.Verb == kube.Create && e.Instr != call.Instr && !paths.Reaches(e.Instr, call.Instr)
		})
	}
	createsFirst := object.Any(r.body, obj, func(e *object.Event) bool {
		return e.API.Verb == kube.Create && e.Instr != r.write.Instr && r.contains(e.Instr) && paths.Dominates(e.Instr, r.write.Instr)
	})
	return (createsFirst || createsInsteadOf(r.call.In, r.call) || kube.DemandsVersion(obj.Type()) && createsInsteadOf(r.body, r.write)) &&
		!object.Touches(r.call.In, obj, kube.ResourceVersion)
}

// mayRefresh reports whether an attempt may bring the object up to date in a way that its versions do not show.
func (r retry) mayRefresh(obj memory.Location) bool {
	return slices.ContainsFunc(r.parts, func(f *program.Func) bool {
		return object.Escapes(f, obj) || object.CallsBack(f) ||
			slices.ContainsFunc(f.Calls(), func(c *program.Call) bool { return c.Opaque() && c.IsDynamic() }) ||
			object.Any(f, obj, func(e *object.Event) bool {
				return r.contains(e.Instr) && (e.Kind == object.Read || e.Kind == object.Escape && e.Field == "" || e.Refills() && !e.CarriesVersion() ||
					e.Kind == object.Change && (e.Field.In(kube.ResourceVersion) || e.Field == "" && r.loop != nil))
			})
	})
}
