package load

import (
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var outlineCases = []struct{ src, want string }{
	{"func f() { if x { g() } }", "func f() {}"},
	{"func f() {\n\tg()\n}\nvar x int", "func f() {\n\n}\nvar x int"},
	{"func f() struct{ a int } { return g() }", "func f() struct{ a int } {}"},
	{"func f[T interface{ ~int }](T) interface /**/ { m() } { panic(0) }", "func f[T interface{ ~int }](T) interface   { m() } {}"},
	{"func f() { _ = \"}\\\"\"; _ = '}'; _ = '\\''; _ = `}\\`; /*}*/ //}\n}", "func f() {\n}"},
	{"type T struct{ a int `x:\"{\"` } // }", "type T struct{ a int `x:\"{\"` }  "},
	{"var x = mystruct{1}", "var x = mystruct{}"},
	{"var x = éstruct{1}", "var x = éstruct{}"},
	{"var x = map[int]T{1: {2}}", "var x = map[int]T{}"},
	{"var x = [...]T{{1}, 5: {2}}", "var x = [...]T{{}, 5: {}}"},
	{"var x = [ ... ]struct{ a [len([1]int{0})]int }{{}, {}}", "var x = [ ... ]struct{ a [len([1]int{})]int }{{}, {}}"},
	{"var x, y = [...]func(){func() { g() }}, T{1}", "var x, y = [...]func(){func() {}}, T{}"},
	{"const half = 1 / 2 /*\n*/ const c = 3", "const half = 1 / 2  \n const c = 3"},
	{"/*/ */ var x int", "  var x int"},
}

func TestOutline(t *testing.T) {
	for _, c := range outlineCases {
		if got := string(outline([]byte(c.src), sameLines)); got != c.want {
			t.Errorf("outline of %q:\n got %q\nwant %q", c.src, got, c.want)
		}
		if !checkOutline(t, "package p\n"+c.src) {
			t.Errorf("%q does not parse", c.src)
		}
	}
}

// checkOutline compares the outline with what go/parser sees outside bodies and
// literals. It returns false if src does not parse.
func checkOutline(t *testing.T, src string) bool {
	t.Helper()
	same, few := checkOutlineWith(t, src, sameLines), checkOutlineWith(t, src, fewLines)
	return same && few
}

func checkOutlineWith(t *testing.T, src string, lines lineMode) bool {
	t.Helper()
	short := outline([]byte(src), lines) // even bad source must not crash it
	want, err := skeleton(src, lines)
	if err != nil {
		return false
	}
	got, err := skeleton(string(short), lines)
	if err != nil {
		t.Fatalf("the outline does not parse: %v\nsource:\n%s\noutline:\n%s", err, src, short)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the outline differs\nsource:\n%s\noutline:\n%s", src, short)
	}
	return true
}

// skeleton lists the syntax that bears on the declared types.
func skeleton(src string, lines lineMode) ([]string, error) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", src, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	var nodes []string
	var visit func(ast.Node) bool
	visit = func(node ast.Node) bool {
		if node == nil {
			return false
		}
		if nodes = append(nodes, fmt.Sprintf("%T", node)); lines == sameLines {
			nodes = append(nodes, fmt.Sprint(fset.PositionFor(node.Pos(), false).Line))
		}
		switch node := node.(type) {
		case *ast.Ident:
			nodes = append(nodes, node.Name)
		case *ast.BasicLit:
			nodes = append(nodes, node.Value)
		case *ast.BlockStmt:
			return false
		case *ast.CompositeLit:
			if array, ok := node.Type.(*ast.ArrayType); ok {
				if _, counted := array.Len.(*ast.Ellipsis); counted {
					return true
				}
			}
			if node.Type != nil {
				ast.Inspect(node.Type, visit)
			}
			return false
		}
		return true
	}
	ast.Inspect(file, visit)
	return nodes, nil
}

func FuzzOutline(f *testing.F) {
	for _, c := range outlineCases {
		f.Add(c.src)
	}
	f.Fuzz(func(t *testing.T, declarations string) { checkOutline(t, "package p\n"+declarations) })
}

// In this grammar a capital letter after "$" is a nonterminal, and "_" is a gap between tokens.
var grammar = map[byte][]string{
	'D': {"var x = $E", "var x $T = $E", "type t $T", "func f(a $T, b ...$T) $T {_$S }", "func (r t) m()_{ $S }", "type g[P $T,] $T"},
	'T': {"int", "mystruct", "p.Tinterface", "struct_{ a $T `}` }", "interface_{ m() $T }", "[]$T", "[len($E)]$T", "map[$T]$T", "func($T)", "*$T"},
	'E': {"1 / _2", `"{\"//"`, `'\''`, `'{'`, "`\\`", "`/*\n`", "[_..._]$T{$E, $E}", "[]$T{_$E }", "t{a: $E}", "func() {_$S }", "f($E, $E ...)", "($E)"},
	'S': {"", "x = $E", "if c {_$S }", "var x $T", "// }\n", "$S; $S"},
}

func generate(random *rand.Rand, text string, depth int) string {
	gaps := []string{"", " ", "\t", " /* { \" */", " /***/"}
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '_':
			out.WriteString(gaps[random.IntN(len(gaps))])
		case '$':
			i++
			choices := grammar[text[i]]
			if depth == 0 {
				choices = choices[:1]
			}
			out.WriteString(generate(random, choices[random.IntN(len(choices))], max(depth-1, 0)))
		default:
			out.WriteByte(text[i])
		}
	}
	return out.String()
}

func TestOutlineOfGeneratedSource(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		src := generate(random, "package p\n$D\n\t// }\n/*\n*/\n$D // {\n$D", 5)
		if random.IntN(2) == 0 {
			src = "\uFEFF" + strings.ReplaceAll(src, "\n", "\r\n")
		}
		if !checkOutline(t, src) {
			t.Fatalf("the generator made bad source:\n%s", src)
		}
	}
}

func TestOutlineOfStandardLibrary(t *testing.T) {
	names, _ := filepath.Glob(filepath.Join(build.Default.GOROOT, "src", "[g-u]*", "*.go"))
	if len(names) < 100 {
		t.Fatalf("only %d files in GOROOT", len(names))
	}
	for _, name := range names {
		src, err := os.ReadFile(name)
		if err != nil || !checkOutline(t, string(src)) {
			t.Fatalf("cannot parse %s: %v", name, err)
		}
	}
}
