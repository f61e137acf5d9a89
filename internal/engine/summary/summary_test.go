package summary_test

import (
	"go/token"
	"go/types"
	"slices"
	"testing"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/engine/summary"
)

func TestEachFunctionIsComputedOnce(t *testing.T) {
	calls := map[string][]string{"a": {"b", "b"}, "b": {"a", "c"}}
	var computed []string
	var table *summary.Table[string, string]
	table = summary.NewTable(func(name string) string {
		computed = append(computed, name)
		text := name + "("
		for _, callee := range calls[name] {
			text += table.Of(callee)
		}
		return text + ")"
	}, "?")
	if got, want := table.Of("a")+" "+table.Of("b"), "a(b(?c())b(?c())) b(?c())"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if want := []string{"a", "b", "c"}; !slices.Equal(computed, want) {
		t.Errorf("computed %v, want %v", computed, want)
	}
}

type fact struct{}

func (*fact) AFact() {}

func TestOnlyWhatOthersCanNameCrossesPackages(t *testing.T) {
	facts := map[types.Object]bool{}
	passOf := func(name string) *analysis.Pass {
		return &analysis.Pass{
			Pkg:              types.NewPackage(name, name),
			ExportObjectFact: func(obj types.Object, _ analysis.Fact) { facts[obj] = true },
			ImportObjectFact: func(obj types.Object, _ analysis.Fact) bool { return facts[obj] },
		}
	}
	library, user := passOf("library"), passOf("user")
	for name, want := range map[string]bool{"Public": true, "private": false} {
		fn := types.NewFunc(token.NoPos, library.Pkg, name, nil)
		summary.Export(library, fn, new(fact))
		if got := summary.Import(user, fn, new(fact)); got != want || facts[fn] != want {
			t.Errorf("%s: exported %v and imported %v, want %v", name, facts[fn], got, want)
		}
		if summary.Import(library, fn, new(fact)) {
			t.Errorf("%s is imported into its own package", name)
		}
	}
	if summary.Import(user, nil, new(fact)) || summary.Import(user, (*types.Func)(nil), new(fact)) {
		t.Error("an unknown callee has a summary")
	}
}
