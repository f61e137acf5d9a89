package lostwrite

import (
	"cmp"
	"errors"
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/effect"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// fix saves what the request would wipe and restores it afterwards:
//
//	status := w.Status.DeepCopy()
//	if err := c.Update(ctx, w); err != nil { ... }
//	w.Status = *status
func (c checker) fix(request *object.Event, losses []loss) rewrite.Fixer {
	return func(w *rewrite.Rewriter) (string, error) {
		call := c.f.CallOf(request.Instr)
		if !request.Direct() || !request.Refills() {
			return "", errors.New("the call is in a helper, or is a typed client's")
		}
		checked, ok := w.CheckedCall(call.Syntax())
		expr := call.ArgSyntax(call.API.Object)
		if !ok || checked.Check.Else != nil || !kube.IsObject(w.Info.TypeOf(expr)) {
			return "", errors.New("the call's error is not tested at once, or its object may be of any kind")
		}
		obj, err := w.Object(expr)
		selectors, fieldErr := savedFields(request, losses)
		if err := cmp.Or(err, fieldErr); err != nil {
			return "", err
		}
		// What the error branch does to the field must survive, and so must what the call's own arguments do.
		between := w.OnTheWay(checked.First.Pos(), rewrite.After(checked.Check)).Besides(call.Syntax())
		var saves, restores []string
		for _, selector := range selectors {
			field := obj.Plus(effect.FieldPath(selector))
			if err := w.Refuse(between.Writing(field.Plus(effect.Deep)), "changes what the fix would then put back"); err != nil {
				return "", err
			}
			place, last := w.Text(edit.Operand(expr))+"."+selector, selector[strings.LastIndexByte(selector, '.')+1:]
			name := w.FreshName(checked.First.Pos(), strings.ToLower(last[:1])+last[1:], "pending"+last)
			save, restore, ok := copying(place, name, c.object.Plus(memory.FieldPath(selector)).Type())
			if !ok || !token.IsExported(last) || save != place && (last != selector || !request.CarriesVersion()) {
				return "", fmt.Errorf("putting all of %s back could undo the changes of other writers", memory.FieldPath(selector))
			}
			saves, restores = append(saves, name+" := "+save), append(restores, place+" = "+restore)
		}
		w.Insert(rewrite.Before(checked.First), strings.Join(saves, "\n"))
		// The answer has overwritten the object just before, so no other name can have a part of it.
		return "Save the pending change and restore it after the call",
			w.Overwrite(rewrite.Overwrite{At: rewrite.After(checked.Check), Statements: strings.Join(restores, "\n"), Origin: checked.First.Pos()})
	}
}

// savedFields returns the fields to save. A write that carries a version shows that the rest of the status or spec was
// current, so all of it is. After any other request that would put old values back, so only the changed fields are.
func savedFields(request *object.Event, losses []loss) (selectors []string, err error) {
	for _, l := range losses {
		change, fields := l.change, l.change.Field.Fields()
		if request.CarriesVersion() && !change.Field.In(kube.Metadata) {
			fields = fields[:1]
		} else if change.Field.Has(memory.Deref) || change.Field.Has(memory.Entry) || !change.Direct() || !paths.Dominates(change.Instr, request.Instr) {
			return nil, fmt.Errorf("putting %s back could undo the changes of other writers", change.Field)
		}
		if selector := strings.Join(fields, "."); !slices.Contains(selectors, selector) {
			selectors = append(selectors, selector)
		}
	}
	return selectors, nil
}

// copying returns the expressions that copy a place of type t, and that give the copy back from the variable name.
func copying(place, name string, t types.Type) (save, restore string, ok bool) {
	if t == nil {
		return "", "", false
	} else if _, isPlain := t.Underlying().(*types.Basic); isPlain {
		return place, name, true
	}
	method := kube.Method(t, "DeepCopy")
	if method == nil || method.Signature().Results().Len() != 1 {
		return "", "", false
	} else if !types.Identical(method.Signature().Results().At(0).Type(), t) {
		name = "*" + name
	}
	return place + ".DeepCopy()", name, true
}
