package admission

import (
	"go/token"
	"go/types"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// zeroTest recognises a comparison of a value with nil, zero, "" or false.
func zeroTest(v ir.Value) (tested ir.Value, setIfTrue, ok bool) {
	switch op, _ := v.(*ir.BinOp); {
	case op == nil:
	case isZero(op.Y) && (op.Op == token.EQL || op.Op == token.NEQ || op.Op == token.GTR):
		return op.X, op.Op != token.EQL, true
	case isZero(op.X) && (op.Op == token.EQL || op.Op == token.NEQ):
		return op.Y, op.Op == token.NEQ, true
	}
	return nil, false, false
}

func (e *evaluation) binary(op *ir.BinOp) Value {
	if tested, setIfTrue, ok := zeroTest(op); ok {
		result := e.isSet(tested)
		result.Deps = e.firstTestedAt(op, result.Deps)
		if !setIfTrue {
			result.When = result.When.negated()
		}
		return result
	}
	x, y := e.valueOf(op.X), e.valueOf(op.Y)
	result := computed(x.Deps.and(y.Deps))
	if isBasic(op.Type(), types.IsBoolean) {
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
	case x.Deps.Parts[kube.VersionPart] != 0 && y.Deps.Parts[kube.VersionPart] != 0:
		result.When = When{Set: anyRequest &^ Stale, Unset: Create | Stale | other | malformed}
		result.Parsed = !isBasic(op.X.Type(), types.IsString)
	case text == "0" && result.Deps.isOnly(kube.VersionPart):
		result.When.Set = anyRequest &^ Stale
	}
	if op.Op == token.NEQ {
		result.When = result.When.negated()
	}
	return result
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
	case d.isOnly(kube.Whole) && isAdmitted(value, v.Type()) && !is[*types.Map](v.Type().Underlying()):
		// That an object is there shows the operation, and nothing of its content.
		if result.Deps = (Deps{}); d.inputs() == oldObject {
			result.When = setExactlyIn(Create).negated()
		}
	}
	return result
}
