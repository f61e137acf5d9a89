// Package enginetest runs the engine on a few lines of code, for the unit tests of its packages.
package enginetest

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"testing"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
)

// Load returns the function f of some declarations. They may import the libraries, whose source is given by import path.
func Load(t *testing.T, declarations string, libraries map[string]string) *program.Func {
	t.Helper()
	s := &source{t, token.NewFileSet(), libraries}
	pass := s.check("example.com/p", "package p; "+declarations)
	pass.Module = &analysis.Module{Path: "example.com/p"}
	pass.ImportObjectFact, pass.ExportObjectFact = func(types.Object, analysis.Fact) bool { return false }, func(types.Object, analysis.Fact) {}
	pass.ImportPackageFact, pass.ExportPackageFact = func(*types.Package, analysis.Fact) bool { return false }, func(analysis.Fact) {}
	result, err := engine.Analyzer.Run(pass)
	if err != nil {
		t.Fatal(err)
	}
	pkg := result.(*program.Package)
	if failures := pkg.Use(func() {}); len(failures) > 0 {
		t.Fatal(failures)
	}
	return pkg.FuncOf(pass.Pkg.Scope().Lookup("f"))
}

// Call returns the first call, in f or its closures, of the function or variable with the given name.
func Call(t *testing.T, f *program.Func, name string) *program.Call {
	t.Helper()
	for _, member := range f.Group() {
		for _, c := range member.Calls() {
			if c.Callee != nil && c.Callee.Name() == name {
				return c
			}
		}
	}
	t.Fatalf("no call of %s", name)
	return nil
}

type source struct {
	t         *testing.T
	fset      *token.FileSet
	libraries map[string]string
}

func (s *source) Import(path string) (*types.Package, error) {
	return s.check(path, s.libraries[path]).Pkg, nil
}

func (s *source) check(path, code string) *analysis.Pass {
	file, err := parser.ParseFile(s.fset, "p.go", code, 0)
	if err != nil {
		s.t.Fatal(err)
	}
	pass := &analysis.Pass{Fset: s.fset, Files: []*ast.File{file}, TypesInfo: &types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{},
		Implicits: map[ast.Node]types.Object{}, Selections: map[*ast.SelectorExpr]*types.Selection{}, Scopes: map[ast.Node]*types.Scope{},
		Instances: map[*ast.Ident]types.Instance{}, FileVersions: map[*ast.File]string{},
	}}
	if pass.Pkg, err = (&types.Config{Importer: s}).Check(path, s.fset, pass.Files, pass.TypesInfo); err != nil {
		s.t.Fatal(err)
	}
	return pass
}
