package refetch

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/ctrlvet/ctrlvet/analyzers/internal/flow"
	"github.com/ctrlvet/ctrlvet/analyzers/internal/kube"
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
	return r.insideIsRepeatable() && r.outsideIsIndependent() && r.findResumption() && r.findRefreshed() && r.localsStayCurrent()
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

// insideIsRepeatable requires that an attempt changes nothing but the fresh item and its own variables.
func (r *rewrite) insideIsRepeatable() bool {
	for _, s := range r.steps {
		if s.role == stays {
			continue
		}
		set := r.effects.Of(r.insideNodes(s)...)
		if set.Unknown || s.role == moved && s.fork != nil && s.fork.tangled {
			return false
		}
		for _, v := range set.Written() {
			if !r.owns(v) && !declaredIn(v, r.body) && !r.isScratchError(v) {
				return false
			}
		}
	}
	return true
}

// insideNodes returns the code of a step that the retry runs, without the write itself.
func (r *rewrite) insideNodes(s *step) []ast.Node {
	if s.role == moved {
		return r.allNodes(s)
	}
	return r.nodes(s)
}

// isScratchError reports whether v is an error variable that does not gather errors.
func (r *rewrite) isScratchError(v *types.Var) bool {
	return kube.IsError(v.Type()) && !contains(r.body, func(assign *ast.AssignStmt) bool {
		return slices.ContainsFunc(assign.Lhs, func(e ast.Expr) bool { return r.local(e) == v }) && r.mentions(v, asNodes(assign.Rhs)...)
	}) && (v == r.outcome.err || len(r.laterReads(v)) == 0)
}

// outsideIsIndependent requires that what runs before the retry acts on nothing
// that may be out of date, and changes nothing that a repeated step looks at.
func (r *rewrite) outsideIsIndependent() bool {
	var inside []ast.Node
	for _, s := range r.steps[:r.cut] {
		nodes := r.nodes(s)
		if s.role != stays {
			inside = append(inside, nodes...)
			continue
		}
		set := r.effects.Of(nodes...)
		changed := set.Written()
		if set.Unknown {
			changed = append(changed, slices.DeleteFunc(r.locals(nodes...), func(v *types.Var) bool { return kube.IsContext(v.Type()) || isBasic(v.Type()) })...)
		}
		if s.derived && set.Unknown || slices.ContainsFunc(changed, func(v *types.Var) bool {
			if r.owns(v) || r.isScratchError(v) {
				return false
			}
			return s.derived && !declaredIn(v, r.body) || r.mentions(v, inside...)
		}) {
			return false
		}
	}
	return true
}

// findResumption works out where the loop goes on when the fresh item fails a test.
func (r *rewrite) findResumption() bool {
	outermost, innermost := -1, -1
	for _, s := range r.steps {
		if s.fork != nil && s.role != stays {
			if innermost = s.level; outermost < 0 {
				outermost = s.level
			}
		}
	}
	for depth, tail := range r.outerTails() {
		switch {
		case len(tail) == 0:
		case depth <= outermost:
			r.resumes = true
		case depth <= innermost || r.resumes:
			return false // it would need a flag of its own
		}
	}
	return !r.resumes || !slices.ContainsFunc(r.steps, func(s *step) bool {
		// What follows may count on one of the branches having run.
		return s.fork != nil && s.role == repeated && !r.continues(last(s.fork.instead)) &&
			(s.fork.tangled || !r.isPure(asNodes(s.fork.instead)...) || len(s.fork.instead) > 0 && len(r.exits(blockOf(s.fork.instead))) > 0)
	})
}

// findRefreshed finds the view that later code looks at, which must then hold what was written.
func (r *rewrite) findRefreshed() bool {
	it := &r.item
	written := last(it.views)
	used := false
	for _, use := range r.dataUses(r.afterWrite()...) {
		switch o := &r.outcome; {
		case within(use, r.write), o.assign != nil && slices.Contains(o.assign.Lhs, use):
		case o.result != nil && r.local(use) == o.result && !r.resumes && r.followsSuccess(use): // it holds the write's result
		case it.shares(r.viewOf(use), written):
			used = true
		case !r.isLogged(use):
			return false
		}
	}
	inList := !slices.ContainsFunc(it.views, func(v *view) bool { return v.copied })
	if r.list.usedLater = r.list.usedLater || slices.ContainsFunc(r.afterWrite(), r.usesOtherItems); r.list.usedLater {
		if inList {
			used = true
		} else if r.viaHelper() || r.changesList() {
			return false
		}
	}
	if !used {
		return true
	}
	r.refreshed = r.listed
	r.repoints = inList && r.list.call.API.Style == kube.Cache
	if r.repoints && (len(it.views) > 1 || r.listed.variable == nil || r.list.usedLater) {
		return false
	}
	return it.shares(r.listed, written) && !r.isSentAgain()
}

// changesList reports whether the loop changes memory that a copy of the item shares with the list.
func (r *rewrite) changesList() bool {
	return slices.ContainsFunc(r.steps, func(s *step) bool {
		return slices.ContainsFunc(r.list.vars, r.effects.Of(r.nodes(s)...).Writes)
	})
}

// isSentAgain reports whether a later write takes the item, although this one does not give it its new version.
func (r *rewrite) isSentAgain() bool {
	return r.request.typed && r.outcome.result == nil && slices.ContainsFunc(r.send.Call.In.Sends(), func(other flow.Send) bool {
		call := other.Call.Syntax()
		return call != nil && call != r.write && len(r.dataUses(call)) > 0 &&
			slices.ContainsFunc(r.afterWrite(), func(n ast.Node) bool { return within(call, n) })
	})
}

// localsStayCurrent requires that code after the write reads no variable that only the retry has the right value of.
func (r *rewrite) localsStayCurrent() bool {
	for _, s := range r.steps[:len(r.steps)-1] {
		for _, v := range r.effects.Of(r.insideNodes(s)...).Written() {
			if r.isReplacedByWrite(v) || slices.Contains(r.list.vars, v) {
				continue
			}
			if r.isDeclaredInside(v) && slices.ContainsFunc(r.afterWrite(), func(n ast.Node) bool {
				return contains(n, func(id *ast.Ident) bool {
					return r.Info.Uses[id] == v && !within(id, r.write) && !r.namesItemAfterWrite(id)
				})
			}) {
				return false
			}
			for _, read := range r.laterReads(v) {
				if r.item.viewNamed(v) == nil && (s.role == moved || r.derived[v] && !r.isLogged(read)) {
					return false
				}
			}
		}
	}
	return true
}

// isReplacedByWrite reports whether all later reads of v see a result of the write.
func (r *rewrite) isReplacedByWrite(v *types.Var) bool {
	return v == r.outcome.err && !slices.ContainsFunc(r.laterReads(v), func(id *ast.Ident) bool { return id.Pos() > r.innermost().close })
}

// start returns where the retry goes.
func (r *rewrite) start() token.Pos { return r.steps[r.cut].stmt.Pos() }
