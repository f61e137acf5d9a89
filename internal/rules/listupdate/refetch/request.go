package refetch

import (
	"go/ast"
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/effect"
	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A request is the API call that the write is, or leads to.
type request struct {
	call   *flow.Call
	object ast.Expr // the argument of the write that it sends
	typed  bool     // it returns the object, unlike a controller-runtime client
}

// findRequest accepts an API call, or a helper that can take its place in a retry.
func (r *rewrite) findRequest(effects *effect.Package) bool {
	write := r.send.Call
	if write.API.Verb != 0 {
		r.request = request{write, write.ArgSyntax(write.API.Object), write.API.Style == kube.Typed}
		return r.request.object != nil
	}
	helper, results := write.Body, write.Signature().Results()
	if helper == nil || helper.Parent != nil || len(helper.Sends()) != 1 || results.Len() != 1 || !kube.IsError(results.At(0).Type()) {
		return false
	}
	send := helper.Sends()[0]
	if send.Call.API.Style != kube.Runtime || send.Fate != flow.Returned || send.Looped || len(send.Versions) != 1 || renames(helper) {
		return false
	}
	item, ok := send.Versions[0].Ref.Root.Node.(*ir.Parameter)
	set := effects.Func(bodyOf(helper.Syntax())).Besides(send.Call.Syntax())
	if !ok || set.Unknown || slices.ContainsFunc(helper.IR.Params, func(p *ir.Parameter) bool { return p != item && set.Changes[variableOf(p)] }) {
		return false
	}
	r.request = request{call: send.Call, object: write.ArgSyntax(slices.Index(helper.IR.Params, item))}
	return r.request.object != nil
}

func variableOf(param *ir.Parameter) *types.Var {
	v, _ := param.Object().(*types.Var)
	return v
}

// renames reports whether a function changes the name or the namespace of an object.
func renames(f *flow.Func) bool {
	return slices.ContainsFunc(f.Mutations(), func(m flow.Mutation) bool {
		return slices.ContainsFunc(m.Places, func(place flow.Ref) bool {
			_, field, _ := place.Split()
			return field.In(kube.Metadata+".Name", kube.Metadata+".Namespace")
		})
	})
}

func (r *rewrite) viaHelper() bool { return r.request.call != r.send.Call }
