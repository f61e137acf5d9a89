package admission

import (
	"go/ast"
	"slices"

	"honnef.co/go/tools/go/ir"
)

// maxHolders bounds the search for a place for the guard. It can cost a fix, with a reason, but no finding.
const maxHolders = 4

// Holders returns the first variables of the handler that have the new object and the old one.
// It has none if it is handed two objects, and nothing shows which is which.
func (h *Handler) Holders() (news, olds []Holder) {
	if h.unordered {
		return nil, nil
	}
	olds = h.holdersOf(h.old)
	return h.news[:min(len(h.news), maxHolders)], olds[:min(len(olds), maxHolders)]
}

// IsFilledAt reports whether every stale update has filled the holder when it gets to the block or to one of the checks.
func (h *Handler) IsFilledAt(object Holder, block *ir.BasicBlock, checks []Check) bool {
	if object.Filled == nil {
		return true
	}
	return !slices.ContainsFunc(h.eval.stalePaths(object.Filled.Block(), h.eval.IR.Blocks[0]), func(unfilled *ir.BasicBlock) bool {
		return unfilled != object.Filled.Block() && (unfilled == block || slices.ContainsFunc(checks, func(c Check) bool { return c.block == unfilled }))
	})
}

// SeesOnlyUpdates reports whether no other operation gets as far as a block.
func (h *Handler) SeesOnlyUpdates(block *ir.BasicBlock) bool {
	requests := h.eval.reach[block.Index].requests
	if len(h.Callers) > 0 {
		requests &= h.Requests
	}
	return !requests.Has(Create | other)
}

// OnlyAllows reports whether a return statement denies no request for what it holds.
func (h *Handler) OnlyAllows(stmt *ast.ReturnStmt) bool {
	for ret := range h.eval.Returns() {
		if x := h.eval.exitAt(ret); ret.Source() == ast.Node(stmt) {
			return !x.denies.Has(wellFormed) || x.refusal.Reason == failedCall
		}
	}
	return false
}

// AllowsBetween reports whether a return statement between two others can allow an update.
func (h *Handler) AllowsBetween(first, last *ast.ReturnStmt) bool {
	for ret := range h.eval.Returns() {
		if first.End() <= ret.Pos() && ret.Pos() < last.Pos() && h.eval.exitAt(ret).accepts.Has(updates) {
			return true
		}
	}
	return false
}
