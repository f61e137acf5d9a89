package paths_test

import (
	"slices"
	"testing"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/enginetest"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
)

func TestStages(t *testing.T) {
	f := enginetest.Load(t, "func a() {}; func b() {}; func c() {}; func f(x bool) { for x { if x { a() }; b() }; c() }", nil)
	stages := paths.Stages(f.IR)
	place := func(name string) (stage, index int) {
		block := enginetest.Call(t, f, name).Instr.Block()
		stage = slices.IndexFunc(stages, func(blocks []*ir.BasicBlock) bool { return slices.Contains(blocks, block) })
		return stage, slices.Index(stages[stage], block)
	}
	loop, a := place("a")
	sameLoop, b := place("b")
	if after, _ := place("c"); loop != sameLoop || b < a || after <= loop {
		t.Errorf("a and b are at %d and %d of stages %d and %d, and c is in stage %d", a, b, loop, sameLoop, after)
	}
}

// The approach is to the returns of true.
func TestJoins(t *testing.T) {
	for body, want := range map[string]bool{
		"if x { print() }; b()":                           true,
		"if x { b() }":                                    false,
		"if x { return false }; b()":                      true,
		"if x { return true }; b()":                       false,
		"if x { if y { return true }; print() }; b()":     false,
		"if x { if y { panic(0) }; print() }; b()":        true,
		"for x { if y { print() }; b() }":                 true,
		"for x { if y { continue }; b() }":                false,
		"for x { if y { return false }; print() }; b()":   true,
		"for x { if y { return true }; print(1) }; b()":   false,
		"if x { b(); return false } else { print(x, y) }": false,
	} {
		f := enginetest.Load(t, "func b() {}; func f(x, y bool) bool { "+body+"; return true }", nil)
		var ends []*ir.BasicBlock
		for ret := range f.Returns() {
			if !paths.IsZero(ret.Results[0].(*ir.Const)) {
				ends = append(ends, ret.Block())
			}
		}
		if got := paths.ApproachTo(f.IR, ends).Joins(f.IR)[enginetest.Call(t, f, "b").Instr.Block().Index]; got != want {
			t.Errorf("%s: got %t", body, got)
		}
	}
}
