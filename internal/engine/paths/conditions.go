package paths

import (
	"go/constant"
	"go/token"
	"iter"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
)

// Conditions yields the conditions that decide whether instr runs, nearest first, each with the outcome that leads to it.
func Conditions(instr ir.Instruction) iter.Seq2[ir.Value, bool] {
	return func(yield func(ir.Value, bool) bool) {
		for block, n := instr.Block(), 0; block != nil && n < program.MaxSummary; block, n = block.Idom(), n+1 {
			if len(block.Preds) != 1 {
				continue
			}
			if branch, ok := block.Preds[0].Control().(*ir.If); ok && !yield(WithoutNot(branch.Cond, block.Preds[0].Succs[0] == block)) {
				return
			}
		}
	}
}

func WithoutNot(v ir.Value, holds bool) (ir.Value, bool) {
	if not, ok := v.(*ir.UnOp); ok && not.Op == token.NOT {
		return WithoutNot(not.X, !holds)
	}
	return v, holds
}

// Comparison returns what a condition compares with a constant, and whether the given outcome makes the two equal.
func Comparison(cond ir.Value, holds bool) (x ir.Value, with *ir.Const, equal bool) {
	if test, ok := cond.(*ir.BinOp); ok && (test.Op == token.EQL || test.Op == token.NEQ) {
		if c, ok := test.Y.(*ir.Const); ok {
			return test.X, c, holds == (test.Op == token.EQL)
		} else if c, ok := test.X.(*ir.Const); ok {
			return test.Y, c, holds == (test.Op == token.EQL)
		}
	}
	return nil, nil, false
}

func Spell(c *ir.Const) string {
	if c.Value == nil {
		return "nil"
	}
	return c.Value.ExactString()
}

func IsZero(c *ir.Const) bool {
	return c.Value == nil || Spell(c) == `""` || c.Value.Kind() == constant.Int && constant.Sign(c.Value) == 0
}

// AsEquation spells the outcome of a condition as a value that equals, or differs from, a constant.
func AsEquation(cond ir.Value, holds bool) (x ir.Value, constant string, equal bool) {
	if x, with, equal := Comparison(cond, holds); x != nil {
		return x, Spell(with), equal
	}
	if test, ok := cond.(*ir.BinOp); ok && holds && test.Op == token.GTR {
		if with, ok := test.Y.(*ir.Const); ok {
			return test.X, Spell(with), false
		}
	}
	return cond, "true", holds
}
