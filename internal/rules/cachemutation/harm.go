package cachemutation

import (
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// mapWrite returns the first mutation that writes to a map, or nil.
func (l *loan) mapWrite() *memory.Mutation {
	if i := slices.IndexFunc(l.mutations, func(m memory.Mutation) bool { return m.InMap }); i >= 0 {
		return &l.mutations[i]
	}
	return nil
}

// isSent reports whether the object, or a copy of it, may go to the server after a change.
func isSent(f *program.Func, l *loan) bool { return sentBy(f, l) != nil }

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
