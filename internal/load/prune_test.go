package load

import (
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

func TestPruneToAPI(t *testing.T) {
	// Exactly the names that start with "drop" must go.
	const src = `package p
		var V = build()
		func build() *hidden[int]
		type hidden[T any] struct{ embedded }
		func (*hidden[T]) Method() result
		func (*hidden[T]) dropMethod() dropType
		func (*hidden[T]) sealed()
		type Sealed interface{ sealed() }
		type ( embedded int; result [size]int; dropType int; alias = embedded )
		func (alias) ThroughAlias()
		func (dropType) DropMethod()
		const ( first = iota; size )
		const dropConst = 1
		var _, dropVar = dropFunc()
		var _, Pair = pair()
		func pair() (int, int)
		func dropFunc() (int, int)`
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", src, 0)
	if err != nil {
		t.Fatal(err)
	}
	pruneToAPI([]*ast.File{file})
	var out strings.Builder
	if err := format.Node(&out, fset, file); err != nil {
		t.Fatal(err)
	}
	if strings.Contains(strings.ToLower(out.String()), "drop") {
		t.Errorf("too much is kept:\n%s", &out)
	}
	for _, want := range []string{"func build", ") Method", ") sealed", "ThroughAlias", "first = iota", "func pair"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%q is lost:\n%s", want, &out)
		}
	}
}

// TestDeclarationsMatchFullSource compares the API that a dependency shows with what go/packages finds in full source.
func TestDeclarationsMatchFullSource(t *testing.T) {
	t.Setenv("CGO_ENABLED", "0")
	patterns := []string{"net/http", "go/types", "testing", "encoding/json", "database/sql"}
	full, err := packages.Load(&packages.Config{Mode: packages.LoadAllSyntax}, patterns...)
	if err != nil {
		t.Fatal(err)
	}
	program, err := List(Config{Patterns: patterns})
	if err != nil {
		t.Fatal(err)
	}
	program.roots = nil
	program.load(Visitor{}) // readies the program for the dependencies below
	nodes := link(full)
	for pkg := range packages.Postorder(full) {
		if n := nodes[pkg.ID]; pkg.ID != "unsafe" {
			program.require(n)
			got, want := api(n.result), api(pkg.Types)
			if n.flaw != "" || !slices.Equal(got, want) {
				t.Errorf("%s: %s\n got %q\nwant %q", pkg.ID, n.flaw, got, want)
			}
		}
	}
}

func api(pkg *types.Package) (lines []string) {
	for _, name := range pkg.Scope().Names() {
		object := pkg.Scope().Lookup(name)
		if !object.Exported() {
			continue
		}
		lines = append(lines, object.String())
		if constant, ok := object.(*types.Const); ok {
			lines = append(lines, constant.Val().ExactString())
		}
		for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
			if method.Obj().Exported() {
				lines = append(lines, method.String())
			}
		}
	}
	return lines
}
