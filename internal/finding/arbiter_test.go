package finding_test

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"github.com/ctrlvet/ctrlvet/internal/baseline"
	"github.com/ctrlvet/ctrlvet/internal/config"
	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
	"github.com/ctrlvet/ctrlvet/internal/testmodule"
)

const source = `package p

func a() { _ = 0 }

//lint:ignore listupdate it is meant
func b() {}
`

// A trial is a run of some rules on one file.
type trial struct {
	source      string
	rules       []*finding.Rule
	given       config.Settings
	files       map[string]string // beside the source
	readsNolint bool
}

// verdict returns the messages, with a star on those that have a fix.
func (c trial) verdict(t *testing.T) []string {
	t.Helper()
	dir := t.TempDir()
	name := filepath.Join(dir, "p.go")
	testmodule.Write(t, name, c.source)
	for file, content := range c.files {
		testmodule.Write(t, filepath.Join(dir, file), content)
	}
	resolver, err := config.Parser{Rules: []string{"listupdate", "lostwrite"}}.NewResolver(c.given)
	if err != nil {
		t.Fatal(err)
	}
	project := finding.Project{Config: resolver, Baselines: baseline.NewFinder(), DriverReadsNolint: c.readsNolint}
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, name, c.source, parser.ParseComments)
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
	graph, err := checker.Analyze(finding.Analyzers(c.rules, project), []*packages.Package{pkg}, nil)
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

// finds returns a rule that reports the n'th function, with a fix that replaces the number in the first.
func finds(name string, n int, level finding.Level) *finding.Rule {
	return &finding.Rule{Name: name, Check: func(pass *finding.Pass) {
		decls := pass.Files[0].Decls
		fix := func(w *rewrite.Rewriter) (string, error) {
			number := edit.Find[*ast.BasicLit](decls[0])[0]
			return "Replace", cmp.Or(w.In(number), w.Replace(number, edit.Replacing(number, strconv.Quote(name))))
		}
		pass.Add(finding.Finding{At: decls[n], Level: level, Message: "found", Fix: fix})
	}}
}

func TestArbiter(t *testing.T) {
	panics := &finding.Rule{Name: "listupdate", Check: func(pass *finding.Pass) {
		pass.Fail(finding.Protect(pass.Files[0].Decls[0].Pos(), "a", func() { panic("boom") })...)
	}}
	for name, test := range map[string]struct {
		first, second *finding.Rule
		want          []string
	}{
		"the earlier rule wins":       {finds("listupdate", 0, finding.Error), finds("lostwrite", 0, finding.Error), []string{"error: found (listupdate)*"}},
		"default beats strict":        {finds("listupdate", 0, finding.Strict), finds("lostwrite", 0, finding.Error), []string{"error: found (lostwrite)*"}},
		"the message has the level":   {finds("listupdate", 1, finding.Error), finds("lostwrite", 0, finding.Strict), []string{"warning: found (lostwrite)*"}},
		"a suppressed one never wins": {finds("listupdate", 1, finding.Error), finds("lostwrite", 1, finding.Error), []string{"error: found (lostwrite)*"}},
		"an overlap costs the fix":    {finds("listupdate", 0, finding.Error), finds("lostwrite", 1, finding.Error), []string{"error: found (listupdate)*", "error: found (lostwrite)"}},
		"a panic costs one function":  {panics, finds("lostwrite", 1, finding.Error), []string{"error: found (lostwrite)*", "error: a was not checked: internal error: boom (ctrlvet)"}},
	} {
		t.Run(name, func(t *testing.T) {
			c := trial{source: source, rules: []*finding.Rule{test.first, test.second}, given: config.Settings{Strict: []string{config.All}}}
			if got := c.verdict(t); !slices.Equal(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestSettingsDecideWhoReports(t *testing.T) {
	const lost = "error: found (lostwrite)*"
	for yaml, test := range map[string]struct {
		first, second finding.Level
		want          []string
	}{
		"disable: [listupdate]":        {finding.Error, finding.Error, []string{lost}},
		"rules: {listupdate: warning}": {finding.Error, finding.Error, []string{lost}},
		"rules: {lostwrite: error}":    {finding.Warning, finding.Warning, []string{lost}},
		"strict: [lostwrite]":          {finding.Strict, finding.Strict, []string{"warning: found (lostwrite)*"}},
		"severity: error":              {finding.Warning, finding.Warning, nil},
		"exclude: [^p]":                {finding.Error, finding.Error, nil},
		"rules: {listupdate: error}":   {finding.Strict, finding.Strict, nil},
		"{severity: error, strict: true, rules: {lostwrite: error}}": {finding.Warning, finding.Strict, []string{lost}},
	} {
		c := trial{
			source: source, files: map[string]string{".ctrlvet.yaml": yaml},
			rules: []*finding.Rule{finds("listupdate", 0, test.first), finds("lostwrite", 0, test.second)},
		}
		if got := c.verdict(t); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", yaml, got, test.want)
		}
	}
}
