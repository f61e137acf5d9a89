package admission

import (
	"go/types"
	"regexp"
	"slices"
	"strings"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

var (
	addingOperation = regexp.MustCompile(`(?i)^(add|replace)$|"op"\s*:\s*"(add|replace)"`)
	addingFunction  = regexp.MustCompile(`Add|Replace`)
	listInText      = regexp.MustCompile(`"value"\s*:\s*\[\s*"`)
)

// patchesFinalizers recognises a JSON patch operation that adds a finalizer: a struct, a map, a call or a text.
func (e *evaluation) patchesFinalizers(instr ir.Instruction) (object Inputs, manner Manner, adds bool) {
	if v, ok := instr.(ir.Value); ok && flow.Unwrap(v) != v {
		return 0, 0, false // whatever uses the conversion is the operation
	}
	var buffer [8]*ir.Value
	mentions := func(v ir.Value) bool { return v != nil && strings.Contains(flow.StringOf(v), kube.FinalizersPointer) }
	if !slices.ContainsFunc(instr.Operands(buffer[:0]), func(v *ir.Value) bool { return mentions(*v) }) {
		return 0, 0, false
	}
	members := e.membersOf(instr)
	i := slices.IndexFunc(members, mentions)
	c := e.CallOf(instr)
	if i < 0 || c != nil && kube.IsLogging(c.Callee) || (c == nil || !addingFunction.MatchString(nameOf(c))) &&
		!slices.ContainsFunc(members, func(v ir.Value) bool { return addingOperation.MatchString(flow.StringOf(v)) }) {
		return 0, 0, false
	}
	looked := e.here().control.Parts[kube.FinalizerPart] != 0
	switch text := flow.StringOf(members[i]); {
	case strings.Contains(text, kube.FinalizersPointer+"/"):
		return newObject, Appends, true
	case listInText.MatchString(text) && looked:
		return newObject, AddsIfMissing, true
	case listInText.MatchString(text):
		return newObject, Replaces, true
	}
	for _, member := range members {
		if is[*types.Slice](flow.Unwrap(member).Type().Underlying()) {
			manner, adds = e.mannerOf(member)
		}
	}
	return newObject, manner, adds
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
		if !is[*ir.FieldAddr](field) {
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
