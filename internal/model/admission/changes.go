package admission

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// noteChange records whether instr itself changes what an input points to.
func (e *evaluation) noteChange(instr ir.Instruction) {
	switch instr := instr.(type) {
	case *ir.Store:
		e.change(instr, instr.Addr)
	case *ir.MapUpdate:
		e.change(instr, instr.Map)
	case ir.CallInstruction:
		if c := e.CallOf(instr); (c.Effect.Action == kube.Sets || c.Effect.Action == kube.Changes) && c.Effect.Arg < len(c.Args) {
			e.change(instr, c.Args[c.Effect.Arg])
		}
	}
}

func (e *evaluation) change(at ir.Instruction, addr ir.Value) {
	if addr == nil {
		return
	}
	root, _ := rootOf(addr)
	if asserted, ok := root.(*ir.Extract); ok && is[*ir.TypeAssert](asserted.Tuple) {
		root, _ = rootOf(asserted.Tuple.(*ir.TypeAssert).X)
	}
	if i := slices.Index(e.inputs, root); i >= 0 {
		e.changes[at] |= parameter(i)
	}
}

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
	for instr := range e.Instructions() {
		if e.changes[instr]&all != 0 && !slices.ContainsFunc(checks, func(check *ir.Return) bool { return paths.Reaches(instr, check) }) {
			return instr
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
