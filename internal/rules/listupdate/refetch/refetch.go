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
// The conflict was what kept the loop from acting on old data. So once it is retried, everything that the loop
// derived from the listed item must be derived again from the fresh one.
//
// It takes one shape of loop: statements and enclosing ifs, then the write, then the handling of its error, then
// the code for a written item. Any other gets no fix.
package refetch

import (
	"errors"
	"go/ast"

	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// A loop is the code around one write. Each phase fills in one of its parts.
type loop struct {
	*rewrite.Rewriter
	send  object.VersionedWrite
	write *ast.CallExpr

	route
	list    listing
	item    item
	outcome outcome
	plan
}

// Fix returns the fix for a write in a loop over the items of a List.
func Fix(send object.VersionedWrite) rewrite.Fixer {
	return func(w *rewrite.Rewriter) (string, error) {
		l := &loop{Rewriter: w, send: send, write: send.Call.Syntax()}
		if l.write == nil || send.Call.API.Verb == 0 {
			return "", errors.New("the write is in a helper")
		}
		if _, overIterator := send.Call.In.Syntax().(*ast.RangeStmt); overIterator {
			return "", errors.New("the items come from an iterator, which may have filtered them")
		}
		if send.API.Subresource {
			return "", errors.New("the write goes to a subresource other than the status")
		}
		for _, phase := range []func() error{l.findRoute, l.findList, l.findItem, l.findOutcome, l.makePlan, l.render} {
			if err := phase(); err != nil {
				return "", err
			}
		}
		return "Read the item again and retry on conflict" + l.caveat(), nil
	}
}

func (l *loop) caveat() string {
	kind := kube.Named(l.item.kind).Name()
	if kube.IsUnstructured(l.item.kind) {
		kind = "listed"
	}
	switch {
	case l.readsCache():
		return ""
	case l.isTyped():
		return ". The client now needs the get verb on " + kind + " objects"
	}
	return ". Unless it reads from a cache, the client now needs the get verb on " + kind + " objects"
}

func (l *loop) isTyped() bool { return l.send.Call.API.Style == kube.Typed }
