package defaulterfinalizer

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"go/version"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/model/admission"
)

// fix mends all that is wrong with an injection, or nothing:
//
//	w.Finalizers = append(w.Finalizers, name)   =>   if w.DeletionTimestamp.IsZero() {
//	                                                     controllerutil.AddFinalizer(w, name)
//	                                                 }
//
// One that depends on settable fields can only be deleted, and only if a reconciler does its work.
func fix(pass *finding.Pass, j *injection, byReconcilers reconciled) *analysis.SuggestedFix {
	e := edit.New(pass.Pass, j.Syntax().Pos())
	if e == nil || !j.duringDeletion && !j.onSettable && j.Manner == admission.AddsIfMissing {
		return nil
	}
	stmt, _ := e.Statement(j.Syntax())
	add, ok := parseAddition(e.Info, stmt)
	if !ok || !edit.IsPlace(add.object) {
		return nil
	}
	if j.onSettable {
		// A helper may have other callers, the reconciler among them.
		if f, _ := j.Site(); f.Top() != j.owner.Top() || !byReconcilers.has(e.Info, add) {
			return nil
		}
		return deletion(e, stmt)
	}
	var conditions []string
	if j.duringDeletion {
		conditions = append(conditions, field(e, add.object, "DeletionTimestamp")+".IsZero()")
	}
	text := e.Text(stmt)
	if j.Manner != admission.AddsIfMissing {
		var missing string
		if text, missing = addIfMissing(pass, e, stmt, add); text == "" {
			return nil
		} else if missing != "" {
			conditions = append(conditions, missing)
		}
	}
	rewrite(e, stmt, text, conditions)
	return e.Fix("Add the finalizer safely")
}

// rewrite puts text in the place of stmt, under the conditions. They join an if statement that holds nothing else.
func rewrite(e *edit.Editor, stmt ast.Stmt, text string, conditions []string) {
	condition := strings.Join(conditions, " && ")
	branch, isTest := stmt.(*ast.IfStmt)
	if !isTest {
		branch = soleBranch(e, stmt)
	}
	switch {
	case condition == "":
		e.Replace(stmt, text)
	case branch != nil && !isDisjunction(branch.Cond) && (isTest || len(conditions) == 1 && text == e.Text(stmt) && testsFinalizers(e.Info, branch.Cond)):
		e.Insert(branch.Cond.Pos(), condition+" && ")
	default:
		end := e.EndWithComment(stmt)
		e.ReplaceStatements(stmt.Pos(), end, fmt.Sprintf("if %s {\n%s%s\n}", condition, text, e.Between(stmt.End(), end)))
	}
}

// soleBranch returns the plain if statement that holds nothing but stmt and logging, or nil.
func soleBranch(e *edit.Editor, stmt ast.Stmt) *ast.IfStmt {
	path := e.Enclosing(stmt)
	path = path[slices.Index(path, ast.Node(stmt))+1:]
	branch, ok := path[1].(*ast.IfStmt)
	if !ok || path[0] != branch.Body || branch.Init != nil || branch.Else != nil ||
		slices.ContainsFunc(branch.Body.List, func(s ast.Stmt) bool { return s != stmt && !admission.IsLogging(e.Info, s) }) {
		return nil
	}
	return branch
}

func isDisjunction(cond ast.Expr) bool {
	binary, ok := cond.(*ast.BinaryExpr)
	return ok && binary.Op == token.LOR
}

// field spells a field of an object's metadata.
func field(e *edit.Editor, object ast.Expr, name string) string {
	operand := edit.Operand(object)
	if found, _, _ := types.LookupFieldOrMethod(e.Info.TypeOf(operand), true, nil, name); found != nil {
		return e.Text(operand) + "." + name
	}
	return e.Text(operand) + ".Get" + name + "()"
}

// addIfMissing returns a statement that adds the finalizer, and the condition that it needs if AddFinalizer is not at hand.
func addIfMissing(pass *finding.Pass, e *edit.Editor, stmt ast.Stmt, add addition) (text, missing string) {
	if e.HasComments(stmt.Pos(), stmt.End()) {
		return "", ""
	}
	t, object, name := e.Info.TypeOf(add.object), e.Text(add.object), e.Text(add.name)
	if kube.Method(t, "DeepCopyObject") != nil && slices.ContainsFunc(pass.Pkg.Imports(), func(p *types.Package) bool { return kube.IsControllerRuntime(p.Path()) }) {
		if _, isValue := t.Underlying().(*types.Struct); isValue {
			object = "&" + object
		}
		return fmt.Sprintf("%sAddFinalizer(%s, %s)", e.Import(stmt.Pos(), kube.ControllerUtilPath), object, name), ""
	}
	if !edit.IsPlace(add.name) || version.Compare(e.Info.FileVersions[e.File], "go1.21") < 0 {
		return "", ""
	}
	list := field(e, add.object, "Finalizers")
	missing = fmt.Sprintf("!%sContains(%s, %s)", e.Import(stmt.Pos(), "slices"), list, name)
	if _, assigns := stmt.(*ast.AssignStmt); assigns {
		return fmt.Sprintf("%[1]s = append(%[1]s, %s)", list, name), missing
	}
	return fmt.Sprintf("%s.SetFinalizers(append(%s, %s))", object, list, name), missing
}

// deletion removes an injection with the tests that exist only for it.
func deletion(e *edit.Editor, stmt ast.Stmt) *analysis.SuggestedFix {
	if branch, ok := stmt.(*ast.IfStmt); ok && slices.ContainsFunc(branch.Body.List, func(s ast.Stmt) bool { return !admission.IsLogging(e.Info, s) }) {
		return nil
	}
	for branch := soleBranch(e, stmt); branch != nil; branch = soleBranch(e, stmt) {
		if outer, _ := e.Statement(branch); outer != branch || !onlyReads(e.Info, branch.Cond) {
			return nil
		}
		stmt = branch
	}
	if _, siblings := e.Statement(stmt); e.Orphans(stmt) || len(siblings) == 1 {
		return nil
	}
	e.DeleteKeepingComments(stmt)
	return e.Fix("Leave the finalizer to the reconciler")
}
