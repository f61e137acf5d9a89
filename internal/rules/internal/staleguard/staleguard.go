// Package staleguard builds the fix that webhookconflict and webhookbypass share. It denies a stale update with 409
// before the handler's first check:
//
//	if rv := obj.ResourceVersion; rv != "" && rv != "0" && rv != old.ResourceVersion {
//		return a conflict
//	}
//
// The handler's own comparison of versions is deleted if it lets requests past the checks. One that denies stays.
package staleguard

import (
	"cmp"
	"errors"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/effect"
	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/model/admission"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// A guard is the fix in the making.
type guard struct {
	*admission.Handler
	*rewrite.Rewriter
	signature *ast.FuncType
	body      *ast.BlockStmt
	checks    []admission.Check // those that it must precede
	limit     token.Pos         // the first of them, or the handler's own comparison

	at             rewrite.Point
	block          *ir.BasicBlock // which every request passes that gets there
	pos            token.Pos
	decode         ir.Instruction   // the last one before it; nil if the objects are parameters
	object, stored admission.Holder // stored has no variable if the guard must decode the old object itself
}

// Fix returns the fix for a mutating handler.
func Fix(h *admission.Handler) rewrite.Fixer {
	return func(w *rewrite.Rewriter) (string, error) {
		if h.Kind == admission.Writer {
			return "", errors.New("the handler writes its own HTTP answers, in a way that the fix cannot repeat")
		} else if h.Kind != admission.Responder && h.Kind != admission.Defaulter {
			return "", errors.New("the project's own framework may turn a conflict into another status")
		} else if len(h.VersionTests) > 1 {
			return "", errors.New("the handler compares the versions in several places")
		}
		g := &guard{Handler: h, Rewriter: w}
		switch fn := h.Func.Syntax().(type) {
		case *ast.FuncDecl:
			g.signature, g.body = fn.Type, fn.Body
		case *ast.FuncLit:
			g.signature, g.body = fn.Type, fn.Body
		}
		if g.checks = h.Unguarded(func(c admission.Check) bool { return c.OnContent || c.OnVersions }); len(g.checks) == 0 && len(h.VersionTests) == 0 {
			g.checks = h.Unguarded(func(admission.Check) bool { return true })
		}
		if g.limit = g.body.End(); len(g.checks) > 0 {
			g.limit = g.checks[0].At.Pos()
		}
		var bypassErr error
		if len(h.VersionTests) == 1 && h.VersionTests[0].Bypasses {
			g.limit, bypassErr = min(g.limit, h.VersionTests[0].At.Pos()), DeleteBypass(w, h, h.VersionTests[0])
		}
		if err := cmp.Or(bypassErr, g.findPlace()); err != nil {
			return "", err
		}
		text := g.text()
		if text == "" {
			return "", errors.New("the request is not at hand, or the handler returns a type that the fix cannot build")
		}
		return "Deny a stale update with 409 Conflict", w.AddExit(g.at, text)
	}
}

// DeleteBypass removes `if versions differ { allow }`.
func DeleteBypass(w *rewrite.Rewriter, h *admission.Handler, test admission.VersionTest) error {
	stmt, _ := w.Statement(test.At)
	branch, ok := stmt.(*ast.IfStmt)
	if !ok || branch.Else != nil || !test.MustDiffer(branch.Cond, true) || !w.OnlyReturns(branch.Body.List) {
		return errors.New("the comparison is not the test of an if statement that only logs and returns")
	}
	ret := edit.Last(branch.Body.List).(*ast.ReturnStmt)
	last, ok := edit.Last(w.Body(ret).List).(*ast.ReturnStmt)
	isUsualAnswer := ok && w.Text(last) == w.Text(ret) && w.MeansTheSameAt(ret, last.Pos()) && !h.AllowsBetween(ret, last)
	if !isUsualAnswer && !h.OnlyAllows(ret) {
		return w.Refuse(ret, "can deny a request that the other checks may allow")
	}
	return w.Delete(branch, w.Effects(branch).Without(branch.Body))
}

// findPlace looks for a place where both objects are at hand with their versions, or else one where the new one is.
func (g *guard) findPlace() error {
	refusal := errors.New("no variable is known to hold the new object before the first check")
	news, olds := g.Holders()
	first := g.firstBlocks()
	for _, g.stored = range append(olds, admission.Holder{}) {
		for _, g.object = range news {
			g.decode = g.object.Filled
			if g.stored.Filled != nil && (g.decode == nil || g.decode.Pos() < g.stored.Filled.Pos()) {
				g.decode = g.stored.Filled
			}
			// The last place is after the early answers, which then stay as they are.
			for _, at := range slices.Backward(g.placesAfter(g.decode)) {
				if g.moveTo(at, first); !g.canUse(g.object) || g.stored.Var != nil && !g.canUse(g.stored) {
					continue
				}
				changer := cmp.Or(g.versionChanger(g.object), g.versionChanger(g.stored))
				if changer == nil {
					return nil
				}
				refusal = g.Refuse(changer, "may change a resourceVersion before the guard can compare it")
			}
		}
	}
	return refusal
}

// placesAfter returns the places after a decode with its error check, and after each early answer. A nil decode stands for the function's start.
func (g *guard) placesAfter(decode ir.Instruction) (places []rewrite.Point) {
	list := g.body.List
	if decode == nil {
		places = append(places, rewrite.Before(list[0]))
	} else {
		stmt, _ := g.Statement(decode.Source())
		if stmt == nil || g.limit < stmt.End() {
			return nil
		}
		if list = g.Following(stmt); !is.A[*ast.AssignStmt](stmt) || !canFail(decode) {
			places = append(places, rewrite.After(stmt))
		}
	}
	for _, stmt := range list {
		if g.limit < stmt.End() {
			break
		} else if edit.Returns(stmt) {
			places = append(places, rewrite.After(stmt))
		}
	}
	return places
}

func (g *guard) moveTo(at rewrite.Point, first map[ast.Node]*ir.BasicBlock) {
	g.at, g.pos, g.block = at, at.Pos(), g.Func.IR.Blocks[0]
	if g.decode != nil {
		g.block = g.decode.Block()
	}
	if next := g.Next(at); next != nil {
		for g.pos = next.Pos(); next != nil && first[next] == nil; { // a declaration has no code
			next = g.Next(rewrite.After(next))
		}
		g.block = cmp.Or(first[next], g.block)
	}
}

func canFail(decode ir.Instruction) bool {
	t := decode.(ir.Value).Type()
	return is.A[*types.Tuple](t) || kube.IsError(t)
}

// canUse reports whether the guard can read the version in a variable.
func (g *guard) canUse(object admission.Holder) bool {
	return g.Lookup(object.Var.Name(), g.pos) == object.Var && kube.Method(object.Var.Type(), "GetResourceVersion") != nil &&
		g.IsFilledAt(object, g.block, g.checks)
}

// versionChanger returns code that may leave a holder with another version than the request's when the guard runs, or nil.
func (g *guard) versionChanger(object admission.Holder) ast.Node {
	if object.Var == nil {
		return nil
	}
	version := effect.ObjectIn(object.Var).Plus(effect.FieldPath(kube.ResourceVersion))
	all := g.OnTheWay(g.body.Pos(), g.at)
	if object.Filled == nil {
		return all.Writing(version)
	}
	source := object.Filled.Source()
	call, isCall := source.(*ast.CallExpr)
	if !isCall { // an assertion, of an object that may have been changed under its old name
		return all.Without(g.Parent(source)).Writing(version)
	}
	return cmp.Or(g.Effects(call).Without(call.Fun).Without(edit.Nodes(call.Args)...).SettingVersion(), g.OnTheWay(call.End(), g.at).Writing(version))
}

// firstBlocks returns the block in which each piece of the handler's syntax starts to run.
func (g *guard) firstBlocks() map[ast.Node]*ir.BasicBlock {
	first := map[ast.Node]*ir.BasicBlock{}
	for instr := range g.Func.Instructions() {
		for node := instr.Source(); node != nil && first[node] == nil && !is.A[*ir.Phi](instr) && !is.A[*ir.Alloc](instr); node = g.Parent(node) {
			first[node] = instr.Block()
		}
	}
	return first
}
