package paths_test

import (
	"slices"
	"testing"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/enginetest"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
)

func TestWalkFollowsItsAssumption(t *testing.T) {
	f := enginetest.Load(t, `var try func() error; var failed, worked, last func()
		func f() { ok := try() == nil; if !ok { failed() }; if ok { worked() }; last() }`, nil)
	try := enginetest.Call(t, f, "try")
	for is, want := range map[paths.Zeroness][]string{paths.Zero: {"try", "worked", "last"}, paths.NonZero: {"try", "failed", "last"}} {
		var got []string
		paths.Walk{
			Decides: func(v ir.Value) paths.Zeroness { return map[ir.Value]paths.Zeroness{try.Result(0): is}[v] },
			Visit: func(instr ir.Instruction, _ paths.Facts) bool {
				if c := f.CallOf(instr); c != nil {
					got = append(got, c.Callee.Name())
				}
				return true
			},
		}.FromEntry(f)
		if !slices.Equal(got, want) {
			t.Errorf("with zeroness %d, the calls are %v, want %v", is, got, want)
		}
	}
}
