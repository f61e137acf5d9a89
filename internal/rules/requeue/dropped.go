package requeue

import (
	"fmt"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/errflow"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/model/controller"
)

// A request is what a result asks for.
type request uint8

const (
	atOnce request = iota + 1
	later
)

// requestIn returns what a literal asks for.
func requestIn(result ir.Value) request {
	switch {
	case !isZero(program.FieldValue(result, kube.RequeueAfter)):
		return later
	case !isZero(program.FieldValue(result, kube.RequeueNow)):
		return atOnce
	}
	return 0
}

func isEmpty(result ir.Value) bool {
	_, isConstant := result.(ir.Constant)
	return isConstant && requestIn(result) == 0
}

func (k *checker) requestOf(f *program.Func) (most request) {
	if !controller.ReturnsResult(f) {
		return 0
	}
	for ret := range f.Returns() {
		results := errflow.Results(ret)
		if paths.ZeronessOf(f, results[1], paths.FactsAt(f, ret)) == paths.Zero {
			most = max(most, requestIn(results[0]))
		}
		if part, ok := results[0].(*ir.Extract); ok && f.CallOf(part.Tuple) != nil && paths.ZeronessOf(f, results[1], paths.FactsAt(f, ret)) != paths.NonZero {
			most = max(most, k.digests.OfCall(f.CallOf(part.Tuple)).Asks)
		}
	}
	return most
}

// checkDroppedResults finds a request for another run, or the error beside it, that nothing looks at.
func (k *checker) checkDroppedResults(f *program.Func) {
	for instr := range f.Instructions() {
		switch instr := instr.(type) {
		case *ir.Store:
			k.checkAssignment(f, instr)
		case *ir.Call:
			if c := f.CallOf(instr); c.Signature().Results().Len() == 2 && kube.IsReconcileResult(c.Signature().Results().At(0).Type()) && controller.AnswerOf(f) != nil {
				k.checkStep(c)
			}
		}
	}
}

// checkAssignment finds a delay that is put in a variable, which is then not returned.
func (k *checker) checkAssignment(f *program.Func, store *ir.Store) {
	field, ok := store.Addr.(*ir.FieldAddr)
	if !ok || !kube.IsReconcileResult(field.X.Type()) || isZero(store.Val) || !slices.Contains([]string{kube.RequeueAfter, kube.RequeueNow}, program.VariableAt(field).Name()) {
		return
	}
	if variable, ok := field.X.(*ir.Alloc); ok {
		if ret := lostAt(f, store, paths.FactsAt(f, store), nil, variable); ret != nil && (controller.IsController(f) || controller.AnswerOf(f) != nil) {
			var trace object.Evidence
			trace.AddAt(f, store, "another run is asked for here")
			trace.AddAt(f, ret, "an empty result is returned in its place")
			k.report(f, ret, finding.Error, trace, fmt.Sprintf("the requeue that %s asks for never happens, because an empty result is returned in its place; return the result that was computed",
				f.Where(f.Package.PosOf(store.Pos()), ret)), "only the author knows which of the two results is meant")
		}
	}
}

// checkStep finds a call of a part of the reconciler whose answer is dropped.
func (k *checker) checkStep(c *program.Call) {
	f, err := c.In, errflow.ErrorOf(c)
	var trace object.Evidence
	if err == nil && !discards(c) || err != nil && len(*err.Referrers()) == 0 {
		if ret := lostAt(f, c.Instr, nil, nil, nil); ret != nil && c.Body != nil && mayFail(c.Body) {
			trace.AddAt(f, c.Instr, "this returns a result and an error")
			trace.AddAt(f, ret, "the answer does not depend on them")
			k.report(f, c.Instr, finding.Error, trace, "a failure of this call is never retried, because its error is dropped and the reconciler returns an empty result; return its result and its error",
				"only the author knows whether the code after it may be skipped")
		}
		return
	}
	asked := k.digests.OfCall(c).Asks
	if asked == 0 {
		return
	}
	ret := lostAt(f, c.Instr, paths.FactsAt(f, c.Instr).With(err, paths.Zero), c.Result(0), nil)
	if ret == nil || isDone(f, c, ret) {
		return
	}
	level, condition := finding.Error, ""
	if setup, ok := controller.SetupOf(controller.AnswerOf(f)); !ok || setup.WatchesMore || asked == atOnce || setup.Filter == controller.PassesAll && writes(f, c) {
		level, condition = finding.Warning, "unless an event is sure to follow, "
	}
	trace.AddAt(f, c.Instr, "this can ask for another run, with no error")
	trace.AddAt(f, ret, "an empty result is returned in its place")
	k.report(f, c.Instr, level, trace, "the requeue that this call asks for never happens, because its result is dropped when there is no error; "+condition+"return the result if it is not zero",
		"only the author knows whether the code after it may be skipped")
}

