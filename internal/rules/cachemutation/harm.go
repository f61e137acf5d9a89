package cachemutation

import (
	"slices"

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

// isSentAgain reports whether the code makes up for a failed write: it runs again, and then does
// the same, because it overwrites fields of the object without looking at them.
func isSentAgain(f *program.Func, l *loan) bool {
	c := f.CallOf(l.sentBy.Instr)
	if c == nil || l.isEvent() || mayReadWhatItChanges(f, l, c) {
		return false
	}
	journey := controller.Follow(c, controller.Failure{Passage: errflow.PassageOf(c)}, l.source.Via)
	return controller.Worst(journey.Courses).Outcome < controller.Unseen
}

// mayReadWhatItChanges reports whether f loads a field that it changes, or gives the object to any call but the write.
func mayReadWhatItChanges(f *program.Func, l *loan, write *program.Call) bool {
	return slices.ContainsFunc(l.mutations, func(m memory.Mutation) bool {
		return m.Call != nil || slices.ContainsFunc(m.Locations, func(changed memory.Location) bool {
			return slices.ContainsFunc(f.Group(), func(member *program.Func) bool {
				return slices.ContainsFunc(memory.Looks(member, changed), func(look memory.Look) bool { return look.Call != write })
			})
		})
	})
}

// sentBy returns the write that may take the object, or a copy of it, to the server after a change, or nil.
func sentBy(f *program.Func, l *loan) *object.Event {
	for _, obj := range l.objects.List {
		for _, e := range object.Events(f, obj) {
			write := e
			if e.Kind == object.Copy && len(e.Other) > 0 {
				write = object.Find(f, e.Other[0], func(later *object.Event) bool { return sends(later) && later.MayFollow(e.Instr) })
			}
			if write != nil && sends(write) && slices.ContainsFunc(l.mutations, func(m memory.Mutation) bool { return e.MayFollow(m.Instr) }) {
				return write
			}
		}
	}
	return nil
}

func sends(e *object.Event) bool { return e.Kind == object.Write && e.API.Verb != kube.Delete }
