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
	change, request *object.Event
	write           *object.Event // the later write that was to send it; nil if the request is the wrong writer
	besideOthers    bool          // the wrong writer does store other changes
}

// grade is the table under "Levels" in the rule's page. The first row that fits counts.
// A warning comes with the condition on which its advice holds.
func (c checker) grade(l loss) (level finding.Level, condition string) {
	isWiped, toMain := l.write != nil, l.write == nil && !l.request.API.Status
	switch {
	case toMain && c.kinds.mayIgnoreMarker(c.object.Type(), l.besideOthers):
		return finding.Warning, "if the kind's definition follows its marker, "
	case l.change.Normalizes && !l.change.Field.In(kube.Status):
		return finding.Warning, "if this default is to be stored, "
	case c.isTimestamp(l.change):
		return finding.Warning, "if this time matters, "
	case isWiped && c.maySkip(l):
		return finding.Warning, "unless a later run skips this call and makes the change again, "
	case l.besideOthers && (!toMain || c.writesStatusAfter(l.request)):
		return finding.Warning, "unless another write stores it, "
	}
	return finding.Error, ""
}

// worst returns the first of the losses with the highest level.
func (c checker) worst(losses []loss) loss {
	return losses[max(0, slices.IndexFunc(losses, func(l loss) bool {
		level, _ := c.grade(l)
		return level == finding.Error
	}))]
}

func (c checker) isTimestamp(change *object.Event) bool {
	t := c.object.Plus(change.Field).Type()
	return t != nil && kube.IsTimestamp(t)
}

// maySkip reports whether a path leads from the change to a write that stores it, and not through the request.
func (c checker) maySkip(l loss) bool {
	return object.Next(c.f, []*object.Event{l.change}, func(e *object.Event) bool { return c.sends(e, l.change) }, func(e *object.Event) bool { return e == l.request }) != nil
}

// writesStatusAfter reports whether the function goes on to write a status, into which it may put the same values.
func (c checker) writesStatusAfter(write *object.Event) bool {
	return slices.ContainsFunc(object.Objects(c.f), func(obj memory.Location) bool {
		return slices.ContainsFunc(object.Events(c.f, obj), func(e *object.Event) bool { return e.API.Status && e.Instr != write.Instr && e.MayFollow(write.Instr) })
	}) || slices.ContainsFunc(object.VersionedWrites(c.f), func(send object.VersionedWrite) bool {
		return send.API.Status && paths.Reaches(write.Instr, send.Call.Instr)
	})
}
