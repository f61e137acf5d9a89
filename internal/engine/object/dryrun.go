package object

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// isDryRun reports whether the options or the client of a write say that it stores nothing.
func isDryRun(c *program.Call) bool {
	return slices.ContainsFunc(c.Operands(), func(option ir.Value) bool {
		switch option := program.Unwrap(option).(type) {
		case *ir.Call:
			return kube.IsDryRun(c.In.CallOf(option).Callee)
		case *ir.Alloc:
			return setsDryRun(option)
		case *ir.Load:
			variable, isLocal := option.X.(*ir.Alloc)
			return kube.IsDryRun(program.VariableAt(option.X)) || isLocal && setsDryRun(variable)
		case *ir.CompositeValue:
			return listsDryRun(option)
		}
		return false
	})
}

// setsDryRun reports whether a variable of options always gets that field. One that only may is for a flag of the program's.
func setsDryRun(options *ir.Alloc) bool {
	return slices.ContainsFunc(*options.Referrers(), func(user ir.Instruction) bool {
		if store, ok := user.(*ir.Store); ok {
			literal, ok := store.Val.(*ir.CompositeValue)
			return ok && listsDryRun(literal)
		}
		field, ok := user.(*ir.FieldAddr)
		return ok && kube.IsDryRun(program.VariableAt(field)) && field.Block() == options.Block()
	})
}

func listsDryRun(options *ir.CompositeValue) bool {
	for i := range options.Values {
		if options.Bitmap.Bit(i) == 1 && kube.IsDryRun(program.FieldOf(options.Type(), i)) {
			return true
		}
	}
	return false
}
