package tombstone

import (
	"errors"
	"fmt"
	"go/ast"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// fix unwraps the tombstone before anything else looks at it:
//
//	if tombstone, ok := obj.(cache.DeletedFinalStateUnknown); ok {
//		obj = tombstone.Obj
//	}
//
// A tombstone may be empty. Code that rejects other types rejects that too, and code that would panic returns first.
func (k *checker) fix(h handler, r reaction) rewrite.Fixer {
	if h.guardsDeletes && (h.behind == nil || slices.ContainsFunc(h.behind, func(inner handler) bool { return !k.reactionOf(inner).Unwraps || k.reactionOf(inner).Panics })) {
		return rewrite.None("the handler behind the filter would then get the tombstone, and is not seen to unwrap it")
	}
	return func(w *rewrite.Rewriter) (string, error) {
		if h.body == nil {
			return "", errors.New("the handler is in another package")
		}
		var body *ast.BlockStmt
		switch syntax := h.body.Syntax().(type) {
		case *ast.FuncDecl:
			body = syntax.Body
		case *ast.FuncLit:
			body = syntax.Body
		}
		first, obj := body.List[0], h.body.IR.Params[h.param()].Name()
		tombstone, ok := w.FreshName(first.Pos(), "tombstone", "missed"), w.FreshName(first.Pos(), "ok", "isTombstone")
		unwrap := fmt.Sprintf("%s = %s.Obj", obj, tombstone)
		if r.Panics {
			unwrap = fmt.Sprintf("if %s.Obj == nil {\n%s\n}\n%s", tombstone, map[bool]string{true: "return false", false: "return"}[h.isFilter], unwrap)
		}
		return "Unwrap the tombstone. The object in it may be out of date", w.Overwrite(rewrite.Overwrite{
			At: rewrite.Before(first), Origin: first.Pos(),
			Statements: fmt.Sprintf("if %s, %s := %s.(%s%s); %[2]s {\n%[6]s\n}", tombstone, ok, obj, w.Import(first.Pos(), kube.InformerPath, "cache", "toolscache"), kube.Tombstone, unwrap),
		})
	}
}
