package refetch

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// copiesInPlace reports whether stmt is item = item.DeepCopy(), which a fresh object has no need of.
func (c *closure) copiesInPlace(stmt ast.Stmt) bool {
	assign, ok := stmt.(*ast.AssignStmt)
	if !ok || len(assign.Lhs) != 1 || c.refreshed != nil && !c.repoints || c.viewOf(assign.Lhs[0]) != last(c.item.views) {
		return false
	}
	source, _ := c.sourceOf(assign.Rhs[0])
	return c.viewOf(source) == last(c.item.views)
}

// patches returns what makes code of the loop fit for the closure.
func (c *closure) patches(s *step, nodes ...ast.Node) []patch {
	patches := c.renamings(c.subject, nodes...)
	for _, node := range nodes {
		for _, exit := range c.exits(node) {
			patches = append(patches, replacing(exit, c.exit(exit, s)))
		}
		for n := range ast.Preorder(node) {
			if id, ok := n.(*ast.Ident); ok && c.isUnused(id) {
				patches = append(patches, replacing(id, "_"))
			}
		}
	}
	return patches
}

// isUnused reports whether id declares a variable that only code outside the retry reads.
func (c *closure) isUnused(id *ast.Ident) bool {
	v, ok := c.Info.Defs[id].(*types.Var)
	if !ok || v.Kind() != types.LocalVar {
		return false
	}
	if slices.ContainsFunc(c.code, func(n ast.Node) bool { return len(c.reads(v, n)) > 0 }) {
		return false
	}
	c.failed = c.failed || c.mentions(v, c.code...) // which would then assign the variable outside
	return true
}

// exit returns what the closure does in the place of a statement that leaves the loop's round.
func (c *closure) exit(stmt ast.Stmt, s *step) string {
	if c.continues(stmt) {
		c.failed = c.failed || c.orphansLabel(stmt.(*ast.BranchStmt))
		return c.skip("nil")
	}
	// The listed item got past a repeated step, so without the fix this one would have ended in a conflict.
	if ret, ok := stmt.(*ast.ReturnStmt); ok && c.returnsError(ret) && (s.role == repeated || c.returnsLike(ret)) {
		err := last(ret.Results)
		return "return " + c.patched(err.Pos(), err.End(), c.renamings(c.subject, err))
	}
	c.failed = true
	return ""
}

// orphansLabel reports whether the label of a branch has no use outside the retry.
func (c *closure) orphansLabel(branch *ast.BranchStmt) bool {
	return branch.Label != nil && all(asNodes(edit.Uses(c.Info, c.body, c.Info.Uses[branch.Label])), c.isInside)
}

// returnsError reports whether the last result of ret is an error that is not nil.
func (c *closure) returnsError(ret *ast.ReturnStmt) bool {
	if len(ret.Results) == 0 || !kube.IsError(c.Info.TypeOf(last(ret.Results))) {
		return false
	}
	if _, fn, _ := c.callee(last(ret.Results)); kube.MakesError(fn) {
		return true
	}
	check, ok := c.Enclosing(ret)[2].(*ast.IfStmt)
	return ok && within(ret, check.Body) && c.mentions(c.testedError(check.Cond), last(ret.Results))
}

// testedError returns err if cond is err != nil.
func (r *rewrite) testedError(cond ast.Expr) *types.Var {
	if test, ok := cond.(*ast.BinaryExpr); ok && test.Op == token.NEQ && kube.IsError(r.Info.TypeOf(test.X)) && r.Info.Types[test.Y].IsNil() {
		return r.local(test.X)
	}
	return nil
}

// addStatement adds a statement to the closure's outermost block, into which the blocks on the route are flattened.
func (c *closure) addStatement(stmt ast.Stmt, s *step) {
	patches := c.patches(s, stmt)
	declares := func(id *ast.Ident) (isNew bool) {
		v := c.local(id)
		if v == nil || c.isUnused(id) {
			return false
		}
		earlier := c.declared[id.Name]
		c.failed = c.failed || earlier != nil && !types.Identical(earlier, v.Type()) || c.item.viewNamed(v) != nil
		c.declared[id.Name] = v.Type()
		return earlier == nil
	}
	switch stmt := stmt.(type) {
	case *ast.AssignStmt:
		anyNew := stmt.Tok != token.DEFINE
		for _, target := range stmt.Lhs {
			anyNew = stmt.Tok == token.DEFINE && declares(target.(*ast.Ident)) || anyNew
		}
		if !anyNew {
			patches = append(patches, patch{stmt.TokPos, stmt.TokPos + 2, "="})
		}
	case *ast.DeclStmt:
		c.failed = c.failed || contains(stmt, func(spec ast.Spec) bool {
			value, ok := spec.(*ast.ValueSpec)
			return !ok || slices.ContainsFunc(value.Names, func(id *ast.Ident) bool { return c.local(id) != nil && !c.isUnused(id) && !declares(id) })
		})
	}
	c.printf("\n%s", c.patched(stmt.Pos(), stmt.End(), patches))
	if s.role == moved && slices.Index(c.steps, s) < c.cut {
		c.printf("%s", c.Between(stmt.End(), c.EndWithComment(stmt)))
	}
}

