// Package brokenretry finds conflict retries that cannot work.
package brokenretry

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/errflow"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// Rule is the brokenretry rule.
var Rule = &finding.Rule{Name: "brokenretry", Requires: []*analysis.Analyzer{engine.Analyzer}, Check: engine.EachFunc(check)}

// A retry is a call that runs its body again after a conflict.
type retry struct {
	pass *finding.Pass
	call *program.Call
	body *program.Func
	// parts holds what runs on each attempt: the body and any predicate.
	parts []*program.Func
}

func check(pass *finding.Pass, f *program.Func) {
	for _, c := range f.Calls() {
		runner := c.Runner()
		if runner != kube.RetriesConflicts && (runner != kube.RetriesChosen || !errflow.TestsConflict(f, c.Args[1]) || rejectsConflicts(f.Function(c.Args[1]))) {
			continue
		}
		r := retry{pass: pass, call: c, body: f.Function(c.Args[len(c.Args)-1])}
		if r.body == nil {
			continue
		}
		r.parts = []*program.Func{r.body}
		if runner == kube.RetriesChosen && f.Function(c.Args[1]) != nil {
			r.parts = append(r.parts, f.Function(c.Args[1]))
		}
		for _, send := range object.VersionedWrites(r.body) {
			if !send.Uses.Has(errflow.Retried) {
				r.checkSend(send)
			}
		}
	}
}

func (r retry) checkSend(send object.VersionedWrite) {
	c := send.Call
	found := finding.Finding{At: program.SiteSyntax(c.Instr)}
	var fault fault
	hidden := send.Uses.Has(errflow.CauseLost) && !send.Uses.Has(errflow.Returned|errflow.Tested)
	if (hidden || send.Uses.Has(errflow.Returned)) && r.isNeverRefreshed(send) {
		fault = r.sendsOldVersion(send)
		if fresh := r.freshRead(c); fresh != nil {
			fault = r.writesOldObject(send, fresh)
			found.Fix = r.writeFresh(c, fresh)
		} else {
			found.Fix = r.addRead(c)
		}
		if hidden {
			found.Fix = rewrite.None("the retry also hides the conflict, and mending one of the two faults leaves it broken")
		}
	} else if base := r.oldBase(send); base != nil {
		fault = r.locksOnOldBase(send, base)
		found.Fix = rewrite.None("the patch may be meant to fail if the object has changed since that copy")
	} else if read := r.readThatHidesConflict(c); read != nil {
		fault = r.returnsResultOfRead(send, read)
		found.Fix = rewrite.None("the read after the failure may be meant for the caller or for the next attempt")
	} else if hidden && !r.isSideWrite(send) && !slices.ContainsFunc(r.parts[1:], acceptsMore) {
		fault = r.hidesConflict(send)
		found.Fix = r.wrap(c)
	} else if wrapper := r.wrapperTooNew(send); wrapper != nil {
		fault = r.wrapsConflict(send, wrapper)
		found.Fix = rewrite.None("the error's added text may be needed, and can only go around the retry")
	} else if change, read := r.wipedChange(c); change != nil {
		fault = r.wipesChange(send, change, read)
		found.Defect, found.Fix = read.Pos(), r.moveAfterRead(c, read)
	} else {
		return
	}
	found.Level, found.Message, found.Trace = r.grade(fault, c)
	r.pass.Add(found)
}

func (r retry) where(instr ir.Instruction, from *program.Call) string {
	return r.body.Where(r.body.Package.PosOf(instr.Pos()), from.Instr)
}

func (r retry) contains(node ir.Node) bool {
	return slices.ContainsFunc(r.parts, func(f *program.Func) bool { return f.Contains(node) })
}

// isSideWrite reports whether a helper reads and writes an object of its own, while the retry is there for another write.
func (r retry) isSideWrite(send object.VersionedWrite) bool {
	return send.Call.API.Verb == 0 && !slices.ContainsFunc(send.Versions, func(s memory.Provenance) bool { return s.Via != send.Call }) &&
		slices.ContainsFunc(object.VersionedWrites(r.body), func(other object.VersionedWrite) bool { return other.Uses.Has(errflow.Returned) })
}

// isNeverRefreshed reports whether the version of a send is settled before the first attempt.
func (r retry) isNeverRefreshed(send object.VersionedWrite) bool {
	hasVersion := false
	for _, s := range send.Versions {
		if s.Via != nil && r.contains(s.Via.Instr) {
			if s.Is(kube.Update) && s.Via == send.Call {
				continue // a failed write returns nothing fresh
			}
			return false
		}
		if _, isLiteral := s.Location.Root.Node.(*ir.CompositeValue); isLiteral || s.Read == nil && r.isCreatedInstead(send.Call) {
			continue // with no version, the write does not conflict
		}
		obj, _, _ := s.Location.Split()
		// What a method was called on outlives its attempts. Anything else from inside may be new.
		_, isParameter := s.Location.Root.Node.(*ir.Parameter)
		if r.contains(s.Location.Root.Node) && !isParameter || r.mayRefresh(obj) {
			return false
		}
		hasVersion = true
	}
	return hasVersion && !slices.ContainsFunc(r.written(send.Call), r.mayRefresh)
}

