package mutatefn

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/effect"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// fix keeps a copy of the desired state and applies it in the callback, key by key so that others keep their entries:
//
//	desired := cm.DeepCopy()
//	controllerutil.CreateOrUpdate(ctx, c, cm, func() error {
//		for key, value := range desired.Data {
//			cm.Data[key] = value
//		}
//		return nil
//	})
func fix(f *program.Func, upsert *object.Event, fields []string) rewrite.Fixer {
	return func(w *rewrite.Rewriter) (string, error) {
		c := f.CallOf(upsert.Instr)
		if !upsert.Direct() || !isIdle(upsert) {
			return "", errors.New("the callback does other work, or a helper makes the call")
		}
		expr, callback := c.ArgSyntax(c.API.Object), c.ArgSyntax(c.API.Object+1)
		kind := w.Info.TypeOf(expr)
		if !kube.IsObject(kind) || kube.IsUnstructured(kind) || slices.ContainsFunc(fields, func(field string) bool { return field != "Labels" && !kube.IsCore(kind, "ConfigMap") }) {
			return "", errors.New("only labels and a ConfigMap's data can be applied without wiping what the server or the first run set")
		}
		stmt, _ := w.Statement(c.Syntax())
		if object.Touches(f, upsert.Object, "Immutable") {
			return "", errors.New("the object may be immutable")
		}
		if err := checkUnused(w, expr, callback, stmt, fields); err != nil {
			return "", err
		}
		name, pos := w.Text(edit.Operand(expr)), stmt.Pos()
		desired := w.FreshName(pos, "desired", "desired"+kube.Named(kind).Name())
		key, value := w.FreshName(pos, "key", "desiredKey"), w.FreshName(pos, "value", "desiredValue")
		var body []string
		for _, field := range fields {
			body = append(body, w.MakeMap(name, kind, effect.FieldPath(field), pos),
				fmt.Sprintf("for %s, %s := range %s.%s {\n%s.%[4]s[%[1]s] = %[2]s\n}", key, value, desired, field, name))
		}
		w.Insert(rewrite.Before(stmt), desired+" := "+name+".DeepCopy()")
		const description = "Apply the desired state in the callback. Each run now sets these entries again, whoever has changed them"
		if literal, ok := callback.(*ast.FuncLit); ok {
			return description, w.Overwrite(rewrite.Overwrite{At: rewrite.Before(literal.Body.List[0]), Statements: strings.Join(body, "\n"), Origin: pos})
		}
		return description, w.Replace(callback, edit.Replacing(callback, w.Format("func() error {\n"+strings.Join(body, "\n")+"\nreturn nil\n}", pos)))
	}
}

// checkUnused requires that neither the callback nor later code looks at the stored fields. Such code takes the literal for a first value.
func checkUnused(w *rewrite.Rewriter, expr, callback ast.Expr, stmt ast.Stmt, fields []string) error {
	object, err := w.Object(expr)
	if _, isLiteral := callback.(*ast.FuncLit); err != nil || !isLiteral && !w.Info.Types[callback].IsNil() {
		return cmp.Or(err, errors.New("the callback is no function literal"))
	}
	if !object.IsOwn() || !w.MeansTheSameAt(expr, stmt.Pos()) {
		return errors.New("the object is the caller's, which may go on with the stored one")
	}
	own := w.Effects(callback)
	call := w.Parent(callback)
	later := w.Later(rewrite.After(stmt), object.Var.Pos()).Plus(w.Effects(stmt)).Without(call).Without(w.Logs(w.Body(stmt))...)
	for _, field := range fields {
		place := object.Plus(effect.FieldPath(field) + effect.Deep)
		if err := cmp.Or(
			w.Refuse(cmp.Or(own.Doing(kube.Unknown), own.Visibly().Using(place)), "may examine the stored object, and would see the desired state"),
			w.Refuse(later.Visibly().Using(place), "goes on with the stored object, so its "+field+" may be meant as a first value only"),
		); err != nil {
			return err
		}
	}
	return nil
}