// addGuard adds the test of a guard without its logging, which the listed item was there for.
func (c *closure) addGuard(s *step) {
	exit := last(s.guard.Body.List)
	var ending string
	switch err := c.testedError(s.guard.Cond); {
	case err != nil && s.role == repeated:
		ending = "return " + err.Name() // to drop it would hide a failure that the first run did not have
	case len(c.exits(s.guard.Body)) == 1 && len(c.exits(exit)) == 1:
		ending = c.exit(exit, s)
		if ret, ok := exit.(*ast.ReturnStmt); ok && s.role == repeated {
			c.failed = c.failed || slices.ContainsFunc(c.locals(ret), func(v *types.Var) bool { return declaredIn(v, s.stmt) || c.derived[v] }) || !c.isPure(ret)
		}
	case s.role == moved:
		c.addStatement(s.stmt, s)
		return
	default:
		c.failed = true
	}
	c.addTest(s, s.guard.Init, c.condition(s.guard.Cond, c.patches(s, s.guard.Cond)), ending)
}

func (c *closure) addFork(s *step) {
	f := s.fork
	ending, skips := "return nil", c.continues(last(f.instead))
	if skips {
		ending = c.skip("nil")
	}
	if s.role == moved && f.open.IsValid() {
		patches := c.patches(s, asNodes(f.instead)...)
		if instead := strings.TrimSpace(c.patched(f.open, f.close, patches)); c.leaves(f.instead) {
			ending = instead
		} else if instead != "" {
			ending = instead + "\n" + ending
		}
	}
	if f.implied && ending == "return nil" && !c.forkEndsOtherwise(s) {
		return
	}
	init := f.init
	if init != nil && slices.ContainsFunc(c.steps, func(later *step) bool {
		return later.role != stays && later != s && slices.ContainsFunc(c.locals(c.insideNodes(later)...), func(v *types.Var) bool { return declaredIn(v, f.init) })
	}) {
		c.addStatement(init, s)
		init = nil
	}
	c.addTest(s, init, c.missing(f, c.patches(s, c.nodes(s)...)), ending)
}

// forkEndsOtherwise reports whether the default case of a switch does more than miss the write.
func (c *closure) forkEndsOtherwise(s *step) bool {
	return slices.ContainsFunc(c.steps, func(own *step) bool {
		return own.stmt == s.stmt && own.fork.toWrite && len(own.fork.instead) > 0 && (s.role == moved || c.skipped != "")
	})
}

func (c *closure) addTest(s *step, init ast.Stmt, test condition, ending string) {
	if c.changesItem(s) { // a change would be easy to overlook among other tests
		c.flush()
		defer c.flush()
	}
	if init == nil {
		c.endIf(test, ending)
		return
	}
	if assign, ok := init.(*ast.AssignStmt); ok && assign.Tok == token.DEFINE && all(assign.Lhs, func(target ast.Expr) bool {
		return isBlank(target) || c.isUnused(target.(*ast.Ident))
	}) && c.isPure(asNodes(assign.Rhs)...) {
		c.endIf(test, ending)
		return
	}
	c.printf("\nif %s; %s {\n%s\n}", c.patched(init.Pos(), init.End(), c.patches(s, init)), test.text, ending)
}

// addWrite adds the write, and hands its results to the loop.
func (c *closure) addWrite() {
	patches := c.renamings(c.subject, c.write)
	if source, deep := c.sourceOf(c.request.object); deep && c.viewOf(source) != nil && c.refreshed == nil {
		patches = append(patches, replacing(c.request.object, c.subject.address())) // a fresh object needs no copy
	}
	write := c.patched(c.write.Pos(), c.write.End(), patches)
	var onSuccess []string
	results := c.err
	if c.request.typed {
		result := "_"
		if c.outcome.result != nil || c.refreshed != nil {
			result = c.FreshName(c.start(), "result", "written")
		}
		if kept := c.outcome.result; kept != nil {
			onSuccess = append(onSuccess, kept.Name()+" = "+result)
			c.failed = c.failed || c.declared[kept.Name()] != nil
		} else if c.refreshed != nil {
			onSuccess = append(onSuccess, c.store(result))
		}
		results = result + ", " + c.err
	}
	if c.updated != "" {
		onSuccess = append(onSuccess, c.updated+" = true")
	}
	earlier := c.declared[c.err]
	c.failed = c.failed || earlier != nil && !kube.IsError(earlier)
	switch {
	case onSuccess == nil && results == c.err:
		c.printf("\nreturn %s", write)
	case onSuccess == nil:
		c.printf("\n%s = %s\nreturn %s", results, write, c.err)
	case results == c.err || results[0] == '_':
		c.printf("\nif %s := %s; %s != nil {\nreturn %[3]s\n}\n%s\nreturn nil", results, write, c.err, strings.Join(onSuccess, "\n"))
	default:
		c.printf("\n%s := %s\nif %s != nil {\nreturn %[3]s\n}\n%s\nreturn nil", results, write, c.err, strings.Join(onSuccess, "\n"))
	}
}
