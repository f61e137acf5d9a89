package admission

import (
	"go/constant"
	"go/token"
	"go/types"
	"net/http"
	"slices"

	"honnef.co/go/tools/go/ir"
	"honnef.co/go/tools/go/types/typeutil"

	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// valueOf returns what is known of v in the current block.
func (e *evaluation) valueOf(v ir.Value) Value {
	if v == nil {
		return computed(Deps{})
	}
	inner := program.Unwrap(v)
	if node, ok := inner.(ir.Node); ok && node.Parent() != nil && node.Parent() != e.IR && !is.A[*ir.Function](inner) {
		return unknown(v.Type()) // the receiver of a method value that a function around this one made
	}
	result := e.content(inner)
	switch {
	case is.A[*ir.MakeInterface](v) && kube.IsError(v.Type()):
		return Value{When: alwaysSet, Conflict: result.Conflict}
	case is.A[*ir.Alloc](inner) && !kube.IsResponse(inner.Type()):
		result.When = alwaysSet
	}
	// An encoder takes an interface.
	if t := inner.Type(); v != inner && result.Deps.Parts[kube.Whole] != 0 && kube.IsBuiltIn(t) && kube.IsObject(t) {
		result.Deps.BuiltIn = kube.KindName(t)
	}
	if tested := e.nonNil[variableOf(inner)]; tested != nil && tested.Dominates(e.block) {
		result.When.Unset = 0
	}
	return result
}

func (e *evaluation) valuesOf(values []ir.Value) []Value {
	result := make([]Value, len(values))
	for i, v := range values {
		result[i] = e.valueOf(v)
	}
	return result
}

// initial returns what is known of v before anything is stored through it.
func (e *evaluation) initial(v ir.Value) Value {
	switch v := v.(type) {
	case *ir.Const:
		return constantValue(v)
	case *ir.AggregateConst:
		return e.composite(nil, v.Type(), v.Values)
	case *ir.Parameter, *ir.FreeVar:
		result := unknown(typeOfInput(v))
		if t := typeOfInput(v); !kube.IsRequest(t) && !kube.IsContext(t) {
			result.Deps = whole(parameter(slices.Index(e.inputs, v)))
		}
		if t := typeOfInput(v); kube.IsResponse(t) || program.IsBasicOf(t, types.IsBoolean) {
			result.Echo = parameter(slices.Index(e.inputs, v))
		}
		return result
	case ir.Instruction:
		return e.values[v.ID()]
	}
	return unknown(v.Type())
}

// unknown returns a value of type t that may have any outcome.
func unknown(t types.Type) Value {
	v := computed(Deps{})
	if kube.IsResponse(t) {
		v.When.Allows = anyRequest
	}
	return v
}

func constantValue(c *ir.Const) Value {
	switch {
	case kube.IsResponse(c.Type()) && !is.A[*types.Pointer](c.Type().Underlying()):
		return Value{When: alwaysSet} // the zero response denies
	case paths.IsZero(c):
		return Value{When: When{Unset: anyRequest}, Reason: reasonOfEmpty(c.Type())}
	case c.Value.Kind() == constant.Int:
		return Value{When: alwaysSet, Conflict: constant.Compare(c.Value, token.EQL, constant.MakeInt64(http.StatusConflict))}
	}
	text := program.StringOf(c)
	return Value{Deps: Deps{PatchText: isPatchText(text)}, When: alwaysSet, Conflict: text == "Conflict", OtherReason: kube.OutranksConflict(c.Type(), text)}
}

// compute evaluates an instruction that is not a call.
func (e *evaluation) compute(v ir.Value) Value {
	switch v := v.(type) {
	case *ir.Alloc:
		if kube.IsResponse(v.Type()) {
			return Value{When: alwaysSet}
		}
		return Value{When: eitherWay, Reason: reasonOfEmpty(v.Type())}
	case *ir.Phi:
		var result Value
		for i, edge := range v.Edges {
			result = result.or(chosen(e.valueOf(edge), v.Type(), e.edge(v.Block().Preds[i], v.Block())))
		}
		return result
	case *ir.Load:
		return e.load(v)
	case *ir.FieldAddr:
		return e.field(v, v.X, v.Field)
	case *ir.Field:
		return e.field(v, v.X, v.Field)
	case *ir.CompositeValue:
		return e.composite(v, v.Type(), v.Values)
	case *ir.BinOp:
		return e.binary(v)
	case *ir.UnOp:
		if operand := e.valueOf(v.X); v.Op == token.NOT {
			return Value{Deps: operand.Deps, When: operand.When.negated()}
		}
	case *ir.TypeAssert:
		x := e.valueOf(v.X)
		return e.arrive(v, 0, Value{Deps: x.Deps, When: eitherWay, Key: x.Key})
	case *ir.Extract:
		return e.extract(v)
	case *ir.MakeClosure:
		return e.closure(v)
	case *ir.MakeMap, *ir.MakeSlice:
		return computed(Deps{})
	}
	result := unknown(v.Type())
	for _, operand := range v.(ir.Instruction).Operands(nil) {
		operand := e.valueOf(*operand)
		result.Deps, result.Conflict = result.Deps.and(operand.Deps), result.Conflict || operand.Conflict
	}
	// A literal's elements are stored only after it is sliced.
	for _, element := range program.Elements(v) {
		result.Deps.PatchText = result.Deps.PatchText || e.valueOf(element).Deps.PatchText
	}
	return result
}

func (e *evaluation) load(load *ir.Load) Value {
	result := e.content(load.X)
	// Other variables may be set through their address by code that is out of sight.
	if t := load.Type(); kube.IsResponse(t) || kube.IsError(t) && is.A[*ir.Alloc](load.X) || is.A[*ir.FieldAddr](load.X) {
		return result
	}
	result.When = eitherWay
	return result
}

func (e *evaluation) extract(extract *ir.Extract) Value {
	if results, ok := e.tuples[extract.Tuple]; ok {
		return results[extract.Index]
	}
	// The kind of an object says nothing of its content.
	if is.A[*ir.TypeAssert](extract.Tuple) && extract.Index == 1 || is.A[*ir.TypeSwitch](extract.Tuple) && extract.Index == 0 {
		return computed(Deps{})
	}
	tuple := e.valueOf(extract.Tuple)
	return Value{Deps: tuple.Deps, When: eitherWay, Key: tuple.Key}
}

var requestMembers = map[string]Inputs{"Object": newObject, "OldObject": oldObject, "UserInfo": requester}

func (e *evaluation) field(at ir.Instruction, of ir.Value, i int) Value {
	outer, t := e.valueOf(of), of.Type()
	switch name := fieldName(t, i); {
	case kube.IsRawRequest(t):
		if requestMembers[name] == oldObject {
			if !e.here().requests.Has(updates) {
				return computed(Deps{}) // no update is compared with it
			}
			e.readsOld = true
			e.noteUpdates(at, readsOldObject)
		}
		return computed(whole(requestMembers[name]))
	case kube.IsOperationOrPath(t, name):
		e.readsPatch = e.readsPatch || is.A[*ir.Field](at) || slices.ContainsFunc(*at.Referrers(), func(user ir.Instruction) bool { return is.A[*ir.Load](user) })
	case kube.IsRawResponse(t) && name == "Allowed":
		return Value{Deps: outer.Deps, When: When{Set: outer.When.Allows, Unset: outer.When.Set}}
	case kube.IsResponse(t) && kube.IsResponse(typeutil.Dereference(at.(ir.Value).Type())):
		return outer
	case kube.IsObject(t) || kube.IsMetadata(t):
		return computed(outer.Deps.narrow(kube.PartOf(name)))
	case outer.Reason == failedCall && gathersErrors(at.(ir.Value).Type()) && gathersErrors(t):
		return Value{Deps: outer.Deps, When: eitherWay, Conflict: outer.Conflict, Reason: failedCall}
	}
	return Value{Deps: outer.Deps, When: eitherWay, Conflict: outer.Conflict}
}

// composite evaluates a literal, which at makes unless it is constant.
func (e *evaluation) composite(at ir.Instruction, t types.Type, members []ir.Value) Value {
	result, isResponse := Value{When: alwaysSet, Reason: reasonOfEmpty(t)}, kube.IsResponse(t)
	for i, member := range members {
		if isResponse {
			result, _ = e.withField(result, at, fieldName(t, i), member)
		} else {
			v := e.valueOf(member)
			result.Deps, result.Conflict = result.Deps.or(v.Deps), result.Conflict || v.Conflict
			result.OtherReason = result.OtherReason || v.OtherReason
			if v.When.Set != 0 {
				result.Reason = min(result.Reason, v.Reason)
			}
		}
	}
	if kube.IsObject(t) || kube.IsMetadata(t) {
		result.Deps = result.Deps.narrow(kube.SettablePart) // made from the admitted object, but another one
	}
	return result
}

// withField returns a response after at has set one of its fields, and whether that gives it a new verdict.
func (e *evaluation) withField(response Value, at ir.Instruction, name string, member ir.Value) (_ Value, decides bool) {
	v, conflict := e.valueOf(member), response.Conflict
	switch {
	case name == "Allowed":
		response, decides = e.here().decides(Value{Deps: v.Deps, When: verdictOf(v.When), Echo: v.Echo, OtherReason: response.OtherReason}), true
	case kube.IsResponse(member.Type()) && !program.IsNil(member):
		response, decides = e.here().decides(v), true
	case name == "Result":
		response.OtherReason = v.OtherReason
	case (name == "Patch" || name == "Patches") && !program.IsNil(member) && at != nil:
		e.patches[at] = member
	}
	response.Conflict = conflict || v.Conflict
	return response, decides
}

// verdictOf returns the outcomes of a response from those of its field Allowed.
func verdictOf(allowed When) When { return When{Allows: allowed.Set, Set: allowed.Unset} }