// discards reports whether the source says that the error of c does not matter.
func discards(c *program.Call) bool { return program.IsUsedBy[*ir.Extract](c.Instr.Value()) }

func mayFail(f *program.Func) bool {
	return slices.ContainsFunc(slices.Collect(f.Returns()), func(ret *ir.Return) bool { return !program.IsNil(errflow.Results(ret)[1]) })
}

// isDone reports whether the object is let go between a call and a return, so that no further run is wanted.
func isDone(f *program.Func, c *program.Call, ret *ir.Return) bool {
	return slices.ContainsFunc(object.Objects(f), func(obj memory.Location) bool {
		return len(object.Select(f, obj, func(e *object.Event) bool {
			return e.Releases() && e.Instr != c.Instr && paths.Dominates(c.Instr, e.Instr) && paths.Reaches(e.Instr, ret)
		})) > 0
	})
}

// writes reports whether a call, or the code after it, writes an object, which may run the reconciler again.
func writes(f *program.Func, c *program.Call) bool {
	return slices.ContainsFunc(object.Objects(f), func(obj memory.Location) bool {
		return len(object.Select(f, obj, func(e *object.Event) bool { return e.Kind == object.Write && e.MayFollow(c.Instr) })) > 0
	})
}

// lostAt returns a return of an empty result and no error that can follow from, if nothing on any path from there looks
// at a result, which is in a value or in a variable, or asks for a run of its own.
func lostAt(f *program.Func, from ir.Instruction, facts paths.Facts, value ir.Value, variable *ir.Alloc) (lost *ir.Return) {
	type held struct{ in *ir.Alloc }
	isHeeded := false
	var visit func(held) func(ir.Instruction, paths.Facts) bool
	visit = func(h held) func(ir.Instruction, paths.Facts) bool {
		return func(instr ir.Instruction, facts paths.Facts) bool {
			store, isStore := instr.(*ir.Store)
			switch ret, isReturn := instr.(*ir.Return); {
			case isHeeded:
			case isStore && h.in != nil && store.Addr == h.in && !reads(store.Val, h.in):
				paths.Walk{Visit: visit(held{})}.After(f, instr, facts)
			case isStore && h.in == nil && value != nil && store.Val == value && is.A[*ir.Alloc](store.Addr) && !paths.InCycle(instr.Block()):
				paths.Walk{Visit: visit(held{store.Addr.(*ir.Alloc)})}.After(f, instr, facts)
			case isReturn:
				results := errflow.Results(ret)
				if paths.ZeronessOf(f, results[1], facts) != paths.NonZero && paths.ZeronessOf(f, ret.Results[1], facts) != paths.NonZero {
					if isHeeded = !isEmpty(results[0]); program.IsNil(results[1]) || lost == nil {
						lost = ret
					}
				}
			default:
				isHeeded = uses(instr, value, h.in) && !isOnFailure(f, instr, facts)
				return !isHeeded
			}
			return false
		}
	}
	paths.Walk{Visit: visit(held{variable})}.After(f, from, facts)
	if isHeeded {
		return nil
	}
	return lost
}

func reads(v ir.Value, variable *ir.Alloc) bool {
	load, ok := v.(*ir.Load)
	return ok && load.X == variable
}

// isOnFailure reports whether instr only helps to return an error, beside which the result means nothing.
func isOnFailure(f *program.Func, instr ir.Instruction, facts paths.Facts) bool {
	ret, ok := instr.Block().Control().(*ir.Return)
	return ok && paths.ZeronessOf(f, errflow.Results(ret)[1], facts) == paths.NonZero
}

// uses reports whether instr looks at the value, or at the content of the variable. Either may be nil.
func uses(instr ir.Instruction, value ir.Value, variable *ir.Alloc) bool {
	switch instr := instr.(type) {
	case *ir.BlankStore:
		return false
	case *ir.RunDefers:
		return variable != nil && variable.Heap
	case *ir.FieldAddr:
		return instr.X == variable && slices.ContainsFunc(*instr.Referrers(), func(user ir.Instruction) bool { _, sets := user.(*ir.Store); return !sets })
	}
	return slices.ContainsFunc(instr.Operands(nil), func(v *ir.Value) bool { return *v != nil && (*v == value || *v == ir.Value(variable)) })
}

