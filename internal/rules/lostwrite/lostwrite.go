// Package lostwrite finds changes that never reach the server.
package lostwrite

import (
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/manifest"
)

// Rule is the lostwrite rule.
var Rule = &finding.Rule{
	Name:      "lostwrite",
	Requires:  []*analysis.Analyzer{engine.Analyzer, manifest.Analyzer},
	FactTypes: []analysis.Fact{new(definition)},
	Check: func(pass *finding.Pass) {
		exportDefinitions(pass)
		engine.Check(pass, func(pkg *program.Package) {
			kinds := findKinds(pass, pkg)
			pkg.Each(func(f *program.Func) {
				for _, call := range f.Calls() {
					checkGettersCopy(pass, call)
				}
				checkEntryCopies(pass, f)
				for _, obj := range object.Objects(f) {
					checker{pass: pass, f: f, object: obj, kinds: kinds}.check()
				}
			})
		})
	},
}

// A checker checks one object in one function.
type checker struct {
	pass            *finding.Pass
	f               *program.Func
	object          memory.Location
	kinds           kinds
	patches         []*object.Event
	selfAssignments []*object.Event
}

func (c checker) check() {
	for _, write := range object.Select(c.f, c.object, isPlainWrite) {
		c.checkRefused(write)
	}
	c.checkNeverWritten()
	if kind := c.object.Type(); kind != nil && kube.MisnamesStatus(kind) || c.kinds.lacksStatus(kind) {
		return
	}
	c.patches = object.Select(c.f, c.object, func(e *object.Event) bool { return e.Kind == object.Write && e.Other != nil })
	c.selfAssignments = object.Select(c.f, c.object, c.assignsItself)
	for _, request := range object.Events(c.f, c.object) {
		switch {
		case request.Unsure:
		case request.API.Verb == kube.Create:
			c.checkWiped(request, c.pendingAt(request, func(e *object.Event) bool { return c.isChange(e) && !e.Empties && e.Field.In(kube.Status) }))
		case request.API.Verb == kube.CreateOrUpdate && !request.API.Patches && request.Direct():
			c.checkCallback(request)
		case request.Kind == object.Read || isPlainWrite(request):
			pending := c.pendingAt(request, c.isEdit)
			if !c.onlyReleases(request, pending) && !c.checkWiped(request, pending) && !c.checkReadBack(request) && request.Kind == object.Write && len(c.leftBy(request, pending)) > 0 {
				// A patch is not meant to send what its base already has.
				c.checkWrongWriter(request, object.Leading(c.f, pending, request, func(_, e *object.Event) bool { return e.MakesBaseOf(request) }))
			}
		}
	}
}

// isChange reports whether an event gives a field of the object a value that is meant for it.
func (c checker) isChange(e *object.Event) bool {
	return e.Kind == object.Change && e.IsContent() && !e.Unsure && !e.Copied && !c.assignsItself(e)
}

func (c checker) isEdit(e *object.Event) bool { return !e.Initial && c.isChange(e) }

// pendingAt returns the changes that may be in memory only when a request is made.
func (c checker) pendingAt(request *object.Event, keep func(*object.Event) bool) []*object.Event {
	return object.Pending(c.f, request, keep, func(change, e *object.Event) bool {
		// Another object that is given the change may take it to the server.
		isHandedOn := e.Kind == object.Copy && !slices.ContainsFunc(c.patches, e.MakesBaseOf) || mirrors(e, change)
		return isHandedOn || c.carries(e, change) || (e.Kind == object.Escape || e.Kind == object.Change) && e.Field == ""
	})
}

// onlyReleases reports whether a request is there to store the removal of a finalizer, so that the object is about to go.
func (c checker) onlyReleases(request *object.Event, changes []*object.Event) bool {
	stored := slices.DeleteFunc(slices.Clone(changes), func(change *object.Event) bool { return !c.carries(request, change) })
	return len(stored) > 0 && !slices.ContainsFunc(stored, func(e *object.Event) bool { return !c.releases(e) }) ||
		slices.ContainsFunc(stored, func(e *object.Event) bool {
			return c.releases(e) && e.Site.Parent() == request.Site.Parent() && paths.Dominates(e.Site, request.Site)
		})
}

// releases reports whether an event takes a finalizer off. No other change of a terminating object's finalizers is allowed.
func (c checker) releases(e *object.Event) bool {
	return e.Releases() || e.Field.In(kube.Finalizers) && isOnTerminating(c.f, e)
}

func mirrors(e, change *object.Event) bool {
	return e.Kind == object.FieldCopy && e.Field.Overlaps(change.Field)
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

// isOnTerminating reports whether a test shows an event's object to be terminating, here or in the helper that makes a change.
func isOnTerminating(f *program.Func, e *object.Event) bool {
	if object.DeletionAt(f, e.Instr, e.Object) == object.Terminating {
		return true
	}
	helper := f.Owner(e.Site)
	return slices.ContainsFunc(object.At(helper, e.Site), func(own *object.Event) bool {
		return own.Field == e.Field && object.DeletionAt(helper, e.Site, own.Object) == object.Terminating
	})
}
