package cachemutation

import (
	"regexp"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/analyzers/internal/flow"
	"github.com/ctrlvet/ctrlvet/analyzers/internal/kube"
)

// showsHarm reports whether the code shows one of the two ways in which a change to the cache goes wrong. A change that is
// meant for the server hides a failed write from the retry. A write to a map ends the process if another goroutine reads it.
func showsHarm(f *flow.Func, l *loan) bool {
	// An event's object is not read again for a retry.
	_, isEvent := l.from.(*ir.Parameter)
	return !isEvent && isSent(f, l) || l.writesMap
}

var saysWrite = regexp.MustCompile(`^(?i:update|patch)`)

// isSent reports whether the object, or a copy of it, may go to the server after a change.
func isSent(f *flow.Func, l *loan) bool {
	return slices.ContainsFunc(l.objects(), func(object flow.Ref) bool {
		return slices.ContainsFunc(l.mutations, func(m flow.Mutation) bool { return isSentAfter(f, object, m.Instr, true) })
	})
}

func isSentAfter(f *flow.Func, object flow.Ref, change ir.Instruction, followCopies bool) bool {
	return slices.ContainsFunc(f.Events(object), func(e *flow.Event) bool {
		if e.Instr != change && !flow.Reaches(change, e.Instr) && !e.Deferred() {
			return false
		}
		switch c := f.CallOf(e.Site); e.Kind {
		case flow.Write:
			return e.API.Verb != kube.Delete
		case flow.Escape:
			// A client of the project's own, behind an interface, is known only by its name.
			return c != nil && c.Callee != nil && saysWrite.MatchString(c.Callee.Name()) && !e.Recaches
		case flow.Copy:
			return followCopies && slices.ContainsFunc(e.Other, func(copied flow.Ref) bool { return isSentAfter(f, copied, e.Instr, false) })
		}
		return false
	})
}
