package admission

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/analyzers/internal/flow"
	"github.com/ctrlvet/ctrlvet/analyzers/internal/kube"
)

// A Manner is the way in which a finalizer gets onto the list.
type Manner uint8

// The manners.
const (
	AddsIfMissing Manner = iota
	Appends              // without a look at the list
	Replaces             // drops what was there
)

// maxInjections bounds the injections of one function.
const maxInjections = 16

// An Injection is a place where a finalizer is added to an object.
type Injection struct {
	Object    Inputs
	Manner    Manner
	Cases     Cases
	Condition Deps
	Flags     Flags
	site      *site // nil in a fact
}

type site struct {
	in    *flow.Func
	instr ir.Instruction
}

// Site returns the instruction that adds the finalizer, or else the call that leaves this package on the way there.
func (j Injection) Site() (*flow.Func, ir.Instruction) { return j.site.in, j.site.instr }

// Syntax returns the source of the site.
func (j Injection) Syntax() ast.Node {
	if source := j.site.instr.Source(); source != nil {
		return source
	}
	return j.site.in.Syntax()
}

// DependsOnSettable reports whether the spec, labels or annotations of the admitted object decide on j.
func (h *Handler) DependsOnSettable(j Injection) bool {
	return (j.Condition.Parts[kube.SettablePart]|j.Condition.Parts[kube.Whole])&h.new != 0
}

func (e *evaluation) allInjections() []Injection {
	var all []Injection
	if len(e.injections) > 0 {
		for instr := range e.Instructions() {
			all = append(all, e.injections[instr]...)
		}
	}
	return all[:min(len(all), maxInjections)]
}

// place puts j in the current block, as done by at.
func (e *evaluation) place(j Injection, at ir.Instruction) Injection {
	j.Cases, j.Condition = j.Cases&e.here().cases, j.Condition.or(e.here().control)
	j.Flags = Flags{j.Flags.Set | e.here().flags.Set, j.Flags.Unset | e.here().flags.Unset}
	if j.Condition.Parts[kube.FinalizerPart] != 0 && j.Manner == Appends {
		j.Manner = AddsIfMissing
	}
	if j.site == nil {
		j.site = &site{e.Func, at}
	}
	return j
}

func (e *evaluation) inheritInjections(s *Summary, at ir.Instruction, inputs []ir.Value, args []Value) {
	delete(e.injections, at)
	for _, j := range s.Injections {
		j.Object, j.Condition = whole(j.Object).given(args).Parts[kube.Whole], j.Condition.given(args)
		needs := j.Flags
		j.Flags = Flags{}
		for i, input := range inputs {
			if isSet := needs.Set&parameter(i) != 0; input != nil && (isSet || needs.Unset&parameter(i) != 0) {
				when := e.isSet(input).When
				if !isSet {
					when = when.negated()
				}
				j.Cases, j.Flags = j.Cases&when.Set, j.Flags.with(e, input, isSet)
			}
		}
		if j.Object != 0 {
			e.injections[at] = append(e.injections[at], e.place(j, at))
		}
	}
}

// noteInjection records whether instr itself adds a finalizer to an input.
func (e *evaluation) noteInjection(instr ir.Instruction) {
	object, manner, adds := e.patchesFinalizers(instr)
	if store, ok := instr.(*ir.Store); ok {
		if field, ok := store.Addr.(*ir.FieldAddr); ok && kube.IsMetadata(field.X.Type()) {
			object = e.valueOf(field).Deps.Parts[kube.FinalizerPart]
			manner, adds = e.mannerOf(store.Val)
		}
	} else if c := e.CallOf(instr); c != nil && kube.IsAddFinalizer(c.Callee) {
		object, adds = e.valueOf(c.Args[0]).Deps.Parts[kube.Whole], true
	} else if c != nil && c.Effect.Action == kube.Sets && c.Effect.Field == kube.Finalizers {
		object = e.valueOf(c.Args[0]).Deps.Parts[kube.Whole]
		manner, adds = e.mannerOf(c.Args[1])
	}
	if adds && object != 0 {
		e.injections[instr] = []Injection{e.place(Injection{Object: object, Manner: manner, Cases: anyCase}, instr)}
	}
}

// mannerOf says how a new list of finalizers adds one, if it does.
func (e *evaluation) mannerOf(list ir.Value) (manner Manner, adds bool) {
	list = flow.Unwrap(list)
	switch v := e.valueOf(list); {
	case v.Deps.Parts[kube.FinalizerPart] != 0 && v.Growth == grownIfMissing:
		return AddsIfMissing, true
	case v.Deps.Parts[kube.FinalizerPart] != 0:
		return Appends, v.Growth == grownBlindly
	case flow.Elements(list) == nil && !is[*ir.Parameter](list):
		return 0, false
	case e.here().control.Parts[kube.FinalizerPart] != 0:
		// Whether the test is for an empty list cannot be told, so the author is believed.
		return AddsIfMissing, true
	}
	return Replaces, true
}

// growth says whether a call to append puts an entry from elsewhere on a list of strings that is read from an input.
func (e *evaluation) growth(c *flow.Call) Growth {
	list, entries := c.Args[0], c.Args[1]
	if flow.Elements(list) != nil {
		list, entries = entries, list
	}
	slice, ok := list.Type().Underlying().(*types.Slice)
	if !ok || !isBasic(slice.Elem(), types.IsString) || flow.Elements(entries) == nil {
		return 0
	}
	isList := func(d Deps) Inputs { return d.Parts[kube.FinalizerPart] | d.Parts[kube.Whole] }
	source := isList(e.valueOf(list).Deps)
	for _, entry := range flow.Elements(entries) {
		if root, _ := rootOf(entry); !is[*ir.Const](root) && !is[*ir.Global](root) && isList(e.valueOf(entry).Deps)&source != 0 && !is[*ir.Parameter](entry) {
			return 0 // a filter, which copies the entries that stay
		}
	}
	switch {
	case source == 0:
		return 0
	case e.here().control.content()&source != 0 && e.here().control.Parts[kube.FinalizerPart]|e.here().control.Parts[kube.Whole] != 0,
		e.here().control.Parts[kube.SettablePart]&e.valueOf(list).Deps.Parts[kube.Whole] != 0:
		return grownIfMissing
	}
	return grownBlindly
}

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
			for _, sibling := range *field.X.Referrers() {
				if sibling, ok := sibling.(*ir.FieldAddr); ok {
					for _, user := range *sibling.Referrers() {
						if store, ok := user.(*ir.Store); ok {
							members = append(members, store.Val)
						}
					}
				}
			}
			return members
		}
	}
	for _, operand := range instr.Operands(nil) {
		if *operand != nil {
			members = append(members, *operand)
		}
	}
	return members
}
