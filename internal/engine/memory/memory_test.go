package memory_test

import (
	"slices"
	"strings"
	"testing"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/enginetest"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
)

const declarations = `
type Leaf struct{ m map[string]int }
type T struct { leaf *Leaf; next *T }
type Box struct{ t *T }
func use(any) {}
func pick(t *T) *Leaf { return t.leaf }
`

func TestLocations(t *testing.T) {
	for body, want := range map[string]string{
		"use(p.leaf.m)":                           "p.leaf*.m*",
		"use(pick(q))":                            "q.leaf*",
		"v := p; if x { v = q }; use(v)":          "p q",
		"b := &Box{}; b.t = p; b.t = q; use(b.t)": "q",
		"v := p; func() { use(v) }()":             "p",
		"use(p.next)":                             "p[]*",
		"b := &Box{}; b.t = p; " + strings.Repeat("if x { b.t = q }; ", 100) + "use(b.t)":          "p q",
		"b := &Box{}; b.t = p; " + strings.Repeat("b.t = p; ", 100) + "b.t = q; use(b.t); b.t = p": "q",
	} {
		use := enginetest.Call(t, enginetest.Load(t, declarations+"func f(p, q *T, x bool) {"+body+"}", nil), "use")
		var found []string
		for _, loc := range memory.Locations(use.In, use.Args[0]) {
			found = append(found, loc.Root.Node.(ir.Value).Name()+string(loc.Path))
		}
		slices.Sort(found)
		if got := strings.Join(found, " "); got != want {
			t.Errorf("%.60s: got %s, want %s", body, got, want)
		}
	}
}

func TestShallowCopySharesItsMaps(t *testing.T) {
	for body, want := range map[string]bool{
		`c := *p; use(&c); c.m["k"] = 1`:                         true,
		`c := *p; use(&c); c.m = map[string]int{}; c.m["k"] = 1`: false,
	} {
		f := enginetest.Load(t, declarations+"func f(p *Leaf) {"+body+"}", nil)
		mutations := memory.Mutations(f)
		got := slices.ContainsFunc(memory.Shared(f, mutations[len(mutations)-1]), func(s memory.Provenance) bool {
			_, isParam := memory.AsParameter(f, s.Location)
			return isParam
		})
		if got != want {
			t.Errorf("%s: changes the caller's map: %v", body, got)
		}
	}
}

func TestLongPathsEndInOneLocation(t *testing.T) {
	var loc memory.Location
	for range 20 {
		loc = loc.Plus(".f*")
	}
	if !loc.IsTooDeep() || loc.Plus(".g*") != loc || !loc.Path.Within(".f*.f*") {
		t.Errorf("got %q", string(loc.Path))
	}
}
