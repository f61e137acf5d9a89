package finding

import (
	"go/ast"
	"go/token"
	"strings"
)

// isNolint reports whether a comment is golangci-lint's directive and names ctrlvet.
// One that names no linter does not count: its author had other linters in mind.
func isNolint(comment *ast.Comment) bool {
	list, ok := strings.CutPrefix(strings.TrimLeft(comment.Text, "/ "), "nolint:")
	if !ok {
		return false
	}
	list, _, _ = strings.Cut(list, "//")
	for name := range strings.SplitSeq(list, ",") {
		if strings.EqualFold(strings.TrimSpace(name), SelfName) {
			return true
		}
	}
	return false
}

// nolintExtent returns what golangci-lint would silence: the lines of the
// comments, and those of any syntax that starts right under them, in the same column.
func nolintExtent(fset *token.FileSet, file *ast.File, group *ast.CommentGroup) (from, to token.Pos) {
	lines := fset.File(file.FileStart)
	place := func(pos token.Pos) token.Position { return lines.PositionFor(pos, false) }
	start, last := place(group.Pos()), place(group.End()).Line
	if last < lines.LineCount() {
		under := lines.LineStart(last+1) + token.Pos(start.Column-1)
		if place(min(under, file.FileEnd)).Line == last+1 {
			ast.Inspect(file, func(node ast.Node) bool {
				if node != nil && node.Pos() == under {
					last = max(last, place(node.End()).Line)
				}
				return node != nil && node.Pos() < under && under < node.End()
			})
		}
	}
	if last == lines.LineCount() {
		return lines.LineStart(start.Line), file.FileEnd
	}
	return lines.LineStart(start.Line), lines.LineStart(last+1) - 1
}
