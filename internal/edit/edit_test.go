package edit_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"strings"
	"testing"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/patch"
)

// stubs imports any path as a package with a function F and the types T and t.
type stubs struct{}

func (stubs) Import(importPath string) (*types.Package, error) {
	pkg := types.NewPackage(importPath, path.Base(importPath))
	pkg.Scope().Insert(types.NewFunc(token.NoPos, pkg, "F", types.NewSignatureType(nil, nil, nil, nil, nil, false)))
	for _, name := range []string{"T", "t"} {
		pkg.Scope().Insert(types.NewNamed(types.NewTypeName(token.NoPos, pkg, name, nil), types.NewStruct(nil, nil), nil).Obj())
	}
	pkg.MarkComplete()
	return pkg, nil
}

func init() {
	for _, importPath := range []string{"new1", "a.io/new1", "a.io/new2", "k8s.io/new1"} {
		kube.Stubs[importPath] = "func F(); type T struct{}"
	}
}

// A file is a package of one file, which compiles.
type file struct {
	t      *testing.T
	source string
	pass   *analysis.Pass
	*edit.File
}

func compile(t *testing.T, source string) file {
	t.Helper()
	fset := token.NewFileSet()
	syntax, err := parser.ParseFile(fset, "p.go", source, parser.ParseComments)
	if err != nil {
		t.Fatalf("%v\n%s", err, source)
	}
	info := &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		Implicits: map[ast.Node]types.Object{}, Scopes: map[ast.Node]*types.Scope{},
	}
	pkg, err := (&types.Config{Importer: stubs{}}).Check("example.com/m/p", fset, []*ast.File{syntax}, info)
	if err != nil {
		t.Fatalf("%v\n%s", err, source)
	}
	read := func(string) ([]byte, error) { return []byte(source), nil }
	pass := &analysis.Pass{Fset: fset, Files: []*ast.File{syntax}, Pkg: pkg, TypesInfo: info, ReadFile: read}
	editable, err := edit.NewIndex(pass).FileAt(syntax.Pos())
	if err != nil {
		t.Fatal(err)
	}
	return file{t, source, pass, editable}
}

// editor returns an editor for the function f.
func (f file) editor() *edit.Editor { return f.Edit(f.pass.Pkg.Scope().Lookup("f").Pos()) }

// stmt returns the first statement, other than a block, that starts with prefix.
func (f file) stmt(prefix string) ast.Stmt {
	f.t.Helper()
	for node := range ast.Preorder(f.pass.Files[0]) {
		if stmt, ok := node.(ast.Stmt); ok && strings.HasPrefix(f.Text(stmt), prefix) {
			return stmt
		}
	}
	f.t.Fatalf("no statement starts with %s", prefix)
	return nil
}

