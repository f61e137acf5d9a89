package finding_test

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

const source = `package p

func a() { _ = 0 }

//lint:ignore listupdate it is meant
func b() {}
`

// verdict runs the rules on source and returns their messages, with a star on those that have a fix.
func verdict(t *testing.T, choices ...finding.Choice) []string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "p.go")
	if err := os.WriteFile(name, []byte(source), 0o644); err != nil {
		t.Fatal(err)
	}
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, name, source, parser.ParseComments)
	if err != nil {
		t.Fatal(err)
	}
	pkg := &packages.Package{
		ID: "p", Name: "p", PkgPath: "p", Fset: fset, Syntax: []*ast.File{file}, CompiledGoFiles: []string{name}, GoFiles: []string{name},
		TypesInfo: &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}}, TypesSizes: types.SizesFor("gc", "amd64"),
	}
	if pkg.Types, err = new(types.Config).Check("p", fset, pkg.Syntax, pkg.TypesInfo); err != nil {
		t.Fatal(err)
	}
	graph, err := checker.Analyze(finding.Analyzers(choices), []*packages.Package{pkg}, nil)
	if err != nil {
		t.Fatal(err)
	}
	var messages []string
	for _, action := range graph.Roots {
		if action.Err != nil {
			t.Fatal(action.Err)
		}
		for _, d := range action.Diagnostics {
			messages = append(messages, d.Message+map[bool]string{true: "*"}[d.SuggestedFixes != nil])
		}
	}
	return messages
}

// finds returns an enabled rule that reports the n'th function, with a fix that replaces the number in the first.
func finds(name string, n int, level finding.Level) finding.Choice {
	return finding.Choice{Enabled: true, Level: finding.Strict, Rule: &finding.Rule{Name: name, Check: func(pass *finding.Pass) {
		decls := pass.Files[0].Decls
		fix := func(w *rewrite.Rewriter) (string, error) {
			number := edit.Find[*ast.BasicLit](decls[0])[0]
			return "Replace", cmp.Or(w.In(number), w.Replace(number, edit.Replacing(number, strconv.Quote(name))))
		}
		pass.Add(finding.Finding{At: decls[n], Level: level, Message: "found", Fix: fix})
	}}}
}

func TestArbiter(t *testing.T) {
	disabled := finds("listupdate", 0, finding.Error)
	disabled.Enabled = false
	panics := finding.Choice{Enabled: true, Rule: &finding.Rule{Name: "listupdate", Check: func(pass *finding.Pass) {
		pass.Fail(finding.Protect(pass.Files[0].Decls[0].Pos(), "a", func() { panic("boom") })...)
	}}}
	for name, test := range map[string]struct {
		first, second finding.Choice
		want          []string
	}{
		"the earlier rule wins":      {finds("listupdate", 0, finding.Error), finds("lostwrite", 0, finding.Error), []string{"error: found (listupdate)*"}},
		"default beats strict":       {finds("listupdate", 0, finding.Strict), finds("lostwrite", 0, finding.Error), []string{"error: found (lostwrite)*"}},
		"the message has the level":  {disabled, finds("lostwrite", 0, finding.Strict), []string{"warning: found (lostwrite)*"}},
		"a disabled rule never wins": {disabled, finds("lostwrite", 0, finding.Error), []string{"error: found (lostwrite)*"}},
		"nor does a suppressed one":  {finds("listupdate", 1, finding.Error), finds("lostwrite", 1, finding.Error), []string{"error: found (lostwrite)*"}},
		"an overlap costs the fix":   {finds("listupdate", 0, finding.Error), finds("lostwrite", 1, finding.Error), []string{"error: found (listupdate)*", "error: found (lostwrite)"}},
		"a panic costs one function": {panics, finds("lostwrite", 1, finding.Error), []string{"error: found (lostwrite)*", "error: a was not checked: internal error: boom (ctrlvet)"}},
	} {
		t.Run(name, func(t *testing.T) {
			if got := verdict(t, test.first, test.second); !slices.Equal(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
