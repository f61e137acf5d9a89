package errflow_test

import (
	"testing"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/enginetest"
	"github.com/ctrlvet/ctrlvet/internal/engine/errflow"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
)

func TestIfFails(t *testing.T) {
	type course struct {
		reached, carrying int // returns
		examined          bool
	}
	for body, want := range map[string]course{
		`if err := try(); err != nil { return err }; return nil`:               {1, 1, false},
		`if err := try(); err != nil && !mild(err) { return err }; return nil`: {2, 1, true},
		`if err := try(); err != nil { println() }; return nil`:                {1, 0, false},
	} {
		f := enginetest.Load(t, `var try func() error; var mild func(error) bool; func f() error { `+body+` }`, nil)
		try, reached := enginetest.Call(t, f, "try"), map[*ir.Return]bool{}
		got := course{carrying: len(errflow.ReturnsOf(try))}
		errflow.IfFails(try, false, func(instr ir.Instruction, _ paths.Facts) bool {
			if ret, ok := instr.(*ir.Return); ok {
				reached[ret] = true
			}
			got.examined = got.examined || errflow.Examines(instr, try)
			return true
		})
		if got.reached = len(reached); got != want {
			t.Errorf("%s: got %+v, want %+v", body, got, want)
		}
	}
}
