package requeue

import (
	"cmp"
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"time"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/model/controller"
)

// A flaw is what is wrong with a duration. Its zero value is nothing.
type flaw struct {
	Unitless, Negative bool
	Pos                finding.SourcePos // where it is computed; zero for a constant
}

// A delay is a value that an instruction makes the RequeueAfter of a result.
type delay struct {
	value    ir.Value
	at       ir.Instruction
	fallback bool // the result also sets Requeue, which counts if the delay is negative
}

func (k *checker) delaysIn(f *program.Func) (all []delay) {
	inLiteral := func(v ir.Value, at ir.Instruction) {
		if program.LiteralValues(v) != nil && kube.IsReconcileResult(v.Type()) {
			all = append(all, delay{program.FieldValue(v, kube.RequeueAfter), at, !isZero(program.FieldValue(v, kube.RequeueNow))})
		}
	}
	var operands []*ir.Value
	for instr := range f.Instructions() {
		operands = instr.Operands(operands[:0])
		for _, operand := range operands {
			if literal, ok := (*operand).(*ir.AggregateConst); ok {
				inLiteral(literal, instr)
			}
		}
		switch instr := instr.(type) {
		case *ir.CompositeValue:
			inLiteral(instr, instr)
		case *ir.Store:
			if field, ok := instr.Addr.(*ir.FieldAddr); ok && kube.IsReconcileResult(field.X.Type()) && program.VariableAt(field).Name() == kube.RequeueAfter {
				all = append(all, delay{value: instr.Val, at: instr})
			}
		case *ir.Call:
			if c := f.CallOf(instr); slices.ContainsFunc(c.Args, func(v ir.Value) bool { return v != nil && isDuration(v.Type()) }) {
				for _, i := range k.digests.OfCall(c).DelayParams {
					all = append(all, delay{value: c.Args[min(i, len(c.Args)-1)], at: instr})
				}
			}
		}
	}
	return slices.DeleteFunc(all, func(d delay) bool { return comesWithError(f, d.at) })
}

// comesWithError reports whether the result that instr makes stands beside an error, and so is ignored.
func comesWithError(f *program.Func, instr ir.Instruction) bool {
	facts := paths.FactsAt(f, instr)
	if c := f.CallOf(instr); c != nil && slices.ContainsFunc(c.Operands(), func(v ir.Value) bool { return kube.IsError(v.Type()) && !program.IsNil(v) }) {
		return true
	}
	return controller.ReturnsResult(f) && isOnFailure(f, instr, facts)
}

func isDuration(t types.Type) bool { return kube.Is(t, "time", "Duration") }

// delayParams leaves out one that the function tests, as it may stand for a default.
func (k *checker) delayParams(f *program.Func) (params []int) {
	for _, d := range k.delaysIn(f) {
		if param, ok := d.value.(*ir.Parameter); ok && !program.IsUsedBy[*ir.BinOp](param) {
			params = append(params, slices.Index(f.IR.Params, param))
		}
	}
	return params
}

func (k *checker) checkDelays(f *program.Func) {
	for _, d := range k.delaysIn(f) {
		fault := k.flawOf(f, d.value, d.at)
		message := "the delay is a number with no unit, which counts nanoseconds, so the reconciler runs again at once, with no back-off; multiply it by a unit such as time.Second"
		if fault.Negative && !d.fallback {
			message = "the delay is negative here, which asks for no requeue at all; compute the time that is left, or use a positive delay"
		} else if !fault.Unitless {
			continue
		}
		var trace object.Evidence
		trace.Add(fault.Pos, "the duration is computed here")
		trace.AddAt(f, d.at, "it becomes the result's RequeueAfter here")
		k.report(f, d.at, finding.Error, trace, message, "only the author knows which delay is meant")
	}
}

