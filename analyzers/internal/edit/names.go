package edit

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/analysis"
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
				if id, ok := node.(*ast.Ident); ok && e.Info.Defs[id] != nil {
					used[id.Name] = true
				}
			}
		}
	}
	return e.reserve(names, func(name string) bool { return used[name] || e.Lookup(name, pos) != nil })
}

func (e *Editor) reserve(names []string, taken func(string) bool) string {
	for i := 0; ; i++ {
		name := names[min(i, len(names)-1)]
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
		if len(names) == 0 {
			names = []string{path.Base(importPath)}
		}
		// Every fix of a file must pick the same name, or their imports would clash.
		declared := map[string]bool{}
		for node := range ast.Preorder(e.File) {
			if id, ok := node.(*ast.Ident); ok && e.Info.Defs[id] != nil && e.Info.Defs[id].Parent() != nil {
				declared[id.Name] = true
			}
		}
		e.imports[importPath] = e.reserve(names, func(name string) bool {
			return declared[name] || e.Lookup(name, pos) != nil
		})
	}
	return e.imports[importPath] + "."
}

// TypeName spells t for code at pos.
func (e *Editor) TypeName(pos token.Pos, t types.Type) string {
	return types.TypeString(t, func(pkg *types.Package) string {
		names := []string{pkg.Name()}
		if apiVersion.MatchString(pkg.Name()) {
			names = []string{strings.Map(lettersOnly, path.Base(path.Dir(pkg.Path()))) + pkg.Name()}
		}
		return strings.TrimSuffix(e.Import(pos, pkg.Path(), names...), ".")
	})
}

var apiVersion = regexp.MustCompile(`^v\d`)

func lettersOnly(r rune) rune {
	if 'a' <= r && r <= 'z' {
		return r
	}
	return -1
}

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

// importEdits adds the imports that the fix asked for and removes those whose last use it deletes.
func (e *Editor) importEdits() []analysis.TextEdit {
	imports := &Editor{Info: e.Info, File: e.File, tokens: e.tokens, source: e.source}
	var kept []*ast.ImportSpec
	for _, spec := range e.File.Imports {
		if e.orphans(spec) {
			imports.removeImport(spec)
		} else {
			kept = append(kept, spec)
		}
	}
	for _, importPath := range slices.Sorted(maps.Keys(e.imports)) {
		if name := e.imports[importPath]; e.mentions(name) {
			imports.addImport(kept, name, importPath)
		}
	}
	return imports.edits
}

func (e *Editor) mentions(qualifier string) bool {
	use := regexp.MustCompile(`(^|[^\pL\pN_.])` + regexp.QuoteMeta(qualifier) + `\.\pL`)
	return slices.ContainsFunc(e.edits, func(edit analysis.TextEdit) bool { return use.Match(edit.NewText) })
}

func (e *Editor) orphans(spec *ast.ImportSpec) bool {
	imported := e.Info.PkgNameOf(spec)
	if imported == nil || imported.Name() == "_" || imported.Name() == "." || e.mentions(imported.Name()) {
		return false
	}
	used := false
	for node := range ast.Preorder(e.File) {
		if id, ok := node.(*ast.Ident); ok && e.Info.Uses[id] == imported {
			if !slices.ContainsFunc(e.edits, func(edit analysis.TextEdit) bool { return edit.Pos <= id.Pos() && id.Pos() < edit.End }) {
				return false
			}
			used = true
		}
	}
	return used
}

func (e *Editor) importDecl(spec *ast.ImportSpec) *ast.GenDecl {
	i := slices.IndexFunc(e.File.Decls, func(d ast.Decl) bool { return d.Pos() <= spec.Pos() && spec.End() <= d.End() })
	return e.File.Decls[i].(*ast.GenDecl)
}

func (e *Editor) removeImport(spec *ast.ImportSpec) {
	if decl := e.importDecl(spec); len(decl.Specs) == 1 {
		e.Delete(decl.Pos(), e.EndWithComment(decl))
	} else {
		e.Delete(spec.Pos(), e.EndWithComment(spec))
	}
}

// addImport puts an import beside the most similar one, in sorted order.
func (e *Editor) addImport(specs []*ast.ImportSpec, name, importPath string) {
	text := strconv.Quote(importPath)
	if name != path.Base(importPath) || apiVersion.MatchString(name) {
		text = name + " " + text
	}
	group := e.groupFor(specs, importPath)
	if group == nil {
		e.Insert(e.EndWithComment(e.File.Name), "\n\nimport "+text)
		return
	}
	if decl := e.importDecl(group[0]); !decl.Lparen.IsValid() || e.line(decl.Lparen) == e.line(decl.Rparen) {
		e.Insert(e.EndWithComment(decl), "\nimport "+text)
		return
	}
	if i := slices.IndexFunc(group, func(s *ast.ImportSpec) bool { return pathOf(s) > importPath }); i >= 0 {
		e.Insert(e.StartWithComments(group[i]), fmt.Sprintf("%s\n%s", text, e.Indent(group[i].Pos())))
		return
	}
	last := group[len(group)-1]
	e.Insert(e.EndWithComment(last), fmt.Sprintf("\n%s%s", e.Indent(last.Pos()), text))
}

// groupFor returns the run of imports without a blank line that holds the one most like importPath.
func (e *Editor) groupFor(specs []*ast.ImportSpec, importPath string) (best []*ast.ImportSpec) {
	bestLikeness := -1
	for start, end := 0, 1; start < len(specs); end++ {
		if end < len(specs) && e.line(e.StartWithComments(specs[end])) <= e.line(specs[end-1].End())+1 && e.importDecl(specs[end]) == e.importDecl(specs[start]) {
			continue
		}
		for _, spec := range specs[start:end] {
			if n := likeness(pathOf(spec), importPath); n > bestLikeness && pathOf(spec) != "C" {
				best, bestLikeness = specs[start:end], n
			}
		}
		start = end
	}
	return best
}

// likeness counts the leading elements that two import paths share, after whether both are in the standard library.
func likeness(a, b string) int {
	as, bs := strings.Split(a, "/"), strings.Split(b, "/")
	if strings.Contains(as[0], ".") != strings.Contains(bs[0], ".") {
		return 0
	}
	if !strings.HasSuffix(as[0], bs[0]) && !strings.HasSuffix(bs[0], as[0]) { // k8s.io goes with sigs.k8s.io
		return 1
	}
	n := 0
	for n < min(len(as), len(bs)) && as[n] == bs[n] {
		n++
	}
	return 2 + n
}

func pathOf(spec *ast.ImportSpec) string {
	importPath, _ := strconv.Unquote(spec.Path.Value) // the parser accepted it
	return importPath
}
