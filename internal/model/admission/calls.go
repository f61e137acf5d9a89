package admission

import (
	"go/types"
	"math/bits"
	"regexp"
	"slices"
	"strings"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// call evaluates a call and returns its results.
func (e *evaluation) call(c *flow.Call) []Value {
	if c.Builtin != "" {
		return []Value{e.builtin(c)}
	}
	delete(e.arrivals, c.Instr)
	var results []Value
	if summary := e.pkg.calleeOf(c); summary != nil {
		inputs := argumentsOf(c)
		results = e.apply(summary, c.Instr, inputs, e.valuesOf(inputs))
	} else {
		results = e.library(c)
	}
	for i, result := range results {
		if kube.IsError(c.Signature().Results().At(i).Type()) && e.validatesOneObject(result) {
			results[i].Incidental = true
		}
		e.arrive(c.Instr, i, result)
	}
	return results
}

// validatesOneObject reports whether a call's error is a verdict on what one object holds. A comparison
// on the way there only saves work: what a stale copy holds has passed the same validation before.
func (e *evaluation) validatesOneObject(err Value) bool {
	reads := err.Deps.content()
	if recv := e.IR.Signature.Recv(); recv != nil && !kube.IsObjectLike(recv.Type()) && reads != parameter(0) {
		reads &^= parameter(0) // the webhook's own settings and clients
	}
	return err.When.Unset != 0 && reads&oldObject == 0 && bits.OnesCount16(uint16(reads)) == 1
}

// argumentsOf returns the values of the callee's inputs.
func argumentsOf(c *flow.Call) []ir.Value {
	if made, ok := c.Instr.Common().Value.(*ir.MakeClosure); ok && c.Body != nil && c.Body.Parent != nil {
		return slices.Concat(c.Args, made.Bindings)
	}
	return c.Args
}

// closure evaluates a function literal that is passed on as what it returns, since its receiver may run it.
func (e *evaluation) closure(made *ir.MakeClosure) Value {
	result := Value{When: alwaysSet}
	body := e.Function(made)
	if body == nil || body.Parent == nil || e.pkg.isHandler(body) {
		return result
	}
	var entry Deps // its arguments are taken to be entries of what it is passed with
	for _, user := range *made.Referrers() {
		if call, ok := user.(ir.CallInstruction); ok && call.Common().Value == made {
			return result
		} else if ok {
			for _, operand := range call.Operands(nil) {
				if *operand != made {
					entry = entry.or(e.valueOf(*operand).Deps.narrow(kube.SettablePart))
				}
			}
		}
	}
	if summary := e.pkg.summaryOf(body); summary != nil {
		n := len(body.IR.Params)
		args := append(slices.Repeat([]Value{computed(entry)}, n), e.valuesOf(made.Bindings)...)
		for _, v := range e.apply(summary, made, append(make([]ir.Value, n), made.Bindings...), args) {
			result.Deps = result.Deps.or(v.Deps)
		}
	}
	return result
}

func (e *evaluation) builtin(c *flow.Call) Value {
	args := e.valuesOf(c.Args)
	var result Value
	for _, arg := range args {
		result = result.or(arg)
	}
	switch c.Builtin {
	case "len":
		result.When.Unset |= args[0].When.Set // what is not nil may still be empty
	case "append":
		if flow.Elements(c.Args[1]) != nil {
			result.When = alwaysSet
		}
		result.Growth = max(result.Growth, e.growth(c))
	default:
		result.When = eitherWay
	}
	return result
}

// library evaluates a call whose callee is out of sight.
func (e *evaluation) library(c *flow.Call) []Value {
	var read Value
	switch {
	case kube.IsLogging(c.Callee):
	case kube.Decodes(c.Callee):
		read.Deps = e.decode(c)
	case c.Effect.Action == kube.DeepCopiesInto:
		e.decodeInto(c.Args[1], e.valueOf(c.Args[0]).Deps)
	default:
		read = e.readBy(c)
	}
	if c.API.Style == kube.Runtime && c.API.Verb != 0 {
		e.addTo(c.Args[c.API.Object], read)
	}
	results := make([]Value, c.Signature().Results().Len())
	for i := range results {
		switch t := c.Signature().Results().At(i).Type(); {
		case kube.IsError(t):
			results[i] = e.libraryError(c, read)
		case kube.IsResponse(t):
			results[i] = e.libraryResponse(c, read)
		case kube.IsContext(t), kube.IsRequest(t):
			results[i] = computed(Deps{})
		case nameOf(c) == "IsZero" && len(c.Args) == 1 && c.Args[0] != nil:
			results[i] = e.isSet(c.Args[0])
			results[i].When = results[i].When.negated()
		default:
			results[i] = Value{Deps: read.Deps, When: eitherWay, Conflict: read.Conflict}
		}
	}
	return results
}

func nameOf(c *flow.Call) string {
	if c.Callee == nil {
		return ""
	}
	return c.Callee.Name()
}

// readBy returns what a library function makes of its arguments.
func (e *evaluation) readBy(c *flow.Call) Value {
	part := kube.PartReadBy(c.Callee)
	if action := c.Effect.Action; action == kube.DeepCopies || action == kube.Clones || action == kube.Returns && c.Effect.Field == "" ||
		kube.FailsOnlyIfMalformed(c.Callee) {
		part = kube.Whole
	}
	read := Value{Conflict: kube.ErrorUseOf(c.Callee) != kube.TestsConflict && strings.Contains(nameOf(c), "Conflict")}
	operands := c.Operands()
	if c.Callee == nil {
		operands = append(operands, c.Instr.Common().Value)
	}
	for _, operand := range operands {
		v := e.valueOf(operand)
		read.Deps, read.Conflict = read.Deps.and(v.Deps.narrow(part)), read.Conflict || v.Conflict
	}
	return read
}

// decode fills the targets of a decoder, and returns what it decodes.
func (e *evaluation) decode(c *flow.Call) (source Deps) {
	operands := c.Operands()
	// The target is the last argument, or the receiver of UnmarshalJSON.
	target := len(operands) - 1
	if target > 0 && !isPointerLike(operands[target].Type()) {
		target = 0
	}
	for i, operand := range operands {
		switch t := operand.Type(); {
		case kube.IsRequest(t) && strings.Contains(nameOf(c), "Old"):
			return whole(oldObject)
		case kube.IsRequest(t):
			// A request may be built only to make the decoder read another object.
			if source = e.valueOf(operand).Deps; source != whole(oldObject) {
				source = whole(newObject)
			}
		case i != target && (i > 0 || len(operands) == 2) || !isPointerLike(t):
			source = source.or(e.valueOf(operand).Deps)
		}
	}
	if target >= 0 && isPointerLike(operands[target].Type()) && !flow.IsNil(operands[target]) && !kube.IsRequest(operands[target].Type()) {
		e.decodeInto(operands[target], source)
		e.arriveIn(c.Instr, slices.Index(c.Args, operands[target]), source)
	}
	return source
}

func isPointerLike(t types.Type) bool {
	return types.IsInterface(t) || is[*types.Pointer](t.Underlying())
}

// judges matches the names of functions whose error is a verdict on all their arguments together.
var judges = regexp.MustCompile(`(?i)validat|check|verif|immutab|compar|aggregate`)

func (e *evaluation) libraryError(c *flow.Call, read Value) Value {
	switch {
	case kube.MakesError(c.Callee):
		return Value{When: alwaysSet, Conflict: read.Conflict}
	case kube.ErrorUseOf(c.Callee) == kube.Wraps:
		var wrapped Value
		for _, operand := range c.Operands() {
			if kube.IsError(operand.Type()) || is[*types.Slice](operand.Type()) {
				wrapped = wrapped.or(e.valueOf(operand))
			}
		}
		if kube.PathOf(c.Callee) == kube.ClientPath {
			wrapped.When.Unset = anyCase // IgnoreNotFound
		}
		return wrapped
	case kube.Decodes(c.Callee) && read.Deps == whole(oldObject):
		return Value{When: setExactlyIn(Create)} // which has no old object
	case kube.Decodes(c.Callee) && read.Deps == whole(newObject):
		return Value{When: setExactlyIn(other)}
	case kube.FailsOnlyIfMalformed(c.Callee):
		return Value{When: setExactlyIn(0)}
	case judges.MatchString(nameOf(c)):
		return Value{Deps: read.Deps, When: eitherWay, Conflict: read.Conflict}
	}
	// That an unknown function is given both objects does not show that it fails because they differ.
	result := Value{When: eitherWay, Conflict: read.Conflict, Incidental: true}
	for _, operand := range c.Operands() {
		result.Deps = result.Deps.or(e.valueOf(operand).Deps.narrow(kube.PartReadBy(c.Callee)))
	}
	return result
}

func (e *evaluation) libraryResponse(c *flow.Call, read Value) Value {
	switch kube.AnswerOf(c.Callee) {
	case kube.Patches:
		e.patches[c.Instr] = nil
		fallthrough
	case kube.Allows:
		return Value{When: When{Allows: anyCase}}
	case kube.Denies:
		return Value{When: alwaysSet}
	case kube.DeniesWithCode:
		// A code that is not a constant may be 409.
		return Value{When: alwaysSet, Conflict: e.valueOf(c.Args[0]).Conflict || read.Conflict && !is[*ir.Const](c.Args[0])}
	case kube.AllowsOnRequest:
		allowed := e.valueOf(c.Args[0])
		return Value{Deps: allowed.Deps, When: verdictOf(allowed.When)}
	}
	for _, operand := range c.Operands() {
		if kube.IsResponse(operand.Type()) && !kube.IsReview(operand.Type()) {
			return e.valueOf(operand) // such as WithWarnings
		}
	}
	result := Value{When: When{anyCase, anyCase, anyCase}, Conflict: read.Conflict}
	if strings.Contains(nameOf(c), "Patch") {
		e.patches[c.Instr] = nil
		result.When = When{Allows: anyCase}
	}
	return result
}
