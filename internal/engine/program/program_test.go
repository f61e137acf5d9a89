package program_test

import (
	"slices"
	"testing"

	"github.com/ctrlvet/ctrlvet/internal/engine/enginetest"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
)

func TestCallsAreResolved(t *testing.T) {
	const declarations = `
func target() {}
type I interface{ run() }
type T struct{ hook func() }
func (T) run() {}
func wire(t *T) { t.hook = target }
`
	for body, want := range map[string]string{
		"target()":                               "target",
		"g := target; _ = func() { _ = g }; g()": "target",
		"t.hook()":                               "target",
		"i.run()":                                "run",
		"g := t.run; g()":                        "run",
		"g := target; if t == nil { g = given }; g()": "",
		"given()": "",
	} {
		calls := enginetest.Load(t, declarations+"func f(t *T, i I, given func()) {"+body+"}", nil).Calls()
		got := ""
		if last := calls[len(calls)-1]; last.Body != nil {
			got = last.Body.Name()
		}
		if got != want {
			t.Errorf("%s runs %q, want %q", body, got, want)
		}
	}
}

func TestRunningOutOfStepsNamesTheFunctionOnce(t *testing.T) {
	f := enginetest.Load(t, "func f() { func() {}() }; func other() {}; var _ interface{ GetResourceVersion() string }", nil)
	closure := f.Group()[1]
	if !closure.Spend(program.MaxSteps/2) || f.Spend(program.MaxSteps/2+1) || closure.Spend(1) {
		t.Error("a function and its closure do not share one budget")
	}
	var visited []string
	failures := f.Package.Use(func() { f.Package.Each(func(g *program.Func) { visited = append(visited, g.Name()) }) })
	if len(failures) != 1 || failures[0].Function != "f" || !slices.Equal(visited, []string{"other"}) {
		t.Errorf("named %v and visited %v", failures, visited)
	}
}

func TestSetKeepsOrder(t *testing.T) {
	var set program.Set[int]
	var want []int
	for i := 100; i > 0; i-- {
		if want = append(want, i); !set.Add(i, 100) || set.Add(i) {
			t.Fatalf("%d is not new exactly once", i)
		}
	}
	if !slices.Equal(set.List, want) {
		t.Errorf("got %v", set.List)
	}
}
