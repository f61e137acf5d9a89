package edit

import (
	"fmt"
	"go/ast"
	"go/scanner"
	"go/token"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/analysis"
)

// importEdits adds the imports that the fix asked for and removes the orphaned ones.
func (e *Editor) importEdits(qualifiers map[string]bool, orphans []*ast.ImportSpec) []analysis.TextEdit {
	imports := &Editor{File: e.File}
	kept := slices.DeleteFunc(slices.Clone(e.Syntax.Imports), func(spec *ast.ImportSpec) bool { return slices.Contains(orphans, spec) })
	for _, spec := range orphans {
		if decl := e.importDecl(spec); !slices.ContainsFunc(orphans, func(s *ast.ImportSpec) bool { return s.Pos() < spec.Pos() && e.importDecl(s) == decl }) {
			imports.removeImports(decl, kept)
		}
	}
	for _, importPath := range slices.Sorted(maps.Keys(e.imports)) {
		if name := e.imports[importPath]; qualifiers[name] {
			imports.addImport(kept, name, importPath)
		}
	}
	return imports.edits
}

// qualifiers returns the names that start a selector in the new text, outside comments and strings.
func (e *Editor) qualifiers() map[string]bool {
	names := map[string]bool{}
	for _, edit := range e.edits {
		var s scanner.Scanner
		s.Init(token.NewFileSet().AddFile("", -1, len(edit.NewText)), edit.NewText, nil, 0)
		name, previous := "", token.ILLEGAL
		for _, tok, text := s.Scan(); tok != token.EOF; _, tok, text = s.Scan() {
			if tok == token.PERIOD && name != "" {
				names[name] = true
			}
			if name = ""; tok == token.IDENT && previous != token.PERIOD {
				name = text
			}
			previous = tok
		}
	}
	return names
}

// orphans returns the imports whose every use the edits remove, and that no new text needs.
func (e *Editor) orphans(edits []analysis.TextEdit, qualifiers map[string]bool) []*ast.ImportSpec {
	return slices.DeleteFunc(slices.Clone(e.Syntax.Imports), func(spec *ast.ImportSpec) bool {
		imported := e.Info.PkgNameOf(spec)
		return imported == nil || qualifiers[imported.Name()] || len(e.Uses(imported)) == 0 ||
			slices.ContainsFunc(e.Uses(imported), func(id *ast.Ident) bool { return !covers(edits, id.Pos()) })
	})
}

func covers(edits []analysis.TextEdit, pos token.Pos) bool {
	return slices.ContainsFunc(edits, func(edit analysis.TextEdit) bool { return edit.Pos <= pos && pos < edit.End })
}

func (e *Editor) importDecl(spec *ast.ImportSpec) *ast.GenDecl { return e.Parent(spec).(*ast.GenDecl) }

// removeImports deletes each run of imports as one piece, because a deletion also takes a blank line beside it.
func (e *Editor) removeImports(decl *ast.GenDecl, kept []*ast.ImportSpec) {
	isKept := func(spec ast.Spec) bool { return slices.Contains(kept, spec.(*ast.ImportSpec)) }
	if len(decl.Specs) > 0 && !slices.ContainsFunc(decl.Specs, isKept) {
		e.Delete(decl.Pos(), e.endWithSemicolon(decl))
		return
	}
	for start := 0; start < len(decl.Specs); start++ {
		if isKept(decl.Specs[start]) {
			continue
		}
		end := start
		for end+1 < len(decl.Specs) && !isKept(decl.Specs[end+1]) && e.Comments(e.EndWithComment(decl.Specs[end]), decl.Specs[end+1].Pos()) == nil {
			end++
		}
		e.Delete(decl.Specs[start].Pos(), e.endWithSemicolon(decl.Specs[end]))
		start = end
	}
}

func (e *Editor) endWithSemicolon(node ast.Node) token.Pos {
	rest := e.Between(node.End(), e.lineEnd(node.End()))
	if strings.HasPrefix(strings.TrimSpace(rest), ";") {
		return node.End() + token.Pos(strings.Index(rest, ";")+1)
	}
	return e.EndWithComment(node)
}

// addImport puts an import beside the most similar one, in sorted order. Each
// import is an edit of its own, so that drivers merge it with another fix's.
func (e *Editor) addImport(specs []*ast.ImportSpec, name, importPath string) {
	text := strconv.Quote(importPath)
	if name != path.Base(importPath) || apiVersion.MatchString(name) {
		text = name + " " + text
	}
	group := e.groupFor(specs, importPath)
	if group == nil {
		e.Insert(e.EndWithComment(e.Syntax.Name), "\n\nimport "+text)
		return
	}
	decl, last := e.importDecl(group[0]), group[len(group)-1]
	if !decl.Lparen.IsValid() || e.line(decl.Lparen) == e.line(group[0].Pos()) {
		e.Insert(e.EndWithComment(decl), "\nimport "+text)
		return
	}
	indent := e.Indent(last.Pos())
	next := slices.IndexFunc(group, func(s *ast.ImportSpec) bool { return pathOf(s) > importPath })
	switch isAlone := !slices.ContainsFunc(group, func(s *ast.ImportSpec) bool { return likeness(pathOf(s), importPath) > 0 }); {
	case isAlone && isStandard(importPath):
		e.Insert(e.lineEnd(decl.Lparen), "\n"+indent+text)
		e.insertOnce(e.nextLine(decl.Lparen), "\n")
	case isAlone:
		e.insertOnce(e.EndWithComment(last), "\n")
		fallthrough
	case next < 0:
		e.Insert(e.EndWithComment(last), "\n"+indent+text)
	default:
		e.Insert(e.StartWithComments(group[next]), fmt.Sprintf("%s\n%s", text, indent))
	}
}

func (e *Editor) insertOnce(pos token.Pos, text string) {
	if !slices.ContainsFunc(e.edits, func(edit analysis.TextEdit) bool { return edit.Pos == pos && string(edit.NewText) == text }) {
		e.Insert(pos, text)
	}
}

func isStandard(importPath string) bool {
	first, _, _ := strings.Cut(importPath, "/")
	return !strings.Contains(first, ".")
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
	if isStandard(a) != isStandard(b) {
		return 0
	}
	if !strings.HasSuffix("."+as[0], "."+bs[0]) && !strings.HasSuffix("."+bs[0], "."+as[0]) { // k8s.io goes with sigs.k8s.io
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
