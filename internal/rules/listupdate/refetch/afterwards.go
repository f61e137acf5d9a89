package refetch

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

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
			(s.fork.tangled() || !r.isPure(asNodes(s.fork.instead)...) || len(s.fork.instead) > 0 && len(r.exits(blockOf(s.fork.instead))) > 0)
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