// oldBase returns the copy from before the retry that a locked patch takes its version from, if no attempt renews it.
func (r retry) oldBase(send object.VersionedWrite) *program.Call {
	c := send.Call
	if c.API.Verb != kube.Patch || !send.Uses.Has(errflow.Returned) {
		return nil
	}
	diff := object.DiffCall(r.body, c.Args[c.API.Object+1])
	if diff == nil {
		return nil
	}
	base := r.body.CallOf(memory.Definition(r.body, diff.Args[0]))
	if base == nil || base.Effect.Action != kube.DeepCopies || r.contains(base.Instr) || r.mayRefresh(memory.ResultOf(base)) {
		return nil
	}
	return base
}

// wrapperTooNew returns the call that wraps every conflict of a write, if the project's IsConflict cannot see through it.
func (r retry) wrapperTooNew(send object.VersionedWrite) (wrapper *program.Call) {
	c := send.Call
	if c.API.Verb == 0 || c.Args[0] == nil || len(r.parts) > 1 || send.Uses != errflow.Returned || !kube.MissesWrappedErrors(c.API, c.Callee, c.Args[0].Type()) {
		return nil
	}
	for _, returned := range errflow.ReturnedOnConflict(r.body, c) {
		if wrapper = r.body.CallOf(returned.Root.Node); wrapper == nil || kube.ErrorUseOf(wrapper.Callee) != kube.Formats {
			return nil
		}
	}
	return wrapper
}

// isCreatedInstead reports whether a path that does not lead to the retry creates the written object.
// The server creates no object that has a version, so this one comes without.
func (r retry) isCreatedInstead(write *program.Call) bool {
	return slices.ContainsFunc(r.written(write), func(obj memory.Location) bool {
		return slices.ContainsFunc(object.Events(r.call.In, obj), func(e *object.Event) bool {
			return e.API.Verb == kube.Create && e.Instr != r.call.Instr && !paths.Reaches(e.Instr, r.call.Instr)
		}) && !slices.ContainsFunc(object.Events(r.call.In, obj), func(e *object.Event) bool { return e.Field.In(kube.ResourceVersion) })
	})
}

// mayRefresh reports whether an attempt may bring the object up to date in a way that its versions do not show.
func (r retry) mayRefresh(obj memory.Location) bool {
	return slices.ContainsFunc(r.parts, func(f *program.Func) bool {
		return object.Escapes(f, obj) || object.CallsBack(f) ||
			slices.ContainsFunc(f.Calls(), func(c *program.Call) bool { return c.Opaque() && c.IsDynamic() }) ||
			slices.ContainsFunc(object.Events(f, obj), func(e *object.Event) bool {
				return e.Kind == object.Read || e.Kind == object.Escape && e.Field == "" || e.Refills() && !e.CarriesVersion() ||
					e.Kind == object.Change && e.Field.In(kube.ResourceVersion)
			})
	})
}

// written returns the objects that a call in the body sends.
func (r retry) written(c *program.Call) []memory.Location {
	return slices.DeleteFunc(slices.Clone(object.Objects(r.body)), func(obj memory.Location) bool {
		return !slices.ContainsFunc(object.Events(r.body, obj), func(e *object.Event) bool { return e.Kind == object.Write && e.Instr == c.Instr })
	})
}

// freshRead returns the Get before a write that reads another object of the same type, or nil.
func (r retry) freshRead(write *program.Call) *program.Call {
	for _, c := range r.body.Calls() {
		if c.API.Verb == kube.Get && write.API.Verb != 0 && paths.Dominates(c.Instr, write.Instr) && types.Identical(objectType(c), objectType(write)) {
			return c
		}
	}
	return nil
}

func objectType(c *program.Call) types.Type {
	if c.API.Style == kube.Runtime {
		return program.Unwrap(c.Args[c.API.Object]).Type()
	}
	return c.Signature().Results().At(0).Type()
}

// readThatHidesConflict returns a Get whose error the body returns in place of a write's conflict, or nil.
func (r retry) readThatHidesConflict(write *program.Call) *program.Call {
	var hiding *program.Call
	for _, returned := range errflow.ReturnedOnConflict(r.body, write) {
		read := r.body.CallOf(returned.Root.Node)
		if read == nil || read.API.Verb != kube.Get || !paths.Reaches(write.Instr, read.Instr) {
			return nil
		}
		hiding = read
	}
	return hiding
}
