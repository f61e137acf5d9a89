package admission

import (
	"cmp"
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// An Outcome is what each result of a function is on every path from some failure.
// A list of errors counts as not zero if it has an entry, and a response if it denies.
type Outcome []paths.Zeroness

func isVerdict(t types.Type) bool { return kube.IsError(t) || kube.IsResponse(t) }

// A failure is what one path knows after a call has failed.
type failure struct {
	facts paths.Facts
	list  ir.Value // the latest list of errors that has an entry, which facts would forget
}

func (f failure) with(v ir.Value, known paths.Zeroness) failure {
	if v != nil && known == paths.NonZero && isErrorList(v.Type()) {
		f.list = v
	}
	return failure{f.facts.With(v, known), f.list}
}

// after returns f when c has had the given outcome.
func (f failure) after(c *program.Call, outcome Outcome) failure {
	for i, known := range outcome {
		if known != paths.Unknown {
			f = f.with(c.Result(i), known)
		}
	}
	return f
}

// outcomeAfter returns that of the function, given that of a call in it, and the first return that it may end in.
func (e *evaluation) outcomeAfter(c *program.Call, outcome Outcome) (Outcome, *ir.Return) {
	var notFound ir.Value
	if c.API.Verb == kube.Get {
		notFound = c.Result(len(outcome) - 1)
	}
	instrs := c.Instr.Block().Instrs
	return e.outcomeFrom(instrs[slices.Index(instrs, ir.Instruction(c.Instr))+1], failure{}.after(c, outcome), notFound)
}

// outcomeFrom follows a failure to the returns. The outcome is nil if they agree on no result. notFound is an error with that reason, or nil.
func (e *evaluation) outcomeFrom(start ir.Instruction, first failure, notFound ir.Value) (outcome Outcome, end *ir.Return) {
	search := paths.NewSearch[ir.Value](e.Func)
	search.Add(paths.State[ir.Value]{At: start, Facts: first.facts, Data: first.list})
	for state := range search.States() {
		f, block := failure{state.Facts, state.Data}, state.At.Block()
		for _, instr := range block.Instrs[slices.Index(block.Instrs, state.At):] {
			f = e.advance(f, instr, notFound)
		}
		if ret, ok := block.Control().(*ir.Return); ok {
			for i := range ret.Results {
				if known := e.resultAfter(f, ret, i); end == nil {
					outcome = append(outcome, known)
				} else if outcome[i] != known {
					outcome[i] = paths.Unknown
				}
			}
			if end = earlier(end, ret); !slices.ContainsFunc(outcome, func(known paths.Zeroness) bool { return known != paths.Unknown }) {
				return nil, nil
			}
		}
		for i, to := range block.Succs {
			facts, possible := paths.Across(e.Func, block, i, f.facts)
			next := failure{facts, f.list}
			for _, phi := range to.Phis() {
				if f.list != nil && phi.(*ir.Phi).Edges[slices.Index(to.Preds, block)] == f.list {
					next = next.with(phi.(*ir.Phi), paths.NonZero)
				}
			}
			if !possible {
				continue
			} else if len(next.facts) == 0 && next.list == nil && len(to.Preds) > 1 && e.rejoins[to.Index] {
				return nil, nil // the function goes on as if nothing had happened
			}
			search.Add(paths.State[ir.Value]{At: to.Instrs[0], Facts: next.facts, Data: next.list})
		}
	}
	return outcome, end
}

func (e *evaluation) zeronessAfter(f failure, v ir.Value) paths.Zeroness {
	if changed, ok := v.(*ir.ChangeInterface); ok {
		v = changed.X
	} else if changed, ok := v.(*ir.ChangeType); ok {
		v = changed.X
	}
	if v == f.list || isErrorList(v.Type()) && program.Elements(v) != nil {
		return paths.NonZero
	}
	return paths.ZeronessOf(e.Func, v, f.facts)
}

func (e *evaluation) resultAfter(f failure, ret *ir.Return, i int) paths.Zeroness {
	v := ret.Results[i]
	switch {
	case !kube.IsResponse(v.Type()) || program.IsNil(v):
		return e.zeronessAfter(f, v)
	case !is.A[*ir.Phi](v) && !is.A[*ir.Alloc](v) && f.facts.About(v) == paths.NonZero, e.returned[ret][i].When.Unset|e.returned[ret][i].When.Allows == 0:
		return paths.NonZero
	}
	return paths.Unknown
}

// advance adds to what the engine knows of a path what becomes of lists of errors, and what helpers make of errors.
func (e *evaluation) advance(f failure, instr ir.Instruction, notFound ir.Value) failure {
	f.facts = paths.After(e.Func, instr, f.facts)
	hasFailed := func(v ir.Value) bool { return v != nil && e.zeronessAfter(f, v) == paths.NonZero }
	if test, ok := instr.(*ir.BinOp); ok {
		tested, ifNonZero := paths.ZeroTest(test)
		if c := e.CallOf(tested); c != nil && c.Builtin == "len" {
			tested = c.Args[0]
		}
		if tested != nil && isErrorList(tested.Type()) && hasFailed(tested) {
			if ifNonZero {
				return f.with(test, paths.NonZero)
			}
			return f.with(test, paths.Zero)
		}
	}
	c := e.CallOf(instr)
	if c == nil || !is.A[*ir.Call](instr) {
		return f
	}
	switch role := kube.RoleOf(c.Callee); {
	case role == kube.Complains, kube.TestsNotFound(c.Callee) && c.Args[0] == notFound,
		c.Builtin == "append" && isErrorList(c.Args[0].Type()) && slices.ContainsFunc(c.Args, hasFailed),
		role == kube.Collects && slices.ContainsFunc(slices.Concat(c.Args, c.Operands()), hasFailed):
		return f.with(c.Result(0), paths.NonZero)
	case c.Builtin == "" && slices.ContainsFunc(c.Args, hasFailed):
		for _, relay := range cmp.Or(e.pkg.calleeOf(c), new(Summary)).Relays {
			if relay.Input < len(c.Args) && hasFailed(c.Args[relay.Input]) {
				f = f.after(c, relay.Outcome)
			}
		}
	}
	return f
}
