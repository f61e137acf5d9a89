package object

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// LooksAt reports whether an instruction of f loads more of an object than its name and the given fields,
// or hands that to code other than a client or a logger.
func LooksAt(f *program.Func, instr ir.Instruction, object memory.Location, besides ...string) bool {
	var operands []ir.Value
	var accessed memory.Path
	if load, ok := instr.(*ir.Load); ok {
		operands = []ir.Value{load.X}
	} else if c := f.CallOf(instr); c != nil && c.API.Verb == 0 && !kube.IsLogging(c.Callee) {
		operands = c.Operands()
		if c.Effect.Field != "" {
			accessed = memory.FieldPath(c.Effect.Field)
		}
	}
	besides = append(slices.Clip(besides), kube.ObjectName, kube.Metadata+".Namespace")
	return !accessed.In(besides...) && slices.ContainsFunc(operands, func(v ir.Value) bool {
		return slices.ContainsFunc(memory.Locations(f, v), func(loc memory.Location) bool {
			_, field, _ := loc.Split()
			return loc.Within(object) && !field.In(besides...)
		})
	})
}

// callbackReads reports whether the callback of an upsert examines the object, other than to set its owners.
func callbackReads(f *program.Func, callback ir.Value, object memory.Location) bool {
	body := f.Function(callback)
	if body == nil || body.Top() != f.Top() {
		return false
	}
	for instr := range body.Instructions() {
		if LooksAt(body, instr, object, kube.OwnerReferences) && !slices.ContainsFunc(Events(body, object), func(e *Event) bool { return e.Instr == instr }) {
			return true
		}
	}
	return false
}
