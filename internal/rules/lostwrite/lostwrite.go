// Package lostwrite finds changes that never reach the server.
package lostwrite

import (
	"fmt"
	"slices"

	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// Rule is the lostwrite rule.
var Rule = &finding.Rule{
	Name:      "lostwrite",
	Requires:  []*analysis.Analyzer{engine.Analyzer},
	FactTypes: []analysis.Fact{new(statusMarker)},
	Check: func(pass *finding.Pass) {
		exportMarkers(pass)
		engine.Check(pass, func(pkg *program.Package) {
			kinds := findKinds(pass, pkg)
			pkg.Each(func(f *program.Func) {
				for _, call := range f.Calls() {
					checkGettersCopy(pass, call)
				}
				for _, obj := range object.Objects(f) {
					c := checker{pass: pass, f: f, object: obj, kinds: kinds}
					c.check()
				}
			})
		})
	},
}

// A checker checks one object in one function.
type checker struct {
	pass    *finding.Pass
	f       *program.Func
	object  memory.Location
	kinds   kinds
	patches []*object.Event
}

func (c checker) check() {
	changes := object.Select(c.f, c.object, func(e *object.Event) bool {
		return e.Kind == object.Change && e.IsContent() && e.Field != "" && !e.Unsure && !e.Copied && !c.assignsItself(e)
	})
	for _, write := range object.Select(c.f, c.object, isPlainWrite) {
		c.checkRefused(write)
	}
	if kind := c.object.Type(); kind != nil && kube.MisnamesStatus(kind) || c.kinds.lacksStatus(kind) {
		return
	}
	c.patches = object.Select(c.f, c.object, func(e *object.Event) bool { return e.Kind == object.Write && e.Other != nil })
	edits := slices.DeleteFunc(slices.Clone(changes), func(e *object.Event) bool { return e.Initial })
	for _, request := range object.Events(c.f, c.object) {
		switch {
		case request.Unsure:
		case request.API.Verb == kube.Create:
			c.checkWiped(request, c.pendingAt(request, slices.DeleteFunc(slices.Clone(changes), func(e *object.Event) bool { return e.Empties || !e.Field.In(kube.Status) })))
		case request.API.Verb == kube.CreateOrUpdate && !request.API.Patches && request.Direct():
			c.checkCallback(request, edits)
		case request.Kind == object.Read || isPlainWrite(request):
			pending := c.pendingAt(request, edits)
			if !c.onlyReleases(request, pending) && !c.checkWiped(request, pending) && !c.checkReadBack(request) && request.Kind == object.Write {
				// A patch is not meant to send what its base already has.
				c.checkWrongWriter(request, object.Leading(c.f, pending, request, func(_, e *object.Event) bool { return e.MakesBaseOf(request) }))
			}
		}
	}
}

// pendingAt returns the changes that may be in memory only when a request is made.
func (c checker) pendingAt(request *object.Event, changes []*object.Event) []*object.Event {
	return object.Leading(c.f, changes, request, func(change, e *object.Event) bool {
		return e.Kind == object.Read || e.Kind == object.Write && (e.Refills() || c.carries(e, change)) ||
			(e.Kind == object.Escape || e.Kind == object.Change) && e.Field == "" || c.handsOn(e, change)
	})
}

// onlyReleases reports whether a request is there to store the removal of a finalizer, so that the object is about to go.
func (c checker) onlyReleases(request *object.Event, changes []*object.Event) bool {
	stored := c.storedBy(request, changes)
	return len(stored) > 0 && !slices.ContainsFunc(stored, func(e *object.Event) bool { return !c.releases(e) }) ||
		slices.ContainsFunc(stored, func(e *object.Event) bool { return c.releases(e) && alwaysPrecedes(e, request) })
}

// releases reports whether an event takes a finalizer off. No other change of a terminating object's finalizers is allowed.
func (c checker) releases(e *object.Event) bool {
	return e.Releases() || e.Field.In(kube.Finalizers) && isOnTerminating(c.f, e)
}

func alwaysPrecedes(a, b *object.Event) bool {
	return a.Site.Parent() == b.Site.Parent() && a.Site != b.Site && paths.Dominates(a.Site, b.Site)
}

// handsOn reports whether an event gives a change to another object, which may take it to the server.
func (c checker) handsOn(e, change *object.Event) bool {
	return e.Kind == object.Copy && !slices.ContainsFunc(c.patches, e.MakesBaseOf) || mirrors(e, change)
}

func mirrors(e, change *object.Event) bool {
	return e.Kind == object.FieldCopy && e.Field.Overlaps(change.Field)
}

// storedBy returns the changes that a request stores.
func (c checker) storedBy(request *object.Event, changes []*object.Event) []*object.Event {
	return slices.DeleteFunc(slices.Clone(changes), func(change *object.Event) bool { return !c.carries(request, change) })
}

// leftBy returns the changes that a request does not store.
func (c checker) leftBy(request *object.Event, changes []*object.Event) []*object.Event {
	return slices.DeleteFunc(slices.Clone(changes), func(change *object.Event) bool { return c.carries(request, change) })
}

func isPlainWrite(e *object.Event) bool {
	return e.Kind == object.Write && (e.API.Verb == kube.Update || e.API.Verb == kube.Patch) && !e.API.Subresource
}

// carries reports whether a request stores a change, taking the kind to have a status subresource.
func (c checker) carries(request, change *object.Event) bool {
	switch {
	case request.Kind != object.Write:
		return false
	case request.API.Status && change.Field.In(kube.Metadata):
		return !c.kinds.statusResets(c.object.Type(), change.Field)
	case request.API.Verb == kube.Create && !kube.CreateDropsStatus(c.object.Type()):
		return true
	}
	return request.Patch.Helper || request.API.Subresource || request.API.Status == change.Field.In(kube.Status)
}

// sends reports whether an event is a write that is meant for a change.
func (c checker) sends(e, change *object.Event) bool {
	return isPlainWrite(e) && !e.Unsure && c.carries(e, change) && e.API.Status == change.Field.In(kube.Status)
}

// checkWiped reports a request whose answer takes the place of changes that a later write is meant to send.
func (c checker) checkWiped(request *object.Event, pending []*object.Event) bool {
	var losses []loss
	isWiped := false
	for _, change := range c.leftBy(request, pending) {
		sends := func(e *object.Event) bool { return c.sends(e, change) }
		setAgain := func(e *object.Event) bool { return c.setsAgain(e, change) || e.Patch.Helper || e.Releases() }
		if request.Kind == object.Read && !c.isOnStoredObject(change) {
			continue // code often fills an object, looks for it, and creates it if it is missing
		}
		var writes []*object.Event
		if request.Kind == object.Read {
			// A read is meant to refresh, so only a write nearby that has nothing else to send shows a mistake.
			writes = object.Next(c.f, []*object.Event{request}, func(e *object.Event) bool { return sends(e) && e.Depth+request.Depth <= 1 },
				func(e *object.Event) bool {
					return e.Kind == object.Write || e.Alters("") && (e.Field == "" || e.Field.In(kube.Status) == change.Field.In(kube.Status)) && !c.assignsItself(e)
				})
		} else if request.Refills() {
			writes = object.Next(c.f, []*object.Event{request}, sends, setAgain)
		} else if call := c.f.CallOf(request.Instr); request.Direct() && request.Result == object.ResultKept {
			// A typed client leaves its argument alone, but code that goes on with the result is in the same spot.
			sends = func(e *object.Event) bool { return isPlainWrite(e) && c.carries(e, change) }
			writes = object.NextAfter(c.f, call, memory.ResultOf(call), sends, setAgain)
		}
		// A helper that does all three has been checked by itself.
		writes = slices.DeleteFunc(writes, func(w *object.Event) bool { return w.Instr == request.Instr && change.Instr == request.Instr })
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

// isOnStoredObject reports whether a change is made to an object that the server has. Outside the status, which only
// such an object can take, that needs a Get in sight: a parameter may just as well be the desired state.
func (c checker) isOnStoredObject(change *object.Event) bool {
	if change.Field.In(kube.Status) {
		return memory.MayHaveVersion(c.f, c.object, change.Instr)
	}
	versions := memory.Versions(c.f, []memory.Location{c.object}, change.Instr)
	return len(versions) > 0 && !slices.ContainsFunc(versions, func(s memory.Provenance) bool { return !s.Is(kube.Get) }) && !c.mayBeReadLater(change)
}

func (c checker) reportWiped(request *object.Event, losses []loss) {
	var lost []*object.Event
	for _, l := range losses {
		lost = append(lost, l.change)
	}
	named := c.worst(losses)
	level, condition := c.grade(named)
	var trace object.Evidence
	trace.AddEvent(named.change, named.change.Field.String()+" is set here")
	trace.AddEvent(request, "this call does not store it, and its answer takes the object's place")
	trace.AddEvent(named.write, "this write sends the old value")
	at := request.Site
	found := finding.Finding{Fix: c.fix(request, lost), Level: level, Trace: trace}
	c.add(found, at, "the answer to this call overwrites %s of %s, set at %s, so the write at %s goes without it; %swrite it first, or set it again afterwards",
		named.change.Field, c.f.CallOf(at).ObjectName(), c.where(named.change, at), c.where(named.write, at), condition)
}

func (c checker) where(e *object.Event, at ir.Instruction) string {
	return c.f.Where(c.f.Package.PosOf(e.Here().Pos()), at)
}

func (c checker) add(found finding.Finding, at ir.Instruction, format string, args ...any) {
	found.At, found.Level, found.Message = program.SiteSyntax(at), max(found.Level, c.f.Package.Level(c.f.Syntax().Pos())), fmt.Sprintf(format, args...)
	c.pass.Add(found)
}

// isOnTerminating reports whether a test shows an event's object to be terminating, here or in the helper that makes a change.
func isOnTerminating(f *program.Func, e *object.Event) bool {
	if object.DeletionAt(f, e.Instr, e.Object) == object.Terminating {
		return true
	}
	helper := f.Owner(e.Site)
	return slices.ContainsFunc(object.Objects(helper), func(obj memory.Location) bool {
		return slices.ContainsFunc(object.Events(helper, obj), func(own *object.Event) bool { return own.Instr == e.Site && own.Field == e.Field }) &&
			object.DeletionAt(helper, e.Site, obj) == object.Terminating
	})
}
