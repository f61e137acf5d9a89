package order_test

import (
	"go/types"
	"testing"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/engine/enginetest"
	"github.com/ctrlvet/ctrlvet/internal/engine/order"
)

const declarations = `
import "sort"

type Pair struct{ A, B []string }

func keys(m map[string]int) (all []string) {
	for key := range m {
		all = append(all, key)
	}
	return all
}

func tidy(p *Pair) { sort.Strings(p.A) }

func spell(all []string) (text string) {
	for _, s := range all {
		text += s
	}
	return text
}

func f() {}
`

func TestResults(t *testing.T) {
	for _, test := range []struct {
		name, function string
		want           string // the parts of the result that show an order
	}{
		{"a list", `(m map[string]int) []string { return keys(m) }`, "list "},
		{"a text", `(m map[string]int) Pair { return Pair{B: []string{spell(keys(m))}} }`, "text .B[]"},
		{"one of two sorted", `(m map[string]int) *Pair { p := &Pair{keys(m), keys(m)}; tidy(p); return p }`, "list .B"},
		{"sorted under another name", `(m map[string]int) Pair { all := keys(m); p := Pair{A: all}; sort.Strings(all); return p }`, ""},
		{"an entry", `(m map[string]int) string { return keys(m)[0] }`, ""},
		{"a list of each round", `(m map[string]int, out map[string][]string) (last []string) { for k := range m { last = append([]string{}, k); out[k] = last }; return }`, ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := enginetest.Load(t, declarations+"func F"+test.function, map[string]string{"sort": "package sort; func Strings([]string) {}"})
			var got string
			order.Follow(&analysis.Pass{Pkg: f.Package.Types, ExportObjectFact: func(_ types.Object, fact analysis.Fact) {
				for _, m := range fact.(*order.Summary).Results[0] {
					if m.Origin != nil {
						got += map[order.Form]string{order.Listed: "list ", order.Text: "text "}[m.Form] + string(m.At)
					}
				}
			}}, f.Package)
			if got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
