package flow

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// writesStatus reports whether a call of a subresource writer is known to send its object to the status.
// The same interface serves every subresource, and an option can put another body in the object's place.
func (c *Call) writesStatus() bool {
	if slices.ContainsFunc(c.Variadic(), func(option ir.Value) bool { return c.In.replacesBody(option) }) {
		return false
	}
	writers := c.In.Refs(c.Args[0])
	if slices.ContainsFunc(writers, func(r Ref) bool { return c.In.subresourceOf(r) != "" }) {
		return !slices.ContainsFunc(writers, func(r Ref) bool { return c.In.subresourceOf(r) != "status" })
	}
	return !kube.ServesAnySubresource(c.Args[0].Type())
}

// subresourceOf returns the name with which the writer at r was selected, "?" if that is computed, or "" if the selection is out of sight.
func (f *Func) subresourceOf(r Ref) string {
	selector := f.CallOf(r.Root.Node)
	switch {
	case selector == nil || selector.Callee == nil || r.Path != "":
		return ""
	case kube.IsStatusSelector(selector.Callee, selector.Signature()):
		return "status"
	case !kube.IsSubresourceSelector(selector.Callee, selector.Signature()):
		return ""
	case StringOf(selector.Args[len(selector.Args)-1]) == "":
		return "?"
	}
	return StringOf(selector.Args[len(selector.Args)-1])
}

func (f *Func) replacesBody(option ir.Value) bool {
	return slices.ContainsFunc(f.Refs(option), func(r Ref) bool {
		c := f.CallOf(r.Root.Node)
		return c != nil && kube.IsSubresourceBody(c.Callee)
	})
}

// confirms reports whether a call with the signature of a client's method is what that says.
func (c *Call) confirms(api kube.Call) bool {
	return !(api.Status && api.Style == kube.Runtime && !c.writesStatus() || api.Store && c.usesPlainStore())
}
