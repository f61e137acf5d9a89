package object

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A Patch describes a patch that controller-runtime works out from a base. Its zero value is any other patch.
type Patch struct {
	Type   kube.PatchType
	Made   finding.SourcePos // the call to MergeFrom or its kin
	Locked bool              // it may carry the base's resourceVersion
	Helper bool              // Cluster API's patch helper sends it, with status and conditions each where they belong
	Given  bool              // it is a parameter, so only callers can tell; Other holds the patch, not its base
}

// DiffCall returns the one call to MergeFrom or its kin that made the patch v, or nil.
func DiffCall(f *program.Func, v ir.Value) *program.Call {
	if refs := memory.Locations(f, v); len(refs) == 1 {
		return diffCall(f, refs[0])
	}
	return nil
}

func diffCall(f *program.Func, r memory.Location) *program.Call {
	if c := f.CallOf(r.Root.Node); c != nil && r.Path == "" {
		if _, ok := kube.DiffPatch(c.Callee); ok {
			return c
		}
	}
	return nil
}

// patchOf describes the patch that a controller-runtime client sends, and returns its base.
// One whose body is the whole object has no base, and is locked if that was read in sight.
func patchOf(c *program.Call) (Patch, []memory.Location) {
	f, patch := c.In, c.Args[c.API.Object+1]
	if load, ok := program.Unwrap(patch).(*ir.Load); ok && kube.IsWholePatch(program.VariableAt(load.X)) {
		versions := memory.Versions(f, memory.Locations(f, c.Args[c.API.Object]), c.Instr)
		return Patch{Locked: len(versions) > 0 && !slices.ContainsFunc(versions, func(s memory.Provenance) bool { return s.Read == nil })}, nil
	}
	return patchAt(f, memory.Locations(f, patch))
}

// patchAt describes the patch that is stored in one of the locations, and returns its base.
func patchAt(f *program.Func, locs []memory.Location) (patch Patch, base []memory.Location) {
	for _, loc := range locs {
		c := diffCall(f, loc)
		if c == nil {
			if _, given := loc.Root.Node.(*ir.Parameter); given && len(locs) == 1 {
				return Patch{Given: true}, locs
			}
			return Patch{}, nil
		}
		patch.Type, _ = kube.DiffPatch(c.Callee)
		patch.Made = f.Package.PosOf(c.Instr.Pos())
		patch.Locked = patch.Locked || len(c.Variadic()) > 0 // the lock is the only option
		base = memory.Union(base, memory.Locations(f, c.Args[0])...)
	}
	return patch, base
}
