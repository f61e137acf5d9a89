// Package edit builds suggested fixes. A fix is one set of edits to one file,
// with the imports that it needs added and those that it orphans removed.
package edit

import (
	"fmt"
	"go/ast"
	"go/format"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/astutil"
)

// An Editor collects the edits of one fix.
type Editor struct {
	Info *types.Info
	File *ast.File

	pass     *analysis.Pass
	tokens   *token.File
	source   []byte
	edits    []analysis.TextEdit
	imports  map[string]string // the name of each import to add, by path
	reserved map[string]bool   // the names that the fix introduces
	failed   bool
}

// New returns an editor for the file that holds pos, or nil if that file cannot
// be edited: cgo, for one, shows analyzers a translation of the user's file.
func New(pass *analysis.Pass, pos token.Pos) *Editor {
	tokens := pass.Fset.File(pos)
	i := slices.IndexFunc(pass.Files, func(f *ast.File) bool { return f.FileStart <= pos && pos <= f.FileEnd })
	if i < 0 || pass.Fset.Position(pos).Filename != tokens.Name() {
		return nil
	}
	source, err := pass.ReadFile(tokens.Name())
	if err != nil || len(source) != tokens.Size() {
		return nil
	}
	return &Editor{
		Info: pass.TypesInfo, File: pass.Files[i], pass: pass, tokens: tokens, source: source,
		imports: map[string]string{}, reserved: map[string]bool{},
	}
}

// Fix returns the collected edits, or nil if one of them could not be made.
func (e *Editor) Fix(message string) *analysis.SuggestedFix {
	if e.failed {
		return nil
	}
	edits := slices.Concat(e.importEdits(), e.edits)
	slices.SortStableFunc(edits, func(a, b analysis.TextEdit) int { return int(a.Pos - b.Pos) })
	return &analysis.SuggestedFix{Message: message, TextEdits: edits}
}

// Text returns the source of a node.
func (e *Editor) Text(node ast.Node) string { return e.Between(node.Pos(), node.End()) }

// Between returns the source between two positions, with plain line feeds.
func (e *Editor) Between(from, to token.Pos) string {
	return strings.ReplaceAll(string(e.source[e.tokens.Offset(from):e.tokens.Offset(to)]), "\r\n", "\n")
}

// Enclosing returns the nodes around node, from node itself out to the file.
func (e *Editor) Enclosing(node ast.Node) []ast.Node {
	path, _ := astutil.PathEnclosingInterval(e.File, node.Pos(), node.End())
	return path
}

// Replace puts text in the place of a node.
func (e *Editor) Replace(node ast.Node, text string) { e.ReplaceRange(node.Pos(), node.End(), text) }

// Insert puts text at pos.
func (e *Editor) Insert(pos token.Pos, text string) { e.ReplaceRange(pos, pos, text) }

// ReplaceRange puts text in the place of the source between two positions.
func (e *Editor) ReplaceRange(from, to token.Pos, text string) {
	if from < e.File.FileStart || to > e.File.FileEnd {
		e.failed = true
	}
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
		e.failed = true
		return ""
	}
	lines := strings.Split(strings.TrimPrefix(string(formatted), header), "\n")
	return strings.TrimSpace(strings.Join(lines[:len(lines)-depth-1], "\n"))
}

// Indent returns the white space at the start of the line that holds pos.
func (e *Editor) Indent(pos token.Pos) string {
	line := e.Between(e.lineStart(pos), pos)
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// StartWithComments returns the start of the comment on the lines just above node, or else of node.
func (e *Editor) StartWithComments(node ast.Node) token.Pos {
	for _, group := range e.File.Comments {
		if group.End() <= node.Pos() && e.line(group.End())+1 == e.line(node.Pos()) {
			// The first comment of a group may trail the statement before.
			for _, comment := range group.List {
				if strings.TrimSpace(e.Between(e.lineStart(comment.Pos()), comment.Pos())) == "" {
					return comment.Pos()
				}
			}
		}
	}
	return node.Pos()
}

// EndWithComment returns the end of the comment that trails node on its line, or else of node.
func (e *Editor) EndWithComment(node ast.Node) token.Pos {
	end := e.lineEnd(node.End())
	if strings.HasPrefix(strings.TrimSpace(e.Between(node.End(), end)), "//") {
		return end
	}
	return node.End()
}

// HasComments reports whether there is a comment between two positions.
func (e *Editor) HasComments(from, to token.Pos) bool {
	return slices.ContainsFunc(e.File.Comments, func(c *ast.CommentGroup) bool { return from <= c.Pos() && c.Pos() < to })
}

func (e *Editor) line(pos token.Pos) int { return e.tokens.PositionFor(pos, false).Line }

func (e *Editor) lineStart(pos token.Pos) token.Pos { return e.tokens.LineStart(e.line(pos)) }

func (e *Editor) nextLine(pos token.Pos) token.Pos {
	if e.line(pos) == e.tokens.LineCount() {
		return e.File.FileEnd
	}
	return e.tokens.LineStart(e.line(pos) + 1)
}

// lineEnd returns the position of the line break after pos.
func (e *Editor) lineEnd(pos token.Pos) token.Pos {
	rest := e.source[e.tokens.Offset(pos):e.tokens.Offset(e.nextLine(pos))]
	return pos + token.Pos(len(strings.TrimRight(string(rest), "\r\n")))
}
