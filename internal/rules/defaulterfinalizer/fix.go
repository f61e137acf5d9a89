package defaulterfinalizer

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/types"
	"go/version"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/effect"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/model/admission"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

var finalizers = effect.FieldPath(kube.Finalizers)

// fix mends all the harm of an injection, or nothing:
//
//	w.Finalizers = append(w.Finalizers, name)   =>   if w.DeletionTimestamp.IsZero() {
//	                                                     controllerutil.AddFinalizer(w, name)
//	                                                 }
//
// One that depends on settable fields can only be deleted, and only if a reconciler does its work.
func fix(j *injection, byReconcilers reconciled) rewrite.Fixer {
	return func(w *rewrite.Rewriter) (string, error) {
		const description = "Add the finalizer safely"
		f, site := j.Site()
		stmt, _ := w.Statement(program.SiteSyntax(site))
		add, isPlain := parseAddition(w.Info, stmt)
		switch {
		case j.onSettable && isPlain && f.Top() == j.owner.Top() && byReconcilers.has(w.Info, add): // a helper may have other callers
			return "Leave the finalizer to the reconciler", deletion(w, stmt, add)
		case j.onSettable, !j.duringDeletion && j.Mode == admission.AddsIfMissing:
			return "", errors.New("the finalizer belongs in a reconciler, and none in sight adds it in this one's place")
		case isPlain:
			return description, mendAddition(w, j, stmt, add)
		case j.Mode != admission.AddsIfMissing:
			return "", errors.New("the finalizer is added by a JSON patch or a helper, or together with others")
		}
		return description, guardHelper(w, j, stmt)
	}
}

func mendAddition(w *rewrite.Rewriter, j *injection, stmt ast.Stmt, add addition) error {
	object, err := w.Object(add.object)
	if err != nil {
		return err
	}
	var conditions []string
	if j.duringDeletion {
		conditions = append(conditions, isLive(w.Text(edit.Operand(add.object)), w.Info.TypeOf(add.object)))
	}
	text := w.Text(stmt)
	if j.Mode != admission.AddsIfMissing {
		var missing []string
		if text, missing, err = addIfMissing(w, stmt, add); err != nil {
			return err
		}
		conditions = append(conditions, missing...)
	} else if branch := soleBranch(w, stmt); branch != nil && testsFinalizers(w.Info, branch.Cond) && w.Busy(0, branch.Cond) == nil && w.MeansTheSameAt(add.object, branch.Pos()) {
		stmt, text = branch, w.Text(branch)
	}
	return w.Guard(stmt, text, conditions, object.Plus(finalizers))
}

// guardHelper guards a statement that does nothing but add to an object's finalizers, however it does so:
// the one with the injection, or else the handler's call that leads there.
func guardHelper(w *rewrite.Rewriter, j *injection, site ast.Stmt) error {
	candidates := []ast.Stmt{site}
	helper, _ := j.Site()
	if calls := slices.DeleteFunc(slices.Clone(j.owner.Calls()), func(c *program.Call) bool { return c.Body != helper.Top() }); len(calls) == 1 {
		stmt, _ := w.Statement(calls[0].Syntax())
		candidates = append(candidates, stmt)
	}
	for _, stmt := range candidates {
		list, ok := w.Effects(stmt).GrownList()
		path, isFinalizers := strings.CutSuffix(string(list.Path), string(finalizers))
		if ok && isFinalizers && strings.Trim(path, string(effect.Deref)) == "" && w.Exits(stmt) == nil {
			return cmp.Or(w.In(stmt), w.Guard(stmt, w.Text(stmt), []string{isLive(list.Var.Name(), list.Var.Type())}, list))
		}
	}
	return errors.New("the finalizer is added by a JSON patch, or by a helper that may do more than that")
}

func isLive(object string, t types.Type) string {
	return field(object, t, "DeletionTimestamp") + ".IsZero()"
}

// field spells a field of an object's metadata.
func field(object string, t types.Type, name string) string {
	if found, _, _ := types.LookupFieldOrMethod(t, true, nil, name); found != nil {
		return object + "." + name
	}
	return object + ".Get" + name + "()"
}

// soleBranch returns the plain if statement that holds nothing but stmt and logging, or nil.
func soleBranch(w *rewrite.Rewriter, stmt ast.Stmt) *ast.IfStmt {
	branch, ok := w.Parent(w.Parent(stmt)).(*ast.IfStmt)
	if !ok {
		return nil
	}
	if own, _ := w.Statement(branch); own != ast.Stmt(branch) || branch.Init != nil || branch.Else != nil ||
		slices.ContainsFunc(branch.Body.List, func(s ast.Stmt) bool { return s != stmt && (!w.OnlyLogs(s) || w.Busy(0, s) != nil) }) {
		return nil
	}
	return branch
}

// addIfMissing returns a statement that adds the finalizer, and the condition that it needs if AddFinalizer is not at hand.
func addIfMissing(w *rewrite.Rewriter, stmt ast.Stmt, add addition) (text string, missing []string, err error) {
	t, object, name := w.Info.TypeOf(add.object), w.Text(add.object), w.Text(add.name)
	if kube.Method(t, "DeepCopyObject") != nil && slices.ContainsFunc(w.Imports(), func(p *types.Package) bool { return kube.IsControllerRuntime(p.Path()) }) {
		if _, isValue := t.Underlying().(*types.Struct); isValue {
			object = "&" + object
		}
		return fmt.Sprintf("%sAddFinalizer(%s, %s)", w.Import(stmt.Pos(), kube.ControllerUtilPath), object, name), nil, nil
	}
	if version.Compare(w.Info.FileVersions[w.Syntax], "go1.21") < 0 {
		return "", nil, errors.New("neither controller-runtime nor package slices is at hand to test the list")
	}
	list := field(object, t, "Finalizers")
	missing = []string{fmt.Sprintf("!%sContains(%s, %s)", w.Import(stmt.Pos(), "slices"), list, name)}
	if _, assigns := stmt.(*ast.AssignStmt); assigns {
		return fmt.Sprintf("%[1]s = append(%[1]s, %s)", list, name), missing, nil
	}
	return fmt.Sprintf("%s.SetFinalizers(append(%s, %s))", object, list, name), missing, nil
}

// deletion removes an injection with the tests that exist only for it.
func deletion(w *rewrite.Rewriter, stmt ast.Stmt, add addition) error {
	object, err := w.Object(add.object)
	for branch := soleBranch(w, stmt); branch != nil; branch = soleBranch(w, stmt) {
		stmt = branch
	}
	if _, siblings := w.Statement(stmt); err == nil && len(siblings) == 1 {
		err = errors.New("deleting the addition would leave an empty block")
	}
	return cmp.Or(err, w.Refuse(edit.Last(edit.Nodes(w.Exits(stmt))), "would be deleted too"), w.Delete(stmt, w.Effects(stmt).Except(object.Plus(finalizers))))
}
