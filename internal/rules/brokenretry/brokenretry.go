// Package brokenretry finds conflict retries that cannot work.
package brokenretry

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// Rule is the brokenretry rule.
var Rule = &finding.Rule{Name: "brokenretry", Requires: []*analysis.Analyzer{flow.Analyzer}, Check: flow.EachFunc(check)}

// A retry is a call that runs its body again after a conflict.
type retry struct {
	pass *finding.Pass
	call *flow.Call
	body *flow.Func
	// parts holds what runs on each attempt: the body and any predicate.
	parts []*flow.Func
}

func check(pass *finding.Pass, f *flow.Func) {
	for _, c := range f.Calls() {
		runner := c.Runner()
		if runner != kube.RetriesConflicts && (runner != kube.RetriesChosen || !f.TestsConflict(c.Args[1]) || rejectsConflicts(f.Function(c.Args[1]))) {
			continue
		}
		r := retry{pass: pass, call: c, body: f.Function(c.Args[len(c.Args)-1])}
		if r.body == nil {
			continue
		}
		r.parts = []*flow.Func{r.body}
		if runner == kube.RetriesChosen && f.Function(c.Args[1]) != nil {
			r.parts = append(r.parts, f.Function(c.Args[1]))
		}
		for _, send := range r.body.Sends() {
			if !send.Fate.Has(flow.Retried) {
				r.checkSend(send)
			}
		}
	}
}

func (r retry) checkSend(send flow.Send) {
	c := send.Call
	found := finding.Finding{At: flow.SiteSyntax(c.Instr)}
	var fault fault
	hidden := send.Fate.Has(flow.Flattened) && !send.Fate.Has(flow.Returned|flow.Tested)
	if (hidden || send.Fate.Has(flow.Returned)) && r.isNeverRefreshed(send) {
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
	} else if read := r.readThatHidesConflict(c); read != nil {
		fault = r.returnsResultOfRead(send, read)
		found.Fix = rewrite.None("the read after the failure may be meant for the caller or for the next attempt")
	} else if hidden && !r.isSideWrite(send) && !slices.ContainsFunc(r.parts[1:], acceptsMore) {
		fault = r.hidesConflict(send)
		found.Fix = r.wrap(c)
	} else if change, read := r.wipedChange(c); change != nil {
		fault = r.wipesChange(send, change, read)
		found.Defect, found.Fix = read.Pos(), r.moveAfterRead(c, read)
	} else {
		return
	}
	found.Level, found.Message, found.Trace = r.grade(fault, c)
	r.pass.Add(found)
}

func (r retry) where(instr ir.Instruction, from *flow.Call) string {
	return r.body.Where(r.body.Package.PosOf(instr.Pos()), from.Instr)
}

func (r retry) contains(node ir.Node) bool {
	return slices.ContainsFunc(r.parts, func(f *flow.Func) bool { return f.Contains(node) })
}

// isSideWrite reports whether a helper reads and writes an object of its own, while the retry is there for another write.
func (r retry) isSideWrite(send flow.Send) bool {
	return send.Call.API.Verb == 0 && !slices.ContainsFunc(send.Versions, func(s flow.Source) bool { return s.Via != send.Call }) &&
		slices.ContainsFunc(r.body.Sends(), func(other flow.Send) bool { return other.Fate.Has(flow.Returned) })
}

// isNeverRefreshed reports whether the version of a send is settled before the first attempt.
func (r retry) isNeverRefreshed(send flow.Send) bool {
	hasVersion := false
	for _, s := range send.Versions {
		if s.Via != nil && r.contains(s.Via.Instr) {
			if s.Is(kube.Update) && s.Via == send.Call {
				continue // a failed write returns nothing fresh
			}
			return false
		}
		if _, isLiteral := s.Ref.Root.Node.(*ir.CompositeValue); isLiteral || s.Origin == nil && r.isCreatedInstead(send.Call) {
			continue // with no version, the write does not conflict
		}
		object, _, _ := s.Ref.Split()
		// What a method was called on outlives its attempts. Anything else from inside may be new.
		_, isParameter := s.Ref.Root.Node.(*ir.Parameter)
		if r.contains(s.Ref.Root.Node) && !isParameter || r.mayRefresh(object) {
			return false
		}
		hasVersion = true
	}
	return hasVersion && !slices.ContainsFunc(r.written(send.Call), r.mayRefresh)
}

// isCreatedInstead reports whether a path that does not lead to the retry creates the written object.
// The server creates no object that has a version, so this one comes without.
func (r retry) isCreatedInstead(write *flow.Call) bool {
	return slices.ContainsFunc(r.written(write), func(object flow.Ref) bool {
		return slices.ContainsFunc(r.call.In.Events(object), func(e *flow.Event) bool {
			return e.API.Verb == kube.Create && e.Instr != r.call.Instr && !flow.Reaches(e.Instr, r.call.Instr)
		}) && !slices.ContainsFunc(r.call.In.Events(object), func(e *flow.Event) bool { return e.Field.In(kube.ResourceVersion) })
	})
}

// mayRefresh reports whether an attempt may bring the object up to date in a way that its versions do not show.
func (r retry) mayRefresh(object flow.Ref) bool {
	return slices.ContainsFunc(r.parts, func(f *flow.Func) bool {
		return f.Escapes(object) || f.CallsBack() ||
			slices.ContainsFunc(f.Calls(), func(c *flow.Call) bool { return c.Opaque() && c.IsDynamic() }) ||
			slices.ContainsFunc(f.Events(object), func(e *flow.Event) bool {
				return e.Kind == flow.Read || e.Kind == flow.Escape && e.Field == "" || e.Refills() && !e.CarriesVersion() ||
					e.Kind == flow.Change && e.Field.In(kube.ResourceVersion)
			})
	})
}

// written returns the objects that a call in the body sends.
func (r retry) written(c *flow.Call) []flow.Ref {
	return slices.DeleteFunc(slices.Clone(r.body.Objects()), func(object flow.Ref) bool {
		return !slices.ContainsFunc(r.body.Events(object), func(e *flow.Event) bool { return e.Kind == flow.Write && e.Instr == c.Instr })
	})
}

// freshRead returns the Get before a write that reads another object of the same type, or nil.
func (r retry) freshRead(write *flow.Call) *flow.Call {
	for _, c := range r.body.Calls() {
		if c.API.Verb == kube.Get && write.API.Verb != 0 && flow.Dominates(c.Instr, write.Instr) && types.Identical(objectType(c), objectType(write)) {
			return c
		}
	}
	return nil
}

func objectType(c *flow.Call) types.Type {
	if c.API.Style == kube.Runtime {
		return flow.Unwrap(c.Args[c.API.Object]).Type()
	}
	return c.Signature().Results().At(0).Type()
}

// readThatHidesConflict returns a Get whose error the body returns in place of a write's conflict, or nil.
func (r retry) readThatHidesConflict(write *flow.Call) *flow.Call {
	var hiding *flow.Call
	for _, returned := range r.body.ReturnedOnConflict(write) {
		read := r.body.CallOf(returned.Root.Node)
		if read == nil || read.API.Verb != kube.Get || !flow.Reaches(write.Instr, read.Instr) {
			return nil
		}
		hiding = read
	}
	return hiding
}
