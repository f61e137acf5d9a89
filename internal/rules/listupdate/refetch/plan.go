package refetch

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A role says on which side of the retry a step runs.
type role uint8

const (
	stays    role = iota // outside, on the listed item
	repeated             // outside, which spares most items the Get, and again inside
	moved                // inside only
)

// A plan divides the loop's body between the retry and the code around it.
type plan struct {
	cut     int                 // this step and all after it are replaced by the retry
	derived map[*types.Var]bool // the variables that would differ for a fresh item
	listed  *view               // names the item outside the retry
	// refreshed is the view that the fresh object is stored in, if code after the write looks at the item.
	refreshed *view
	repoints  bool // it points into a cache, so it gets a new pointer and not new content
	// resumes is set if code after an if or switch around the write also runs for items that fail its test.
	resumes bool
}

func (r *rewrite) makePlan() bool {
	if !r.findDerived() {
		return false
	}
	r.cut = slices.IndexFunc(r.steps, func(s *step) bool { return s == r.writeStep() || r.changesItem(s) })
	for cut := -1; cut != r.cut; {
		r.lowerCut(r.cut)
		cut = r.cut
		r.assignRoles()
		r.findListed()
		r.lowerCutToUnused()
	}
	return r.insideIsRepeatable() && r.outsideIsIndependent() && r.skipsDropNoWork() &&
		r.findResumption() && r.findRefreshed() && r.localsStayCurrent()
}

// findDerived marks the steps and variables that depend on the content of the item.
func (r *rewrite) findDerived() bool {
	r.derived = map[*types.Var]bool{}
	for _, s := range r.steps {
		nodes := r.nodes(s)
		if r.item.definedBy(s) != nil {
			continue
		}
		if slices.ContainsFunc(nodes, r.replacesItem) || slices.ContainsFunc(nodes, r.usesOtherItems) {
			return false
		}
		s.derived = len(r.dataUses(nodes...)) > 0 || r.readsDerived(nodes...)
		for _, v := range r.effects.Of(nodes...).Written() {
			if s.derived && r.item.viewNamed(v) == nil && !slices.Contains(r.list.vars, v) {
				r.derived[v] = true
			}
		}
	}
	return !slices.ContainsFunc(r.item.copies, func(v *types.Var) bool { return !r.derived[v] })
}

func (r *rewrite) readsDerived(nodes ...ast.Node) bool {
	return slices.ContainsFunc(r.locals(nodes...), func(v *types.Var) bool { return r.derived[v] })
}

// usesOtherItems reports whether node looks at the list beyond this round's item.
func (r *rewrite) usesOtherItems(node ast.Node) (uses bool) {
	ast.Inspect(node, func(n ast.Node) bool {
		if id, ok := n.(*ast.Ident); ok && slices.Contains(r.list.vars, r.local(id)) && !r.onlyCounts(id) {
			uses = true
		}
		return r.viewOf(n) == nil
	})
	return uses
}

// lowerCut puts the cut before the statement that step i is part of.
func (r *rewrite) lowerCut(i int) {
	for r.cut = i; !r.steps[r.cut].from.IsValid(); {
		r.cut--
	}
}

// assignRoles works back from the write, taking into the retry what the steps in it need.
func (r *rewrite) assignRoles() {
	needed := map[*types.Var]bool{}  // read inside
	written := map[*types.Var]bool{} // changed inside, so each attempt must start it afresh
	for i, s := range slices.Backward(r.steps) {
		nodes := r.nodes(s)
		set := r.effects.Of(nodes...)
		switch {
		case i >= r.cut:
			s.role, nodes = moved, r.allNodes(s)
			set = r.effects.Of(nodes...)
		case r.item.definedBy(s) != nil:
			s.role = stays
			continue
		case s.derived && (s.fork != nil || len(r.exits(s.stmt)) > 0 || s.guard != nil):
			s.role = repeated
		case slices.ContainsFunc(set.Written(), func(v *types.Var) bool {
			return needed[v] && r.derived[v] || written[v] && !kube.IsError(v.Type())
		}):
			s.role = repeated
			if s.fork == nil && len(r.exits(s.stmt)) == 0 && !slices.ContainsFunc(set.Written(), func(v *types.Var) bool { return r.isUsedOutside(v, s) }) {
				s.role = moved
			}
		default:
			s.role = stays
			continue
		}
		for _, v := range r.locals(nodes...) {
			needed[v] = true
		}
		for _, v := range set.Written() {
			written[v] = true
		}
	}
}

