package edit

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// typeCheck checks the declaration as the edits leave it. To cost no more than the declaration is long, it checks a
// twin of the package that has only this one in source, and borrows the objects of the real package for all others.
func (e *Editor) typeCheck(edits []analysis.TextEdit) error {
	problems := e.problems(edits)
	if len(problems) > 0 {
		// A twin may not do all that the real package may, such as fill a struct's hidden fields by position.
		ofTwin := e.problems(nil)
		problems = slices.DeleteFunc(problems, func(problem string) bool { return slices.Contains(ofTwin, problem) })
	}
	if len(problems) > 0 {
		return errors.New(problems[0])
	}
	return nil
}

func (e *Editor) problems(edits []analysis.TextEdit) (problems []string) {
	var splices []Splice
	for _, edit := range edits {
		splices = append(splices, Splice{edit.Pos, edit.End, string(edit.NewText)})
	}
	slices.SortStableFunc(splices, func(a, b Splice) int { return cmp.Compare(a.To, b.To) }) // an insertion before a replacement
	header, imports := e.header()
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", header+e.Spliced(e.Decl.Pos(), e.Decl.End(), splices...), parser.SkipObjectResolution)
	if err != nil {
		return []string{err.Error()}
	}
	decl := Last(file.Decls)
	start := decl.Pos()
	if fn, ok := decl.(*ast.FuncDecl); ok {
		fn.Name.Name, start = "_", fn.Body.Pos() // the receiver's type is not the twin's, which is an error of the header
	}
	twin := types.NewPackage(e.pass.Pkg.Path(), e.pass.Pkg.Name())
	for _, id := range Find[*ast.Ident](decl) {
		if obj := e.pass.Pkg.Scope().Lookup(id.Name); obj != nil && (!is.A[*ast.GenDecl](decl) || !DeclaredIn(obj, e.Decl)) {
			twin.Scope().Insert(obj)
		}
	}
	config := &types.Config{Importer: imports, GoVersion: e.Info.FileVersions[e.Syntax], Sizes: e.pass.TypesSizes, Error: func(err error) {
		var problem types.Error
		if errors.As(err, &problem) && problem.Pos >= start {
			problems = append(problems, problem.Msg)
		}
	}}
	_ = types.NewChecker(config, fset, twin, nil).Files([]*ast.File{file}) // config.Error has had the errors
	return problems
}

// header returns the start of a file with the imports that there are and those that fixes add, and their packages.
func (e *Editor) header() (string, importer) {
	var text strings.Builder
	fmt.Fprintf(&text, "package %s\n", e.pass.Pkg.Name())
	packages := importer{}
	for _, spec := range e.Syntax.Imports {
		if imported := e.Info.PkgNameOf(spec); imported != nil {
			packages[imported.Imported().Path()] = imported.Imported()
			fmt.Fprintf(&text, "import %s %q\n", imported.Name(), imported.Imported().Path())
		}
	}
	added := map[string]string{}
	maps.Copy(added, e.accepted.imports)
	for importPath, name := range e.imports {
		added[name] = importPath
	}
	for name, importPath := range added {
		packages[importPath] = e.packageAt(importPath)
		fmt.Fprintf(&text, "import %s %q\n", name, importPath)
	}
	return text.String(), packages
}

type importer map[string]*types.Package

func (packages importer) Import(importPath string) (*types.Package, error) {
	return packages[importPath], nil
}

// packageAt returns a package that this one imports, or else as much of it as the driver shows, filled up from its stub.
func (e *Editor) packageAt(importPath string) *types.Package {
	if i := slices.IndexFunc(e.Imports(), func(p *types.Package) bool { return p.Path() == importPath }); i >= 0 {
		return e.Imports()[i]
	}
	if e.standIns[importPath] == nil {
		e.standIns[importPath] = types.NewPackage(importPath, path.Base(importPath))
		e.standIns[importPath].MarkComplete()
		for _, imported := range e.Imports() {
			e.packages = append(e.packages, imported.Imports()...)
		}
		e.borrowShown(importPath)
		fset := token.NewFileSet()
		stub, _ := parser.ParseFile(fset, "", "package stub;"+kube.Stubs[importPath], 0)
		stubbed, _ := (&types.Config{IgnoreFuncBodies: true}).Check(importPath, fset, []*ast.File{stub}, nil) // a test checks the stubs
		borrow(e.standIns[importPath], stubbed)
	}
	e.borrowShown(importPath)
	return e.standIns[importPath]
}

func (e *Editor) borrowShown(importPath string) {
	for _, shown := range e.packages {
		if shown.Path() == importPath {
			borrow(e.standIns[importPath], shown)
		}
	}
}

func borrow(into, from *types.Package) {
	for _, name := range from.Scope().Names() {
		into.Scope().Insert(from.Scope().Lookup(name))
	}
}
