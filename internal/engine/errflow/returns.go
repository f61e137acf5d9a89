package errflow

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// ErrorOf returns the error of a call, or nil if it has none or the caller does not take it.
func ErrorOf(c *program.Call) ir.Value {
	if i := program.ErrorIndex(c.Signature()); i >= 0 {
		return c.Result(i)
	}
	return nil
}

// Is reports whether the value v may be the error of c.
func Is(v ir.Value, c *program.Call) bool {
	return v != nil && kube.IsError(program.Unwrap(v).Type()) && slices.Contains(memory.Locations(c.In, v), memory.RootOf(c.Instr, program.ErrorIndex(c.Signature())))
}

// Results returns the values that a return statement lists, also in a function that keeps them in variables for its deferred calls.
func Results(ret *ir.Return) []ir.Value {
	results := make([]ir.Value, len(ret.Results))
	for i, v := range ret.Results {
		results[i] = storedResult(storedResult(v)) // `return err` stores the named result in itself
	}
	return results
}

// ReturnsOf returns the statements by which the function that makes a call passes on its error, or one that stands for it.
func ReturnsOf(c *program.Call) []*ir.Return {
	var returns program.Set[*ir.Return]
	for _, end := range followError(c.In, c).ends {
		if ret, ok := end.instr.(*ir.Return); ok && end.uses.Has(Returned|CauseLost) {
			returns.Add(ret)
		}
	}
	return returns.List
}

// IfFails returns a walk in which c fails with NotFound, or with an error of no known sort. It is to start at the call.
func IfFails(c *program.Call, notFound bool, visit func(ir.Instruction, paths.Facts) bool) {
	err := ErrorOf(c)
	decides := func(v ir.Value) paths.Zeroness {
		switch test := c.In.CallOf(v); {
		case test == nil || !notFound || len(test.Args) == 0 || !Is(test.Args[0], c):
		case kube.TestsNotFound(test.Callee):
			return paths.NonZero
		case kube.DropsNotFound(test.Callee):
			return paths.Zero
		}
		return paths.Unknown
	}
	paths.Walk{Decides: decides, Visit: visit}.After(c.In, c.Instr, paths.FactsAt(c.In, c.Instr).With(err, paths.NonZero))
}

// Examines reports whether instr can tell one error of c from another: it does more with it than log it, wrap it, return it or compare it with nil.
func Examines(instr ir.Instruction, c *program.Call) bool {
	is := func(v ir.Value) bool { return Is(v, c) }
	switch instr := instr.(type) {
	case *ir.BinOp:
		x, _ := paths.NilTest(instr)
		return x == nil && (is(instr.X) || is(instr.Y))
	case *ir.TypeAssert:
		return is(instr.X)
	case *ir.TypeSwitch:
		return is(instr.Tag)
	case ir.CallInstruction:
		user := c.In.CallOf(instr)
		use := kube.ErrorUseOf(user.Callee)
		if kube.Name(user.Callee) == ".error.Error" {
			return is(user.Args[0]) && user.Result(0) != nil && slices.ContainsFunc(*user.Result(0).Referrers(), func(next ir.Instruction) bool {
				_, compares := next.(*ir.BinOp)
				return compares || c.In.CallOf(next) != nil && kube.PathOf(c.In.CallOf(next).Callee) == "strings"
			})
		}
		passesOn := use == kube.Formats || use == kube.Flattens || use == kube.Wraps && !kube.DropsNotFound(user.Callee) || kube.IsLogging(user.Callee) || kube.IsEvent(user.Callee)
		return !passesOn && slices.ContainsFunc(user.Operands(), is)
	}
	return false
}
