package engine

import (
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// usesPlainStore reports whether c is made on a store that the code has made itself. That is a container like any other, and no informer's cache.
func usesPlainStore(c *program.Call) bool {
	return plainStores(c.In.Package)[program.HolderOf(program.Unwrap(c.Args[0]))] || slices.ContainsFunc(memory.Locations(c.In, c.Args[0]), func(r memory.Location) bool {
		made, ok := r.Root.Node.(ir.Value)
		return ok && makesStore(made)
	})
}

func makesStore(v ir.Value) bool {
	call, ok := program.Unwrap(v).(*ir.Call)
	return ok && call.Call.StaticCallee() != nil && kube.MakesPlainStore(call.Call.StaticCallee().Object())
}

// plainStores returns the fields and variables to which the functions of the package, outside its tests, assign a new store.
func plainStores(p *program.Package) map[types.Object]bool {
	type holders map[types.Object]bool
	return *program.Once(&p.Memos, func(stores *holders) {
		*stores = holders{}
		for _, f := range p.Funcs {
			program.EachHeld(f.IR, func(at ir.Instruction, holder types.Object, v ir.Value) {
				if holder != nil && makesStore(v) && !p.InTestCode(at.Pos()) {
					(*stores)[holder] = true
				}
			})
		}
	})
}

// writesStatus reports whether a call of a subresource writer is known to send its object to the status.
// The same interface serves every subresource, and an option can put another body in the object's place.
func writesStatus(c *program.Call) bool {
	if slices.ContainsFunc(c.Variadic(), func(option ir.Value) bool { return replacesBody(c.In, option) }) {
		return false
	}
	writers := memory.Locations(c.In, c.Args[0])
	if slices.ContainsFunc(writers, func(r memory.Location) bool { return subresourceOf(c.In, r) != "" }) {
		return !slices.ContainsFunc(writers, func(r memory.Location) bool { return subresourceOf(c.In, r) != "status" })
	}
	return !kube.ServesAnySubresource(c.Args[0].Type())
}

// subresourceOf returns the name with which the writer at r was selected, "?" if that is computed, or "" if the selection is out of sight.
func subresourceOf(f *program.Func, r memory.Location) string {
	selector := f.CallOf(r.Root.Node)
	switch {
	case selector == nil || selector.Callee == nil || r.Path != "":
		return ""
	case kube.IsStatusSelector(selector.Callee, selector.Signature()):
		return "status"
	case !kube.IsSubresourceSelector(selector.Callee, selector.Signature()):
		return ""
	case program.StringOf(selector.Args[len(selector.Args)-1]) == "":
		return "?"
	}
	return program.StringOf(selector.Args[len(selector.Args)-1])
}

func replacesBody(f *program.Func, option ir.Value) bool {
	return slices.ContainsFunc(memory.Locations(f, option), func(r memory.Location) bool {
		c := f.CallOf(r.Root.Node)
		return c != nil && kube.IsSubresourceBody(c.Callee)
	})
}

// confirms reports whether a call with the signature of a client's method is what that says.
func confirms(c *program.Call, api kube.Call) bool {
	return !(api.Status && api.Style == kube.Runtime && !writesStatus(c) || api.Store && usesPlainStore(c))
}
