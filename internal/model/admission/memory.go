package admission

import (
	"go/types"

	"honnef.co/go/tools/go/ir"
	"honnef.co/go/tools/go/types/typeutil"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A cell is the content of a variable and of everything that is reached through it.
type cell struct {
	all     Value // every value that it has had so far
	latest  Value
	written *ir.BasicBlock // where it got the latest
}

func (c *cell) at(block *ir.BasicBlock) Value {
	if c.written != nil && c.written.Dominates(block) {
		return c.latest
	}
	return c.all
}

func (c *cell) set(v Value, block *ir.BasicBlock) { c.all, c.latest, c.written = c.all.or(v), v, block }

// rootOf returns the variable, parameter or result through which addr is reached,
// and whether addr stands for all of it.
func rootOf(addr ir.Value) (root ir.Value, isAll bool) {
	for isAll = true; ; {
		switch v := program.Unwrap(addr).(type) {
		case *ir.Load:
			addr = v.X
		case *ir.TypeAssert:
			addr = v.X
		case *ir.Slice:
			addr = v.X
		case *ir.FieldAddr:
			addr, isAll = v.X, false
		case *ir.IndexAddr:
			addr, isAll = v.X, false
		default:
			return v, isAll
		}
	}
}

// variableOf returns the address that v was loaded from, or else v.
func variableOf(v ir.Value) ir.Value {
	if load, ok := v.(*ir.Load); ok {
		return load.X
	}
	return v
}

// content returns what root holds in the current block.
func (e *evaluation) content(root ir.Value) Value {
	if c := e.memory[root]; c != nil {
		return c.at(e.block)
	}
	return e.initial(root)
}

func (e *evaluation) write(root ir.Value, v Value) {
	c := e.memory[root]
	if c == nil {
		c = &cell{all: e.initial(root)}
		e.memory[root] = c
	}
	if alloc, ok := root.(*ir.Alloc); ok && alloc.Block() == e.block {
		c.all = Value{}
	}
	c.set(v, e.block)
}

func (e *evaluation) store(store *ir.Store) {
	v := e.valueOf(store.Val)
	root, isAll := rootOf(store.Addr)
	if addr, ok := store.Addr.(*ir.FieldAddr); ok && kube.IsResponse(addr.X.Type()) {
		if response, decides := e.withField(e.content(root), store, fieldName(addr.X.Type(), addr.Field), store.Val); decides {
			e.answer(root, response, true)
		} else {
			e.write(root, response)
		}
	} else if v = chosen(v, store.Val.Type(), e.here()); isAll && is.A[*ir.Alloc](store.Addr) {
		e.write(root, v)
	} else if isAll && kube.IsResponse(store.Val.Type()) && kube.IsResponse(typeOfInput(root)) {
		e.answer(root, v, true)
	} else {
		e.addTo(store.Addr, v)
		if response := e.content(root); kube.IsResponse(typeutil.Dereference(root.Type())) && kube.IsStatusOrReason(store.Val.Type()) {
			response.OtherReason = v.OtherReason
			e.write(root, response)
		}
	}
}

// addTo records that v is now somewhere in the memory at addr. The request's
// objects keep their roles, whatever a handler copies from one to the other.
func (e *evaluation) addTo(addr ir.Value, v Value) {
	root, _ := rootOf(addr)
	content := e.content(root)
	t := typeutil.Dereference(root.Type())
	switch {
	case is.A[*ir.Global](root):
	case isAdmitted(content, t):
		// Only the caller knows whether a parameter really is one of them.
		e.added[root] = e.added[root].or(v.Deps)
	case kube.IsResponse(t):
		content.Conflict = content.Conflict || v.Conflict
		e.write(root, content)
	default:
		content = content.or(v)
		content.When = eitherWay
		e.write(root, content)
		e.added[root] = e.added[root].or(v.Deps)
	}
}

// decodeInto records that the memory at addr is now a typed form of source.
func (e *evaluation) decodeInto(addr ir.Value, source Deps) {
	root, isAll := rootOf(addr)
	if !isAll {
		e.addTo(addr, computed(source))
	} else if e.here().requests.Has(Create | updates) { // on a delete, handlers decode the old object in place of the new
		e.write(root, computed(source))
		e.decoded[root] = e.decoded[root].or(source)
	}
}

// fieldName returns the name of the i'th field of a struct or of the struct that t points to, or "" for an array.
func fieldName(t types.Type, i int) string {
	if field := program.FieldOf(t, i); field != nil {
		return field.Name()
	}
	return ""
}
