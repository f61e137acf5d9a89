package lostwrite

import (
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A loss is a change that a request drops.
type loss struct {
	change       *object.Event
	request      *object.Event // nil if none follows
	write        *object.Event // the later write that was to send it; nil if the request is the wrong writer
	besideOthers bool          // the wrong writer does store other changes
}

// grade is the table under "Levels" in the rule's page. The first row that fits counts.
// A warning comes with the condition on which its advice holds.
func (c checker) grade(l loss) (level finding.Level, condition string) {
	isWiped, toMain := l.write != nil, l.write == nil && l.request != nil && !l.request.API.Status
	switch {
	case toMain && c.kinds.mayIgnoreMarker(c.object.Type(), l.besideOthers):
		return finding.Warning, "if the kind's definition follows its marker, "
	case l.change.Normalizes && !l.change.Field.In(kube.Status):
		return finding.Warning, "if this default is to be stored, "
	case kube.IsTimestamp(c.object.Plus(l.change.Field).Type()):
		return finding.Warning, "if this time matters, "
	case isWiped && c.maySkip(l):
		return finding.Warning, "unless a later run skips this call and makes the change again, "
	case l.besideOthers && (!toMain || c.writesStatusAfter(l.request)):
		return finding.Warning, "unless another write stores it, "
	}
	return finding.Error, ""
}

// worst returns the first of the losses with the highest level, and its grade.
func (c checker) worst(losses []loss) (named loss, level finding.Level, condition string) {
	for i, l := range losses {
		if its, when := c.grade(l); i == 0 || its < level {
			named, level, condition = l, its, when
		}
	}
	return named, level, condition
}

// maySkip reports whether a path leads from the change to a write that stores it, and not through the request.
func (c checker) maySkip(l loss) bool {
	return object.After(c.f, l.change, func(e *object.Event) bool { return c.sends(e, l.change) }, l.request.Is) != nil
}

// writesStatusAfter reports whether the function goes on to write a status, into which it may put the same values.
func (c checker) writesStatusAfter(write *object.Event) bool {
	return slices.ContainsFunc(object.Objects(c.f), func(obj memory.Location) bool {
		return object.Any(c.f, obj, func(e *object.Event) bool { return e.API.Status && e.Instr != write.Instr && e.MayFollow(write.Instr) })
	}) || slices.ContainsFunc(object.VersionedWrites(c.f), func(send object.VersionedWrite) bool {
		return send.API.Status && paths.Reaches(write.Instr, send.Call.Instr)
	})
}
