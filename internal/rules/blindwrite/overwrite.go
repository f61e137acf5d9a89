package blindwrite

import (
	"slices"
	"strings"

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

// An overwrite is an update whose version says nothing about the age of its content. It does harm if that content was read earlier.
// Facts carry it to the callers in other packages, which have the read.
type overwrite struct {
	Param   memory.SummaryLocation // the content, in a fact
	Level   finding.Level
	Message string // with a verb for the place of the earlier read, and one for Stamp
	Stamp   finding.SourcePos
	Trace   object.Evidence
}

type overwrites struct{ All []overwrite }

func (*overwrites) AFact()         {}
func (*overwrites) String() string { return "overwrites" }

// checkNewVersion checks the updates that follow a change of an object's version: to that of a newer read, or to none.
func checkNewVersion(pass *finding.Pass, f *program.Func, stamp *object.Event) {
	obj := []memory.Location{stamp.Object}
	constant, isConstant := valueOf(f, stamp).(*ir.Const)
	clears := isConstant && paths.IsZero(constant)
	// A status mostly has one writer.
	updates := object.After(f, stamp, func(e *object.Event) bool {
		return e.API.Verb == kube.Update && !e.API.Status && !e.API.Subresource && !e.Unsure
	},
		func(e *object.Event) bool { return e.Refills() || e.Field.In(kube.ResourceVersion) })
	for _, update := range updates {
		if update.Instr == stamp.Instr {
			continue // a helper that does both has been checked by itself
		}
		o := overwrite{Stamp: stamp.Pos}
		const undoes = "so this update never conflicts, and undoes all that others have written since"
		newer := slices.DeleteFunc(memory.Versions(f, obj, update.Instr), func(s memory.Provenance) bool { return s.Is(kube.Update) && s.Via.Instr == update.Instr })
		if value := valueOf(f, stamp); value != nil && stamp.Direct() {
			newer = memory.ProvenanceOf(f, memory.Locations(f, value), stamp.Instr)
		} else if copied := memory.VersionsCopiedBy(f, stamp.Object, stamp.Instr); copied != nil {
			newer = copied
		}
		switch kind := stamp.Object.Type(); {
		case clears && kube.DemandsVersion(kind):
			o.Message = "the object read at %s loses its resourceVersion at %s, so the server refuses this update with 422; keep the version"
		case clears && kube.IsBuiltIn(kind):
			o.Message = "the object read at %s loses its resourceVersion at %s, " + undoes + "; keep the version, and read and change it again after a conflict"
		case len(newer) > 0 && !slices.ContainsFunc(newer, func(s memory.Provenance) bool { return !s.Is(kube.Get) }):
			o.Message = "the object read at %s takes the resourceVersion of a newer read at %s, " + undoes + "; make the change to the newer object"
			if examines(f, newer[0]) {
				o.Level, o.Message = finding.Warning, strings.Replace(o.Message, " since;", " since, unless the code checks or copies it;", 1)
			}
			o.Trace.AddRead(newer[0], "a newer object is read here")
		default:
			continue
		}
		if clears {
			newer = nil
		}
		o.Trace.AddEvent(stamp, "the version is replaced here")
		o.Trace.AddEvent(update, "this write sends the old content")
		o.judge(pass, f, update.Here(), origin{f, obj, update.Instr}, newer)
	}
}

// valueOf returns what a change assigns, or nil if that is out of sight.
func valueOf(f *program.Func, change *object.Event) ir.Value {
	if store, ok := change.Site.(*ir.Store); ok {
		return store.Val
	} else if c := f.CallOf(change.Site); c != nil && c.Effect.Action == kube.Sets {
		return c.Args[len(c.Args)-1]
	}
	return nil
}

// examines reports whether the code takes more from the newer object than its version. It may then merge the two, or stop if they differ.
func examines(f *program.Func, newer memory.Provenance) bool {
	obj, _, _ := newer.Location.Split()
	return slices.ContainsFunc(f.Group(), func(member *program.Func) bool {
		return slices.ContainsFunc(memory.Looks(member, obj), func(look memory.Look) bool {
			return object.LooksAt(member, look.Instr, obj, kube.ResourceVersion)
		})
	})
}

// checkImported goes on with the overwrites that a function of another package makes of its parameters.
func checkImported(pass *finding.Pass, c *program.Call) {
	var fact overwrites
	if c.Target == nil || c.Target.Pkg() == pass.Pkg || !pass.ImportObjectFact(c.Target, &fact) {
		return
	}
	for _, o := range fact.All {
		o.Trace = slices.Concat(object.Evidence{{Pos: c.In.Package.PosOf(c.Instr.Pos()), Note: "the object is passed on here"}}, o.Trace)
		o.judge(pass, c.In, c.Instr, origin{c.In, memory.Locate(c, o.Param), c.Instr}, nil)
	}
}

// An origin is the objects that the content of an update is in, at one point on its way there.
type origin struct {
	f       *program.Func
	objects []memory.Location
	at      ir.Instruction
}

// judge reports the overwrite at an instruction of f if its content comes from a read that is older than the newer ones, here or in a caller.
func (o overwrite) judge(pass *finding.Pass, f *program.Func, at ir.Instruction, start origin, newer []memory.Provenance) {
	type exit struct {
		f    *program.Func
		slot memory.SummaryLocation
	}
	var exits program.Set[exit]
	for todo := []origin{start}; len(todo) > 0; todo = todo[1:] {
		from := todo[0]
		for _, s := range from.contents(newer) {
			if s.Is(kube.Get) || s.Is(kube.List) {
				var trace object.Evidence
				trace.AddRead(s, "the object is read here")
				if from.f != f {
					trace.AddAt(from.f, from.at, "it is passed on here")
				}
				engine.Report(pass, f, at, finding.Finding{
					Level: o.Level, Trace: append(trace, o.Trace...), Fix: rewrite.None("only the author knows which changes to make again"),
				}, o.Message, s.Read.Pos, o.Stamp)
				return
			}
			obj, _, _ := s.Location.Split()
			owner := from.f.Top()
			if slot, ok := memory.AsParameter(owner, obj); ok && s.Read == nil && exits.Add(exit{owner, slot}) {
				for _, c := range owner.Callers() {
					if f.Package.InTestCode(c.Instr.Pos()) == f.Package.InTestCode(at.Pos()) {
						todo = append(todo, origin{c.In, memory.Locate(c, slot), c.Instr})
					}
				}
			}
		}
		newer = nil // all that a caller has read is older
	}
	for _, e := range exits.List {
		if name := e.f.Object(); name != nil && len(e.f.Exports()) > 0 {
			var known overwrites
			pass.ImportObjectFact(name, &known)
			o.Param = e.slot
			pass.ExportObjectFact(name, &overwrites{append(known.All, o)})
		}
	}
}

// contents returns where the objects come from, unless that may be the newer read or a later one. It goes by the UID,
// which the server checks: a copy that is to become another object, or go to another cluster, must get rid of it.
func (from origin) contents(newer []memory.Provenance) []memory.Provenance {
	if slices.ContainsFunc(from.objects, func(obj memory.Location) bool {
		return object.Any(from.f, obj, func(e *object.Event) bool {
			return e.Kind == object.Change && !e.Initial && e.Field.In(kube.UID, kube.ObjectName) || e.Kind == object.Escape && !kube.IsTypedObject(obj.Type())
		})
	}) {
		return nil
	}
	sources := memory.ProvenanceOf(from.f, memory.Extend(from.objects, memory.FieldPath(kube.UID)), from.at)
	if slices.ContainsFunc(sources, func(s memory.Provenance) bool {
		return (s.Is(kube.Get) || s.Is(kube.List)) && slices.ContainsFunc(newer, func(n memory.Provenance) bool { return !paths.Precedes(from.f, s.Via.Instr, n.Via.Instr) })
	}) {
		return nil
	}
	return sources
}
