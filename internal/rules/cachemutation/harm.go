package cachemutation

import (
	"regexp"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// showsHarm reports whether the code shows one of the two ways in which a change to the cache goes wrong. A change that is
// meant for the server hides a failed write from the retry. A write to a map ends the process if another goroutine reads it.
func showsHarm(f *flow.Func, l *loan) bool {
	writesMap := slices.ContainsFunc(l.mutations, func(m flow.Mutation) bool { return m.InMap && !m.Tidies })
	// An event's object is not read again for a retry.
	return writesMap || !l.isEvent() && isSent(f, l)
}

// isSent reports whether the object, or a copy of it, may go to the server after a change.
func isSent(f *flow.Func, l *loan) bool {
	return slices.ContainsFunc(l.objects(), func(object flow.Ref) bool {
		return slices.ContainsFunc(f.Events(object), func(e *flow.Event) bool {
			return (sends(f, e) || makesSentCopy(f, e)) &&
				slices.ContainsFunc(l.mutations, func(m flow.Mutation) bool { return e.MayFollow(m.Instr) })
		})
	})
}

var saysWrite = regexp.MustCompile(`^(?i:update|patch)`)

func sends(f *flow.Func, e *flow.Event) bool {
	if e.Kind == flow.Escape && !e.Recaches {
		// A client of the project's own, behind an interface, is known only by its name.
		c := f.CallOf(e.Site)
		return c != nil && c.Callee != nil && saysWrite.MatchString(c.Callee.Name())
	}
	return e.Kind == flow.Write && e.API.Verb != kube.Delete
}

func makesSentCopy(f *flow.Func, e *flow.Event) bool {
	return e.Kind == flow.Copy && slices.ContainsFunc(e.Other, func(copied flow.Ref) bool {
		return slices.ContainsFunc(f.Events(copied), func(later *flow.Event) bool { return sends(f, later) && later.MayFollow(e.Instr) })
	})
}
