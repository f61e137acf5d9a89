package lostwrite

import (
	"go/types"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// kinds knows which kinds have a status subresource. Without one, Update stores the status too.
type kinds struct {
	pass    *finding.Pass
	written map[*types.TypeName]finding.SourcePos // where the package writes their status
	// habit counts the functions that set a status and write only the main resource.
	habit map[*types.TypeName]int
}

func findKinds(pass *finding.Pass, pkg *program.Package) kinds {
	k := kinds{pass, map[*types.TypeName]finding.SourcePos{}, map[*types.TypeName]int{}}
	pkg.Each(func(f *program.Func) {
		for _, c := range f.Calls() {
			if c.API.Status && c.API.Object > 0 && !pkg.InTestCode(c.Instr.Pos()) {
				k.written[kube.Named(program.Unwrap(c.Args[c.API.Object]).Type())] = pkg.PosOf(c.Instr.Pos())
			}
		}
		for _, obj := range object.Objects(f) {
			events := object.Events(f, obj)
			if t := obj.Type(); t != nil && slices.ContainsFunc(events, isPlainWrite) &&
				!slices.ContainsFunc(events, func(e *object.Event) bool { return e.API.Status }) &&
				slices.ContainsFunc(events, func(e *object.Event) bool { return e.Direct() && e.Kind == object.Change && e.Field.In(kube.Status) }) {
				k.habit[kube.Named(t)]++
			}
		}
	})
	return k
}

// mayIgnoreMarker reports whether the definition of a custom resource may well lack what its marker asks for. The package
// never uses the status writer, and it sends the status to the main resource by habit, or along with other changes.
func (k kinds) mayIgnoreMarker(t types.Type, sendsMoreThanStatus bool) bool {
	_, isWritten := k.written[kube.Named(t)]
	defined := k.definitionOf(t)
	return defined != nil && defined.By != "CRD" && !isWritten && (k.habit[kube.Named(t)] > 1 || sendsMoreThanStatus)
}

func (k kinds) definitionOf(t types.Type) *definition {
	if defined := new(definition); kube.Named(t) != nil && k.pass.ImportObjectFact(kube.Named(t), defined) {
		return defined
	}
	return nil
}

// lacksStatus reports whether the CRD or the markers of a kind show that it has no status subresource. They outrank a stray status write.
func (k kinds) lacksStatus(t types.Type) bool {
	defined := k.definitionOf(t)
	return defined != nil && !defined.HasStatus
}

// statusResets reports whether a write to the status of a kind is known to ignore a field of its metadata.
// A marker shows a custom resource also where the type speaks protobuf.
func (k kinds) statusResets(t types.Type, field memory.Path) bool {
	if t == nil || !kube.IsObject(t) {
		return false
	}
	defined := k.definitionOf(t)
	return kube.IsCustomResource(t) || defined != nil && defined.HasStatus || field.In(kube.MetadataResetByStatus(t)...)
}

// hasStatus reports whether a kind has a status subresource, with the step that shows it. A built-in kind needs none.
func (k kinds) hasStatus(t types.Type) (trace object.Evidence, ok bool) {
	if !kube.IsTypedObject(t) {
		return nil, false
	}
	if kube.IsBuiltIn(t) {
		return nil, true
	}
	if defined := k.definitionOf(t); defined != nil {
		trace.Add(defined.Pos, "this "+defined.By+" gives the kind a status subresource")
		return trace, defined.HasStatus
	}
	write, ok := k.written[kube.Named(t)]
	trace.Add(write, "this write shows that the kind has a status subresource")
	return trace, ok
}
