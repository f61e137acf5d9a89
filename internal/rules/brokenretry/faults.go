package brokenretry

import (
	"fmt"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/model/controller"
)

// A fault is one way to break a retry, in words and steps.
type fault struct {
	what, advice string
	steps        []finding.Step
	silent       bool // the retry reports success without the change, so that nobody tries again
}

func (r retry) step(instr ir.Instruction, note string) []finding.Step {
	return []finding.Step{{Pos: r.body.Package.PosOf(instr.Pos()), Note: note}}
}

func (r retry) start() []finding.Step {
	return r.step(r.call.Instr, "this runs the function again after a conflict")
}

// oldVersion returns where the version that every attempt sends comes from, if that is in sight.
func (r retry) oldVersion(send object.VersionedWrite) []finding.Step {
	for _, s := range send.Versions {
		if s.Read != nil && s.Via != nil && !r.contains(s.Via.Instr) {
			return controller.ReadSteps(s, "the object gets its version here, before the retry")
		} else if param, ok := s.Location.Root.Node.(*ir.Parameter); ok && param.Pos().IsValid() {
			return []finding.Step{{Pos: r.body.Package.PosOf(param.Pos()), Note: "the object and its version come from the caller"}}
		}
	}
	return nil
}

func (r retry) sendsOldVersion(send object.VersionedWrite) fault {
	f := fault{
		what:   fmt.Sprintf("each attempt of this retry sends the same old version of %s, so one conflict fails them all", send.Call.ObjectName()),
		advice: "read it and make the change inside the retry",
		steps:  slices.Concat(r.oldVersion(send), r.start(), controller.WriteSteps(send, "each attempt sends that version, with no read in between")),
	}
	if done := r.takesItForDone(send.Call); done != nil {
		f.what = fmt.Sprintf("each attempt of this retry works on the same old version of %s, so after a conflict it fails again, or takes its own change for stored and reports success at %s",
			send.Call.ObjectName(), r.where(done, send.Call))
		f.steps, f.silent = append(f.steps, r.step(done, "a later attempt can find the change in memory, and end here")...), true
	}
	return f
}

func (r retry) locksOnOldBase(send object.VersionedWrite, base *program.Call) fault {
	return fault{
		what:   fmt.Sprintf("each attempt of this retry locks its patch on the version of the base from %s, so one conflict fails them all", r.where(base.Instr, send.Call)),
		advice: "copy the base inside the retry, after the read",
		steps: slices.Concat(r.step(base.Instr, "the base is copied here, before the retry"), r.start(),
			controller.WriteSteps(send, "the lock sends the base's version, and not the object's")),
	}
}

func (r retry) writesOldObject(send object.VersionedWrite, fresh *program.Call) fault {
	c := send.Call
	harm, changing := "one conflict fails every attempt", []finding.Step(nil)
	change := r.unsentChange(c, fresh)
	if change != nil {
		harm = fmt.Sprintf("the change of %s at %s is never sent", change.Field, r.where(change.Here(), c))
		changing = r.step(change.Here(), "the fresh object is changed here")
	}
	return fault{
		what:   fmt.Sprintf("this retry reads a fresh object at %s but writes the old %s, so %s", r.where(fresh.Instr, c), c.ObjectName(), harm),
		advice: "change and write the fresh one",
		steps: slices.Concat(r.oldVersion(send), r.start(), r.step(fresh.Instr, "a fresh object is read here"), changing,
			controller.WriteSteps(send, "the old object is written here")),
		silent: change != nil,
	}
}

func (r retry) returnsResultOfRead(send object.VersionedWrite, read *program.Call) fault {
	return fault{
		what: fmt.Sprintf("after a conflict on %s the retry is given the result of the read at %s, so it reports success with nothing written",
			send.Call.ObjectName(), r.where(read.Instr, send.Call)),
		advice: "return the write's error after the read",
		steps: slices.Concat(r.start(), controller.WriteSteps(send, "this write can conflict"),
			r.step(read.Instr, "this read succeeds, and its nil is returned in place of the conflict")),
		silent: true,
	}
}

func (r retry) hidesConflict(send object.VersionedWrite) fault {
	return fault{
		what: fmt.Sprintf("the retry cannot see a conflict of the write at %s, because the error is replaced or reduced to text on its way out",
			r.body.Where(send.Pos, send.Call.Instr)),
		advice: "return it as it is, or wrap it with %w",
		steps: slices.Concat(r.start(), controller.WriteSteps(send, "this write can conflict"),
			[]finding.Step{{Pos: send.CauseLostAt, Note: "IsConflict cannot find the conflict in the error that is returned here"}}),
	}
}

func (r retry) wrapsConflict(send object.VersionedWrite, wrapper *program.Call) fault {
	return fault{
		what:   fmt.Sprintf("the retry cannot see a conflict of this write, because it is wrapped at %s and apimachinery before v0.19 does not unwrap errors", r.where(wrapper.Instr, send.Call)),
		advice: "return it as it is",
		steps:  slices.Concat(r.start(), controller.WriteSteps(send, "this write can conflict"), r.step(wrapper.Instr, "this version of IsConflict cannot find the conflict in this error")),
	}
}

func (r retry) wipesChange(send object.VersionedWrite, change *object.Event, read ir.Instruction) fault {
	c := send.Call
	return fault{
		what: fmt.Sprintf("the change of %s at %s is wiped by the read at %s, so the retry writes %s without it",
			change.Field, r.where(change.Here(), c), r.where(read, c), c.ObjectName()),
		advice: "make the change inside the retry, after the read",
		steps: slices.Concat(r.step(change.Here(), "the change is made here, before the retry"), r.start(),
			r.step(read, "this read replaces the object"), controller.WriteSteps(send, "it is written here without the change")),
		silent: true,
	}
}
