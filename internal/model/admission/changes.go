package admission

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// changeForCaller returns the first instruction that changes one of the objects with no check after it, or nil.
// A validator may tidy its copy before a check, but a later change is of use only to a caller that patches.
func (e *evaluation) changeForCaller(objects []Inputs) ir.Instruction {
	var all Inputs
	for _, object := range objects {
		all |= object
	}
	var checks []*ir.Return
	for ret := range e.Returns() {
		if x := e.exitAt(ret); x.denies.Has(wellFormed) && x.refusal.Deps.content()&all != 0 {
			checks = append(checks, ret)
		}
	}
	isTheirs := func(changed memory.Location) bool {
		input, ok := changed.Root.Node.(ir.Value)
		return ok && e.asInput(input)&all != 0
	}
	for _, m := range memory.Mutations(e.Func) {
		if (m.Call == nil || m.Call.API.Verb == 0) && slices.ContainsFunc(m.Locations, isTheirs) &&
			!slices.ContainsFunc(checks, func(check *ir.Return) bool { return paths.Reaches(m.Instr, check) }) {
			return m.Instr
		}
	}
	return nil
}

// lastPatch returns the last place in the source that puts a patch in a response, or nil.
func (e *evaluation) lastPatch() (last ir.Instruction) {
	for instr := range e.Instructions() {
		if _, patches := e.patches[instr]; patches && (last == nil || last.Pos() < instr.Pos()) {
			last = instr
		}
	}
	return last
}

// returnedPatch returns the first return whose first result can hold JSON patch operations, or nil.
func (e *evaluation) returnedPatch() *ir.Return {
	for ret := range e.Returns() {
		if list := ret.Results[0]; !program.IsNil(list) && (kube.IsPatchList(list.Type()) || e.returned[ret][0].Deps.PatchText) {
			return ret
		}
	}
	return nil
}
