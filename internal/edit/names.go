package edit

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/is"
)

// A localName is a variable that a fix declares.
type localName struct {
	name  string
	scope *types.Scope
}

// FreshName returns the first of the names, or else the last with a number, that hides nothing at pos,
// that the declaration does not use, and that no other fix has taken in a block around pos or inside it.
func (e *Editor) FreshName(pos token.Pos, names ...string) string {
	scope, used := e.Scope(pos), map[string]bool{}
	e.noteDeclared(e.Decl, used)
	for _, other := range slices.Concat(e.names, e.accepted.names[e.Decl]) {
		used[other.name] = used[other.name] || other.scope.Contains(pos) || scope.Contains(other.scope.Pos())
	}
	name := firstFree(names, func(name string) bool { return used[name] || e.Lookup(name, pos) != nil || e.addsImport(name) })
	e.names = append(e.names, localName{name, scope})
	return name
}

func (e *Editor) addsImport(name string) bool {
	return slices.Contains(slices.Collect(maps.Values(e.imports)), name)
}

// noteDeclared adds the names that root declares in some scope.
func (x *Index) noteDeclared(root ast.Node, names map[string]bool) {
	for node := range ast.Preorder(root) {
		if id, ok := node.(*ast.Ident); ok && !is.A[*ast.File](x.Parent(id)) {
			if obj, declares := x.Info.Defs[id]; declares && (obj == nil || obj.Parent() != nil) { // no object for the variable of a type switch
				names[id.Name] = true
			}
		}
	}
}

// declaredByIgnoredFiles returns the top-level names of the package's files that other build tags select.
func (x *Index) declaredByIgnoredFiles() map[string]bool {
	if x.ignored != nil {
		return x.ignored
	}
	x.ignored = map[string]bool{}
	for _, name := range x.pass.IgnoredFiles {
		source, _ := x.pass.ReadFile(name) // what cannot be read or parsed is in no build
		file, _ := parser.ParseFile(token.NewFileSet(), name, string(source), parser.SkipObjectResolution)
		for _, decl := range file.Decls {
			ast.Inspect(decl, func(node ast.Node) bool {
				switch node := node.(type) {
				case *ast.FuncDecl:
					x.ignored[node.Name.Name] = x.ignored[node.Name.Name] || node.Recv == nil
				case *ast.TypeSpec:
					x.ignored[node.Name.Name] = true
				case *ast.ValueSpec:
					for _, id := range node.Names {
						x.ignored[id.Name] = true
					}
				}
				return is.A[*ast.GenDecl](node)
			})
		}
	}
	return x.ignored
}

var notInName = regexp.MustCompile(`^[^\pL_]+|[^\pL\p{Nd}_]`)

func firstFree(names []string, taken func(string) bool) string {
	for i := 0; ; i++ {
		name := cmp.Or(notInName.ReplaceAllString(names[min(i, len(names)-1)], ""), "x")
		if i >= len(names) {
			name += strconv.Itoa(i - len(names) + 2)
		}
		if !taken(name) && token.IsIdentifier(name) {
			return name
		}
	}
}

// Import returns the qualifier, with its dot, by which code at pos can use a
// package. It adds an import if the file has none that is visible there, under
// the first of the names that is free; the default is the path's last element.
func (e *Editor) Import(pos token.Pos, importPath string, names ...string) string {
	if importPath == e.pass.Pkg.Path() {
		return ""
	}
	for _, spec := range e.Syntax.Imports {
		if imported := e.Info.PkgNameOf(spec); imported != nil && imported.Imported().Path() == importPath {
			if imported.Name() == "." {
				return ""
			} else if e.Lookup(imported.Name(), pos) == imported {
				return imported.Name() + "."
			}
		}
	}
	if e.imports[importPath] == "" {
		if !mayImport(e.pass.Pkg.Path(), importPath) {
			e.fail("this package may not import %s", importPath)
		}
		if len(names) == 0 {
			names = []string{path.Base(importPath)}
		}
		// Every fix of a file must pick the same name, or their imports would clash.
		if e.declared == nil {
			e.declared = maps.Clone(e.declaredByIgnoredFiles())
			e.noteDeclared(e.Syntax, e.declared)
		}
		e.imports[importPath] = firstFree(names, func(name string) bool {
			other, isAdded := e.accepted.imports[name]
			return e.declared[name] || e.Lookup(name, pos) != nil || e.addsImport(name) || isAdded && other != importPath
		})
	}
	return e.imports[importPath] + "."
}

// mayImport applies the go command's rule for internal packages.
func mayImport(importer, imported string) bool {
	i := strings.LastIndex(imported+"/", "/internal/")
	return i < 0 || strings.HasPrefix(strings.TrimSuffix(importer, "_test")+"/", imported[:i+1])
}

// TypeName spells t for code at pos. There is no fix if that code cannot name it.
func (e *Editor) TypeName(pos token.Pos, t types.Type) string {
	if !e.canName(pos, t) {
		e.fail("the type %s cannot be named here", t)
	}
	return types.TypeString(t, func(pkg *types.Package) string {
		e.packages = append(e.packages, pkg)
		names := []string{pkg.Name()}
		if apiVersion.MatchString(pkg.Name()) {
			names = []string{path.Base(path.Dir(pkg.Path())) + pkg.Name()}
		}
		return strings.TrimSuffix(e.Import(pos, pkg.Path(), names...), ".")
	})
}

func (e *Editor) canName(pos token.Pos, t types.Type) bool {
	switch t := t.(type) {
	case interface{ Obj() *types.TypeName }:
		if obj := t.Obj(); obj.Pkg() != nil && obj.Pkg() != e.pass.Pkg {
			return obj.Exported()
		}
		return e.Lookup(t.Obj().Name(), pos) == t.Obj()
	case interface{ Elem() types.Type }:
		return e.canName(pos, t.Elem())
	}
	return true
}

var apiVersion = regexp.MustCompile(`^v\d`)
