package cachemutation

import (
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// mapWrite returns the first mutation that writes to a map, or nil.
func (l *loan) mapWrite() *flow.Mutation {
	if i := slices.IndexFunc(l.mutations, func(m flow.Mutation) bool { return m.InMap }); i >= 0 {
		return &l.mutations[i]
	}
	return nil
}

// isSent reports whether the object, or a copy of it, may go to the server after a change.
func isSent(f *flow.Func, l *loan) bool { return sentBy(f, l) != nil }

// sentBy returns the write that may take the object, or a copy of it, to the server after a change, or nil.
func sentBy(f *flow.Func, l *loan) *flow.Event {
	for _, object := range l.objects() {
		for _, e := range f.Events(object) {
			if write := writeFrom(f, e); write != nil && slices.ContainsFunc(l.mutations, func(m flow.Mutation) bool { return e.MayFollow(m.Instr) }) {
				return write
			}
		}
	}
	return nil
}

// writeFrom returns the event itself if it is a write, the write of the copy that it makes, or nil.
func writeFrom(f *flow.Func, e *flow.Event) *flow.Event {
	if sends(e) {
		return e
	}
	if e.Kind == flow.Copy && len(e.Other) > 0 {
		if writes := f.Select(e.Other[0], func(later *flow.Event) bool { return sends(later) && later.MayFollow(e.Instr) }); writes != nil {
			return writes[0]
		}
	}
	return nil
}

func sends(e *flow.Event) bool { return e.Kind == flow.Write && e.API.Verb != kube.Delete }
