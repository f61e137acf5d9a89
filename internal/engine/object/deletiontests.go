package object

import (
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// DeletionIf returns what a condition that holds says about the deletion of some object, or zero.
func DeletionIf(f *program.Func, cond ir.Value) DeletionState {
	_, state := deletionTest(f, cond, true)
	return state
}

// ReadsDeletion reports whether an instruction itself looks at the deletion timestamp of any object.
func ReadsDeletion(f *program.Func, instr ir.Instruction) bool {
	var owner ir.Value
	var field int
	switch instr := instr.(type) {
	case *ir.FieldAddr:
		owner, field = instr.X, instr.Field
	case *ir.Field:
		owner, field = instr.X, instr.Field
	default:
		c := f.CallOf(instr)
		return c != nil && c.Effect.Field == kube.DeletionTimestamp
	}
	return kube.IsMetadata(owner.Type()) && kube.Metadata+"."+program.FieldOf(owner.Type(), field).Name() == kube.DeletionTimestamp
}
