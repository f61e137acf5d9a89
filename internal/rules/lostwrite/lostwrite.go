// Package lostwrite finds changes that never reach the server although every call succeeds.
package lostwrite

import (
	"fmt"
	"slices"

	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// Rule is the lostwrite rule.
var Rule = &finding.Rule{
	Name:      "lostwrite",
	Requires:  []*analysis.Analyzer{flow.Analyzer},
	FactTypes: []analysis.Fact{new(statusMarker)},
	Check: func(pass *finding.Pass) {
		exportMarkers(pass)
		flow.Check(pass, func(pkg *flow.Package) {
			kinds := findKinds(pass, pkg)
			pkg.Each(func(f *flow.Func) {
				for _, object := range f.Objects() {
					c := checker{pass: pass, f: f, object: object, kinds: kinds}
					c.check()
				}
			})
		})
	},
}

// A checker checks one object in one function.
type checker struct {
	pass    *finding.Pass
	f       *flow.Func
	object  flow.Ref
	kinds   kinds
	patches []*flow.Event
}

func (c checker) check() {
	changes := c.f.Select(c.object, func(e *flow.Event) bool {
		return e.Kind == flow.Change && e.IsContent() && e.Field != "" && !e.Initial && !e.Unsure && !e.Mirrored && !c.assignsItself(e)
	})
	if kind := c.object.Type(); kind != nil && kube.MisnamesStatus(kind) || c.kinds.lacksStatus(kind) {
		return
	}
	c.patches = c.f.Select(c.object, func(e *flow.Event) bool { return e.Kind == flow.Write && e.Other != nil })
	for _, request := range c.f.Select(c.object, func(e *flow.Event) bool { return !e.Unsure && (e.Kind == flow.Read || isPlainWrite(e)) }) {
		pending := c.f.Leading(changes, request, func(change, e *flow.Event) bool {
			return e.Kind == flow.Read || e.Kind == flow.Write && (e.Refills() || c.carries(e, change)) ||
				e.Kind == flow.Escape && e.Field == "" || e.Kind == flow.Change && e.Field == "" ||
				c.handsOn(e, change)
		})
		if c.onlyReleases(request, pending) {
			continue
		}
		if !c.checkWiped(request, pending) && !c.checkReadBack(request) && request.Kind == flow.Write {
			// A patch is not meant to send what its base already has.
			c.checkWrongWriter(request, c.f.Leading(pending, request, func(_, e *flow.Event) bool { return e.MakesBaseOf(request) }))
		}
	}
}

// onlyReleases reports whether a request is there to store the removal of a finalizer, so that the object is about to go.
func (c checker) onlyReleases(request *flow.Event, changes []*flow.Event) bool {
	stored := c.storedBy(request, changes)
	return len(stored) > 0 && !slices.ContainsFunc(stored, func(e *flow.Event) bool { return !c.releases(e) }) ||
		slices.ContainsFunc(stored, func(e *flow.Event) bool { return c.releases(e) && alwaysPrecedes(e, request) })
}

// releases reports whether an event takes a finalizer off. No other change of a terminating object's finalizers is allowed.
func (c checker) releases(e *flow.Event) bool {
	return e.Releases() || e.Field.In(kube.Finalizers) && c.f.IsOnTerminating(e)
}

func alwaysPrecedes(a, b *flow.Event) bool {
	return a.Site.Parent() == b.Site.Parent() && a.Site != b.Site && flow.Dominates(a.Site, b.Site)
}

// handsOn reports whether an event gives a change to another object, which may take it to the server.
func (c checker) handsOn(e, change *flow.Event) bool {
	return e.Kind == flow.Copy && !slices.ContainsFunc(c.patches, e.MakesBaseOf) || mirrors(e, change)
}

func mirrors(e, change *flow.Event) bool {
	return e.Kind == flow.Mirror && e.Field.Overlaps(change.Field)
}

// storedBy returns the changes that a request stores.
func (c checker) storedBy(request *flow.Event, changes []*flow.Event) []*flow.Event {
	return slices.DeleteFunc(slices.Clone(changes), func(change *flow.Event) bool { return !c.carries(request, change) })
}

// leftBy returns the changes that a request does not store.
func (c checker) leftBy(request *flow.Event, changes []*flow.Event) []*flow.Event {
	return slices.DeleteFunc(slices.Clone(changes), func(change *flow.Event) bool { return c.carries(request, change) })
}

func isPlainWrite(e *flow.Event) bool {
	return e.Kind == flow.Write && (e.API.Verb == kube.Update || e.API.Verb == kube.Patch)
}

// carries reports whether a request stores a change, taking the kind to have a status subresource.
func (c checker) carries(request, change *flow.Event) bool {
	if kind := c.object.Type(); request.API.Status && change.Field.In(kube.Metadata) && (kind == nil || !kube.IsObject(kind) || !kube.IsCustomResource(kind)) {
		return true
	}
	return request.Kind == flow.Write && (request.Patch.Helper || request.API.Status == change.Field.In(kube.Status))
}

// sends reports whether an event is a write that is meant for a change.
func (c checker) sends(e, change *flow.Event) bool {
	return isPlainWrite(e) && !e.Unsure && c.carries(e, change) && e.API.Status == change.Field.In(kube.Status)
}

// checkWiped reports a request whose answer takes the place of changes that a later write is meant to send.
func (c checker) checkWiped(request *flow.Event, pending []*flow.Event) bool {
	var losses []loss
	isWiped := false
	for _, change := range c.leftBy(request, pending) {
		sends := func(e *flow.Event) bool { return c.sends(e, change) }
		setAgain := func(e *flow.Event) bool { return c.setsAgain(e, change) || e.Patch.Helper || e.Releases() }
		if request.Kind == flow.Read && (!change.Field.In(kube.Status) || !c.f.MayHaveVersion(c.object, change.Instr)) {
			continue // code often fills an object, looks for it, and creates it if it is missing
		}
		var writes []*flow.Event
		if request.Kind == flow.Read {
			// A read is meant to refresh, so only a write nearby that has nothing else to send shows a mistake.
			writes = c.f.Next([]*flow.Event{request}, func(e *flow.Event) bool { return sends(e) && e.Depth+request.Depth <= 1 },
				func(e *flow.Event) bool {
					return e.Kind == flow.Write || e.Alters(flow.FieldPath(kube.Status)) && !c.assignsItself(e)
				})
		} else if request.Refills() {
			writes = c.f.Next([]*flow.Event{request}, sends, setAgain)
		} else if call := c.f.CallOf(request.Instr); request.Direct() && request.Result == flow.ResultKept {
			// A typed client leaves its argument alone, but code that goes on with the result is in the same spot.
			sends = func(e *flow.Event) bool { return isPlainWrite(e) && c.carries(e, change) }
			writes = c.f.NextAfter(call, call.ResultRef(), sends, setAgain)
		}
		// A helper that does all three has been checked by itself.
		writes = slices.DeleteFunc(writes, func(w *flow.Event) bool { return w.Instr == request.Instr && change.Instr == request.Instr })
		if len(writes) > 0 {
			isWiped = true
			if l := (loss{change: change, request: request, write: writes[0]}); !isForMemory(change) && !c.mayNotHappen(l) {
				losses = append(losses, l)
			}
		}
	}
	if losses != nil {
		c.reportWiped(request, losses)
	}
	return isWiped
}

func (c checker) reportWiped(request *flow.Event, losses []loss) {
	var lost []*flow.Event
	for _, l := range losses {
		lost = append(lost, l.change)
	}
	named := c.worst(losses)
	level, condition := c.grade(named)
	var trace flow.Evidence
	trace.AddEvent(named.change, named.change.Field.String()+" is set here")
	trace.AddEvent(request, "this call does not store it, and its answer takes the object's place")
	trace.AddEvent(named.write, "this write sends the old value")
	at := request.Site
	found := finding.Finding{Fix: c.fix(request, lost), Level: level, Trace: trace}
	c.add(found, at, "the answer to this call overwrites %s of %s, set at %s, so the write at %s goes without it; %swrite it first, or set it again afterwards",
		named.change.Field, c.f.CallOf(at).ObjectName(), c.where(named.change, at), c.where(named.write, at), condition)
}

func (c checker) where(e *flow.Event, at ir.Instruction) string {
	return c.f.Where(c.f.Package.PosOf(e.Here().Pos()), at)
}

func (c checker) add(found finding.Finding, at ir.Instruction, format string, args ...any) {
	found.At, found.Level, found.Message = flow.SiteSyntax(at), max(found.Level, c.f.Package.Level(c.f.Syntax().Pos())), fmt.Sprintf(format, args...)
	c.pass.Add(found)
}