// findListed picks the name by which the retry refers to the listed item, and moves the later views into the retry.
func (r *rewrite) findListed() {
	views := r.item.views
	n := len(views)
	for ; n > 1 && views[n-1].def != nil; n-- {
		v := views[n-1]
		if v.def.role != moved && (!v.deep || r.isUsedOutside(v.variable, v.def)) {
			break
		}
		v.def.role = moved
	}
	r.listed = views[n-1]
	for r.cut > 0 && r.steps[r.cut-1].role == moved && r.steps[r.cut-1].fork == nil {
		r.cut--
	}
}

// isInside reports whether node is in the code that the retry takes over.
func (r *rewrite) isInside(node ast.Node) bool {
	return slices.ContainsFunc(r.steps, func(s *step) bool {
		return s.role == moved && slices.ContainsFunc(r.allNodes(s), func(n ast.Node) bool { return within(node, n) })
	})
}

func (r *rewrite) isDeclaredInside(v *types.Var) bool {
	return r.isInside(&ast.Ident{NamePos: v.Pos(), Name: v.Name()})
}

// isUsedOutside reports whether code that follows a step, and is not moved, uses v.
func (r *rewrite) isUsedOutside(v *types.Var, after *step) bool {
	return !declaredIn(v, r.body) || contains(r.body, func(id *ast.Ident) bool {
		return r.Info.Uses[id] == v && id.Pos() >= after.stmt.End() && !r.isInside(id) && !r.namesItemAfterWrite(id)
	})
}

// namesItemAfterWrite reports whether a use of a view, in the write's own block, would do as well with any other view.
func (r *rewrite) namesItemAfterWrite(use *ast.Ident) bool {
	return r.viewOf(use) != nil && r.write.End() <= use.Pos() && use.Pos() < r.innermost().close && r.onlyIdentifies(use) && !r.feedsOtherWrite(use)
}

// lowerCutToUnused moves a step whose variable would be left without a use, and so all steps after it.
func (r *rewrite) lowerCutToUnused() {
	for i, s := range r.steps[:r.cut] {
		for v := range r.effects.Of(r.nodes(s)...).Assigns {
			if s.role != moved && v.Name() != "_" && declaredIn(v, s.stmt) && v.Parent().Contains(r.write.Pos()) && r.isOrphaned(v) {
				r.cut = i
				return
			}
		}
	}
}

// isOrphaned reports whether the fix would take away the last use of a variable that is declared outside the retry.
func (r *rewrite) isOrphaned(v *types.Var) bool {
	if view := r.item.viewNamed(v); view != nil || v == r.item.index {
		return false
	}
	redeclared := slices.ContainsFunc(r.steps, func(s *step) bool {
		return s.role == repeated && slices.ContainsFunc(r.nodes(s), func(n ast.Node) bool { return declaredIn(v, n) })
	})
	return redeclared && !slices.ContainsFunc(r.reads(v, r.body), func(id *ast.Ident) bool { return !r.isInside(id) && !r.feedsOtherWrite(id) })
}

// feedsOtherWrite reports whether node is in a branch with another write, whose own fix may take it away.
func (r *rewrite) feedsOtherWrite(node ast.Node) bool {
	_, block := r.Statement(node)
	return slices.ContainsFunc(r.send.Call.In.Sends(), func(other flow.Send) bool {
		call := other.Call.Syntax()
		return call != nil && call != r.write && !within(r.write, blockOf(block)) && within(call, blockOf(block))
	})
}

func blockOf(list []ast.Stmt) ast.Node {
	return &ast.BlockStmt{Lbrace: list[0].Pos(), List: list, Rbrace: last(list).End() - 1}
}

// filtersInside reports whether only the retry can tell that an item needs no write, so that each one costs a Get.
func (r *rewrite) filtersInside() bool {
	return r.viaHelper() || slices.ContainsFunc(r.steps[r.cut:len(r.steps)-1], func(s *step) bool {
		return s.derived && (s.fork != nil || slices.ContainsFunc(r.exits(s.stmt), r.continues))
	})
}

// start returns where the retry goes.
func (r *rewrite) start() token.Pos { return r.steps[r.cut].stmt.Pos() }
