package admission

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/types/typeutil"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// Returns reports whether stmt can end its function.
func Returns(stmt ast.Stmt) (found bool) {
	ast.Inspect(stmt, func(node ast.Node) bool {
		found = found || is[*ast.ReturnStmt](node)
		return !found && !is[*ast.FuncLit](node)
	})
	return found
}

// IsLogging reports whether stmt is a call that only logs.
func IsLogging(info *types.Info, stmt ast.Stmt) bool {
	expr, ok := stmt.(*ast.ExprStmt)
	if !ok {
		return false
	}
	call, ok := expr.X.(*ast.CallExpr)
	return ok && kube.IsLogging(typeutil.Callee(info, call))
}
