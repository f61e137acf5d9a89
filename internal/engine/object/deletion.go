package object

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A DeletionState says whether an object is being deleted.
type DeletionState uint8

// The answers. With the zero value, the code does not show it.
const (
	Live DeletionState = iota + 1
	Terminating
)

// Opposite returns the other answer, or zero for zero.
func (l DeletionState) Opposite() DeletionState { return [...]DeletionState{0, Terminating, Live}[l] }

// DeletionAt returns what the branches that lead to instr have found out about the deletion of the object, or of
// one that it is a copy of. For a parameter, it is also enough that all calls in the package agree.
func DeletionAt(f *program.Func, instr ir.Instruction, object memory.Location) DeletionState {
	return deletionAt(f.Owner(instr), instr, memory.Versions(f, []memory.Location{object}, instr), map[argument]DeletionState{})
}

// An argument is what one call passes for a location of its callee.
type argument struct {
	call *program.Call
	slot memory.SummaryLocation
}

func deletionAt(f *program.Func, instr ir.Instruction, versions []memory.Provenance, known map[argument]DeletionState) DeletionState {
	for cond, holds := range paths.Conditions(instr) {
		tested, state := deletionTest(f, cond, holds)
		if state != 0 && slices.ContainsFunc(memory.Versions(f, tested, cond.(ir.Instruction)), func(a memory.Provenance) bool {
			return slices.ContainsFunc(versions, func(b memory.Provenance) bool { return a.Location == b.Location })
		}) {
			return state
		}
	}
	if f.Parent != nil && f.Site.At != nil {
		return deletionAt(f.Parent, f.Site.At, versions, known)
	}
	var agreed DeletionState
	for _, s := range versions {
		slot, isParam := memory.AsParameter(f, s.Location)
		if !isParam {
			return 0
		}
		for _, caller := range f.Callers() {
			state, ok := known[argument{caller, slot}]
			if !ok {
				known[argument{caller, slot}] = 0 // for a recursive call
				state = deletionAt(caller.In, caller.Instr, memory.ProvenanceOf(caller.In, memory.Locate(caller, slot), caller.Instr), known)
				known[argument{caller, slot}] = state
			}
			if state == 0 || state == agreed.Opposite() {
				return 0
			}
			agreed = state
		}
	}
	return agreed
}

// deletionTest returns the objects whose deletion a condition asks about, and what the given outcome says.
func deletionTest(f *program.Func, cond ir.Value, holds bool) ([]memory.Location, DeletionState) {
	var objects []memory.Location
	var state DeletionState
	if x, isNotEqual := paths.NilTest(cond); x != nil {
		objects, state, holds = deletedAt(f, x), Terminating, holds == isNotEqual
	} else if c := f.CallOf(cond); c != nil && kube.IsZeroTime(c.Callee) {
		objects, state = deletedAt(f, c.Args[0]), Live
	} else if c != nil && c.Summary != nil {
		test := historyIn(c.Summary).Deletion
		objects, state = memory.Locate(c, test.Object), test.IfTrue
	}
	if objects == nil {
		return nil, 0
	} else if !holds {
		return objects, state.Opposite()
	}
	return objects, state
}

// deletedAt returns the objects whose deletion timestamp v is.
func deletedAt(f *program.Func, v ir.Value) (objects []memory.Location) {
	if c := f.CallOf(v); c != nil && c.Effect.Action == kube.Reads && c.Effect.Field == kube.DeletionTimestamp {
		return memory.Locations(f, c.Args[0])
	}
	for _, r := range memory.Locations(f, v) {
		if object, field, _ := r.Split(); field.In(kube.DeletionTimestamp) {
			objects = memory.Union(objects, object)
		}
	}
	return objects
}

// A DeletionTest describes a function that only says whether an object is being deleted.
type DeletionTest struct {
	Object memory.SummaryLocation
	IfTrue DeletionState
}

func summariseDeletionTest(f *program.Func) DeletionTest {
	returns := slices.Collect(f.Returns())
	if len(returns) != 1 || len(returns[0].Results) != 1 {
		return DeletionTest{}
	}
	cond, holds := paths.WithoutNot(returns[0].Results[0], true)
	if objects, state := deletionTest(f, cond, holds); len(objects) == 1 {
		if slot, ok := memory.AsParameter(f, objects[0]); ok {
			return DeletionTest{slot, state}
		}
	}
	return DeletionTest{}
}
