package object

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
)

// Evidence collects the trace of a finding. Its zero value is an empty trace.
type Evidence []finding.Step

// Add adds a step, unless the code has no position or the trace has that step already.
func (t *Evidence) Add(pos finding.SourcePos, note string) {
	if step := (finding.Step{Pos: pos, Note: note}); pos.Line != 0 && !slices.Contains(*t, step) {
		*t = append(*t, step)
	}
}

// AddAt adds a step for an instruction or a parameter of f's package.
func (t *Evidence) AddAt(f *program.Func, node ir.Node, note string) {
	t.Add(f.Package.PosOf(node.Pos()), note)
}

// AddEvent adds an event, after the calls that lead to it.
func (t *Evidence) AddEvent(e *Event, note string) {
	goal := "the write"
	switch e.Kind {
	case Change:
		goal = "the change"
	case Copy:
		goal = "the copy"
	case Read:
		goal = "the read"
	}
	t.addBehind(e.Via, goal, e.Pos, note)
}

// AddPatch adds a change, if it is not nil, and the patch that follows it, with the place where that patch is made.
func (t *Evidence) AddPatch(change, write *Event, changeNote, madeNote, writeNote string) {
	made := write.Patch.Made
	isOnItsLine := func(pos finding.SourcePos) bool { return pos.File == made.File && pos.Line == made.Line }
	isApart := !isOnItsLine(write.Pos) && !slices.ContainsFunc(*t, func(step finding.Step) bool { return isOnItsLine(step.Pos) })
	if change != nil {
		start := change.Pos
		if change.Via != nil {
			start = change.Via.Call
		}
		if isApart && made.File == start.File && made.Line < start.Line {
			t.Add(made, madeNote)
		}
		t.AddEvent(change, changeNote)
	}
	if isApart {
		t.Add(made, madeNote)
	}
	t.AddEvent(write, writeNote)
}

// AddMutation adds a mutation of f, after the calls that lead to it.
func (t *Evidence) AddMutation(f *program.Func, m memory.Mutation, note string) {
	t.addBehind(m.Via, "the change", memory.PosOf(f, m), note)
}

// AddRead adds the API call that a source comes from, after the call of the helper that makes it.
func (t *Evidence) AddRead(s memory.Provenance, note string) {
	var via *program.CallPath
	if s.Via != nil && s.Via.API.Verb == 0 {
		via = s.Via.Before(nil)
	}
	t.addBehind(via, "the read", s.Read.Pos, note)
}

func (t *Evidence) addBehind(via *program.CallPath, goal string, pos finding.SourcePos, note string) {
	for ; via != nil; via = via.Rest {
		t.Add(via.Call, "this call leads to "+goal)
	}
	t.Add(pos, note)
}
