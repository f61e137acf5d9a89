package flow

import (
	"go/types"
	"slices"
	"strings"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A Fate is the set of things that may become of an error. If it is empty, the error is dropped, logged or fatal.
type Fate uint8

// The fates.
const (
	Returned  Fate = 1 << iota // by the function, in a form in which IsConflict finds it
	Flattened                  // the function returns an error for it in which IsConflict cannot find it
	Tested                     // code asks whether it is a conflict
	Retried                    // a retry or a poll runs the code again
	Requeued                   // a work queue or a reconcile result runs the code again
	Handed                     // to a field, a channel or unknown code, or as a flag
	leaves                     // a function around the closure returns it
)

// Has reports whether f includes any of the given fates.
func (f Fate) Has(any Fate) bool { return f&any != 0 }

// then returns the fate of an error whose function's own error meets outer.
func (f Fate) then(outer Fate) Fate {
	result := f &^ (Returned | Flattened)
	if f.Has(Returned) {
		result |= outer
	}
	if f.Has(Flattened) {
		result |= outer.flattened()
	}
	return result
}

func (f Fate) flattened() Fate {
	if f.Has(Returned) {
		return f&^Returned | Flattened
	}
	return f
}

// An errorUse is an instruction that takes an error.
type errorUse struct {
	instr   ir.Instruction
	operand int  // among a call's Operands
	text    bool // it takes the result of Error()
}

// errorUses returns the instructions of f's group that may take the error made by root.
func (f *Func) errorUses(root Root) []errorUse {
	index := Memo[errorIndexOf](&f.Top().Memos)
	if *index == nil {
		*index = errorIndexOf{}
		for _, member := range f.Group() {
			for instr := range member.Instructions() {
				member.noteErrorUses(instr, *index)
			}
		}
	}
	return (*index)[root]
}

type errorIndexOf map[Root][]errorUse

var errorInterface = types.Universe.Lookup("error").Type().Underlying().(*types.Interface)

func isErrorLike(t types.Type) bool { return kube.IsError(t) || types.Implements(t, errorInterface) }

func (f *Func) noteErrorUses(instr ir.Instruction, index errorIndexOf) {
	var operands []ir.Value
	switch instr := instr.(type) {
	case ir.CallInstruction:
		if c := f.CallOf(instr); c.Builtin == "" {
			operands = c.Operands()
		}
	case *ir.Return:
		operands = instr.Results
	case *ir.CompositeValue:
		operands = instr.Values
	case *ir.Send:
		operands = []ir.Value{instr.X}
	case *ir.MapUpdate:
		operands = []ir.Value{instr.Value}
	case *ir.Store:
		if _, isField := instr.Addr.(*ir.FieldAddr); isField {
			operands = []ir.Value{instr.Val}
		}
	case *ir.BinOp:
		if x, _ := nilTest(instr); x != nil {
			operands = []ir.Value{x}
		}
	}
	for i, operand := range operands {
		use, v := errorUse{instr: instr, operand: i}, Unwrap(operand)
		if c := f.CallOf(v); c != nil && kube.Name(c.Callee) == ".error.Error" {
			v, use.text = c.Args[0], true
		}
		var refs []Ref
		if list, ok := v.Type().Underlying().(*types.Slice); ok && kube.IsError(list.Elem()) {
			refs = f.Follow(f.Refs(v), Entry+Deref, instr)
		} else if !isBasic(v.Type()) && isErrorLike(v.Type()) {
			refs = f.Refs(v)
		}
		for _, r := range refs {
			index[r.Root] = append(index[r.Root], use)
		}
	}
}

// Fate returns what becomes of the error that a call in f returns.
func (f *Func) Fate(c *Call) Fate { return f.followError(c).fate }

// Flatteners returns the calls to fmt.Errorf in f that keep only the text of the
// error of c and whose result f returns, each with the operand that holds the error.
func (f *Func) Flatteners(c *Call) []Operand { return f.followError(c).flatteners }

// TestsConflict reports whether the function value v asks if its argument is a conflict.
func (f *Func) TestsConflict(v ir.Value) bool {
	target := f.callable(Unwrap(v))
	summary := f.Package.summaryOf(target)
	return kube.ErrorUseOf(target.name) == kube.TestsConflict ||
		summary != nil && slices.ContainsFunc(handlingIn(summary).Errors, func(fate Fate) bool { return fate.Has(Tested) })
}

// An Operand is one of the [Call.Operands] of a call.
type Operand struct {
	Call  *Call
	Index int
}

type errorFollower struct {
	f          *Func
	seen       []Root
	fate       Fate
	flatteners []Operand
	ends       []errorEnd // innermost first
	fatal      bool
}

// An errorEnd is an instruction that gives an error a fate, or that takes it and gives it none.
type errorEnd struct {
	instr ir.Instruction
	fate  Fate
}

func (e *errorFollower) note(instr ir.Instruction, fate Fate) Fate {
	if instr.Pos().IsValid() {
		e.ends = append(e.ends, errorEnd{instr, fate})
	}
	return fate
}

// passage picks the instruction that says most about the fate of the error of c.
func (e *errorFollower) passage(c *Call) Passage {
	var end ir.Instruction = c.Instr
	for _, telling := range []Fate{Requeued, Tested, Returned | Flattened | leaves, Handed, 0} {
		if i := slices.IndexFunc(e.ends, func(end errorEnd) bool { return end.fate&e.fate&telling != 0 || telling == 0 }); i >= 0 {
			end = e.ends[i].instr
			break
		}
	}
	return Passage{Fate: e.fate, End: e.f.Package.PosOf(end.Pos()), Fatal: e.fatal && e.fate == 0}
}

func (f *Func) followError(c *Call) *errorFollower {
	e := &errorFollower{f: f}
	e.fate = e.ofResult(c)
	return e
}

func (e *errorFollower) ofResult(c *Call) Fate {
	var fate Fate
	for i := range c.Signature().Results().Len() {
		t := c.Signature().Results().At(i).Type()
		if list, ok := t.Underlying().(*types.Slice); ok {
			t = list.Elem()
		}
		if isErrorLike(t) {
			fate |= e.of(Root{c.Instr, i})
		}
	}
	return fate
}

func (e *errorFollower) of(root Root) Fate {
	if len(e.seen) >= maxSummary || slices.Contains(e.seen, root) {
		return 0
	}
	e.seen = append(e.seen, root)
	var fate Fate
	var tests []*ir.BinOp
	for _, use := range e.f.errorUses(root) {
		switch instr := use.instr.(type) {
		case *ir.Return:
			fate |= e.note(instr, e.returnedBy(instr))
		case *ir.BinOp:
			tests = append(tests, instr)
		case *ir.CompositeValue:
			if isErrorLike(types.NewPointer(instr.Type())) {
				fate |= e.note(instr, e.returnedBy(instr))
			}
		case ir.CallInstruction:
			fate |= e.note(instr, e.inCall(e.f.CallOf(instr), use))
		default:
			fate |= e.note(instr, Handed)
		}
	}
	for _, test := range tests {
		fate |= e.note(test, e.onFailure(test, fate))
	}
	return fate
}

func (e *errorFollower) returnedBy(instr ir.Instruction) Fate {
	switch owner := e.f.Owner(instr); {
	case owner == e.f:
		return Returned
	case owner.Contains(e.f.IR.Blocks[0].Instrs[0]):
		return leaves
	}
	return Handed
}

func (e *errorFollower) inCall(c *Call, use errorUse) Fate {
	if use.text && slices.ContainsFunc(c.Operands(), mentionsConflict) && kube.PathOf(c.Callee) == "strings" {
		return Tested
	}
	switch how := kube.ErrorUseOf(c.Callee); {
	case how == 0 && c.Signature().Results().Len() == 1 && c.Result(0) != nil && !isErrorLike(c.Result(0).Type()) && !isBasic(c.Result(0).Type()) && isReturned(c.Result(0)):
		return Handed // in a result type of the project's own
	case how == kube.TestsConflict, how == kube.GivesReason && isComparedWithConflict(c.Result(0)):
		return Tested
	case how == kube.Formats && e.alsoWraps(c, use):
		return 0 // the other operand decides
	case how == kube.Formats && (use.text || !wrapsOperand(c, use.operand)):
		fate := e.ofResult(c).flattened()
		if fate.Has(Flattened) {
			e.flatteners = append(e.flatteners, Operand{c, use.operand})
		}
		return fate
	case how == kube.Aborts:
		e.fatal = true
		return 0
	case how == kube.Aggregates && e.isUnwrapped(c):
		return e.ofResult(c)
	case how == kube.Flattens || how == kube.Aggregates || use.text:
		return e.ofResult(c).flattened()
	case c.callee() != nil:
		if fates := handlingIn(c.callee()).Errors; len(fates) > 0 {
			return fates[min(use.operand, len(fates)-1)].then(e.ofResult(c))
		}
		return 0
	case c.Callee == nil:
		return Handed | e.ofResult(c)
	}
	return e.ofResult(c)
}

func (e *errorFollower) isUnwrapped(aggregate *Call) bool {
	return slices.ContainsFunc(e.f.errorUses(Root{aggregate.Instr, 0}), func(use errorUse) bool {
		c := e.f.CallOf(use.instr)
		return c != nil && kube.ErrorUseOf(c.Callee) == kube.Unwraps
	})
}

// alsoWraps reports whether a call to Errorf that prints an error has it in another operand, for a %w.
func (e *errorFollower) alsoWraps(c *Call, use errorUse) bool {
	printed := Unwrap(c.Operands()[use.operand])
	if use.text {
		printed = e.f.CallOf(printed).Args[0]
	} else if wrapsOperand(c, use.operand) {
		return false
	}
	for i, operand := range c.Operands() {
		if kube.IsError(Unwrap(operand).Type()) && wrapsOperand(c, i) && slices.Equal(e.f.Refs(operand), e.f.Refs(printed)) {
			return true
		}
	}
	return false
}

func isComparedWithConflict(reason ir.Value) bool {
	return reason != nil && slices.ContainsFunc(*reason.Referrers(), func(user ir.Instruction) bool {
		return slices.ContainsFunc(user.Operands(nil), func(operand *ir.Value) bool { return mentionsConflict(*operand) })
	})
}

func mentionsConflict(v ir.Value) bool {
	text := strings.ToLower(StringOf(v))
	return strings.Contains(text, "conflict") || strings.Contains(text, "has been modified") || strings.Contains(text, "cannot be fulfilled")
}

// wrapsOperand reports whether a call to Errorf may give its i'th operand a %w.
func wrapsOperand(c *Call, i int) bool {
	format := StringOf(c.Args[0])
	verbs, ok := FormatVerbs(format)
	if !ok || format == "" {
		return format == "" || strings.Contains(format, "w")
	}
	return i >= 1 && i <= len(verbs) && format[verbs[i-1]] == 'w'
}

func (f *Func) summariseErrors() []Fate {
	var fates []Fate
	for i, param := range f.IR.Params {
		t := param.Type()
		if list, ok := t.Underlying().(*types.Slice); ok {
			t = list.Elem()
		}
		if kube.IsError(t) {
			fates = append(fates, make([]Fate, len(f.IR.Params)-len(fates))...)
			fates[i] = (&errorFollower{f: f}).of(Root{param, 0})
		}
	}
	return fates
}

// Handling is the part of a function's summary that is about errors.
type Handling struct {
	Errors   []Fate // by parameter: what it does with an error that it is given
	Enqueues bool   // it puts a key on a work queue
}

func (h *Handling) handling() *Handling { return h }

func handlingIn(s AnySummary) *Handling { return s.(interface{ handling() *Handling }).handling() }

// summariseHandling works out what f does about errors.
func (f *Func) summariseHandling() Handling {
	return Handling{f.summariseErrors(), slices.ContainsFunc(f.Calls(), (*Call).enqueues)}
}
