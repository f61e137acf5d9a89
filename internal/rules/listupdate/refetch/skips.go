package refetch

import (
	"go/ast"
	"slices"
)

// skipsDropNoWork requires that the loop has nothing to do for an item that fails a repeated test.
// The listed item passed that test, so the other branch does not run when the fresh one fails it.
func (r *rewrite) skipsDropNoWork() bool {
	return all(r.steps, func(s *step) bool { return s.role != repeated || !s.derived || all(r.skippedBy(s), r.isIdle) })
}

// skippedBy returns the code for an item that fails the test of a step, as far as the fix does not run it.
func (r *rewrite) skippedBy(s *step) []ast.Node {
	switch {
	case s.guard != nil && r.testedError(s.guard.Cond) == nil && r.continues(last(s.guard.Body.List)):
		return []ast.Node{s.guard.Body}
	case s.fork == nil:
		return nil // any other guard hands an error to the loop, as the conflict did
	}
	skipped := asNodes(slices.Concat(s.fork.instead, s.fork.later))
	if !s.fork.tangled() && r.leaves(s.fork.instead) {
		return skipped
	}
	resumed := r.outerTails()
	for depth, l := range slices.Backward(r.levels[:s.level+1]) {
		if resumed[depth] == nil {
			skipped = append(skipped, asNodes(l.tail())...)
		}
		if r.leaves(l.tail()) {
			break
		}
	}
	return skipped
}

// isIdle reports whether node does no more than log and go on, in this round or to the next.
func (r *rewrite) isIdle(node ast.Node) bool {
	return r.isPure(node) && all(r.exits(node), func(exit ast.Stmt) bool {
		branch, ok := exit.(*ast.BranchStmt)
		return ok && (r.continues(branch) || within(r.target(branch), r.body))
	})
}
