package nilness_test

import (
	"slices"
	"testing"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/engine/enginetest"
	"github.com/ctrlvet/ctrlvet/internal/engine/nilness"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

const declarations = `
import meta "` + kube.MetaPath + `"

type widget struct {
	TypeMeta struct{}
	meta.ObjectMeta
}

func blank() *widget { return &widget{} }
func label(w *widget) { w.Labels["a"] = "b" }
func prepare(w *widget) { w.Labels = map[string]string{} }
func isLabelled(w *widget) bool { return w.Labels["a"] != "" }
`

func TestStores(t *testing.T) {
	for _, test := range []struct {
		body string
		want []bool // for each cause, whether it is sure
	}{
		{`label(blank())`, []bool{true}},
		{`w := blank(); if flag { w = given() }; label(w)`, []bool{false}},
		{`w := blank(); if !isLabelled(w) { label(w) }`, []bool{true}},
		{`w := blank(); if isLabelled(w) { label(w) }`, nil},
		{`w := blank(); prepare(w); label(w)`, nil},
		{`w := blank(); if flag { prepare(w) }; if flag { label(w) }`, nil},
		{`label(given())`, nil},
	} {
		f := enginetest.Load(t, declarations+"func f(flag bool, given func() *widget) {"+test.body+"}",
			map[string]string{kube.MetaPath: "package v1; type ObjectMeta struct{ Labels map[string]string }"})
		var got []bool
		for _, store := range nilness.Stores(&analysis.Pass{Pkg: f.Package.Types}, f.Package) {
			got = append(got, store.Cause.IsSure)
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %v, want %v", test.body, got, test.want)
		}
	}
}
