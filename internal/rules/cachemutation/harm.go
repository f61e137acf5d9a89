package cachemutation

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/errflow"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/model/controller"
)

// mapWrite returns the first mutation that writes to a map with no mutex held, or nil. A mutex may well keep the other readers out.
func (l *loan) mapWrite(f *program.Func) *memory.Mutation {
	if i := slices.IndexFunc(l.mutations, func(m memory.Mutation) bool { return m.InMap && !m.IsUnderLock(f) }); i >= 0 {
		return &l.mutations[i]
	}
	return nil
}

// isSent reports whether the object, or a copy of it, may go to the server after a change.
func isSent(f *program.Func, l *loan) bool { return sentBy(f, l) != nil }

// isSentAgain reports whether the code makes up for a failed write: it runs again, and then does
// the same, because it overwrites fields of the object without looking at them.
func isSentAgain(f *program.Func, l *loan) bool {
	write := sentBy(f, l)
	c := f.CallOf(write.Instr)
	if c == nil || l.isEvent() || mayReadWhatItChanges(f, l, c) {
		return false
	}
	journey := controller.Follow(c, controller.Failure{Passage: errflow.PassageOf(c)}, l.source.Via)
	return controller.Worst(journey.Courses).Outcome < controller.Unseen
}

// mayReadWhatItChanges reports whether f loads a field that it changes, or gives the object to any call but the write.
func mayReadWhatItChanges(f *program.Func, l *loan, write *program.Call) bool {
	overlaps := func(v ir.Value) bool {
		return v != nil && slices.ContainsFunc(memory.Locations(f, v), func(read memory.Location) bool {
			return slices.ContainsFunc(l.mutations, func(m memory.Mutation) bool {
				return slices.ContainsFunc(m.Locations, func(changed memory.Location) bool { return changed.Within(read) || read.Within(changed) })
			})
		})
	}
	for _, member := range f.Top().WithClosures() {
		for instr := range member.Instructions() {
			if load, ok := instr.(*ir.Load); ok && overlaps(load.X) {
				return true
			} else if c := f.CallOf(instr); c != nil && c != write && slices.ContainsFunc(c.Operands(), overlaps) {
				return true
			}
		}
	}
	return slices.ContainsFunc(l.mutations, func(m memory.Mutation) bool { return m.Call != nil })
}

// sentBy returns the write that may take the object, or a copy of it, to the server after a change, or nil.
func sentBy(f *program.Func, l *loan) *object.Event {
	for _, obj := range l.objects() {
		for _, e := range object.Events(f, obj) {
			if write := writeFrom(f, e); write != nil && slices.ContainsFunc(l.mutations, func(m memory.Mutation) bool { return e.MayFollow(m.Instr) }) {
				return write
			}
		}
	}
	return nil
}

// writeFrom returns the event itself if it is a write, the write of the copy that it makes, or nil.
func writeFrom(f *program.Func, e *object.Event) *object.Event {
	if sends(e) {
		return e
	}
	if e.Kind == object.Copy && len(e.Other) > 0 {
		if writes := object.Select(f, e.Other[0], func(later *object.Event) bool { return sends(later) && later.MayFollow(e.Instr) }); writes != nil {
			return writes[0]
		}
	}
	return nil
}

func sends(e *object.Event) bool { return e.Kind == object.Write && e.API.Verb != kube.Delete }
