package effect

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"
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

// changedParameters returns the parameters whose memory a body may change, or "unknown".
func changedParameters(t *testing.T, std types.Importer, body string) string {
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
	f := pkg.Scope().Lookup("f").(*types.Func)
	s := newPackage(info, []*ast.File{file}).summaryOf(f)
	if s.Unknown {
		return "unknown"
	}
	var names []string
	for _, i := range s.Changes {
		names = append(names, f.Signature().Params().At(i).Name())
	}
	return strings.Join(names, " ")
}

func TestSummary(t *testing.T) {
	std := importer.Default()
	for want, bodies := range map[string][]string{
		"": {
			"v.n = 1", "a = b", "c := *a; c.n++", "a.growCopy()", "fileLogger{}.Infof(``)", `log.Print(a.n); fmt.Fprintln(os.Stderr, a)`,
			`m := maps.Clone(a.m); m["k"] = "v"`, "_ = slices.ContainsFunc(a.list, isLarge)", "var s strings.Builder; s.WriteString(a.m[``])",
		},
		"a": {
			"a.n = 1", "a.grow()", "a.mark()", `delete(entries(a), "k")`, "second(b, a)", `c := *a; c.m["k"] = "v"`,
			"for _, t := range a.list { t.n++ }", "var c T; c.list = a.list; c.list[0] = nil", "_ = append(a.list[:0], nil)",
			"_ = slices.IndexFunc(a.list, func(t *T) bool { t.n++; return true })", "switch t := any(a).(type) { case *T: t.n++ }",
			"maps.Copy(a.m, b.m)", "slices.Reverse(a.list)",
		},
		"a b": {"each(a, b)", "c := a; if a == nil { c = b }; c.n++"},
		"v":   {`v.m["k"] = "v"`},
		"unknown": {
			"global.n++", "c := &global; c.grow()", "os.Args = nil", "do()", "ch <- 1", "<-ch", "go a.grow()", "a.GetAndSave()",
			"forever(a)", "_ = slices.ContainsFunc(a.list, counts)",
		},
	} {
		for _, body := range bodies {
			if got := changedParameters(t, std, body); got != want {
				t.Errorf("%s changes %q, want %q", body, got, want)
			}
		}
	}
}