// checkNilError finds a return, in the branch for one error, of another that is known to be nil.
func (k *checker) checkNilError(f *program.Func, ret *ir.Return) {
	results := errflow.Results(ret)
	if program.IsNil(results[1]) || !isEmpty(results[0]) || paths.ZeronessOf(f, results[1], paths.FactsAt(f, ret)) != paths.Zero && !wasNilAt(f, results[1], ret) {
		return
	}
	for cond, holds := range paths.Conditions(ret) {
		failure, ifNonNil := paths.NilTest(cond)
		if failure == nil || !kube.IsError(failure.Type()) {
			return // the code has sorted the error, and found it harmless
		} else if holds != ifNonNil {
			continue
		}
		if part, ok := failure.(*ir.Extract); ok {
			failure = part.Tuple
		}
		if c := f.CallOf(failure); c != nil && !isMadeUpFor(c, ret) {
			var trace object.Evidence
			trace.AddAt(f, c.Instr, "this fails")
			trace.AddAt(f, ret, "the error that is returned is another one, which is nil here")
			k.report(f, ret, finding.Error, trace, fmt.Sprintf("the failure at %s is never retried, because this returns another error, which is nil here; return the error of that call",
				f.Where(f.Package.PosOf(c.Instr.Pos()), ret)), "only the author knows whether a retry is meant")
		}
		return
	}
}

// wasNilAt reports whether a test that ret stands under has found err to be nil.
func wasNilAt(f *program.Func, err ir.Value, ret *ir.Return) bool {
	_, isComputed := err.(ir.Instruction)
	return isComputed && paths.ZeronessAt(f, err, ret) == paths.Zero
}

// isMadeUpFor reports whether code between a call that has failed and a return sorts the error, or takes another way to the same end.
func isMadeUpFor(c *program.Call, ret *ir.Return) (madeUp bool) {
	errflow.IfFails(c, false, func(instr ir.Instruction, _ paths.Facts) bool {
		if other := c.In.CallOf(instr); other != nil && paths.Reaches(instr, ret) {
			madeUp = madeUp || other.API.Verb == kube.Create || kube.ErrorUseOf(other.Callee) == kube.TestsOther || kube.ErrorUseOf(other.Callee) == kube.TestsConflict
		}
		return !madeUp
	})
	return madeUp
}

// checkDeferredAssignments finds a deferred function that sets an error or a result in a variable which is not the function's result.
func (k *checker) checkDeferredAssignments(f *program.Func) {
	for _, closure := range f.WithClosures() {
		if closure.Parent != f || !closure.Site.Deferred {
			continue
		}
		for i, captured := range closure.IR.FreeVars {
			variable := closure.Site.Bindings[i]
			if !is.A[*ir.Alloc](variable) || slices.Contains(controller.ResultVariables(f), variable) || isCapturedTwice(variable) {
				continue
			}
			if store := lastAssignment(closure, captured); store != nil {
				var trace object.Evidence
				trace.AddAt(f, closure.Site.At, "this runs after the results have been set")
				trace.AddAt(f, store, "the variable is no result, and nothing reads it again")
				k.report(f, store, finding.Error, trace, fmt.Sprintf("this failure is never retried, because a deferred function cannot change what was returned by setting %s, which is not a named result; name the results, and set those",
					captured.Name()), "naming the results changes what the other returns mean")
			}
		}
	}
}

func isCapturedTwice(variable ir.Value) bool {
	others := slices.DeleteFunc(slices.Clone(*variable.Referrers()), func(user ir.Instruction) bool {
		store, isStore := user.(*ir.Store)
		_, isLoad := user.(*ir.Load)
		return isLoad || isStore && store.Addr == variable
	})
	return len(others) > 1
}

// lastAssignment returns a store of an error into a captured variable that nothing uses afterwards.
func lastAssignment(f *program.Func, captured *ir.FreeVar) *ir.Store {
	users := *captured.Referrers()
	for _, user := range users {
		if store, ok := user.(*ir.Store); ok && store.Addr == captured && kube.IsError(store.Val.Type()) && !program.IsNil(store.Val) &&
			paths.FactsAt(f, store).About(captured) != paths.NonZero && // or else an error has been returned all the same
			!slices.ContainsFunc(users, func(other ir.Instruction) bool {
				_, sets := other.(*ir.Store)
				return !sets && paths.Reaches(store, other)
			}) {
			return store
		}
	}
	return nil
}
