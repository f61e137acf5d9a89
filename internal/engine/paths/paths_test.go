package paths_test

import (
	"fmt"
	"strings"
	"testing"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/enginetest"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
)

const marks = "func a() {}; func b() {}; func barrier() {}; func test(bool) {}\n"

func TestZeroTest(t *testing.T) {
	for cond, want := range map[string]string{
		"p != nil": "p true", "nil == p": "p false", "n > 0": "n true", "0 < n": "n true", `s == ""`: "s false",
		"n < 0": "", "n == 1": "", "n > 1": "", "n == len(s)": "",
	} {
		f := enginetest.Load(t, marks+"func f(p *int, n int, s string) { test("+cond+") }", nil)
		got := ""
		if x, ifNonZero := paths.ZeroTest(enginetest.Call(t, f, "test").Args[0]); x != nil {
			got = fmt.Sprint(x.Name(), " ", ifNonZero)
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", cond, got, want)
		}
	}
}

func TestReachesAvoiding(t *testing.T) {
	for body, want := range map[string]bool{
		"a(); barrier(); b()":           false,
		"a(); if x { barrier() }; b()":  true,
		"b(); barrier(); a()":           false,
		"for x { b(); barrier(); a() }": true,
		"for x { barrier(); b(); a() }": false,
		"a(); " + strings.Repeat("if x { print() }; ", 500) + "barrier(); if x { b() }": false,
	} {
		f := enginetest.Load(t, marks+"func f(x bool) {"+body+"}", nil)
		at := func(name string) ir.Instruction { return enginetest.Call(t, f, name).Instr }
		if got := paths.ReachesAvoiding(f, at("a"), at("b"), at("barrier")); got != want {
			t.Errorf("%.60s: got %v", body, got)
		}
	}
}

// The fact about first has to outlast 30 others, whose cases must not multiply.
func TestSearchKeepsFactsAndJoinsPaths(t *testing.T) {
	var params, tests string
	for i := range 30 {
		params, tests = params+fmt.Sprintf(", x%d", i), tests+fmt.Sprintf("if x%d { print() }\n", i)
	}
	f := enginetest.Load(t, marks+"func f(first"+params+" bool) { if first { return }\n"+tests+tests+"if first { a() } else { b() } }", nil)
	reached := map[*ir.BasicBlock]bool{}
	search := paths.NewSearch[struct{}](f)
	search.Enter(f.IR.Blocks[0])
	for state := range search.States() {
		block := state.At.Block()
		reached[block] = true
		for i, to := range block.Succs {
			if facts, possible := paths.Across(f, block, i, state.Facts); possible {
				search.Add(paths.State[struct{}]{At: to.Instrs[0], Facts: facts})
			}
		}
	}
	a, b := reached[enginetest.Call(t, f, "a").Instr.Block()], reached[enginetest.Call(t, f, "b").Instr.Block()]
	if a || !b || search.GaveUp() {
		t.Errorf("reached a: %v, b: %v; gave up: %v", a, b, search.GaveUp())
	}
}

func TestEndlessSearchGivesUp(t *testing.T) {
	f := enginetest.Load(t, "func f() {}; var _ interface{ GetResourceVersion() string }", nil)
	f.Spend(program.MaxSteps - 1_000)
	search := paths.NewSearch[int](f)
	search.Enter(f.IR.Blocks[0])
	for state := range search.States() {
		state.Data++
		search.Add(state)
	}
	if !search.GaveUp() || len(f.Package.Use(func() {})) != 1 {
		t.Error("the search ended in silence")
	}
}
