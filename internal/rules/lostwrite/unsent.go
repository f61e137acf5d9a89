package lostwrite

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// checkRefused reports a write that fails whatever it holds.
func (c checker) checkRefused(write *object.Event) {
	kind := c.object.Type()
	var trace object.Evidence
	var cause string
	switch marker := c.kinds.marker(kind); {
	case kind == nil || write.Unsure || write.API.Style != kube.Runtime:
		return
	case write.API.Verb == kube.Update && kube.IsMetadataOnly(kind) && write.Direct():
		cause = "the client cannot update an object of which it has only the metadata; use Patch"
		trace.AddAt(c.f, c.object.Root.Node, "the object is a PartialObjectMetadata")
	case write.Patch.Type == kube.StrategicPatch && marker != nil && marker.On && write.Direct():
		cause = "the server answers 415 to a strategic merge patch of a custom resource; use client.MergeFrom, with the optimistic lock for a list"
		trace.Add(marker.Pos, "this marker shows that the kind is a custom resource")
	default:
		return
	}
	trace.AddEvent(write, "this write is refused")
	engine.Report(c.pass, c.f, write.Instr, finding.Finding{Trace: trace, Fix: rewrite.None("another kind of write treats other writers' changes differently")},
		"this write of %s always fails, because %s", c.f.CallOf(write.Instr).ObjectName(), cause)
}

// checkGettersCopy reports a change to the labels or annotations that a getter of an unstructured object has copied, if the map goes nowhere.
func checkGettersCopy(pass *finding.Pass, getter *program.Call) {
	f, field := getter.In, memory.FieldPath(getter.Effect.Field)
	if !field.In(kube.Labels, kube.Annotations) || len(getter.Args) != 1 || getter.Args[0] == nil || getter.Result(0) == nil ||
		!kube.IsUnstructured(program.Unwrap(getter.Args[0]).Type()) {
		return
	}
	change := onlyChange(f, getter.Result(0))
	if change == nil {
		return
	}
	var trace object.Evidence
	trace.AddAt(f, getter.Instr, "an unstructured object returns a new map here")
	trace.AddAt(f, change, "only that map is changed")
	engine.Report(pass, f, change, finding.Finding{Trace: trace, Fix: rewrite.None("the getter returns nil for an object that has none, and the map must then be made")},
		"this changes a copy of the %s of an unstructured object, so no write of the object has the change; pass the map to Set%[1]s", field)
}

// onlyChange returns the first instruction that changes a map, if nothing looks at it afterwards or hands it on.
func onlyChange(f *program.Func, entries ir.Value) ir.Instruction {
	var changes, looks []ir.Instruction
	for _, user := range *entries.Referrers() {
		switch user := user.(type) {
		case *ir.MapUpdate:
			changes = append(changes, user)
		case *ir.MapLookup, *ir.BinOp, *ir.Range:
			looks = append(looks, user)
		default:
			if c := f.CallOf(user); c == nil || c.Builtin != "delete" {
				return nil
			}
			changes = append(changes, user)
		}
	}
	if changes == nil || slices.ContainsFunc(looks, func(look ir.Instruction) bool { return paths.Reaches(changes[0], look) }) {
		return nil
	}
	return changes[0]
}
