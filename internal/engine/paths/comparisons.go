package paths

import (
	"go/constant"
	"go/token"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
)

// WithoutNot strips the negations from a condition, and returns the outcome that is left.
func WithoutNot(v ir.Value, holds bool) (ir.Value, bool) {
	if not, ok := v.(*ir.UnOp); ok && not.Op == token.NOT {
		return WithoutNot(not.X, !holds)
	}
	return v, holds
}

// comparison returns what a condition compares with a constant, and whether it is true if the two differ.
// Code that asks for x > 0 means a length or a count, so that is taken for x != 0.
func comparison(cond ir.Value) (x ir.Value, with *ir.Const, ifDifferent bool) {
	test, ok := cond.(*ir.BinOp)
	if !ok {
		return nil, nil, false
	}
	x, y, greater := test.X, test.Y, token.GTR
	if _, ok := y.(*ir.Const); !ok {
		x, y, greater = y, x, token.LSS
	}
	if with, ok := y.(*ir.Const); ok && (test.Op == token.EQL || test.Op == token.NEQ || test.Op == greater && IsZero(with)) {
		return x, with, test.Op != token.EQL
	}
	return nil, nil, false
}

// ZeroTest returns what a condition compares with nil, 0, "" or false, and whether it is true if the two differ. It returns nil for any other value.
func ZeroTest(cond ir.Value) (x ir.Value, ifNonZero bool) {
	if x, with, ifDifferent := comparison(cond); x != nil && IsZero(with) {
		return x, ifDifferent
	}
	return nil, false
}

// NilTest is like [ZeroTest] for nil alone.
func NilTest(cond ir.Value) (x ir.Value, ifNonNil bool) {
	if x, ifNonNil = ZeroTest(cond); x != nil && program.IsReference(x.Type()) {
		return x, ifNonNil
	}
	return nil, false
}

// AsEquation spells the outcome of any condition as a value that equals, or differs from, a constant.
func AsEquation(cond ir.Value, holds bool) (x ir.Value, constant string, equal bool) {
	// That x > 0 fails does not make x zero for every caller.
	if x, with, ifDifferent := comparison(cond); x != nil && (holds || cond.(*ir.BinOp).Op == token.EQL || cond.(*ir.BinOp).Op == token.NEQ) {
		return x, Spell(with), holds != ifDifferent
	}
	return cond, "true", holds
}

// Spell returns a constant as text that is the same for equal constants.
func Spell(c *ir.Const) string {
	if c.Value == nil {
		return "nil"
	}
	return c.Value.ExactString()
}

// IsZero reports whether c is nil, 0, "" or false.
func IsZero(c *ir.Const) bool {
	if c.Value == nil {
		return true
	}
	switch c.Value.Kind() {
	case constant.Bool:
		return !constant.BoolVal(c.Value)
	case constant.String:
		return constant.StringVal(c.Value) == ""
	}
	return constant.Sign(c.Value) == 0
}
