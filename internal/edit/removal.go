package edit

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// Comments returns the comments between two positions, each on a line of its own.
func (e *Editor) Comments(from, to token.Pos) string {
	var texts []string
	for _, group := range e.File.Comments {
		for _, comment := range group.List {
			if from <= comment.Pos() && comment.Pos() < to {
				texts = append(texts, comment.Text)
			}
		}
	}
	return strings.Join(texts, "\n")
}

// DeleteKeepingComments removes a statement and leaves the comments that were in it.
func (e *Editor) DeleteKeepingComments(stmt ast.Stmt) {
	end := e.EndWithComment(stmt)
	if comments := e.Comments(stmt.Pos(), end); comments != "" {
		e.ReplaceRange(stmt.Pos(), end, strings.ReplaceAll(comments, "\n", "\n"+e.Indent(stmt.Pos())))
	} else {
		e.Delete(stmt.Pos(), end)
	}
}

// Orphans reports whether deleting node would leave a local variable unused, other than those that the fix goes on using.
func (e *Editor) Orphans(node ast.Node, kept ...*types.Var) bool {
	inside := func(pos token.Pos) bool { return node.Pos() <= pos && pos < node.End() }
	needed := map[types.Object]bool{}
	for n := range ast.Preorder(node) {
		if id, ok := n.(*ast.Ident); ok {
			if v := Variable(e.Info, id); v != nil && v.Kind() == types.LocalVar && !inside(v.Pos()) && !slices.Contains(kept, v) {
				needed[v] = true
			}
		}
	}
	assigned := map[ast.Node]bool{} // which is no use
	for n := range ast.Preorder(e.File) {
		switch n := n.(type) {
		case *ast.AssignStmt:
			for _, target := range n.Lhs {
				assigned[target] = true
			}
		case *ast.Ident:
			if !inside(n.Pos()) && !assigned[n] {
				delete(needed, e.Info.Uses[n])
			}
		}
	}
	return len(needed) > 0
}
