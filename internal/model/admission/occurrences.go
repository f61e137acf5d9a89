package admission

import (
	"cmp"
	"maps"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
)

// An Occurrence is a place where a function, or a callee, does something that matters to a rule, with what leads there.
type Occurrence struct {
	Requests  RequestKinds
	Condition Deps
	Flags     Flags
	Calls     []finding.Step // from the outermost
	Pos       finding.SourcePos
	site      *site // nil in a fact
}

type site struct {
	in    *program.Func
	instr ir.Instruction
}

// Site returns the instruction itself, or else the call that leaves this package on the way there.
func (o Occurrence) Site() (*program.Func, ir.Instruction) { return o.site.in, o.site.instr }

// steps returns the calls that lead to o, and then o with a note.
func (o Occurrence) steps(note string) []finding.Step {
	return append(slices.Clone(o.Calls), finding.Step{Pos: o.Pos, Note: note})
}

// occur puts o in the current block, as done by at. The zero value stands for at itself.
func (e *evaluation) occur(o Occurrence, at ir.Instruction) Occurrence {
	if o.Pos == (finding.SourcePos{}) {
		o.Pos, o.Requests = e.posOf(at), anyRequest
	}
	here := e.here()
	o.Requests, o.Condition = o.Requests&here.requests, o.Condition.or(here.control)
	o.Flags, o.site = Flags{o.Flags.Set | here.flags.Set, o.Flags.Unset | here.flags.Unset}, cmp.Or(o.site, &site{e.Func, at})
	return o
}

// inherit translates a callee's occurrence into the terms of its caller. Some of the inputs may be nil.
func (e *evaluation) inherit(o Occurrence, inputs []ir.Value, call invocation) Occurrence {
	needs := o.Flags
	o.Condition, o.Flags, o.Calls = o.Condition.given(call), Flags{}, call.leadsTo(o.Calls)
	for i, input := range inputs {
		if isSet := needs.Set&parameter(i) != 0; input != nil && (isSet || needs.Unset&parameter(i) != 0) {
			when := e.isSet(input).When
			if !isSet {
				when = when.negated()
			}
			o.Requests, o.Flags = o.Requests&when.Set, o.Flags.with(e, input, isSet)
		}
	}
	return o
}

// covers reports whether o needs nothing that other does not.
func (o Occurrence) covers(other Occurrence) bool {
	return other.Requests&^o.Requests == 0 && o.Flags.Set&^other.Flags.Set == 0 && o.Flags.Unset&^other.Flags.Unset == 0 &&
		other.Condition.or(Deps{Parts: o.Condition.Parts}).Parts == other.Condition.Parts
}

// inOrder returns the instructions of one function that have an entry.
func inOrder[T any](byInstruction map[ir.Instruction]T) []ir.Instruction {
	return slices.SortedFunc(maps.Keys(byInstruction), func(a, b ir.Instruction) int {
		return cmp.Or(cmp.Compare(a.Pos(), b.Pos()), cmp.Compare(a.ID(), b.ID()))
	})
}
