package controller

import (
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/finding"
)

// ReadSteps returns the steps by which an object comes from the API server: the read, and the call to a helper that makes it.
func ReadSteps(s memory.Provenance, note string) []finding.Step {
	steps := []finding.Step{{Pos: s.Read.Pos, Note: note}}
	if via := s.Via.In.Package.PosOf(s.Via.Instr.Pos()); via != s.Read.Pos {
		steps = append(steps, finding.Step{Pos: via, Note: "this call hands on what was read"})
	}
	return steps
}

// WriteSteps returns the calls that lead to a write, and the write.
func WriteSteps(send object.VersionedWrite, note string) []finding.Step {
	var steps []finding.Step
	if send.Call.API.Verb == 0 {
		for _, at := range append([]finding.SourcePos{send.Call.In.Package.PosOf(send.Call.Instr.Pos())}, send.Between...) {
			steps = append(steps, finding.Step{Pos: at, Note: "this call leads to the write"})
		}
	}
	return append(shorten(steps), finding.Step{Pos: send.Pos, Note: note})
}

// Merge joins lists of steps into one trace, in which steps that follow each other on one line are one.
func Merge(lists ...[]finding.Step) []finding.Step {
	var trace []finding.Step
	for _, step := range slices.Concat(lists...) {
		if step.Pos.Line == 0 {
			continue // the call of an iterator, which the source does not spell
		}
		if n := len(trace) - 1; n >= 0 && trace[n].Pos.File == step.Pos.File && trace[n].Pos.Line == step.Pos.Line {
			trace[n].Note += "; " + step.Note
		} else {
			trace = append(trace, step)
		}
	}
	return trace
}

// maxCalls is how many calls of one chain a trace shows.
const maxCalls = 4

// shorten leaves out the middle of a long chain of calls.
func shorten(calls []finding.Step) []finding.Step {
	if len(calls) <= maxCalls {
		return calls
	}
	kept := slices.Concat(calls[:maxCalls-1], calls[len(calls)-1:])
	kept[maxCalls-1].Note += ", by way of further calls"
	return kept
}
