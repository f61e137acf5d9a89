package patch

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"strconv"
)

// dropUnusedImports removes each import that src does not use. A fix removes
// the imports that it alone leaves unused, but not those that it shares with another.
func dropUnusedImports(src []byte, importNames map[string]string) ([]byte, error) {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", src, parser.ParseComments)
	if err != nil {
		return nil, err
	}
	// An import is in no scope that the parser knows, so a use of one stays unresolved.
	used := map[string]bool{"": true, "_": true, ".": true, "C": true}
	for syntax := range ast.Preorder(file) {
		if selector, ok := syntax.(*ast.SelectorExpr); ok {
			if id, ok := selector.X.(*ast.Ident); ok && id.Obj == nil {
				used[id.Name] = true
			}
		}
	}
	var edits []Edit
	remove := func(from, to token.Pos) {
		edits = append(edits, removal(src, fset.File(from).Offset(from), fset.File(from).Offset(to)))
	}
	for _, decl := range file.Decls {
		decl, ok := decl.(*ast.GenDecl)
		if !ok || decl.Tok != token.IMPORT {
			continue
		}
		for _, s := range decl.Specs {
			spec := s.(*ast.ImportSpec)
			path, _ := strconv.Unquote(spec.Path.Value) // it has parsed
			name := importNames[path]
			if spec.Name != nil {
				name = spec.Name.Name
			}
			switch {
			case used[name]:
			case len(decl.Specs) == 1:
				remove(decl.Pos(), decl.End())
			default:
				remove(spec.Pos(), spec.End())
			}
		}
	}
	return Apply(src, edits)
}

// removal deletes a declaration or spec with its semicolon, or with its line if it has that to itself.
func removal(src []byte, start, end int) Edit {
	rest := bytes.TrimLeft(src[end:], " \t")
	if bytes.HasPrefix(rest, []byte(";")) {
		return Edit{Start: start, End: len(src) - len(rest) + 1}
	}
	before := bytes.TrimRight(src[:start], " \t")
	tail, after, _ := bytes.Cut(rest, []byte("\n"))
	if bytes.HasSuffix(before, []byte("\n")) && (len(bytes.TrimSpace(tail)) == 0 || bytes.HasPrefix(tail, []byte("//"))) {
		return Edit{Start: len(before), End: len(src) - len(after)}
	}
	return Edit{Start: start, End: end}
}
