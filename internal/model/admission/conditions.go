package admission

import (
	"go/constant"
	"go/token"
	"go/types"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

func (e *evaluation) binary(op *ir.BinOp) Value {
	if result, ok := e.versionComparison(op); ok {
		return result
	}
	if tested, setIfTrue := paths.ZeroTest(op); tested != nil {
		result := e.isSet(tested)
		result.Deps = e.firstTestedAt(op, result.Deps)
		if !setIfTrue {
			result.When = result.When.negated()
		}
		return result
	}
	x, y := e.valueOf(op.X), e.valueOf(op.Y)
	result := computed(x.Deps.and(y.Deps))
	if program.IsBasicOf(op.Type(), types.IsBoolean) {
		result.Deps = e.witness(op, checking, result.Deps)
	}
	if op.Op != token.EQL && op.Op != token.NEQ {
		return result
	}
	text := program.StringOf(op.X) + program.StringOf(op.Y)
	switch requests, isOperation := operations[text]; {
	case isOperation:
		if requests.Has(updates | Create) {
			e.noteUpdates(op, testsOperation)
		}
		result.When = setExactlyIn(requests)
		result.When.Unset |= other // which stands for two operations
	case text == "0" && result.Deps.isOnly(kube.VersionPart):
		result.When.Set = anyRequest &^ Stale
	}
	if op.Op == token.NEQ {
		result.When = result.When.negated()
	}
	return result
}

// versionComparison recognises a comparison of two resource versions, by an operator or by the sign of a call such as strings.Compare.
func (e *evaluation) versionComparison(op *ir.BinOp) (_ Value, ok bool) {
	if !program.IsBasicOf(op.Type(), types.IsBoolean) {
		return Value{}, false
	}
	holds := func(x, y constant.Value) bool { return constant.Compare(x, op.Op, y) }
	for i, operands := range [][2]ir.Value{{op.X, op.Y}, {op.Y, op.X}} {
		bound, isConstant := operands[1].(*ir.Const)
		if c := e.CallOf(operands[0]); isConstant && c != nil && kube.RoleOf(c.Callee) == kube.Orders {
			return e.compareVersions(op, c.Args[0], c.Args[1], func(sign int64) bool {
				sides := [...]constant.Value{constant.MakeInt64(sign), bound.Value}
				return holds(sides[i], sides[1-i])
			})
		}
	}
	return e.compareVersions(op, op.X, op.Y, func(sign int64) bool { return holds(constant.MakeInt64(sign), constant.MakeInt64(0)) })
}

// compareVersions evaluates a test that holds for some signs of x minus y, if those are resource versions.
func (e *evaluation) compareVersions(at ir.Instruction, x, y ir.Value, holds func(sign int64) bool) (_ Value, ok bool) {
	a, b := e.valueOf(x).Deps, e.valueOf(y).Deps
	if a.versions() == 0 || b.versions() == 0 {
		return Value{}, false
	}
	findsLess, findsMore := holds(-1) != holds(0), holds(1) != holds(0)
	if findsLess != findsMore && !(a.isOnly(kube.VersionPart) && b.isOnly(kube.VersionPart)) {
		return Value{}, false
	}
	result := Value{Deps: a.and(b), When: When{Set: anyRequest &^ Stale, Unset: anyRequest &^ (Current | Deleting)}, Parsed: program.IsBasicOf(program.Unwrap(x).Type(), types.IsNumeric)}
	pairs := a.Versions.or(b.Versions)
	if findsLess {
		pairs = pairs.with(a.versions(), b.versions())
	}
	if findsMore {
		pairs = pairs.with(b.versions(), a.versions())
	}
	// The version of a stale copy is the lesser number, but not always the lesser text.
	if findsAll := findsLess && findsMore || result.Parsed && pairs.leads(newObject, oldObject); !findsAll {
		result.When.Set |= Stale
	}
	if !holds(0) {
		result.When = result.When.negated()
	}
	result.Deps.Versions = pairs
	result.Deps = e.witness(at, checking, result.Deps)
	return result, true
}

// isSet evaluates the test that v is not nil, zero or empty.
func (e *evaluation) isSet(v ir.Value) Value {
	value := e.valueOf(v)
	result := Value{Deps: value.Deps, Reason: value.Reason, When: When{Unset: value.When.Unset, Set: value.When.Set | value.When.Allows}}
	switch d := value.Deps; {
	case d.isOnly(kube.DeletionPart):
		result.When = When{Unset: anyRequest &^ Deleting, Set: anyRequest &^ (Create | Current)}
	case d.isOnly(kube.CreationPart):
		result.When = setExactlyIn(Create).negated()
	case d.isOnly(kube.VersionPart):
		result.When.Unset = anyRequest &^ (Stale | Deleting)
	case d.isOnly(kube.Whole) && isAdmitted(value, v.Type()) && !is.A[*types.Map](v.Type().Underlying()):
		// That an object is there shows the operation, and nothing of its content.
		if result.Deps = (Deps{}); d.inputs() == oldObject {
			result.When = setExactlyIn(Create).negated()
		}
	}
	return result
}