// flawOfResult returns the flaw that a function's duration has on all paths that give one.
func (k *checker) flawOfResult(f *program.Func) (common flaw) {
	for ret := range f.Returns() {
		if len(ret.Results) != 1 || !isDuration(ret.Results[0].Type()) {
			break
		} else if isZero(ret.Results[0]) {
			continue
		}
		if common = k.flawOf(f, ret.Results[0], ret); !common.Unitless {
			return flaw{} // a negative one is for the caller to test
		}
		common.Pos = cmp.Or(common.Pos, f.Package.PosOf(ret.Pos()))
	}
	return common
}

func (k *checker) flawOf(f *program.Func, v ir.Value, at ir.Instruction) flaw {
	switch v := v.(type) {
	case *ir.Const:
		return flawOfConstant(f, v)
	case *ir.Convert, *ir.ChangeType:
		if isCount(f, program.Unwrap(v)) {
			return flaw{Unitless: true, Pos: f.Package.PosOf(v.Pos())}
		}
	case *ir.Phi: // a default in seconds, say, which the spec can replace
		for _, edge := range v.Edges {
			if _, isPhi := edge.(*ir.Phi); !isPhi && !paths.InCycle(v.Block()) && k.flawOf(f, edge, at).Unitless && !program.IsUsedBy[*ir.BinOp](v) {
				return k.flawOf(f, edge, at)
			}
		}
	case *ir.Call:
		if fault := k.digests.OfCall(f.CallOf(v)).Flaw; fault.Unitless {
			return fault
		}
	}
	if isNegative(f, v, at) {
		return flaw{Negative: true, Pos: f.Package.PosOf(v.Pos())}
	}
	return flaw{}
}

// flawOfConstant passes 1 and -1, which stand for "at once" and "never", and whatever may be spelt with a unit.
func flawOfConstant(f *program.Func, c *ir.Const) flaw {
	n, _ := constant.Int64Val(constant.ToInt(c.Value))
	d, hasUnit := time.Duration(n), n%int64(time.Microsecond) == 0
	if syntax, ok := c.Source().(ast.Expr); ok {
		hasUnit = false
		for node := range ast.Preorder(syntax) {
			if name, ok := node.(*ast.Ident); ok {
				named, _ := f.Package.Info.Uses[name].(*types.Const)
				hasUnit = hasUnit || named != nil && isDuration(named.Type()) && (kube.PathOf(named) == "time" || n%int64(time.Microsecond) == 0 || isSpeltWithUnit(f.Package, named))
			}
		}
	}
	return flaw{Unitless: 1 < d && d < time.Millisecond && !hasUnit, Negative: d <= -time.Millisecond}
}

// isSpeltWithUnit reports whether the declaration of a constant mentions package time's nanosecond.
func isSpeltWithUnit(pkg *program.Package, named *types.Const) bool {
	for name, used := range pkg.Info.Uses {
		if kube.Name(used) == "time.Nanosecond" && pkg.PosOf(name.Pos()).Line == pkg.PosOf(named.Pos()).Line && pkg.PosOf(name.Pos()).File == pkg.PosOf(named.Pos()).File {
			return true
		}
	}
	return false
}

// isCount reports whether a number cannot be meant as nanoseconds: it is too narrow for them, it is in an object, or it is known to count something else.
func isCount(f *program.Func, v ir.Value) bool {
	number, ok := v.Type().(*types.Basic)
	if part, isPart := v.(*ir.Extract); isPart {
		v = part.Tuple
	}
	if c := f.CallOf(v); c != nil && slices.Contains([]string{"time.Duration.Seconds", "time.Duration.Minutes", "time.Duration.Milliseconds", "strconv.Atoi"}, kube.Name(c.Callee)) {
		return true
	} else if _, isRead := v.(*ir.Load); !ok || !isRead {
		return ok && number.Kind() == types.Int32
	}
	return number.Kind() == types.Int32 || number.Kind() == types.Int || slices.ContainsFunc(memory.Locations(f, v), func(r memory.Location) bool {
		_, field, _ := r.Split()
		return field.In(kube.Spec)
	})
}

