package admission

import (
	"go/types"
	"regexp"
	"slices"
	"strings"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

var (
	addingOperation = regexp.MustCompile(`(?i)^(add|replace)$|"op"\s*:\s*"(add|replace)"`)
	operationInText = regexp.MustCompile(`"op"\s*:`)
	listInText      = regexp.MustCompile(`"value"\s*:\s*\[\s*"`)
)

func isPatchText(text string) bool {
	return strings.Contains(text, `"op"`) && operationInText.MatchString(text)
}

// Operations holds the kinds of JSON patch operation that a function or its callees spell.
type Operations uint8

const (
	adding Operations = 1 << iota
	notAdding
)

var patchOperations = map[string]Operations{"add": adding, "replace": adding, "remove": notAdding, "test": notAdding}

func (e *evaluation) noteOperations(instr ir.Instruction) {
	var buffer [8]*ir.Value
	for _, operand := range instr.Operands(buffer[:0]) {
		if text := program.StringOf(*operand); isPatchText(text) && addingOperation.MatchString(text) {
			e.spells |= adding
		} else {
			e.spells |= patchOperations[text]
		}
	}
}

// onlyAdds reports whether c calls a helper that can only build operations which add or replace.
func (e *evaluation) onlyAdds(c *program.Call) bool {
	callee := e.pkg.calleeOf(c)
	return callee != nil && callee.Spells == adding
}

// patchesFinalizers recognises a JSON patch operation that adds a finalizer: a struct, a map, a call or a text.
func (e *evaluation) patchesFinalizers(instr ir.Instruction) (j Injection, adds bool) {
	if v, ok := instr.(ir.Value); ok && program.Unwrap(v) != v {
		return j, false // whatever uses the conversion is the operation
	}
	var buffer [8]*ir.Value
	mentions := func(v ir.Value) bool {
		return v != nil && strings.Contains(program.StringOf(v), kube.FinalizersPointer)
	}
	if !slices.ContainsFunc(instr.Operands(buffer[:0]), func(v *ir.Value) bool { return mentions(*v) }) {
		return j, false
	}
	members := e.membersOf(instr)
	i := slices.IndexFunc(members, mentions)
	c := e.CallOf(instr)
	if i < 0 || c != nil && kube.IsLogging(c.Callee) || (c == nil || !e.onlyAdds(c)) &&
		!slices.ContainsFunc(members, func(v ir.Value) bool { return addingOperation.MatchString(program.StringOf(v)) }) {
		return j, false
	}
	looked := e.here().control.Parts[kube.FinalizerPart] != 0
	switch text := program.StringOf(members[i]); {
	case strings.Contains(text, kube.FinalizersPointer+"/"):
		return Injection{Object: newObject, Mode: Appends}, true
	case listInText.MatchString(text) && looked:
		return Injection{Object: newObject, Mode: AddsIfMissing}, true
	case listInText.MatchString(text):
		return Injection{Object: newObject, Mode: Replaces}, true
	}
	for _, member := range members {
		if is.A[*types.Slice](program.Unwrap(member).Type().Underlying()) {
			j, adds = e.setsList(newObject, member)
		}
	}
	return j, adds
}

// membersOf returns the values that make up one literal or call together with the operands of instr.
func (e *evaluation) membersOf(instr ir.Instruction) (members []ir.Value) {
	if c := e.CallOf(instr); c != nil && c.Builtin == "" {
		return c.Operands()
	}
	switch instr := instr.(type) {
	case *ir.MapUpdate:
		if made, ok := instr.Map.(*ir.MakeMap); ok {
			for _, user := range *made.Referrers() {
				if update, ok := user.(*ir.MapUpdate); ok {
					members = append(members, update.Value)
				}
			}
			return members
		}
	case *ir.Store:
		if field, ok := instr.Addr.(*ir.FieldAddr); ok && field.X.Referrers() != nil {
			return storedInFields(field.X)
		}
	}
	for _, operand := range instr.Operands(nil) {
		if *operand != nil {
			members = append(members, *operand)
		}
	}
	return members
}

// storedInFields returns the values that are stored in the fields of the struct at addr.
func storedInFields(addr ir.Value) (values []ir.Value) {
	for _, field := range *addr.Referrers() {
		if !is.A[*ir.FieldAddr](field) {
			continue
		}
		for _, user := range *field.Referrers() {
			if store, ok := user.(*ir.Store); ok {
				values = append(values, store.Val)
			}
		}
	}
	return values
}
