package ownerref

import (
	"go/constant"
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A literal is an owner reference that the code spells out, or gets from NewControllerRef. What is not known of it is nil.
type literal struct {
	owner            ir.Value // a typed object
	kind, apiVersion ir.Value
	role             role
}

// A role says whether a reference names its owner as the controller.
type role uint8

const (
	either role = iota
	plain
	controlling
)

func referenceAt(instr ir.Instruction) (made literal, ok bool) {
	switch v := instr.(type) {
	case *ir.CompositeValue:
		if !kube.IsOwnerReference(v.Type()) {
			return made, false
		}
		made = literal{holderOf(program.FieldValue(v, "UID"), "UID"), program.FieldValue(v, "Kind"), program.FieldValue(v, "APIVersion"), roleOf(program.FieldValue(v, "Controller"))}
	case *ir.Call:
		if kube.Name(program.NamedCallee(v)) != kube.NewControllerRef {
			return made, false
		}
		made = literal{owner: objectAround(v.Call.Args[0]), kind: program.FieldValue(v.Call.Args[1], "Kind"), role: controlling}
		if gvk, ok := v.Call.Args[1].(*ir.Call); ok && kube.Name(program.NamedCallee(gvk)) == kube.WithKind {
			made.kind = gvk.Call.Args[1]
		} else if ok {
			made.kind = gvk
		}
	default:
		return made, false
	}
	if isAmended(instr.(ir.Value)) {
		made.kind, made.apiVersion, made.role = nil, nil, either
	}
	return made, true
}

// isAmended reports whether a reference, or the variable that it is put in, gets another kind or controller.
func isAmended(reference ir.Value) bool {
	return slices.ContainsFunc(*reference.Referrers(), func(user ir.Instruction) bool {
		switch user := user.(type) {
		case *ir.Store:
			return user.Val == reference && is.A[*ir.Alloc](user.Addr) && isAmended(user.Addr)
		case *ir.FieldAddr:
			return slices.Contains([]string{"Kind", "APIVersion", "Controller"}, fieldName(user)) &&
				slices.ContainsFunc(*user.Referrers(), func(next ir.Instruction) bool { return is.A[*ir.Store](next) })
		}
		return false
	})
}

func roleOf(controller ir.Value) role {
	switch v := controller.(type) {
	case *ir.Const:
		if v.Value != nil && constant.BoolVal(v.Value) {
			return controlling
		}
		return plain
	case *ir.Call: // ptr.To and its like
		if len(v.Call.Args) == 1 && types.Identical(v.Call.Args[0].Type(), types.Typ[types.Bool]) {
			return roleOf(v.Call.Args[0])
		}
	case *ir.Alloc:
		if stored := storedIn(v); len(stored) == 1 {
			return roleOf(stored[0])
		}
	}
	return either
}

// storedIn returns what is assigned to a variable, or to its elements.
func storedIn(addr ir.Value) (values []ir.Value) {
	for _, user := range *addr.Referrers() {
		if store, ok := user.(*ir.Store); ok && store.Addr == addr {
			values = append(values, store.Val)
		} else if element, ok := user.(*ir.IndexAddr); ok {
			values = append(values, storedIn(element)...)
		}
	}
	return values
}

// copiesTypeMeta reports whether the kind or the apiVersion is what the owner holds.
func (l literal) copiesTypeMeta() bool {
	return l.owner != nil && slices.ContainsFunc([]ir.Value{holderOf(l.kind, "Kind"), holderOf(l.apiVersion, "APIVersion")}, func(holder ir.Value) bool {
		return holder != nil && kindOf(holder) == kindOf(l.owner)
	})
}

// holderOf returns the typed object from which v is the named field of the metadata or TypeMeta, or nil.
func holderOf(v ir.Value, field string) ir.Value {
	if call, ok := program.Unwrap(v).(*ir.Call); ok && (methodName(call) == "Get"+field || methodName(call) == "GroupVersionKind") {
		return objectAround(call)
	}
	if load, ok := program.Unwrap(v).(*ir.Load); ok {
		v = load.X
	}
	if fieldName(v) != field {
		return nil
	}
	return objectAround(v)
}

// objectAround returns the typed object that v is, or to whose metadata or TypeMeta it belongs, or nil.
func objectAround(v ir.Value) ir.Value {
	for v = program.Unwrap(v); v != nil; v = program.Unwrap(v) {
		if kube.IsTypedObject(v.Type()) && !kube.HoldsAnyKind(v.Type()) {
			return v
		}
		switch part := v.(type) {
		case *ir.Load:
			v = part.X
		case *ir.FieldAddr, *ir.Field:
			if !slices.Contains([]string{kube.Metadata, kube.TypeMeta, "UID", "Kind", "APIVersion", "OwnerReferences"}, fieldName(v)) {
				return nil
			}
			v = *v.(ir.Instruction).Operands(nil)[0]
		case *ir.Call:
			if !slices.Contains([]string{"GetUID", "GetObjectMeta", "GetObjectKind", "GroupVersionKind", "GetOwnerReferences"}, methodName(part)) || !kube.IsAPI(kube.PathOf(program.NamedCallee(part))) {
				return nil
			}
			v = receiverOf(part)
		default:
			return nil
		}
	}
	return nil
}

// kindOf returns the type of the object around v, or nil.
func kindOf(v ir.Value) *types.TypeName {
	if around := objectAround(v); around != nil {
		return kube.Named(around.Type())
	}
	return nil
}

// kindName is the same as [inventory.Kind.Type] spells it, or "".
func kindName(v ir.Value) string {
	if kind := kindOf(v); kind != nil {
		return kube.Name(kind)
	}
	return ""
}

func fieldName(v ir.Value) string {
	var field types.Object
	switch part := v.(type) {
	case *ir.FieldAddr:
		field = program.FieldOf(part.X.Type(), part.Field)
	case *ir.Field:
		field = program.FieldOf(part.X.Type(), part.Field)
	}
	if field == nil {
		return ""
	}
	return field.Name()
}

func methodName(call *ir.Call) string {
	if method, ok := program.NamedCallee(call).(*types.Func); ok && method.Signature().Recv() != nil {
		return method.Name()
	}
	return ""
}

func receiverOf(call *ir.Call) ir.Value {
	if call.Call.IsInvoke() || len(call.Call.Args) == 0 {
		return call.Call.Value
	}
	return call.Call.Args[0]
}
