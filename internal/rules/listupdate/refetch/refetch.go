// Package refetch builds the fix of listupdate. It turns
//
//	for _, w := range list.Items {
//		if w.Spec.Size > 0 {
//			continue
//		}
//		w.Spec.Size = 1
//		if err := c.Update(ctx, &w); err != nil { ... }
//	}
//
// into
//
//	for _, w := range list.Items {
//		if w.Spec.Size > 0 {
//			continue
//		}
//		if err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
//			latest := &api.Widget{}
//			if err := c.Get(ctx, client.ObjectKeyFromObject(&w), latest); err != nil {
//				return client.IgnoreNotFound(err)
//			}
//			if latest.UID != w.UID || latest.Spec.Size > 0 {
//				return nil
//			}
//			latest.Spec.Size = 1
//			return c.Update(ctx, latest)
//		}); err != nil { ... }
//	}
//
// The conflict was what kept the loop from acting on old data. So once it is
// retried, everything that the loop derived from the listed item must be derived
// again from the fresh one. Where that cannot be shown, there is no fix.
package refetch

import (
	"go/ast"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/effect"
	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
)

// Limits in bytes of source. Each fix searches its whole function, and compares the statements of its loop in pairs.
const (
	maxFunction = 100_000
	maxLoop     = 10_000
)

// A rewrite is the fix of one write. Each phase fills in one of its parts.
type rewrite struct {
	*edit.Editor
	effects *effect.Func
	send    flow.Send
	write   *ast.CallExpr
	top     ast.Node // the body of the top-level function

	request request
	route
	list    listing
	item    item
	outcome outcome
	plan
}

// Fix returns the fix for a write in a loop over the items of a List, or nil.
func Fix(pass *analysis.Pass, effects *effect.Package, send flow.Send) *analysis.SuggestedFix {
	write := send.Call.Syntax()
	top := bodyOf(send.Call.In.Top().Syntax())
	if write == nil || top.End()-top.Pos() > maxFunction {
		return nil
	}
	editor := edit.New(pass, write.Pos())
	if editor == nil {
		return nil
	}
	r := &rewrite{Editor: editor, effects: effects.Func(top), send: send, write: write, top: top}
	if r.findRequest(effects) && r.findRoute() && r.findList() && r.findItem() && r.findOutcome() && r.makePlan() && r.render() {
		return r.Fix("Read the item again and retry on conflict")
	}
	return nil
}

func bodyOf(fn ast.Node) ast.Node {
	if decl, ok := fn.(*ast.FuncDecl); ok {
		return decl.Body
	}
	return fn
}
