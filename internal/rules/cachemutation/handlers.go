package cachemutation

import (
	"go/types"

	"honnef.co/go/tools/go/ir"
	"honnef.co/go/tools/go/types/typeutil"

	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A role says which objects an informer calls a function with. The zero value is for any other function.
type role uint8

const (
	getsDeleted role = iota + 1 // only ones that have left the cache
	getsCached
)

func roleOf(handlerName string) role {
	if kube.HandlesDeletion(handlerName) {
		return getsDeleted
	}
	return getsCached
}

// findHandlers returns the functions of the package that an informer calls with its objects.
func findHandlers(pkg *flow.Package) map[*flow.Func]role {
	handlers := map[*flow.Func]role{}
	pkg.Each(func(f *flow.Func) {
		if obj := f.Object(); obj != nil && kube.IsHandlerMethod(obj) {
			handlers[f] = max(handlers[f], roleOf(obj.Name()))
		}
		note := func(holder types.Type, field int, v ir.Value) {
			if !kube.IsHandlerFuncs(holder) {
				return
			}
			if handler := f.Function(v); handler != nil {
				name := typeutil.Dereference(holder).Underlying().(*types.Struct).Field(field).Name()
				handlers[handler] = max(handlers[handler], roleOf(name))
			}
		}
		for instr := range f.Instructions() {
			switch instr := instr.(type) {
			case *ir.CompositeValue:
				for i, v := range instr.Values {
					note(instr.Type(), i, v)
				}
			case *ir.Store:
				if field, ok := instr.Addr.(*ir.FieldAddr); ok {
					note(field.X.Type(), field.Field, instr.Val)
				}
			}
		}
	})
	return handlers
}
