package admission

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// Guard returns the fix that denies a stale update with 409 before the handler's first check:
//
//	if rv := obj.ResourceVersion; rv != "" && rv != "0" && rv != old.ResourceVersion {
//		return a conflict
//	}
//
// It takes the place of the handler's own comparison of versions, if there is one.
// There is no fix for a plugin, whose framework may turn any error into another
// status, nor where the new object is not in a variable when the checks start.
func (h *Handler) Guard(pass *analysis.Pass) *analysis.SuggestedFix {
	e := edit.New(pass, h.Defect())
	if e == nil || h.unordered || h.Kind != Responder && h.Kind != Defaulter || len(h.VersionTests) > 1 {
		return nil
	}
	g := &guard{Handler: h, Editor: e}
	if len(h.VersionTests) == 1 {
		if g.former = h.VersionTests[0].Statement(e); g.former == nil {
			return nil
		}
	}
	if g.checks = h.Unguarded(func(c Check) bool { return c.OnContent && !c.OnVersions }); len(g.checks) == 0 && g.former == nil {
		g.checks = h.Unguarded(func(Check) bool { return true })
	}
	if !g.findPlace() {
		return nil
	}
	text := g.text()
	switch {
	case text == "":
		return nil
	case len(g.checks) == 0:
		e.ReplaceStatements(g.former.Pos(), g.former.End(), text)
	case g.after == nil:
		e.Insert(e.StartWithComments(g.before), e.Format(text, g.pos)+"\n\n"+e.Indent(g.pos))
	case g.before != nil && strings.Count(e.Between(e.EndWithComment(g.after), e.StartWithComments(g.before)), "\n") > 1:
		// The author leaves blank lines here, so the guard gets a paragraph too.
		e.Insert(e.EndWithComment(g.after), "\n\n"+e.Indent(g.pos)+e.Format(text, g.pos))
	default:
		e.InsertAfter(g.after, text)
	}
	if g.former != nil && len(g.checks) > 0 {
		e.Delete(e.StartWithComments(g.former), e.EndWithComment(g.former))
	}
	if g.former != nil && e.Orphans(g.former, g.object.variable, g.stored.variable) {
		return nil
	}
	return e.Fix("Deny a stale update with 409 Conflict")
}

// A guard is the fix in the making.
type guard struct {
	*Handler
	*edit.Editor
	checks []Check     // those that it must precede
	former *ast.IfStmt // the handler's own comparison

	after, before  ast.Stmt // its neighbours; one may be nil
	pos            token.Pos
	object, stored holder // stored has no variable if the guard must decode the old object itself
}

// findPlace looks for a place where both objects are at hand, or else one where the new one is.
func (g *guard) findPlace() bool {
	for _, g.stored = range append(g.holdersOf(g.old), holder{}) {
		for _, g.object = range g.news {
			later := g.object
			if g.stored.filled != nil && (later.filled == nil || later.filled.Pos() < g.stored.filled.Pos()) {
				later = g.stored
			}
			if g.placeAfter(later.filled) && g.canUse(g.object) && (g.stored.variable == nil || g.canUse(g.stored)) {
				return true
			}
		}
	}
	return false
}

// placeAfter picks the place after a decode, its error check and any early answers. A nil decode stands for the function's start.
func (g *guard) placeAfter(decode ir.Instruction) bool {
	if len(g.checks) == 0 {
		g.before, g.pos = g.former, g.former.Pos()
		return decode == nil || decode.Pos() < g.pos
	}
	first := g.checks[0].Return.Pos()
	g.after, g.before = nil, nil
	list := bodyOf(g.Func.Syntax()).List
	if decode != nil {
		if g.after, list = g.Statement(decode.Source()); g.after == nil || first < g.after.End() {
			return false
		}
		list = list[slices.Index(list, g.after)+1:]
	}
	mustTestError := is[*ast.AssignStmt](g.after) && canFail(decode)
	for _, stmt := range list {
		if first < stmt.End() || stmt == g.former {
			break
		}
		if Returns(stmt) {
			g.after, mustTestError = stmt, false
		}
	}
	if i := slices.Index(list, g.after) + 1; i < len(list) {
		g.before, g.pos = list[i], list[i].Pos()
	} else {
		g.pos = g.after.End()
	}
	return !mustTestError
}

func bodyOf(fn ast.Node) *ast.BlockStmt {
	if literal, ok := fn.(*ast.FuncLit); ok {
		return literal.Body
	}
	return fn.(*ast.FuncDecl).Body
}

func canFail(decode ir.Instruction) bool {
	t := decode.(ir.Value).Type()
	return is[*types.Tuple](t) || kube.IsError(t)
}

// canUse reports whether the guard can read the version in a variable, and every stale update that meets a check fills it.
func (g *guard) canUse(object holder) bool {
	if g.Lookup(object.variable.Name(), g.pos) != object.variable || kube.Method(object.variable.Type(), "GetResourceVersion") == nil {
		return false
	}
	if object.filled == nil {
		return true
	}
	unfilled := g.eval.stalePaths(g.eval.IR.Blocks[0], object.filled.Block())
	targets := map[*ir.BasicBlock]bool{g.blockAtPlace(): true}
	for _, check := range g.checks {
		targets[check.block] = true
	}
	return !slices.ContainsFunc(unfilled, func(block *ir.BasicBlock) bool { return targets[block] && block != object.filled.Block() })
}

// blockAtPlace returns the first block that runs code from after the guard, or nil if its list of statements ends there.
func (g *guard) blockAtPlace() *ir.BasicBlock {
	if g.before == nil {
		return nil
	}
	_, list := g.Statement(g.before)
	var first *ir.BasicBlock
	for instr := range g.Func.Instructions() {
		source := instr.Source()
		if source == nil || is[*ir.Phi](instr) || is[*ir.Alloc](instr) || source.Pos() < g.pos || list[len(list)-1].End() < source.End() {
			continue
		}
		if first == nil || instr.Block().Dominates(first) {
			first = instr.Block()
		}
	}
	return first
}

// seesOnlyUpdates reports whether no other operation gets as far as the guard.
func (g *guard) seesOnlyUpdates() bool {
	block := g.blockAtPlace()
	if block == nil && g.stored.filled != nil {
		block = g.stored.filled.Block()
	} else if block == nil {
		return false
	}
	cases := g.eval.reach[block.Index].cases
	if len(g.Callers) > 0 {
		cases &= g.Cases
	}
	return !cases.Has(Create | other)
}

// formerComments returns the comments of the handler's own comparison, which the guard takes over.
func (g *guard) formerComments() (above, within string) {
	if g.former == nil {
		return "", ""
	}
	if len(g.checks) > 0 {
		return g.Comments(g.StartWithComments(g.former), g.former.Pos()), g.Comments(g.former.Pos(), g.EndWithComment(g.former))
	}
	return "", g.Comments(g.former.Pos(), g.former.End())
}

func lines(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), "\n")
}
