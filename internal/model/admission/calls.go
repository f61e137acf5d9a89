package admission

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// call evaluates a call and returns its results.
func (e *evaluation) call(c *program.Call) []Value {
	if c.Builtin != "" {
		return []Value{e.builtin(c)}
	}
	delete(e.arrivals, c.Instr)
	delete(e.injections, c.Instr)
	delete(e.lookups, c.Instr)
	delete(e.diffs, c.Instr)
	var results []Value
	for _, run := range runsOf(c) {
		if summary := e.pkg.calleeOf(run); summary != nil && results == nil {
			results = e.invoke(run, summary)
		} else if summary != nil {
			for i, result := range e.invoke(run, summary) {
				results[i] = results[i].or(result)
			}
		}
	}
	if results == nil {
		e.noteExamination(c)
		e.noteLookup(c)
		e.noteDiff(c)
		results = e.library(c)
	}
	for i := range results {
		e.retrieve(&results[i])
		result := results[i]
		if kube.IsError(c.Signature().Results().At(i).Type()) && e.validatesOneObject(result) {
			results[i].Reason = max(result.Reason, invalidObject)
		}
		e.arrive(c.Instr, i, result)
	}
	return results
}

// runsOf returns c, or a call to each function that it may run. Several that
// take a request or a response are not weighed together, as they may be separate webhooks.
func runsOf(c *program.Call) []*program.Call {
	isMessage := func(v ir.Value) bool { return kube.IsRequest(v.Type()) || kube.IsResponse(v.Type()) }
	if runs := c.Alternatives(); len(runs) > 0 && !slices.ContainsFunc(c.Operands(), isMessage) {
		if results := c.Signature().Results(); results.Len() == 0 || !kube.IsResponse(results.At(0).Type()) {
			return runs
		}
	}
	return []*program.Call{c}
}

// invoke evaluates a call of a summarised function.
func (e *evaluation) invoke(c *program.Call, summary *Summary) []Value {
	e.delegates = e.delegates || e.writer != nil && isResponder(c) && summary.looksAtObjects()
	inputs := argumentsOf(c)
	return e.apply(summary, c.Instr, inputs, invocation{
		args: e.valuesOf(inputs), isMethod: c.Target != nil && c.Target.Signature().Recv() != nil,
		onUpdate: e.here().requests.Has(updates), step: e.callStep(c),
	})
}

// validatesOneObject reports whether a call's error is a verdict on what one object holds. A comparison
// on the way there only saves work: what a stale copy holds has passed the same validation before.
func (e *evaluation) validatesOneObject(err Value) bool {
	reads := err.Deps.content()
	if recv := e.IR.Signature.Recv(); recv != nil && !kube.IsObjectLike(recv.Type()) && reads != parameter(0) {
		reads &^= parameter(0) // the webhook's own settings and clients
	}
	return err.When.Unset != 0 && reads&oldObject == 0 && reads.count() <= 1
}

// argumentsOf returns the values of the callee's inputs.
func argumentsOf(c *program.Call) []ir.Value {
	if made, ok := c.Instr.Common().Value.(*ir.MakeClosure); ok && c.Body != nil && c.Body.Parent != nil {
		return slices.Concat(c.Args, made.Bindings)
	}
	return c.Args
}

// closure evaluates a function literal that is passed on as what it returns, since its receiver may run it.
func (e *evaluation) closure(made *ir.MakeClosure) Value {
	result := Value{When: alwaysSet}
	body := e.Function(made)
	if body == nil || body.Parent == nil || e.pkg.isHandler(body) {
		return result
	}
	var entry Deps // its arguments are taken to be entries of what it is passed with
	for _, user := range *made.Referrers() {
		if call, ok := user.(ir.CallInstruction); ok && call.Common().Value == made {
			return result
		} else if ok {
			for _, operand := range call.Operands(nil) {
				if *operand != made {
					entry = entry.or(e.valueOf(*operand).Deps.narrow(kube.SettablePart))
				}
			}
		}
	}
	if summary := e.pkg.summaryOf(body); summary != nil {
		delete(e.injections, made)
		delete(e.diffs, made)
		n := len(body.IR.Params)
		args := append(slices.Repeat([]Value{computed(entry)}, n), e.valuesOf(made.Bindings)...)
		e.tuples[made] = e.apply(summary, made, append(make([]ir.Value, n), made.Bindings...), invocation{args: args, onUpdate: e.here().requests.Has(updates)})
		for _, v := range e.tuples[made] {
			result.Deps = result.Deps.or(v.Deps)
		}
	}
	return result
}

func (e *evaluation) builtin(c *program.Call) Value {
	args := e.valuesOf(c.Args)
	if c.Builtin == "append" && e.here().reason == failedCall && isErrorList(c.Args[0].Type()) && program.Elements(c.Args[1]) != nil {
		args[1] = Value{When: alwaysSet, Reason: failedCall}
	}
	var result Value
	for _, arg := range args {
		result = result.or(arg)
	}
	switch c.Builtin {
	case "len":
		result.When.Unset |= args[0].When.Set // what is not nil may still be empty
	case "append":
		if program.Elements(c.Args[1]) != nil {
			result.When = alwaysSet
		}
		result.Growth = max(result.Growth, e.growth(c))
	default:
		result.When = eitherWay
	}
	return result
}