// expect applies the fixes of the editors, and compares the result, which must compile.
func (f file) expect(want string, editors ...*edit.Editor) {
	f.t.Helper()
	var edits []patch.Edit
	for _, e := range editors {
		fix, err := e.Commit()
		if err != nil {
			f.t.Fatal(err)
		}
		for _, edit := range fix {
			tokens := f.pass.Fset.File(edit.Pos)
			edits = append(edits, patch.Edit{Start: tokens.Offset(edit.Pos), End: tokens.Offset(edit.End), New: string(edit.NewText)})
		}
	}
	got, err := patch.Apply([]byte(f.source), edits)
	if err != nil {
		f.t.Fatal(err)
	}
	if string(got) != want {
		f.t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	compile(f.t, string(got))
}

func inFunc(body string) string { return "package p\n\nfunc f(x int) {\n" + body + "}\n" }

func TestStatementEdits(t *testing.T) {
	insertBefore := func(e *edit.Editor, s ast.Stmt) { e.InsertBefore(s, "if x>1 {\nreturn\n}") }
	insertAfter := func(e *edit.Editor, s ast.Stmt) { e.InsertAfter(s, "x--") }
	remove := func(e *edit.Editor, s ast.Stmt) { e.Delete(s.Pos(), e.EndWithComment(s)) }
	for name, c := range map[string]struct {
		edit          func(*edit.Editor, ast.Stmt)
		before, after string
	}{
		"insert above the comment": {insertBefore, "\t// why\n\tx++\n", "\tif x > 1 {\n\t\treturn\n\t}\n\t// why\n\tx++\n"},
		"insert below a trailing comment of the line before": {
			insertBefore, "\tx = 0 // zero\n\tx++\n", "\tx = 0 // zero\n\tif x > 1 {\n\t\treturn\n\t}\n\tx++\n",
		},
		"insert after the comment":      {insertAfter, "\t{\n\t\tx++ // why\n\t}\n", "\t{\n\t\tx++ // why\n\t\tx--\n\t}\n"},
		"delete between blank lines":    {remove, "\tx = 0\n\n\tx++\n\n\tx = 1\n", "\tx = 0\n\n\tx = 1\n"},
		"delete at the top of a block":  {remove, "\tx++\n\n\tx = 1\n", "\tx = 1\n"},
		"delete at the end of a block":  {remove, "\tx = 0\n\n\tx++\n", "\tx = 0\n"},
		"drop with the comments":        {(*edit.Editor).Drop, "\tx = 0 // zero\n\t// what\n\tx++ // why\n", "\tx = 0 // zero\n"},
		"leave a raw string unindented": {func(e *edit.Editor, s ast.Stmt) { e.ReplaceStatements(s.Pos(), s.End(), "_ = `a\nb`") }, "\tx++\n", "\t_ = `a\nb`\n"},
	} {
		for _, lineEnd := range []string{"\n", "\r\n"} {
			t.Run(name, func(t *testing.T) {
				f := compile(t, strings.ReplaceAll(inFunc(c.before), "\n", lineEnd))
				e := f.editor()
				c.edit(e, f.stmt("x++"))
				f.expect(strings.ReplaceAll(inFunc(c.after), "\n", lineEnd), e)
			})
		}
	}
}

func TestCommitRefuses(t *testing.T) {
	for text, reason := range map[string]string{
		"if {":            "would not parse",
		"y++ // why":      "undefined: y",
		"y := x // why":   "declared and not used: y",
		"return 1 // why": "too many return values",
		"x--":             "no place for the comment at line 4",
	} {
		f := compile(t, inFunc("\tx++ // why\n"))
		e, stmt := f.editor(), f.stmt("x++")
		e.ReplaceStatements(stmt.Pos(), e.EndWithComment(stmt), text)
		if _, err := e.Commit(); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %v, want %q", text, err, reason)
		}
	}
}

func TestSecondFixMustGoWithTheFirst(t *testing.T) {
	for name, c := range map[string]struct {
		stmt, text string
		isOffered  bool
	}{
		"apart":                     {"x++", "x--", true},
		"in one place":              {"print(y)", "print(y, y)", false},
		"compiling only one by one": {"println(y)", "println()", false},
	} {
		f := compile(t, inFunc("\ty := 0\n\tprint(y)\n\tprintln(y)\n\tx++\n"))
		first, second := f.editor(), f.editor()
		first.Replace(f.stmt("print(y)"), "print()")
		second.Replace(f.stmt(c.stmt), c.text)
		if _, err := first.Commit(); err != nil {
			t.Fatal(err)
		}
		if _, err := second.Commit(); (err == nil) != c.isOffered {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// The check of a fix runs in a twin of the package, to which these fields are hidden.
func TestFixBesideHiddenFields(t *testing.T) {
	const pair = "\ntype pair struct{ a, b int }\n"
	f := compile(t, inFunc("\t_ = pair{x, 1}\n\tx++\n")+pair)
	e := f.editor()
	e.Replace(f.stmt("x++"), "x--")
	f.expect(inFunc("\t_ = pair{x, 1}\n\tx--\n")+pair, e)
}

func TestChangedFileIsNotEdited(t *testing.T) {
	f := compile(t, inFunc(""))
	f.pass.ReadFile = func(string) ([]byte, error) { return []byte("package p\n"), nil }
	if _, err := edit.NewIndex(f.pass).FileAt(f.Syntax.Pos()); err == nil {
		t.Error("got a file with source other than what was parsed")
	}
}

func TestMeansTheSameAt(t *testing.T) {
	f := compile(t, inFunc("\tx++\n\tprint()\n\t{\n\t\tx := 0\n\t\tprintln(x)\n\t}\n"))
	for at, want := range map[string]bool{"print()": true, "println": false} {
		if got := f.MeansTheSameAt(f.stmt("x++"), f.stmt(at).Pos()); got != want {
			t.Errorf("at %s: got %v", at, got)
		}
	}
}
