package program

import (
	"go/types"

	"honnef.co/go/tools/go/ir"
)

// LiteralValues returns the fields or elements of a struct or array literal, constant or not. It is nil for any other value.
func LiteralValues(v ir.Value) []ir.Value {
	switch v := v.(type) {
	case *ir.CompositeValue:
		return v.Values
	case *ir.AggregateConst:
		return v.Values
	}
	return nil
}

// FieldValue returns what a struct literal has in the named field, or nil if v is no such literal.
func FieldValue(v ir.Value, name string) ir.Value {
	fields, isStruct := v.Type().Underlying().(*types.Struct)
	for i, value := range LiteralValues(v) {
		if isStruct && fields.Field(i).Name() == name {
			return value
		}
	}
	return nil
}