// isNegative reports whether the tests on the way to at, or the nature of its operands, show that a duration is below zero.
func isNegative(f *program.Func, v ir.Value, at ir.Instruction) bool {
	minuend, subtrahend, isDifference := differenceOf(f, v)
	if isDifference && subtrahend == now && minuend.isPast(f) {
		return true
	}
	for cond, holds := range paths.Conditions(at) {
		less, more, ok := orderOf(f, cond, holds)
		if ok && isDifference && less.is(f, minuend) && more.is(f, subtrahend) || ok && less.Value == v && more != now && isZero(more.Value) && holds {
			return true
		}
	}
	return false
}

// An operand is a value, or the current time.
type operand struct{ ir.Value }

var now operand

func operandOf(f *program.Func, v ir.Value) operand {
	if c := f.CallOf(v); c != nil && kube.Name(c.Callee) == "time.Now" {
		return now
	}
	return operand{v}
}

func (a operand) is(f *program.Func, b operand) bool {
	x, isRead := a.Value.(*ir.Load)
	y, alsoRead := b.Value.(*ir.Load)
	if p, ok := a.Value.(*ir.Const); ok {
		q, ok := b.Value.(*ir.Const)
		return ok && paths.Spell(p) == paths.Spell(q)
	}
	return a == b || isRead && alsoRead && len(memory.Locations(f, x)) == 1 && slices.Equal(memory.Locations(f, x), memory.Locations(f, y)) &&
		!slices.ContainsFunc(memory.Mutations(f), func(m memory.Mutation) bool {
			return slices.ContainsFunc(m.Locations, memory.Locations(f, x)[0].Within) && (paths.Reaches(x, m.Instr) || paths.Reaches(y, m.Instr))
		})
}

func (a operand) isPast(f *program.Func) bool {
	locs := memory.Locations(f, a.Value)
	return len(locs) > 0 && !slices.ContainsFunc(locs, func(r memory.Location) bool {
		_, field, _ := r.Split()
		return !field.In(kube.Metadata + ".CreationTimestamp")
	})
}

func differenceOf(f *program.Func, v ir.Value) (minuend, subtrahend operand, ok bool) {
	if sum, ok := v.(*ir.BinOp); ok {
		return operand{sum.X}, operand{sum.Y}, sum.Op == token.SUB
	} else if c := f.CallOf(v); c != nil {
		switch kube.Name(c.Callee) {
		case "time.Time.Sub":
			return operandOf(f, c.Args[0]), operandOf(f, c.Args[1]), true
		case "time.Until":
			return operandOf(f, c.Args[0]), now, true
		case "time.Since":
			return now, operandOf(f, c.Args[0]), true
		}
	}
	return now, now, false
}

// orderOf returns the two operands of a comparison with the given outcome, the one that is not greater first.
func orderOf(f *program.Func, cond ir.Value, holds bool) (less, more operand, ok bool) {
	if test, isTest := cond.(*ir.BinOp); isTest {
		less, more, ok = operand{test.X}, operand{test.Y}, slices.Contains([]token.Token{token.LSS, token.LEQ, token.GTR, token.GEQ}, test.Op)
		holds = holds == (test.Op == token.LSS || test.Op == token.LEQ)
	} else if c := f.CallOf(cond); c != nil && (kube.Name(c.Callee) == "time.Time.Before" || kube.Name(c.Callee) == "time.Time.After") {
		less, more, ok = operandOf(f, c.Args[0]), operandOf(f, c.Args[1]), true
		holds = holds == (c.Callee.Name() == "Before")
	}
	if !holds {
		return more, less, ok
	}
	return less, more, ok
}

func isZero(v ir.Value) bool {
	c, ok := v.(*ir.Const)
	return v == nil || ok && paths.IsZero(c)
}
