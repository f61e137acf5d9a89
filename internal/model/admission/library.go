package admission

import (
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// library evaluates a call whose callee is out of sight.
func (e *evaluation) library(c *program.Call) []Value {
	var read Value
	role := kube.RoleOf(c.Callee)
	switch {
	case kube.IsLogging(c.Callee):
	case role == kube.Decodes || role == kube.DecodesOld:
		read.Deps = e.decode(c, role)
	case role == kube.Starts || role == kube.Gathers:
		if verdict, ok := e.gather(c, role); ok {
			return []Value{verdict}
		}
		read = e.readBy(c, role)
	case role == kube.Stashes:
		e.stash(memory.ContextKey(c.Args[1]), e.valueOf(c.Args[2]).Deps)
	case role == kube.Retrieves:
		return []Value{{Deps: Deps{FromContext: true}, When: eitherWay, Key: memory.ContextKey(c.Args[1])}}
	case c.Effect.Action == kube.DeepCopiesInto:
		e.decodeInto(c.Args[1], e.valueOf(c.Args[0]).Deps)
	default:
		read = e.readBy(c, role)
	}
	if n := len(c.Args); role == kube.Equates {
		if result, ok := e.compareVersions(c.Instr, c.Args[n-2], c.Args[n-1], func(sign int64) bool { return sign == 0 }); ok {
			return []Value{result}
		}
	} else if role == kube.Orders {
		read.Deps.Versions = nil // the test of the sign is the comparison
	}
	e.noteWrite(c, role)
	if c.API.Style == kube.Runtime && c.API.Verb != 0 {
		e.addTo(c.Args[c.API.Object], read)
	}
	results := make([]Value, c.Signature().Results().Len())
	for i := range results {
		switch t := c.Signature().Results().At(i).Type(); {
		case kube.IsError(t):
			results[i] = e.libraryError(c, role, read)
		case kube.IsResponse(t):
			results[i] = e.libraryResponse(c, role, read)
		case kube.IsContext(t), kube.IsRequest(t):
			results[i] = computed(Deps{})
		case role == kube.TestsZero && len(c.Args) == 1 && c.Args[0] != nil:
			results[i] = e.isSet(c.Args[0])
			results[i].When = results[i].When.negated()
		case kube.ErrorUseOf(c.Callee) == kube.TestsOther:
			results[i] = Value{Deps: read.Deps, When: eitherWay, Reason: e.valueOf(c.Args[0]).Reason}
		default:
			results[i] = Value{Deps: read.Deps, When: eitherWay, Conflict: read.Conflict}
		}
	}
	return results
}

// gather adds the error of a closure to those of a group, or returns the group's verdict.
func (e *evaluation) gather(c *program.Call, role kube.Role) (verdict Value, ok bool) {
	group, _ := rootOf(c.Args[0])
	verdict, ok = e.gathered[group]
	if role == kube.Gathers {
		verdict.When.Unset = anyRequest
		return verdict, ok
	}
	if results := e.tuples[program.Unwrap(c.Args[1])]; len(results) == 1 {
		e.gathered[group] = verdict.or(reasonsOf(e.here().decides(results[0])))
	}
	return Value{}, false
}

// readBy returns what a library function makes of its arguments.
func (e *evaluation) readBy(c *program.Call, role kube.Role) Value {
	part := kube.PartReadBy(c.Callee)
	if action := c.Effect.Action; action == kube.DeepCopies || action == kube.Clones || action == kube.Returns && c.Effect.Field == "" || role == kube.Conveys {
		part = kube.Whole
	}
	read := Value{Conflict: role == kube.MakesConflict}
	operands := c.Operands()
	if c.Callee == nil {
		operands = append(operands, c.Instr.Common().Value)
	}
	for _, operand := range operands {
		v := e.valueOf(operand)
		read.Deps, read.Conflict = read.Deps.and(v.Deps.narrow(part)), read.Conflict || v.Conflict
	}
	if results := c.Signature().Results(); role == kube.Judges || results.Len() == 1 && program.IsBasicOf(results.At(0).Type(), types.IsBoolean) && kube.ErrorUseOf(c.Callee) == 0 {
		read.Deps = e.witness(c.Instr, checking, read.Deps)
	}
	return read
}

// decode fills the targets of a decoder, and returns what it decodes.
func (e *evaluation) decode(c *program.Call, role kube.Role) (source Deps) {
	if role == kube.DecodesOld {
		e.readsOld = true
		return e.witness(c.Instr, decoding, whole(oldObject))
	}
	operands := c.Operands()
	// The target is the last argument, or the receiver of UnmarshalJSON.
	target := len(operands) - 1
	if target > 0 && !isPointerLike(operands[target].Type()) {
		target = 0
	}
	for i, operand := range operands {
		switch t := operand.Type(); {
		case kube.IsRequest(t):
			// A request may be built only to make the decoder read another object.
			if source = e.valueOf(operand).Deps; !source.isWhole(oldObject) {
				source = whole(newObject)
			}
		case i != target && (i > 0 || len(operands) == 2) || !isPointerLike(t):
			source = source.or(e.valueOf(operand).Deps)
		}
	}
	source = e.witness(c.Instr, decoding, source)
	if target >= 0 && isPointerLike(operands[target].Type()) && !program.IsNil(operands[target]) && !kube.IsRequest(operands[target].Type()) {
		e.decodeInto(operands[target], source)
		e.arriveIn(c.Instr, slices.Index(c.Args, operands[target]), source)
	}
	return source
}

func isPointerLike(t types.Type) bool {
	return types.IsInterface(t) || is.A[*types.Pointer](t.Underlying())
}

func (e *evaluation) libraryError(c *program.Call, role kube.Role, read Value) Value {
	decodes := role == kube.Decodes || role == kube.DecodesOld
	switch {
	case kube.MakesError(c.Callee):
		return Value{When: alwaysSet, Conflict: read.Conflict}
	case kube.ErrorUseOf(c.Callee) == kube.Wraps, role == kube.JoinsErrors:
		var wrapped Value
		for _, operand := range c.Operands() {
			if t := operand.Type(); kube.IsError(t) || is.A[*types.Slice](t) || role == kube.JoinsErrors {
				wrapped = wrapped.or(e.valueOf(operand))
			}
		}
		if kube.PathOf(c.Callee) == kube.ClientPath {
			wrapped.When.Unset = anyRequest // IgnoreNotFound
		}
		return wrapped
	case decodes && read.Deps.isWhole(oldObject):
		return Value{When: setExactlyIn(Create)} // which has no old object
	case decodes && read.Deps.isWhole(newObject):
		return Value{When: setExactlyIn(other)}
	case decodes, role == kube.Conveys:
		return Value{When: setExactlyIn(0)}
	case role == kube.Judges:
		return Value{Deps: read.Deps, When: eitherWay, Conflict: read.Conflict}
	}
	// That an unknown function is given both objects does not show that it fails because they differ.
	return Value{Deps: read.Deps.unpaired(), When: eitherWay, Conflict: read.Conflict, Reason: failedCall}
}

func (e *evaluation) libraryResponse(c *program.Call, role kube.Role, read Value) Value {
	switch role {
	case kube.Patches:
		e.patches[c.Instr] = nil
		fallthrough
	case kube.Allows:
		return Value{When: When{Allows: anyRequest}}
	case kube.Denies:
		return Value{When: alwaysSet, OtherReason: kube.Forbids(c.Callee)}
	case kube.DeniesWithCode:
		// A code that is not a constant may be 409.
		return Value{When: alwaysSet, Conflict: e.valueOf(c.Args[0]).Conflict || read.Conflict && !is.A[*ir.Const](c.Args[0])}
	case kube.AllowsOnRequest:
		allowed := e.valueOf(c.Args[0])
		return Value{Deps: allowed.Deps, When: verdictOf(allowed.When), Echo: allowed.Echo, OtherReason: kube.Forbids(c.Callee)}
	}
	for _, operand := range c.Operands() {
		if kube.IsResponse(operand.Type()) && !kube.IsReview(operand.Type()) {
			return e.valueOf(operand) // such as WithWarnings
		}
	}
	return Value{When: When{anyRequest, anyRequest, anyRequest}, Conflict: read.Conflict, Reason: failedCall}
}

// answersOutOfSight reports whether unknown code words the answer that ret gives, which may then be a conflict.
func (e *evaluation) answersOutOfSight(ret *ir.Return) bool {
	if e.writer != nil && e.pkg.isHandler(e.Func) && len(ret.Results) == 0 {
		return !slices.ContainsFunc(e.answered[ret], func(a Answer) bool { return e.inputs[a.Input] == e.writer && a.Always })
	}
	return slices.ContainsFunc(ret.Results, func(result ir.Value) bool {
		c := e.CallOf(program.Unwrap(result))
		return c != nil && (kube.IsError(result.Type()) || kube.IsResponse(result.Type())) &&
			c.Opaque() && e.pkg.calleeOf(c) == nil && (kube.RoleOf(c.Callee) == 0 || kube.RoleOf(c.Callee) == kube.Collects) && !kube.IsControllerRuntime(kube.PathOf(c.Callee))
	})
}
