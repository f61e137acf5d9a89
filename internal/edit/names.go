package edit

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Scope returns the innermost scope at pos.
func (e *Editor) Scope(pos token.Pos) *types.Scope { return e.Info.Scopes[e.File].Innermost(pos) }

// Lookup returns what name means at pos, or nil.
func (e *Editor) Lookup(name string, pos token.Pos) types.Object {
	_, obj := e.Scope(pos).LookupParent(name, pos)
	return obj
}

// FreshName returns the first of the names, or else the last with a number, that
// hides nothing at pos and that the declaration around pos does not use.
func (e *Editor) FreshName(pos token.Pos, names ...string) string {
	used := map[string]bool{}
	for _, decl := range e.File.Decls {
		if decl.Pos() <= pos && pos <= decl.End() {
			for node := range ast.Preorder(decl) {
				if id, ok := node.(*ast.Ident); ok {
					_, declares := e.Info.Defs[id] // with no object for the variable of a type switch
					used[id.Name] = used[id.Name] || declares
				}
			}
		}
	}
	return e.reserve(names, func(name string) bool { return used[name] || e.Lookup(name, pos) != nil })
}

var notInName = regexp.MustCompile(`^[^\pL_]+|[^\pL\p{Nd}_]`)

func (e *Editor) reserve(names []string, taken func(string) bool) string {
	for i := 0; ; i++ {
		name := cmp.Or(notInName.ReplaceAllString(names[min(i, len(names)-1)], ""), "x")
		if i >= len(names) {
			name += strconv.Itoa(i - len(names) + 2)
		}
		if !taken(name) && !e.reserved[name] && token.IsIdentifier(name) {
			e.reserved[name] = true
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
	for _, spec := range e.File.Imports {
		if imported := e.Info.PkgNameOf(spec); imported != nil && imported.Imported().Path() == importPath {
			if imported.Name() == "." {
				return ""
			} else if e.Lookup(imported.Name(), pos) == imported {
				return imported.Name() + "."
			}
		}
	}
	if e.imports[importPath] == "" {
		e.failed = e.failed || !mayImport(e.pass.Pkg.Path(), importPath)
		if len(names) == 0 {
			names = []string{path.Base(importPath)}
		}
		// Every fix of a file must pick the same name, or their imports would clash.
		declared := map[string]bool{}
		for node := range ast.Preorder(e.File) {
			if id, ok := node.(*ast.Ident); ok && id != e.File.Name {
				obj, declares := e.Info.Defs[id]
				declared[id.Name] = declared[id.Name] || declares && (obj == nil || obj.Parent() != nil)
			}
		}
		e.imports[importPath] = e.reserve(names, func(name string) bool {
			return declared[name] || e.Lookup(name, pos) != nil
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
	e.failed = e.failed || !e.canName(pos, t)
	return types.TypeString(t, func(pkg *types.Package) string {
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

// Declares reports whether the user's version of a package has the given name.
// The package must be imported by this package or be that of one of the types.
func (e *Editor) Declares(importPath, name string, via ...types.Object) bool {
	packages := slices.Clone(e.pass.Pkg.Imports())
	for _, obj := range via {
		packages = append(packages, obj.Pkg())
	}
	return slices.ContainsFunc(packages, func(p *types.Package) bool {
		return p != nil && p.Path() == importPath && p.Scope().Lookup(name) != nil
	})
}
