package mutatefn

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// checkRebinding reports a callback that points a variable at the desired object. The call goes on with the one that it was given.
func checkRebinding(pass *finding.Pass, f *program.Func, upsert *object.Event) bool {
	c := f.CallOf(upsert.Instr)
	if !upsert.Direct() {
		return false
	}
	callback := f.Function(c.Args[c.API.Object+1])
	if callback == nil || callback.Parent == nil || object.CallsBack(callback) {
		return false
	}
	pos := cmp.Or(reboundVariable(c, callback), reboundParameter(callback, upsert.Object))
	if !pos.IsValid() {
		return false
	}
	var trace object.Evidence
	trace.AddEvent(upsert, "this call keeps the pointer that it is given")
	trace.Add(f.Package.PosOf(pos), "only a variable is pointed at another object here")
	engine.Report(pass, f, upsert.Instr, finding.Finding{Trace: trace, Fix: rewrite.None("assigning a whole object would wipe its version, and what the server set in it")},
		"the callback only points a variable at another object, at %s, so nothing in that one is ever stored; assign the fields of %s instead", f.Package.PosOf(pos), c.ObjectName())
	return true
}

// reboundVariable returns where a callback gives the variable that the upsert took its object from another one, which nothing writes.
func reboundVariable(upsert *program.Call, callback *program.Func) token.Pos {
	f, given := upsert.In, upsert.Args[upsert.API.Object]
	variable := edit.Variable(f.Package.Info, upsert.ArgSyntax(upsert.API.Object))
	if variable == nil {
		return token.NoPos
	}
	for instr := range callback.Instructions() {
		store, ok := instr.(*ir.Store)
		if !ok || !isCaptured(store.Addr, variable) || mayBeHandedBack(callback, store) {
			continue
		}
		others := memory.Locations(callback, store.Val)
		if others != nil && !slices.ContainsFunc(others, func(other memory.Location) bool {
			return slices.Contains(memory.Locations(f, given), other) || isSent(callback, other)
		}) && !slices.ContainsFunc(memory.Locations(f, given), func(obj memory.Location) bool { return isFilled(callback, obj) }) {
			return store.Pos()
		}
	}
	return token.NoPos
}

// reboundParameter returns where a helper of the callback overwrites the parameter that holds the object, if that is all it does with it.
func reboundParameter(callback *program.Func, obj memory.Location) token.Pos {
	for _, look := range memory.Looks(callback, obj) {
		if look.Location != obj || look.Arg < 0 || look.Call.Body == nil || look.Call.Signature().Results().Len() != program.ErrorIndex(look.Call.Signature())+1 ||
			look.Call.Signature().Results().Len() > 1 || isFilled(callback, obj) {
			continue
		}
		helper := look.Call.Body
		if slices.ContainsFunc(object.Objects(helper), func(other memory.Location) bool { return isSent(helper, other) }) {
			continue
		}
		param := helper.IR.Params[look.Arg].Object()
		for _, assign := range edit.Find[*ast.AssignStmt](helper.Syntax()) {
			for _, lhs := range assign.Lhs {
				// One that makes an object only if it is given none is right.
				if id, ok := lhs.(*ast.Ident); ok && helper.Package.Info.Uses[id] == param && !isComparedWithNil(helper.IR.Params[look.Arg]) {
					return assign.Pos()
				}
			}
		}
	}
	return token.NoPos
}

func isCaptured(addr ir.Value, variable *types.Var) bool {
	captured, ok := addr.(*ir.FreeVar)
	return ok && captured.Name() == variable.Name() && program.IsReference(variable.Type())
}

func isComparedWithNil(param *ir.Parameter) bool {
	return slices.ContainsFunc(*param.Referrers(), func(user ir.Instruction) bool {
		_, ok := user.(*ir.BinOp)
		return ok
	})
}

// isFilled reports whether a callback may put more than owners into the object that the upsert was given.
func isFilled(callback *program.Func, obj memory.Location) bool {
	return object.Escapes(callback, obj) ||
		object.Any(callback, obj, func(e *object.Event) bool { return e.Alters("") && !e.Unsure && !e.Field.In(kube.OwnerReferences) })
}

func isSent(f *program.Func, obj memory.Location) bool {
	return object.Any(f, obj, func(e *object.Event) bool { return e.Kind == object.Write && !e.Unsure && !e.API.Status })
}

// mayBeHandedBack reports whether a variable is assigned the result of a call that is given it, and may return that.
func mayBeHandedBack(f *program.Func, store *ir.Store) bool {
	return slices.ContainsFunc(f.Calls(), func(c *program.Call) bool {
		return c.Effect.Action != kube.DeepCopies && c.Result(0) == program.Unwrap(store.Val) && slices.ContainsFunc(c.Operands(), func(v ir.Value) bool {
			load, ok := program.Unwrap(v).(*ir.Load)
			return ok && load.X == store.Addr
		})
	})
}
