package ownerref

import (
	"go/ast"
	"go/types"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/model/inventory"
	"github.com/ctrlvet/ctrlvet/internal/project"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// makeController turns SetOwnerReference into SetControllerReference, which fails on an object that has another controller.
func (c controller) makeController(b bond) (fix *finding.CodeFix, withheld string) {
	_, isCreated := creation(c.Uses, b.child)
	switch {
	case b.call == nil:
		return nil, "the reference is spelt out, and may be used elsewhere too"
	case !isCreated:
		return nil, "the binary does not create the " + b.child.Name + ", which may have a controller already"
	case slices.ContainsFunc(c.bonds, func(other bond) bool { return other.at == b.at && !other.child.Is(b.child) }):
		return nil, "the call also serves other kinds"
	case slices.ContainsFunc(c.bonds, func(other bond) bool {
		return isKnown(other.child) && other.child.Is(b.child) && other.call != b.call && !other.owner.Is(b.owner)
	}):
		return nil, "a " + b.child.Name + " gets other owners too, and can have only one controller"
	}
	return &finding.CodeFix{At: b.at, Fixer: func(w *rewrite.Rewriter, at ast.Node) (string, error) {
		call := at.(*ast.CallExpr)
		function, ok := call.Fun.(*ast.SelectorExpr)
		if !ok || kube.Name(w.Info.Uses[function.Sel]) != kube.SetOwnerReference {
			return "", w.Refuse(call, "does not name the function that it runs")
		}
		for outer := w.Parent(call); outer != nil; outer = w.Parent(outer) {
			if edit.IsLoop(outer) && slices.ContainsFunc(edit.Find[*ast.Ident](call.Args[0]), func(id *ast.Ident) bool {
				return w.Var(id) != nil && edit.DeclaredIn(w.Var(id), outer)
			}) {
				return "", w.Refuse(call, "runs for several owners, and only one can be the controller")
			}
		}
		return "Make the owner the controller. If several owners share the object, give Owns builder.MatchEveryOwner instead",
			w.Replace(function, edit.Replacing(function.Sel, "SetControllerReference"))
	}}, ""
}

// addOwns watches the kinds that some requests create, after the controller's other calls of Owns.
func (c controller) addOwns(made []inventory.Use) (fix *finding.CodeFix, withheld string) {
	for _, use := range made {
		switch kind := use.Kind; {
		case kind.Type == "" || !kind.Own && !kube.InClientGoScheme(kind.Package()):
			return nil, "a watch of " + kind.Name + " would stop the manager in a cluster that lacks the kind"
		case kind.Own && !c.isImportedAt(c.own.Call.Span, kind.Package()):
			return nil, "the package of " + kind.Name + " would have to be imported, which might close a cycle"
		case use.Client.Manager != nil && use.Client.Reads(kind) == inventory.Live:
			return nil, "the manager keeps " + kind.Name + " out of its cache, which a watch would fill"
		}
	}
	return &finding.CodeFix{At: c.own.Call.Span, Fixer: func(w *rewrite.Rewriter, at ast.Node) (string, error) {
		last := at.(*ast.CallExpr)
		method, ok := last.Fun.(*ast.SelectorExpr)
		if !ok {
			return "", w.Refuse(last, "is not part of a chain")
		}
		object, dot := w.Info.TypeOf(method).(*types.Signature).Params().At(0).Type(), "."
		if strings.Contains(w.Between(method.X.End(), method.Sel.Pos()), "\n") {
			dot = ".\n" + w.Indent(method.Sel.Pos())
		}
		for {
			next, ok := w.Parent(w.Parent(last)).(*ast.CallExpr)
			if !ok || edit.MethodCall(next, "Owns") != ast.Expr(last) {
				break
			}
			last = next
		}
		var calls []string
		for _, use := range made {
			calls = append(calls, "Owns(&"+w.KnownStruct(last.End(), use.Kind.Package(), use.Kind.Name, object)+"{})")
		}
		added := edit.Splice{From: last.End(), To: last.End(), Text: dot + strings.Join(calls, dot)}
		if next, ok := w.Parent(last).(*ast.SelectorExpr); ok { // a comment after the dot stays on its line
			added = edit.Splice{From: next.Sel.Pos(), To: next.Sel.Pos(), Text: strings.Join(calls, dot) + dot}
		}
		return "Watch what the controller owns. Its role needs list and watch for each kind", w.Replace(last, added)
	}}, ""
}

// isImportedAt reports whether the package of some code is the given one, or imports it.
func (o *ownership) isImportedAt(code project.Span, path string) bool {
	return slices.ContainsFunc(o.Packages, func(pkg *project.Package) bool {
		return pkg.Dir == filepath.Dir(code.File) && (pkg.Path == path || slices.Contains(pkg.Imports, path))
	})
}
