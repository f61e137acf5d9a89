package cachemutation

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/effect"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// A holder is the variable that first has a loan as a typed object.
type holder struct {
	*rewrite.Rewriter
	variable   *types.Var
	definition ast.Stmt  // an assignment or a range statement
	origin     token.Pos // where the function gets the loan, perhaps as a list or an interface
	body       ast.Node
}

func findHolder(w *rewrite.Rewriter, f *program.Func, l *loan) (h holder, ok bool) {
	h = holder{Rewriter: w, body: f.Syntax()}
	var handle *types.Var
	if param, ok := l.from.(*ir.Parameter); ok {
		handle, _ = param.Object().(*types.Var)
		h.origin = param.Pos()
	} else if assign, ok := w.Parent(f.CallOf(l.from).Syntax()).(*ast.AssignStmt); ok && len(assign.Rhs) == 1 && l.source.Location.Root.Index == 0 {
		handle, h.origin = w.Var(assign.Lhs[0]), assign.End()
		if handle != nil && kube.IsObject(handle.Type()) {
			h.variable, h.definition = handle, assign
			return h, true
		}
	}
	if handle == nil {
		return h, false
	}
	found := 0
	for _, use := range w.Uses(handle) {
		switch parent := w.Parent(use).(type) {
		case *ast.RangeStmt:
			h.variable, h.definition, found = w.Var(parent.Value), parent, found+1
		case *ast.TypeAssertExpr:
			if assign, ok := w.Parent(parent).(*ast.AssignStmt); ok && len(assign.Rhs) == 1 {
				h.variable, h.definition = w.Var(assign.Lhs[0]), assign
			}
			found++
		}
	}
	return h, found == 1 && h.variable != nil
}

// place returns the point for the copy, and where the code that has the copy ends. An author puts it after
// the tests that an object must pass, or into the branch of one that holds the changes from first to last.
func (h holder) place(first, last token.Pos) (at rewrite.Point, end token.Pos, ok bool) {
	if loop, ok := h.definition.(*ast.RangeStmt); ok {
		i := slices.IndexFunc(loop.Body.List, func(s ast.Stmt) bool {
			test, ok := s.(*ast.IfStmt)
			return !ok || test.Else != nil || !h.Leaves(test.Body.List) || first < s.End() || h.keeps(s)
		})
		return rewrite.Before(loop.Body.List[max(i, 0)]), loop.End(), true
	}
	stmt, _ := h.Statement(h.definition)
	var rest []ast.Stmt
	if at = rewrite.After(stmt); stmt == h.definition {
		rest = h.Following(stmt)
	} else {
		rest = []ast.Stmt{stmt} // whose header it is
	}
	for _, next := range rest {
		conditions, branches := choiceOf(next)
		if !slices.ContainsFunc(conditions, h.testsResult) || slices.ContainsFunc(conditions, func(c ast.Expr) bool { return h.keeps(c) }) {
			break
		}
		for _, branch := range branches {
			if len(branch) > 0 && branch[0].Pos() <= first && last < edit.Last(branch).End() {
				return rewrite.Before(branch[0]), edit.Last(branch).End(), true
			}
		}
		if first < next.End() || h.keeps(next) {
			break
		}
		at = rewrite.After(next)
	}
	return at, h.body.End(), stmt == h.definition
}

// keeps reports whether code that goes on may give the variable another object, or leave it with unknown code.
func (h holder) keeps(code ast.Node) bool {
	set := h.Effects(code)
	if stmt, ok := code.(ast.Stmt); ok {
		set = set.Without(h.DeadEnds(stmt.Pos(), rewrite.After(stmt))...)
	}
	return set.Visibly().Writing(effect.Location{Var: h.variable}) != nil || set.Giving(effect.Location{Var: h.variable, Path: effect.Deep}) != nil
}

// testsResult reports whether cond tests the read's error or ok, or its object for nil.
func (h holder) testsResult(cond ast.Expr) bool {
	return h.Var(h.NilTest(cond, token.EQL)) == h.variable || h.Var(h.NilTest(cond, token.NEQ)) == h.variable ||
		slices.ContainsFunc(h.definition.(*ast.AssignStmt).Lhs[1:], func(result ast.Expr) bool { return h.Var(result) != nil && h.Mentions(h.Var(result), cond) })
}

// choiceOf returns the conditions and the branches of a switch, or of an if statement with all its elses.
func choiceOf(stmt ast.Stmt) (conditions []ast.Expr, branches [][]ast.Stmt) {
	switch stmt := stmt.(type) {
	case *ast.IfStmt:
		conditions, branches = choiceOf(stmt.Else)
		return append(conditions, stmt.Cond), append(branches, stmt.Body.List)
	case *ast.BlockStmt:
		return nil, [][]ast.Stmt{stmt.List}
	case *ast.SwitchStmt:
		for _, clause := range stmt.Body.List {
			clause := clause.(*ast.CaseClause)
			conditions, branches = append(conditions, clause.List...), append(branches, clause.Body)
		}
	}
	return conditions, branches
}

// indifferent returns the code to which it is all the same whether the cache's object changes: logs, counts, and the holder's own loop header.
func (h holder) indifferent() []ast.Node {
	nodes := h.Logs(h.body)
	for _, call := range edit.Find[*ast.CallExpr](h.body) {
		if h.Callee(call) == types.Universe.Lookup("len") && h.Var(call.Args[0]) != nil {
			nodes = append(nodes, call)
		}
	}
	if loop, ok := h.definition.(*ast.RangeStmt); ok && !slices.ContainsFunc(h.Around(loop), func(outer ast.Node) bool {
		return edit.IsLoop(outer) && h.origin < outer.Pos() // which goes through the same list again
	}) {
		nodes = append(nodes, loop.X)
	}
	return nodes
}

// checkIdentity requires that nothing tells the copy from the cache's object by its address.
func (h holder) checkIdentity(at rewrite.Point) error {
	for _, use := range h.Uses(h.variable) {
		switch parent := h.Parent(use).(type) {
		case *ast.BinaryExpr:
			if use.Pos() > at.Pos() && !h.Info.Types[parent.X].IsNil() && !h.Info.Types[parent.Y].IsNil() {
				return h.Refuse(use, "compares the object's address")
			}
		case *ast.IndexExpr:
			return h.Refuse(use, "takes the object's address for a key")
		}
	}
	return nil
}
