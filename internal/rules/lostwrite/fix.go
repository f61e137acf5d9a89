package lostwrite

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// fix saves what the request would wipe and restores it afterwards:
//
//	status := w.Status.DeepCopy()
//	if err := c.Update(ctx, w); err != nil { ... }
//	w.Status = *status
//
// A write that carries a version shows that the rest of the status or spec was
// current, so all of it is restored. After any other request that would put old
// values back, so only plain fields are, one by one. The fix is withheld for
// other fields, and if the request is in a helper.
func (c checker) fix(request *flow.Event, lost []*flow.Event) *analysis.SuggestedFix {
	call := c.f.CallOf(request.Instr)
	e := edit.New(c.pass.Pass, request.Instr.Pos())
	if e == nil || !request.Direct() || !request.Refills() {
		return nil
	}
	checked, ok := e.CheckedCall(call.Syntax())
	object := call.ArgSyntax(call.API.Object)
	if !ok || object == nil || !edit.IsPlace(object) || !e.MeansTheSameAt(object, checked.First.Pos()) || !kube.IsObject(e.Info.TypeOf(object)) {
		return nil
	}
	var selectors, saves, restores []string
	for _, change := range lost {
		fields := change.Field.Fields()
		if request.CarriesVersion() && !change.Field.In(kube.Metadata) {
			fields = fields[:1]
		} else if change.Field.Has(flow.Deref) || change.Field.Has(flow.Entry) || !flow.Dominates(change.Instr, request.Instr) {
			return nil
		}
		selector := strings.Join(fields, ".")
		if slices.Contains(selectors, selector) {
			continue
		}
		selectors = append(selectors, selector)
		t, last := c.object.Plus(flow.FieldPath(selector)).Type(), fields[len(fields)-1]
		if t == nil || !token.IsExported(last) {
			return nil
		}
		place := e.Text(edit.Operand(object)) + "." + selector
		name := e.FreshName(checked.First.Pos(), strings.ToLower(last[:1])+last[1:], "pending"+last)
		save, restore := place, name
		if _, isPlain := t.Underlying().(*types.Basic); !isPlain {
			method := kube.Method(t, "DeepCopy")
			if method == nil || len(fields) > 1 || !request.CarriesVersion() || kube.Named(method.Signature().Results().At(0).Type()) != kube.Named(t) {
				return nil
			}
			if save += ".DeepCopy()"; !types.Identical(method.Signature().Results().At(0).Type(), t) {
				restore = "*" + name
			}
		}
		saves, restores = append(saves, name+" := "+save), append(restores, place+" = "+restore)
	}
	e.InsertBefore(checked.First, strings.Join(saves, "\n"))
	e.InsertAfter(checked.Check, strings.Join(restores, "\n"))
	return e.Fix("Save the pending change and restore it after the call")
}
