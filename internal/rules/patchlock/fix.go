package patchlock

import (
	"cmp"
	"errors"
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/effect"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// fix adds the optimistic lock, or has the server merge a Pod's conditions one by one, which needs no lock:
//
//	client.MergeFrom(base)  =>  client.MergeFromWithOptions(base, client.MergeFromWithOptimisticLock{})
//	client.MergeFrom(base)  =>  client.StrategicMergeFrom(base)
//
// A lock on an old snapshot turns a rare loss into constant conflicts, and a conflict is an error that the code has
// never met. So the object must come straight from a Get, and the conflict must do nothing but get that repeated.
func fix(f *program.Func, write *object.Event, changes []*object.Event) rewrite.Fixer {
	return func(w *rewrite.Rewriter) (string, error) {
		c := f.CallOf(write.Instr)
		if !write.Direct() {
			return "", errors.New("the patch is sent by a helper or a closure")
		}
		diff := object.DiffCall(f, c.Args[c.API.Object+1])
		if diff == nil || diff.In != f || diff.Syntax() == nil || diff.Syntax().Ellipsis.IsValid() {
			return "", errors.New("the patch is not made by one plain call in this function")
		}
		if slices.ContainsFunc(changes, func(e *object.Event) bool { return isBuiltFromAnother(f, write, e) }) {
			return "", errors.New("the new list comes from another object, which may be older than the patched one")
		}
		if patch := w.Var(c.ArgSyntax(c.API.Object + 1)); patch != nil && len(w.Uses(patch)) > 1 {
			return "", errors.New("the patch is used more than once")
		}
		call, kind := diff.Syntax(), w.Info.TypeOf(c.ArgSyntax(c.API.Object))
		client := w.Import(call.Pos(), kube.ClientPath)
		if kube.IsCore(kind, "Pod") && w.Declares(kube.ClientPath, "StrategicMergeFrom") &&
			!slices.ContainsFunc(changes, func(e *object.Event) bool { return !e.Field.In(kube.Conditions) || e.Empties }) {
			return "Have the server merge the conditions by their type", w.Replace(call, edit.Replacing(call.Fun, client+"StrategicMergeFrom"))
		}
		if err := checkConflict(w, f, c, write, kind); err != nil {
			return "", err
		}
		splices := []edit.Splice{{From: call.Args[0].End(), To: call.Args[0].End(), Text: ", " + client + "MergeFromWithOptimisticLock{}"}}
		if !diff.Signature().Variadic() {
			splices = append(splices, edit.Replacing(call.Fun, client+"MergeFromWithOptions"))
		}
		return "Add the optimistic lock", w.Replace(call, splices...)
	}
}

// checkConflict requires that only another writer can cause a conflict, and follows that to a requeue or a retry.
func checkConflict(w *rewrite.Rewriter, f *program.Func, patch *program.Call, write *object.Event, kind types.Type) error {
	var legs []stage
	if !isRerun(f, patch, memory.Versions(f, write.Other, patch.Instr), maxCallerDepth, &legs) {
		return errors.New("nothing in sight reads the object again after a conflict")
	}
	for _, leg := range legs {
		call := leg.Call.Syntax()
		if _, runsAtOnce := leg.Call.Instr.(*ir.Call); call == nil || !runsAtOnce {
			return errors.New("the patch is deferred or runs in a goroutine")
		}
		body := w.Body(call)
		since := w.Effects()
		if leg.Given {
			since = w.OnTheWay(body.Pos(), call)
		}
		var filled []effect.Location // afresh, by each attempt
		for _, read := range leg.Reads {
			if since = since.Plus(w.OnTheWay(read.Syntax().Pos(), call)); read.API.Style == kube.Runtime {
				if obj, err := w.Object(read.ArgSyntax(read.API.Object)); err == nil {
					filled = append(filled, obj)
				}
			}
		}
		err := cmp.Or(w.FollowsSource(w.DeclAt(call.Pos())), w.PassesError(call),
			w.Refuse(since.Doing(kube.Unknown), "has effects that are not known, and a write of the object there would make the lock conflict every time"),
			w.Refuse(since.Sending(kind), "may write the object after it was read, so that the lock would always conflict"))
		if leg.Call.In.Parent != nil && err == nil {
			_, err = w.Reruns(body, call, filled...)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isBuiltFromAnother reports whether a change takes its list from a second object of the kind. That one may be older
// than the version in the lock, which would then hide the finding and save no entry.
func isBuiltFromAnother(f *program.Func, write, change *object.Event) bool {
	var operands []ir.Value
	if store, ok := change.Here().(*ir.Store); ok {
		operands = append(operands, store.Val)
	}
	if c := callOf(f, change); c != nil {
		operands = append(operands, c.Args...)
	}
	kind := write.Object.Type()
	return kind != nil && slices.ContainsFunc(operands, func(v ir.Value) bool {
		return v != nil && slices.ContainsFunc(memory.Locations(f, v), func(place memory.Location) bool {
			obj, field, _ := place.Split()
			return obj != write.Object && !slices.Contains(write.Other, obj) && (field == "" || field.Overlaps(change.Field)) &&
				obj.Type() != nil && types.Identical(obj.Type(), kind)
		})
	})
}
