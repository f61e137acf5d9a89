package effect

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"testing"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

const declarations = `package p

import ("fmt"; "log"; "maps"; "os"; "slices"; "strings")

type T struct {
	n    int
	m    map[string]string
	list []*T
}

var global T

type fileLogger struct{}

func (fileLogger) Infof(string) { os.Stderr.Sync() }

func (t *T) grow()        { t.n++ }
func (t T) growCopy()     { t.n++ }
func (t T) mark()         { t.m["k"] = "v" }
func (t *T) GetAndSave()  { os.Remove("f") }
func entries(t *T) map[string]string { return t.m }
func second(a, b *T)      { b.n = a.n }
func each(ts ...*T)       { for _, t := range ts { t.grow() } }
func forever(t *T)        { forever(t) }
func isLarge(t *T) bool   { return t.n > 1 }
func counts(t *T) bool    { global.n++; return true }

var _, _, _, _, _ = fmt.Sprint, log.Print, maps.Clone[map[int]int], slices.Sort[[]int], strings.Cut
`

// compile returns a package with a function f that has the given body.
func compile(t *testing.T, std types.Importer, body string) (*Package, *types.Func) {
	t.Helper()
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "p.go", declarations+"func f(a, b *T, v T, do func(), ch chan int) {"+body+"}", 0)
	if err != nil {
		t.Fatal(err)
	}
	info := &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		Implicits: map[ast.Node]types.Object{}, Selections: map[*ast.SelectorExpr]*types.Selection{},
	}
	pkg, err := (&types.Config{Importer: std}).Check("p", fset, []*ast.File{file}, info)
	if err != nil {
		t.Fatal(err)
	}
	return newPackage(info, []*ast.File{file}), pkg.Scope().Lookup("f").(*types.Func)
}

// describe returns the side effect of a function, or else the parameters whose memory it may change.
func describe(p *Package, f *types.Func) string {
	s := p.summaryOf(f)
	switch {
	case s.Side&kube.Unknown != 0:
		return "unknown"
	case s.Side != 0:
		return map[kube.Side]string{kube.Syncs: "syncs", kube.Reports: "reports", kube.Acts: "acts"}[s.Side]
	}
	var names []string
	for _, w := range s.Writes {
		names = append(names, f.Signature().Params().At(w.Slot.Param).Name())
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " ")
}

func TestSummary(t *testing.T) {
	std := importer.Default()
	for want, bodies := range map[string][]string{
		"": {
			"v.n = 1", "a = b", "c := *a; c.n++", "a.growCopy()", "log.Print(a.n)",
			`m := maps.Clone(a.m); m["k"] = "v"`, "_ = slices.ContainsFunc(a.list, isLarge)", "var s strings.Builder; s.WriteString(a.m[``])",
		},
		"a": {
			"a.n = 1", "a.grow()", "a.mark()", `delete(entries(a), "k")`, "second(b, a)", `c := *a; c.m["k"] = "v"`,
			"for _, t := range a.list { t.n++ }", "var c T; c.list = a.list; c.list[0] = nil", "_ = append(a.list[:0], nil)",
			"_ = slices.IndexFunc(a.list, func(t *T) bool { t.n++; return true })", "switch t := any(a).(type) { case *T: t.n++ }",
			"maps.Copy(a.m, b.m)", "slices.Reverse(a.list)",
		},
		"a b":     {"each(a, b)", "c := a; if a == nil { c = b }; c.n++"},
		"v":       {`v.m["k"] = "v"`},
		"syncs":   {"ch <- 1", "<-ch", "close(ch)", "for range ch {}"},
		"reports": {"fmt.Println(a.n)"},
		"acts":    {"panic(1)", "os.Exit(1)"},
		"unknown": {
			"global.n++", "c := &global; c.grow()", "os.Args = nil", "do()", "go a.grow()", "a.GetAndSave()",
			"forever(a)", "fileLogger{}.Infof(``)", "fmt.Fprintln(os.Stderr, a)", "_ = os.Getpid()", "_ = slices.ContainsFunc(a.list, counts)",
		},
	} {
		for _, body := range bodies {
			if got := describe(compile(t, std, body)); got != want {
				t.Errorf("%s changes %q, want %q", body, got, want)
			}
		}
	}
}

// Each body ends in the statement that is asked whether it changes the entries of a.m.
func TestAliases(t *testing.T) {
	std := importer.Default()
	for want, bodies := range map[bool][]string{
		true: {
			`m := a.m; m["k"] = "v"`, `m := entries(a); clear(m)`, `c := *a; c.mark()`, `p := &a.m; delete(*p, "k")`,
			`holder := []map[string]string{a.m}; holder[0]["k"] = "v"`, `var c T; p := &c; p.m = a.m; c.mark()`, "do()",
			`var m map[string]string; func() { m = a.m }(); clear(m)`,
		},
		false: {`m := maps.Clone(a.m); m["k"] = "v"`, "b.mark()", "a.n++", "c := *a; c.m = nil", `m := map[string]string{"k": a.m["k"]}; clear(m)`},
	} {
		for _, body := range bodies {
			p, f := compile(t, std, body)
			decl := p.decls[f]
			entries := ObjectIn(f.Signature().Params().At(0)).Plus(FieldPath("m") + Deref)
			if got := p.Func(decl).Of(decl.Body.List[len(decl.Body.List)-1]).Writing(entries) != nil; got != want {
				t.Errorf("%s: got %v", body, got)
			}
		}
	}
}

func TestUnknownCodeReachesOnlyWhatItWasGiven(t *testing.T) {
	std := importer.Default()
	for use, want := range map[string]bool{"_ = own": false, "global.list = append(global.list, own)": true, "go own.grow()": true, "do = own.grow": true} {
		p, f := compile(t, std, "own := &T{}; "+use+"; do()")
		list := p.decls[f].Body.List
		own := p.info.Defs[list[0].(*ast.AssignStmt).Lhs[0].(*ast.Ident)].(*types.Var)
		if got := p.Func(p.decls[f]).Of(list[2]).Writing(ObjectIn(own)) != nil; got != want {
			t.Errorf("after %s: got %v", use, got)
		}
	}
}
