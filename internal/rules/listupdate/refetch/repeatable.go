package refetch

import (
	"go/ast"
	"go/types"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// insideIsRepeatable requires that an attempt changes nothing but the fresh item and its own variables.
func (r *rewrite) insideIsRepeatable() bool {
	for _, s := range r.steps {
		if s.role == stays {
			continue
		}
		set := r.effects.Of(r.insideNodes(s)...)
		if set.Unknown || s.role == moved && s.fork != nil && s.fork.tangled() {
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
