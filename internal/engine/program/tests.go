package program

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// supportsTests marks a first-party function that uses a test library, and so is a part of one.
type supportsTests struct{}

func (*supportsTests) AFact()         {}
func (*supportsTests) String() string { return "supports tests" }

// InTestFile reports whether pos is in a _test.go file.
func (p *Package) InTestFile(pos token.Pos) bool {
	file := p.Fset.File(pos)
	return file != nil && strings.HasSuffix(file.Name(), "_test.go")
}

// InTestCode reports whether pos is in a test or in code that supports tests.
func (p *Package) InTestCode(pos token.Pos) bool {
	return p.InTestFile(pos) || p.testSupport[p.Fset.File(pos)]
}

// Level returns the highest level that a finding at pos can have: Strict in test code, which races with nobody, and else Error.
func (p *Package) Level(pos token.Pos) finding.Level {
	if p.InTestCode(pos) {
		return finding.Strict
	}
	return finding.Error
}

// findTestSupport notes the files that use a test library, be it the project's own. If most do, the whole package supports
// tests. A single file is not enough: many packages keep a matcher beside their real work. Who imports a package cannot
// count, because go vet and golangci-lint do not tell.
func (p *Package) findTestSupport() {
	p.testSupport = map[*token.File]bool{}
	files := slices.DeleteFunc(slices.Clone(p.Files), func(file *ast.File) bool {
		return p.InTestFile(file.Package) || len(file.Decls) == 0
	})
	forTests := map[types.Object]bool{}
	for _, file := range files {
		for _, decl := range file.Decls {
			if !p.usesTestLibrary(decl, forTests) {
				continue
			}
			p.testSupport[p.Fset.File(file.Package)] = true
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Name.IsExported() {
				p.pass.ExportObjectFact(p.Info.Defs[fn.Name], new(supportsTests))
			}
		}
	}
	if 2*len(p.testSupport) > len(files) {
		for _, file := range files {
			p.testSupport[p.Fset.File(file.Package)] = true
		}
	}
}

func (p *Package) usesTestLibrary(decl ast.Decl, forTests map[types.Object]bool) bool {
	for node := range ast.Preorder(decl) {
		name, ok := node.(*ast.Ident)
		if !ok {
			continue
		}
		obj := p.Info.Uses[name]
		if obj == nil || obj.Pkg() == nil || obj.Pkg() == p.Types {
			continue
		}
		if _, known := forTests[obj]; !known {
			fn, isFunction := obj.(*types.Func)
			forTests[obj] = kube.IsForTests(obj) || isFunction && p.pass.ImportObjectFact(fn.Origin(), new(supportsTests))
		}
		if forTests[obj] {
			return true
		}
	}
	return false
}

// isTestDouble reports whether a type of this package, or of one that it imports, is there for tests.
func (p *Package) isTestDouble(name *types.TypeName) bool {
	return name.Pkg() == p.Types && p.InTestCode(name.Pos()) || kube.IsTestDouble(name.Type())
}
