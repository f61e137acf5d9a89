package flow

import (
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// usesPlainStore reports whether c is made on a store that the code has made itself. That is a container like any other, and no informer's cache.
func (c *Call) usesPlainStore() bool {
	p := c.In.Package
	var holder types.Object
	switch store := Unwrap(c.Args[0]).(type) {
	case *ir.Load:
		holder = variableAt(store.X)
	case *ir.Field:
		holder = fieldOf(store.X.Type(), store.Field)
	}
	return holder != nil && p.plainStores()[holder] || slices.ContainsFunc(c.In.Refs(c.Args[0]), func(r Ref) bool {
		made, ok := r.Root.Node.(ir.Value)
		return ok && makesStore(made)
	})
}

func makesStore(v ir.Value) bool {
	call, ok := Unwrap(v).(*ir.Call)
	return ok && call.Call.StaticCallee() != nil && kube.MakesPlainStore(call.Call.StaticCallee().Object())
}

// plainStores returns the fields and variables to which the functions of the package, outside its tests, assign a new store.
func (p *Package) plainStores() map[types.Object]bool {
	type holders map[types.Object]bool
	stores := Memo[holders](&p.Memos)
	if *stores != nil {
		return *stores
	}
	*stores = holders{}
	note := func(at ir.Instruction, holder types.Object, v ir.Value) {
		if holder != nil && makesStore(v) && !p.InTestCode(at.Pos()) {
			(*stores)[holder] = true
		}
	}
	for _, f := range p.Funcs {
		for instr := range f.Instructions() {
			switch instr := instr.(type) {
			case *ir.Store:
				note(instr, variableAt(instr.Addr), instr.Val)
			case *ir.CompositeValue:
				for i, v := range instr.Values {
					note(instr, fieldOf(instr.Type(), i), v)
				}
			}
		}
	}
	return *stores
}
