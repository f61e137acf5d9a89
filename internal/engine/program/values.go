package program

import (
	"go/constant"
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"
	"honnef.co/go/tools/go/types/typeutil"

	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// IsFunction reports whether v is a function other than nil.
func IsFunction(v ir.Value) bool {
	_, ok := Unwrap(v).Type().Underlying().(*types.Signature)
	return ok && !IsNil(v)
}

// ErrorIndex returns the position of the error among the results, or -1.
func ErrorIndex(sig *types.Signature) int {
	if n := sig.Results().Len(); n > 0 && kube.IsError(sig.Results().At(n-1).Type()) {
		return n - 1
	}
	return -1
}

// Elements returns the elements of a slice that is written as a literal or as variadic arguments, or nil.
func Elements(v ir.Value) []ir.Value {
	slice, ok := v.(*ir.Slice)
	if !ok {
		return nil
	}
	array, ok := slice.X.(*ir.Alloc)
	if !ok {
		return nil
	}
	var values []ir.Value
	for _, user := range *array.Referrers() {
		if store, ok := user.(*ir.Store); ok {
			if literal, ok := store.Val.(*ir.CompositeValue); ok {
				return literal.Values
			}
		}
		if addr, ok := user.(*ir.IndexAddr); ok {
			for _, user := range *addr.Referrers() {
				if store, ok := user.(*ir.Store); ok {
					values = append(values, store.Val)
				}
			}
		}
	}
	return values
}

// Unwrap strips the conversions from v that do not change what it holds.
func Unwrap(v ir.Value) ir.Value {
	for {
		switch conversion := v.(type) {
		case *ir.MakeInterface:
			v = conversion.X
		case *ir.ChangeInterface:
			v = conversion.X
		case *ir.ChangeType:
			v = conversion.X
		case *ir.Convert:
			v = conversion.X
		default:
			return v
		}
	}
}

// StringOf returns the value of a string constant, or "".
func StringOf(v ir.Value) string {
	if c, ok := Unwrap(v).(*ir.Const); ok && c.Value != nil && c.Value.Kind() == constant.String {
		return constant.StringVal(c.Value)
	}
	return ""
}

// IsNil reports whether v is the constant nil.
func IsNil(v ir.Value) bool {
	c, ok := v.(*ir.Const)
	return ok && c.Value == nil
}

// IsUsedBy reports whether v itself is an operand of an instruction of type T.
func IsUsedBy[T ir.Instruction](v ir.Value) bool {
	return slices.ContainsFunc(*v.Referrers(), func(user ir.Instruction) bool { return is.A[T](user) })
}

// IsEmptySlice reports whether v is nil or a new slice with no room for elements.
func IsEmptySlice(v ir.Value) bool {
	if slice, ok := v.(*ir.Slice); ok {
		array, ok := slice.X.(*ir.Alloc)
		return ok && array.Type().(*types.Pointer).Elem().Underlying().(*types.Array).Len() == 0
	}
	return IsNil(v)
}

// IsReference reports whether copies of a value of type t share what it points to.
func IsReference(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Pointer, *types.Map, *types.Slice, *types.Interface, *types.Signature, *types.Chan:
		return true
	}
	return false
}

// IsBasic reports whether t is a number, a string or a bool.
func IsBasic(t types.Type) bool { return is.A[*types.Basic](t.Underlying()) }

// IsBasicOf reports whether t is a basic type with one of the given properties.
func IsBasicOf(t types.Type, info types.BasicInfo) bool {
	basic, ok := t.Underlying().(*types.Basic)
	return ok && basic.Info()&info != 0
}

// CoreType is [typeutil.CoreType], without its cost for all but type parameters and interfaces.
func CoreType(t types.Type) types.Type {
	if !types.IsInterface(t) {
		return t.Underlying()
	}
	return typeutil.CoreType(t)
}
