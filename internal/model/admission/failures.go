package admission

import (
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"
	"honnef.co/go/tools/go/types/typeutil"

	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

var errorInterface = types.Universe.Lookup("error").Type().Underlying().(*types.Interface)

func isErrorList(t types.Type) bool {
	list, ok := t.Underlying().(*types.Slice)
	return ok && types.Implements(list.Elem(), errorInterface)
}

// gathersErrors reports whether t is a list of errors, or a struct with one, or points to either.
// Such a value has the reason [failedCall] for as long as no check has put anything in it.
func gathersErrors(t types.Type) bool {
	t = typeutil.Dereference(t)
	if fields, ok := t.Underlying().(*types.Struct); ok {
		for field := range fields.Fields() {
			if isErrorList(field.Type()) {
				return true
			}
		}
	}
	return isErrorList(t)
}

// reasonOfEmpty returns the reason of the zero value of t.
func reasonOfEmpty(t types.Type) Reason {
	if gathersErrors(t) {
		return failedCall
	}
	return ownCheck
}

// gathersFailures reports whether a fill only records that a call has failed, or copies gathered errors of which none comes from a check.
func (e *evaluation) gathersFailures(fill Fill, inputs []ir.Value, call invocation) bool {
	if e.here().reason == failedCall && gathersErrors(inputs[fill.Input].Type()) {
		return true
	}
	sources := fill.Deps.inputs() &^ parameter(fill.Input)
	rest := sources
	for i, input := range inputs {
		if input != nil && call.args[i].Reason == failedCall && gathersErrors(input.Type()) {
			rest &^= parameter(i)
		}
	}
	return sources != 0 && rest == 0
}

// resultsOf evaluates what ret returns. A refusal for want of a decoder or a client counts as a failure of the call to it.
func (e *evaluation) resultsOf(ret *ir.Return) []Value {
	results := e.valuesOf(ret.Results)
	if !e.lacksService(ret.Block()) {
		return results
	}
	for i, v := range results {
		if t := ret.Results[i].Type(); (kube.IsError(t) || kube.IsResponse(t)) && v.When == alwaysSet && v.Deps.inputs() == 0 {
			results[i].Reason = failedCall
		}
	}
	return results
}

// lacksService reports whether block runs only if something that the webhook is set up with, and calls, is nil.
func (e *evaluation) lacksService(block *ir.BasicBlock) bool {
	return len(block.Preds) > 0 && !slices.ContainsFunc(block.Preds, func(from *ir.BasicBlock) bool {
		branch, ok := from.Control().(*ir.If)
		if !ok {
			return true
		}
		tested, setIfTrue := paths.NilTest(branch.Cond)
		return tested == nil || setIfTrue == (block == from.Succs[0]) || !is.A[*ir.Load](tested) && !is.A[*ir.Field](tested) ||
			!isService(tested.Type()) || e.valueOf(tested).Deps.inputs()&^parameter(0) != 0
	})
}

func isService(t types.Type) bool {
	if kube.IsError(t) || kube.IsObjectLike(t) {
		return false
	}
	if methods, ok := t.Underlying().(*types.Interface); ok {
		return methods.NumMethods() > 0
	}
	name := kube.Named(t)
	return name != nil && name.Pkg() != nil && kube.IsControllerRuntime(name.Pkg().Path())
}
