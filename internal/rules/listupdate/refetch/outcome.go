package refetch

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// An outcome is what the loop does with the results of the write.
type outcome struct {
	stmt   ast.Stmt        // holds the write
	assign *ast.AssignStmt // takes its results; nil if they are dropped or passed to a call
	err    *types.Var
	result *types.Var // the object that a typed client returns
	// handling is stmt and the statements after it that do nothing when the error is nil, apart from an else.
	handling []ast.Stmt
	check    *ast.IfStmt // the last of them, if it tests for failure
	stops    bool        // the code after them runs only if the write succeeded
	opaque   bool        // stmt is an if statement with some other test
	success  []ast.Stmt  // the rest of the block
}

func (r *rewrite) findOutcome() bool {
	o := &r.outcome
	o.stmt = r.innermost().holder()
	if !r.findResults() {
		return false
	}
	o.handling, o.success = []ast.Stmt{o.stmt}, r.innermost().tail()
	if check, ok := o.stmt.(*ast.IfStmt); ok {
		o.opaque = !r.handles(check)
	} else {
		o.stops = r.asserts(o.stmt)
	}
	for len(o.success) > 0 && o.err != nil && !o.opaque && !o.stops && (o.check == nil || o.check.Else == nil) && r.handles(o.success[0]) {
		o.handling, o.success = append(o.handling, o.success[0]), o.success[1:]
	}
	return true
}

// findResults requires that the write runs whenever its statement does.
func (r *rewrite) findResults() bool {
	o := &r.outcome
	typed := r.request.typed
	for i, node := range r.Enclosing(r.write)[1:] {
		switch node := node.(type) {
		case *ast.CallExpr, *ast.SelectorExpr, *ast.ParenExpr:
			if typed {
				return false
			}
		case *ast.BinaryExpr:
			if node.Op != token.NEQ && node.Op != token.EQL {
				return false
			}
		case *ast.AssignStmt:
			if len(node.Rhs) != 1 {
				return false
			}
			if target := last(node.Lhs); isBlank(target) || i == 0 || r.isFailure(node.Rhs[0]) {
				o.assign, o.err = node, r.local(target)
			}
			if typed {
				o.result = r.local(node.Lhs[0])
				if o.result == nil && !isBlank(node.Lhs[0]) {
					return false
				}
			}
		case *ast.IfStmt:
			return node == o.stmt && (node.Init == nil || within(r.write, node.Init))
		case *ast.ExprStmt:
		default:
			return false
		}
		if node == o.stmt {
			break
		}
	}
	return true
}

// handles reports whether a statement deals with the write's error, and notes how.
func (r *rewrite) handles(stmt ast.Stmt) bool {
	o := &r.outcome
	switch stmt := stmt.(type) {
	case *ast.IfStmt:
		if stmt.Init != nil && stmt != o.stmt || !r.impliesFailure(stmt.Cond) || stmt.Else != nil && !r.testsFailure(stmt.Cond) {
			return false
		}
		if o.check = nil; r.testsFailure(stmt.Cond) {
			o.check, o.stops = stmt, stmt.Else == nil && r.leaves(stmt.Body.List)
		}
		return true
	case *ast.ExprStmt:
		o.stops = r.mentions(o.err, stmt) && r.asserts(stmt)
		return o.stops
	case *ast.AssignStmt:
		call, fn, _ := r.callee(stmt.Rhs[0])
		if call != nil && (fn == types.Universe.Lookup("append") || kube.ErrorUseOf(fn) == kube.Wraps) && len(call.Args) == 2 && r.isFailure(call.Args[1]) {
			o.check = nil
			return true
		}
	}
	return false
}

func (r *rewrite) asserts(stmt ast.Stmt) bool {
	expr, ok := stmt.(*ast.ExprStmt)
	if !ok {
		return false
	}
	_, fn, _ := r.callee(expr.X)
	return kube.IsAssertion(fn)
}

// isFailure reports whether expr is the write's error, perhaps wrapped or with NotFound ignored.
func (r *rewrite) isFailure(expr ast.Expr) bool {
	if call, fn, _ := r.callee(expr); call != nil && call != r.write {
		return kube.ErrorUseOf(fn) == kube.Wraps && len(call.Args) > 0 && r.isFailure(call.Args[0])
	}
	return ast.Unparen(expr) == r.write || r.outcome.err != nil && r.local(expr) == r.outcome.err
}

