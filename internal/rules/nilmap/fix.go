package nilmap

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// fix uses the library's setter, or makes the map right before the store. Either differs from the original only where that panics.
//
//	metav1.SetMetaDataLabel(&pod.ObjectMeta, key, value)
func fix(site ir.Instruction) rewrite.Fixer {
	return func(w *rewrite.Rewriter) (string, error) {
		stmt, _ := w.Statement(site.Source())
		assign, ok := stmt.(*ast.AssignStmt)
		if _, isStore := site.(*ir.MapUpdate); !isStore {
			return "", errors.New("the call may store nothing, and an empty map does not equal a nil one")
		} else if !ok || len(assign.Lhs) != 1 {
			return "", errors.New("the store is part of a larger statement")
		}
		entry := ast.Unparen(assign.Lhs[0]).(*ast.IndexExpr)
		if w.Effects(entry.Index, assign.Rhs[0]).Assigning(w.Effects(entry.X)) != nil && w.Busy(kube.AnySide, entry.Index, assign.Rhs[0]) != nil {
			return "", w.Refuse(assign.Rhs[0], "may change the object while the store is under way")
		}
		entries, blank := w.Text(entry.X), w.TypeName(stmt.Pos(), w.Info.TypeOf(entry.X))+"{}"
		var makes []string
		if variable := w.Var(entry.X); variable != nil {
			hand, err := handBack(w, variable, stmt)
			if err != nil {
				return "", err
			}
			makes = []string{entries + " = " + blank, hand}
		} else if set := setterFor(w, entry.X, blank); set == "" {
			return "", w.Refuse(entry.X, "gives a map that the fix cannot assign")
		} else if setter, metadata := librarySetter(w, entry.X); setter != "" && assign.Tok == token.ASSIGN && w.Comments(stmt.Pos(), stmt.End()) == nil {
			return "Use " + setter, w.Replace(entry, edit.Splice{From: stmt.Pos(), To: entry.Index.Pos(), Text: w.Import(stmt.Pos(), kube.MetaPath) + setter + "(" + metadata + ", "},
				edit.Splice{From: entry.Index.End(), To: assign.Rhs[0].Pos(), Text: ", "}, edit.Splice{From: stmt.End(), To: stmt.End(), Text: ")"})
		} else {
			makes = []string{set}
		}
		w.Insert(rewrite.Before(stmt), fmt.Sprintf("if %s == nil {\n%s\n}", entries, strings.TrimSpace(strings.Join(makes, "\n"))))
		return "Make the map if it is nil", nil
	}
}

// setterFor returns the statement that makes a value the map which expr takes from an object, or "".
func setterFor(w *rewrite.Rewriter, expr ast.Expr, value string) string {
	if _, isField := ast.Unparen(expr).(*ast.SelectorExpr); isField && edit.IsPlace(expr) {
		return w.Text(expr) + " = " + value
	}
	for _, field := range []string{"Labels", "Annotations"} {
		// The getter of an unstructured object returns a copy, and a store into that is lost.
		if holder := edit.MethodCall(expr, "Get"+field); holder != nil && edit.IsPlace(holder) && kube.IsObject(w.Info.TypeOf(holder)) && !kube.IsUnstructured(w.Info.TypeOf(holder)) {
			return fmt.Sprintf("%s.Set%s(%s)", w.Text(holder), field, value)
		}
	}
	return ""
}

// librarySetter returns the function that stores into the field that expr selects, if the user's version has it, and its first argument.
func librarySetter(w *rewrite.Rewriter, expr ast.Expr) (setter, metadata string) {
	field, ok := ast.Unparen(expr).(*ast.SelectorExpr)
	if !ok || kube.PathOf(w.Info.Uses[field.Sel]) != kube.MetaPath || !w.Declares(kube.MetaPath, kube.MetadataSetter(field.Sel.Name)) ||
		!slices.ContainsFunc(w.Syntax.Imports, func(spec *ast.ImportSpec) bool { return w.Info.PkgNameOf(spec).Imported().Path() == kube.MetaPath }) {
		return "", ""
	}
	metadata = w.Text(field.X)
	if t := w.Info.TypeOf(field.X); !kube.IsMetadata(t) {
		metadata = "&" + metadata + "." + kube.Metadata
	} else if _, isPointer := t.Underlying().(*types.Pointer); !isPointer {
		metadata = "&" + metadata
	}
	return kube.MetadataSetter(field.Sel.Name), metadata
}

// handBack returns the statement that gives an object the new map of a variable, or "" if later code does that.
func handBack(w *rewrite.Rewriter, variable *types.Var, store ast.Stmt) (string, error) {
	value, declaration := w.Definition(variable)
	if value == nil || slices.ContainsFunc(w.Uses(variable), func(use *ast.Ident) bool {
		assign, ok := w.Parent(use).(*ast.AssignStmt)
		return ok && slices.Contains(assign.Lhs, ast.Expr(use))
	}) {
		return "", fmt.Errorf("%s may be the map of more than one object", variable.Name())
	}
	for _, field := range []string{"Labels", "Annotations"} {
		holder := edit.MethodCall(value, "Get"+field)
		if holder != nil && slices.ContainsFunc(w.Following(store), func(next ast.Stmt) bool {
			return w.Text(next) == fmt.Sprintf("%s.Set%s(%s)", w.Text(holder), field, variable.Name())
		}) {
			return "", nil
		}
	}
	hand := setterFor(w, value, variable.Name())
	if hand == "" || !w.MeansTheSameAt(value, store.Pos()) {
		return "", w.Refuse(value, "gives a map that the fix cannot assign")
	}
	return hand, w.Refuse(w.OnTheWay(declaration.End(), store).Without(store).Assigning(w.Effects(value)), "may give the object another map before the store")
}
