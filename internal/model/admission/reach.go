package admission

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A reach says for which requests a block runs, and what decides whether it does.
type reach struct {
	requests RequestKinds
	control  Deps
	flags    Flags
	reason   Reason // that of the error after which it runs
}

// Flags holds the parameters that a function has found to be set, or not, such as isCreate or old.
// Only a caller can tell what that says about the request.
type Flags struct{ Set, Unset Inputs }

// with returns f after a test of v, which may be any value.
func (f Flags) with(e *evaluation, v ir.Value, isSet bool) Flags {
	if isSet {
		f.Set |= e.asInput(v)
	} else {
		f.Unset |= e.asInput(v)
	}
	return f
}

// enter makes block the current one, and works out its reach from the edges into it.
func (e *evaluation) enter(block *ir.BasicBlock) {
	e.block = block
	if block.Index == 0 {
		e.reach[0] = reach{requests: anyRequest}
		return
	}
	above := e.reach[block.Idom().Index]
	r := reach{flags: above.flags, reason: above.reason}
	for _, from := range block.Preds {
		edge := e.edge(from, block)
		r.requests, r.control = r.requests|edge.requests, r.control.or(edge.control)
	}
	if e.rejoins[block.Index] {
		r.control = above.control
	}
	if tested, isSet := paths.ConditionOf(block); tested != nil {
		if operand, setIfTrue := paths.ZeroTest(tested); operand != nil {
			if tested, isSet = operand, isSet == setIfTrue; isSet {
				e.nonNil[variableOf(tested)] = block
			}
		}
		if isSet {
			r.reason = max(r.reason, e.values[block.Preds[0].Control().ID()].Reason)
		}
		r.flags = r.flags.with(e, tested, isSet)
	}
	e.reach[block.Index] = r
}

// edge says for which requests control passes from one block to another, and what decides that.
func (e *evaluation) edge(from, to *ir.BasicBlock) reach {
	r := e.reach[from.Index]
	if len(from.Succs) < 2 {
		return r
	}
	decision := e.values[from.Control().ID()]
	if !e.accepting.Has(to) || slices.ContainsFunc(from.Succs, func(other *ir.BasicBlock) bool { return other != to && e.accepting.Has(other) }) {
		r.control = r.control.and(decision.Deps)
	}
	switch branch := from.Control().(type) {
	case *ir.If:
		switch {
		case from.Succs[0] == from.Succs[1]:
		case to == from.Succs[0]:
			r.requests &= decision.When.Set
		case assertsKind(branch.Cond) && is.A[*ir.Return](to.Control()):
			r.requests &= malformed
		default:
			r.requests &= decision.When.Unset
		}
	case *ir.ConstantSwitch:
		r.requests &= requestsOfClause(branch, to)
	}
	return r
}

// assertsKind reports whether v is the ok of an assertion that an object is of some kind.
func assertsKind(v ir.Value) bool {
	extract, ok := v.(*ir.Extract)
	if !ok {
		return false
	}
	assertion, ok := extract.Tuple.(*ir.TypeAssert)
	return ok && kube.IsObjectLike(assertion.AssertedType)
}

// requestsOfClause returns the requests for which a switch on the operation takes a clause.
func requestsOfClause(branch *ir.ConstantSwitch, clause *ir.BasicBlock) RequestKinds {
	if len(branch.Conds) > len(operations)+1 {
		return anyRequest
	}
	var taken RequestKinds
	rest := anyRequest
	for i, label := range branch.Conds {
		if label != nil {
			requests, isOperation := operations[program.StringOf(label)]
			if !isOperation {
				return anyRequest
			}
			rest &^= requests &^ other
			if branch.Block().Succs[i] == clause {
				taken |= requests | malformed
			}
		}
	}
	if i := slices.Index(branch.Conds, nil); i >= 0 && branch.Block().Succs[i] == clause {
		taken |= rest
	}
	return taken
}
