// Package edit reads and changes the text of Go code. It knows what compiles, not what is safe to change:
// that is the job of package rewrite, its only client that edits.
//
// A fix is one set of edits to one declaration, with the imports that it needs added and those that it orphans removed.
package edit

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/format"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/analysis"
)

// An Editor collects the edits of one fix, all in one top-level declaration.
type Editor struct {
	*File
	Decl ast.Decl

	edits    []analysis.TextEdit
	imports  map[string]string // the name of each import to add, by path
	packages []*types.Package  // those of the types that it spells
	names    []localName       // that it introduces
	dropped  []ast.Node        // the code whose comments go with it
	failure  error
}

// Edit returns an editor for the declaration that holds pos.
func (f *File) Edit(pos token.Pos) *Editor {
	return &Editor{File: f, Decl: f.DeclAt(pos), imports: map[string]string{}}
}

func (e *Editor) fail(format string, args ...any) {
	e.failure = cmp.Or(e.failure, fmt.Errorf(format, args...))
}

// Replace puts text in the place of a node.
func (e *Editor) Replace(node ast.Node, text string) { e.ReplaceRange(node.Pos(), node.End(), text) }

// Insert puts text at pos.
func (e *Editor) Insert(pos token.Pos, text string) { e.ReplaceRange(pos, pos, text) }

// ReplaceRange puts text in the place of the source between two positions.
func (e *Editor) ReplaceRange(from, to token.Pos, text string) {
	e.edits = append(e.edits, analysis.TextEdit{Pos: from, End: to, NewText: []byte(text)})
}

// InsertBefore puts statements on lines of their own before stmt and the comment above it.
func (e *Editor) InsertBefore(stmt ast.Stmt, statements string) {
	start := e.StartWithComments(stmt)
	e.Insert(start, e.Format(statements, stmt.Pos())+"\n"+e.Indent(stmt.Pos()))
}

// InsertAfter puts statements on lines of their own after stmt and the comment that trails it.
func (e *Editor) InsertAfter(stmt ast.Stmt, statements string) {
	e.Insert(e.EndWithComment(stmt), "\n"+e.Indent(stmt.Pos())+e.Format(statements, stmt.Pos()))
}

// ReplaceStatements puts statements in the place of the source between two positions, the first of which starts a statement.
func (e *Editor) ReplaceStatements(from, to token.Pos, statements string) {
	e.ReplaceRange(from, to, e.Format(statements, from))
}

// Delete removes the source between two positions, and its lines if nothing else is on them.
func (e *Editor) Delete(from, to token.Pos) {
	start, end := e.lineStart(from), e.lineEnd(to)
	if strings.TrimSpace(e.Between(start, from)+e.Between(to, end)) == "" {
		from, to = start, e.nextLine(to)
		// Leave neither two blank lines nor one at the edge of a block.
		above := strings.TrimSpace(e.Between(e.lineStart(from-1), from))
		below := strings.TrimSpace(e.Between(to, e.lineEnd(to)))
		if below == "" && (above == "" || strings.HasSuffix(above, "{") || strings.HasSuffix(above, "(")) {
			to = e.nextLine(to)
		} else if above == "" && (below == "}" || below == ")") {
			from = e.lineStart(from - 1)
		}
	}
	e.ReplaceRange(from, to, "")
}

// Drop removes a statement along with the comments on it, above it and in it, which describe it.
func (e *Editor) Drop(stmt ast.Stmt) {
	span := &ast.BadStmt{From: e.StartWithComments(stmt), To: e.EndWithComment(stmt)}
	e.dropped = append(e.dropped, span)
	e.Delete(span.From, span.To)
}

// Format returns statements as gofmt lays them out at the indentation of pos. The first line is not indented.
func (e *Editor) Format(statements string, at token.Pos) string {
	// Nesting them to the right depth lets gofmt indent, which leaves raw strings alone.
	depth := max(1, strings.Count(e.Indent(at), "\t"))
	header := "package p\n\nfunc _() {\n"
	for level := 1; level < depth; level++ {
		header += strings.Repeat("\t", level) + "{\n"
	}
	formatted, err := format.Source(fmt.Appendf(nil, "%s%s\n%s", header, statements, strings.Repeat("}\n", depth)))
	if err != nil {
		e.fail("the new code would not parse: %v", err)
		return ""
	}
	lines := strings.Split(strings.TrimPrefix(string(formatted), header), "\n")
	return strings.TrimSpace(strings.Join(lines[:len(lines)-depth-1], "\n"))
}
