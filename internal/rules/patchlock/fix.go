package patchlock

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// fix adds the optimistic lock:
//
//	client.MergeFrom(base)  =>  client.MergeFromWithOptions(base, client.MergeFromWithOptimisticLock{})
//
// It is withheld unless the object was just read and a conflict gets the read
// repeated: a lock on an old snapshot turns a rare loss into constant conflicts.
func fix(pass *finding.Pass, f *flow.Func, write *flow.Event, changes []*flow.Event) *analysis.SuggestedFix {
	c := f.CallOf(write.Instr)
	if !write.Direct() || !f.IsRerunFromRead(c, write.Other) || slices.ContainsFunc(changes, func(e *flow.Event) bool { return isBuiltFromAnother(f, write, e) }) {
		return nil
	}
	diff := f.DiffCall(c.Args[c.API.Object+1])
	if diff == nil || diff.Syntax() == nil || diff.Syntax().Ellipsis.IsValid() {
		return nil
	}
	// A base that serves a second write is out of date by then.
	for _, object := range f.Objects() {
		if slices.ContainsFunc(f.Events(object), func(e *flow.Event) bool {
			return e.Kind == flow.Write && slices.Equal(e.Other, write.Other) &&
				(flow.Reaches(e.Instr, write.Instr) || flow.Reaches(write.Instr, e.Instr))
		}) {
			return nil
		}
	}
	call := diff.Syntax()
	e := edit.New(pass.Pass, call.Pos())
	const lock = "MergeFromWithOptimisticLock"
	if e == nil || !e.Declares(kube.ClientPath, lock) {
		return nil
	}
	client := e.Import(call.Pos(), kube.ClientPath)
	if !diff.Signature().Variadic() {
		e.Replace(call.Fun, client+"MergeFromWithOptions")
	}
	e.Insert(call.Args[0].End(), ", "+client+lock+"{}")
	return e.Fix("Add the optimistic lock")
}

// isBuiltFromAnother reports whether a change takes its list from a second object of the kind. That one may be older
// than the version in the lock, which would then hide the finding and save no entry.
func isBuiltFromAnother(f *flow.Func, write, change *flow.Event) bool {
	var operands []ir.Value
	if store, ok := change.Here().(*ir.Store); ok {
		operands = append(operands, store.Val)
	}
	if c := callOf(f, change); c != nil {
		operands = append(operands, c.Args...)
	}
	kind := write.Object.Type()
	return kind != nil && slices.ContainsFunc(operands, func(v ir.Value) bool {
		return v != nil && slices.ContainsFunc(f.Refs(v), func(place flow.Ref) bool {
			object, field, _ := place.Split()
			return object != write.Object && !slices.Contains(write.Other, object) && (field == "" || field.Overlaps(change.Field)) &&
				object.Type() != nil && types.Identical(object.Type(), kind)
		})
	})
}