// impliesFailure reports whether cond is false when the error is nil.
func (r *rewrite) impliesFailure(cond ast.Expr) bool {
	if call, fn, _ := r.callee(cond); call != nil {
		return kube.ErrorUseOf(fn) == kube.TestsOther && r.isFailure(call.Args[0])
	}
	test, ok := ast.Unparen(cond).(*ast.BinaryExpr)
	switch {
	case !ok:
		return false
	case test.Op == token.LAND:
		return r.impliesFailure(test.X) || r.impliesFailure(test.Y)
	case test.Op == token.LOR:
		return r.impliesFailure(test.X) && r.impliesFailure(test.Y)
	}
	return test.Op == token.NEQ && r.isFailure(test.X) && r.Info.Types[test.Y].IsNil()
}

// testsFailure reports whether cond is true for every error, or for all but NotFound, which means a skip anyway.
func (r *rewrite) testsFailure(cond ast.Expr) bool {
	test, ok := ast.Unparen(cond).(*ast.BinaryExpr)
	if ok && test.Op == token.LAND {
		not, ok := test.Y.(*ast.UnaryExpr)
		if !ok {
			return false
		}
		call, fn, _ := r.callee(not.X)
		return kube.Name(fn) == kube.ErrorsPath+".IsNotFound" && r.isFailure(call.Args[0]) && r.testsFailure(test.X)
	}
	return ok && test.Op == token.NEQ && r.impliesFailure(test)
}

// testsSuccess reports whether cond is err == nil.
func (r *rewrite) testsSuccess(cond ast.Expr) bool {
	test, ok := cond.(*ast.BinaryExpr)
	return ok && test.Op == token.EQL && r.isFailure(test.X) && r.Info.Types[test.Y].IsNil()
}

// followsSuccess reports whether node runs only if the write succeeded.
func (r *rewrite) followsSuccess(node ast.Node) bool {
	o := &r.outcome
	return o.stops && node.Pos() > last(o.handling).End() || o.check != nil && o.check.Else != nil && within(node, o.check.Else)
}

// outerTails returns, by level, the code after the if and switch statements around the write that the retry can go on to.
func (r *rewrite) outerTails() [][]ast.Stmt {
	tails := make([][]ast.Stmt, len(r.levels)-1)
	for depth := len(tails) - 1; depth >= 0; depth-- {
		// After a branch that leaves the round, the rest is like an else, unless the retry takes over the test.
		if r.leaves(r.levels[depth+1].tail()) && r.steps[r.cut].level == r.writeStep().level {
			break
		}
		tails[depth] = r.levels[depth].tail()
	}
	return tails
}

// afterWrite returns the code of the loop's body that can run after the write. It includes the write's own statement.
func (r *rewrite) afterWrite() []ast.Node {
	return asNodes(slices.Concat([]ast.Stmt{r.outcome.stmt}, r.innermost().tail(), slices.Concat(r.outerTails()...)))
}

// laterReads returns the reads of v that can run after the write.
func (r *rewrite) laterReads(v *types.Var) []*ast.Ident {
	var reads []*ast.Ident
	for _, node := range r.afterWrite() {
		reads = append(reads, r.reads(v, node)...)
	}
	return slices.DeleteFunc(reads, func(id *ast.Ident) bool { return within(id, r.write) })
}

// returnsLike reports whether handing an error to the write's error handling does what ret does with it.
func (r *rewrite) returnsLike(ret *ast.ReturnStmt) bool {
	check := r.outcome.check
	if check == nil || len(r.outcome.handling) > 2 || !r.isPure(check.Body) {
		return false
	}
	own, ok := last(check.Body.List).(*ast.ReturnStmt)
	if !ok || len(own.Results) != len(ret.Results) || len(r.exits(check.Body)) > 1 || !r.mentions(r.outcome.err, own) {
		return false
	}
	n := len(ret.Results) - 1
	return slices.EqualFunc(own.Results[:n], ret.Results[:n], func(a, b ast.Expr) bool { return r.Text(a) == r.Text(b) })
}
