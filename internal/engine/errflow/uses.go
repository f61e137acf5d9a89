package errflow

import (
	"go/types"
	"slices"
	"strings"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A Uses is the set of things that may become of an error. If it is empty, the error is dropped, logged or fatal.
type Uses uint8

// The uses.
const (
	Returned  Uses = 1 << iota // by the function, in a form in which IsConflict finds it
	CauseLost                  // the function returns an error for it in which IsConflict cannot find it
	Tested                     // code asks whether it is a conflict
	Retried                    // a retry or a poll runs the code again
	Requeued                   // a work queue or a reconcile result runs the code again
	Escaped                    // to a field, a channel or unknown code, or as a flag
	leaves                     // a function around the closure returns it
)

// Has reports whether f includes any of the given uses.
func (f Uses) Has(any Uses) bool { return f&any != 0 }

// then returns the uses of an error whose function's own error meets outer.
func (f Uses) then(outer Uses) Uses {
	result := f &^ (Returned | CauseLost)
	if f.Has(Returned) {
		result |= outer
	}
	if f.Has(CauseLost) {
		result |= outer.withoutCause()
	}
	return result
}

func (f Uses) withoutCause() Uses {
	if f.Has(Returned) {
		return f&^Returned | CauseLost
	}
	return f
}

// A consumer is an instruction that takes an error.
type consumer struct {
	instr   ir.Instruction
	operand int  // among a call's Operands
	text    bool // it takes the result of Error()
}

// consumersOf returns the instructions of f's group that may take the error made by root.
func consumersOf(f *program.Func, root memory.Root) []consumer {
	index := program.Memo[consumerIndex](&f.Top().Memos)
	if *index == nil {
		*index = consumerIndex{}
		for _, member := range f.Group() {
			for instr := range member.Instructions() {
				noteConsumers(member, instr, *index)
			}
		}
	}
	return (*index)[root]
}

type consumerIndex map[memory.Root][]consumer

var errorInterface = types.Universe.Lookup("error").Type().Underlying().(*types.Interface)

func isErrorLike(t types.Type) bool { return kube.IsError(t) || types.Implements(t, errorInterface) }

func noteConsumers(f *program.Func, instr ir.Instruction, index consumerIndex) {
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
		if x, _ := paths.NilTest(instr); x != nil {
			operands = []ir.Value{x}
		}
	}
	for i, operand := range operands {
		use, v := consumer{instr: instr, operand: i}, program.Unwrap(operand)
		if c := f.CallOf(v); c != nil && kube.Name(c.Callee) == ".error.Error" {
			v, use.text = c.Args[0], true
		}
		var refs []memory.Location
		if list, ok := v.Type().Underlying().(*types.Slice); ok && kube.IsError(list.Elem()) {
			refs = memory.Follow(f, memory.Locations(f, v), memory.Entry+memory.Deref, instr)
		} else if !program.IsBasic(v.Type()) && isErrorLike(v.Type()) {
			refs = memory.Locations(f, v)
		}
		for _, r := range refs {
			index[r.Root] = append(index[r.Root], use)
		}
	}
}

// UsesOf returns what becomes of the error that a call in f returns.
func UsesOf(f *program.Func, c *program.Call) Uses { return followError(f, c).uses }

// Flatteners returns the calls to fmt.Errorf in f that keep only the text of the
// error of c and whose result f returns, each with the operand that holds the error.
func Flatteners(f *program.Func, c *program.Call) []Operand { return followError(f, c).flatteners }

// TestsConflict reports whether the function value v asks if its argument is a conflict.
func TestsConflict(f *program.Func, v ir.Value) bool {
	target := f.Resolve(program.Unwrap(v))
	summary := f.Package.SummaryOf(target)
	return kube.ErrorUseOf(target.Name) == kube.TestsConflict ||
		summary != nil && slices.ContainsFunc(handlingIn(summary).Errors, func(uses Uses) bool { return uses.Has(Tested) })
}

// An Operand is one of the [program.Call.Operands] of a call.
type Operand struct {
	Call  *program.Call
	Index int
}

type errorFollower struct {
	f          *program.Func
	seen       program.Set[memory.Root]
	uses       Uses
	flatteners []Operand
	ends       []errorEnd // innermost first
	fatal      bool
	// While terminal is set, what is followed is a wrapper that ends the requeues. Any other return asks for one.
	terminal, returnsTerminal, returnsOther bool
}

// An errorEnd is an instruction that gives an error a use, or that takes it and gives it none.
type errorEnd struct {
	instr ir.Instruction
	uses  Uses
}

func (e *errorFollower) note(instr ir.Instruction, uses Uses) Uses {
	if instr.Pos().IsValid() {
		e.ends = append(e.ends, errorEnd{instr, uses})
	}
	return uses
}

// passage picks the instruction that says most about the uses of the error of c.
func (e *errorFollower) passage(c *program.Call) Passage {
	var end ir.Instruction = c.Instr
	// A loop also takes the error to the code above the call, which is there for another one.
	ends := slices.DeleteFunc(slices.Clone(e.ends), func(end errorEnd) bool {
		return end.uses == 0 && end.instr.Parent() == c.Instr.Parent() && end.instr.Pos() < c.Instr.Pos() && !paths.Dominates(c.Instr, end.instr)
	})
	for _, telling := range []Uses{Requeued, Tested, Returned | CauseLost | leaves, Escaped, 0} {
		if i := slices.IndexFunc(ends, func(end errorEnd) bool { return end.uses&e.uses&telling != 0 || telling == 0 }); i >= 0 {
			end = ends[i].instr
			break
		}
	}
	return Passage{Uses: e.uses, End: e.f.Package.PosOf(end.Pos()), Fatal: e.fatal && e.uses == 0, Terminal: e.returnsTerminal && !e.returnsOther}
}

func followError(f *program.Func, c *program.Call) *errorFollower {
	e := &errorFollower{f: f}
	e.uses = e.ofResult(c)
	return e
}

func (e *errorFollower) ofResult(c *program.Call) Uses {
	var uses Uses
	for i := range c.Signature().Results().Len() {
		t := c.Signature().Results().At(i).Type()
		if list, ok := t.Underlying().(*types.Slice); ok {
			t = list.Elem()
		}
		if isErrorLike(t) {
			uses |= e.of(memory.Root{Node: c.Instr, Index: i})
		}
	}
	return uses
}

func (e *errorFollower) of(root memory.Root) Uses {
	if !e.seen.Add(root) || !e.f.Spend(len(consumersOf(e.f, root))) {
		return 0
	}
	var uses Uses
	var tests []*ir.BinOp
	for _, use := range consumersOf(e.f, root) {
		switch instr := use.instr.(type) {
		case *ir.Return:
			uses |= e.note(instr, e.returnedBy(instr))
		case *ir.BinOp:
			tests = append(tests, instr)
		case *ir.CompositeValue:
			if isErrorLike(types.NewPointer(instr.Type())) {
				uses |= e.note(instr, e.returnedBy(instr))
			}
		case ir.CallInstruction:
			uses |= e.note(instr, e.inCall(e.f.CallOf(instr), use))
		default:
			uses |= e.note(instr, Escaped)
		}
	}
	for _, test := range tests {
		uses |= e.note(test, e.onFailure(test, uses))
	}
	return uses
}

func (e *errorFollower) returnedBy(instr ir.Instruction) Uses {
	e.returnsTerminal, e.returnsOther = e.returnsTerminal || e.terminal, e.returnsOther || !e.terminal
	switch owner := e.f.Owner(instr); {
	case owner == e.f:
		return Returned
	case owner.Contains(e.f.IR.Blocks[0].Instrs[0]):
		return leaves
	}
	return Escaped
}

func (e *errorFollower) inCall(c *program.Call, use consumer) Uses {
	if use.text && slices.ContainsFunc(c.Operands(), mentionsConflict) && kube.PathOf(c.Callee) == "strings" {
		return Tested
	}
	switch how := kube.ErrorUseOf(c.Callee); {
	case how == 0 && c.Signature().Results().Len() == 1 && c.Result(0) != nil && !isErrorLike(c.Result(0).Type()) && !program.IsBasic(c.Result(0).Type()) && program.IsUsedBy[*ir.Return](c.Result(0)):
		return Escaped // in a result type of the project's own
	case how == kube.TestsConflict, how == kube.GivesReason && isComparedWithConflict(c.Result(0)):
		return Tested
	case how == kube.Formats && e.alsoWraps(c, use):
		return 0 // the other operand decides
	case how == kube.Formats && (use.text || !wrapsOperand(c, use.operand)):
		uses := e.ofResult(c).withoutCause()
		if uses.Has(CauseLost) {
			e.flatteners = append(e.flatteners, Operand{c, use.operand})
		}
		return uses
	case kube.EndsRequeues(c.Callee) && !e.terminal:
		e.terminal = true
		defer func() { e.terminal = false }()
	case how == kube.Aborts:
		e.fatal = true
		return 0
	case how == kube.Aggregates && e.isUnwrapped(c):
		return e.ofResult(c)
	case how == kube.Flattens || how == kube.Aggregates || use.text:
		return e.ofResult(c).withoutCause()
	case c.CalleeSummary() != nil:
		if byParam := handlingIn(c.CalleeSummary()).Errors; len(byParam) > 0 {
			return byParam[min(use.operand, len(byParam)-1)].then(e.ofResult(c))
		}
		return 0
	case c.Callee == nil:
		return Escaped | e.ofResult(c)
	}
	return e.ofResult(c)
}

func (e *errorFollower) isUnwrapped(aggregate *program.Call) bool {
	return slices.ContainsFunc(consumersOf(e.f, memory.Root{Node: aggregate.Instr, Index: 0}), func(use consumer) bool {
		c := e.f.CallOf(use.instr)
		return c != nil && kube.ErrorUseOf(c.Callee) == kube.Unwraps
	})
}

// alsoWraps reports whether a call to Errorf that prints an error has it in another operand, for a %w.
func (e *errorFollower) alsoWraps(c *program.Call, use consumer) bool {
	printed := program.Unwrap(c.Operands()[use.operand])
	if use.text {
		printed = e.f.CallOf(printed).Args[0]
	} else if wrapsOperand(c, use.operand) {
		return false
	}
	for i, operand := range c.Operands() {
		if kube.IsError(program.Unwrap(operand).Type()) && wrapsOperand(c, i) && slices.Equal(memory.Locations(e.f, operand), memory.Locations(e.f, printed)) {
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
	text := strings.ToLower(program.StringOf(v))
	return strings.Contains(text, "conflict") || strings.Contains(text, "has been modified") || strings.Contains(text, "cannot be fulfilled")
}

// wrapsOperand reports whether a call to Errorf may give its i'th operand a %w.
func wrapsOperand(c *program.Call, i int) bool {
	format := program.StringOf(c.Args[0])
	verbs, ok := FormatVerbs(format)
	if !ok || format == "" {
		return format == "" || strings.Contains(format, "w")
	}
	return i >= 1 && i <= len(verbs) && format[verbs[i-1]] == 'w'
}

func summariseErrors(f *program.Func) []Uses {
	var byParam []Uses
	for i, param := range f.IR.Params {
		t := param.Type()
		if list, ok := t.Underlying().(*types.Slice); ok {
			t = list.Elem()
		}
		if kube.IsError(t) {
			byParam = append(byParam, make([]Uses, len(f.IR.Params)-len(byParam))...)
			byParam[i] = (&errorFollower{f: f}).of(memory.Root{Node: param, Index: 0})
		}
	}
	return byParam
}

// Handling is the part of a function's summary that is about errors.
type Handling struct {
	Errors    []Uses // by parameter: what it does with an error that it is given
	Callbacks []CallbackError
	Enqueues  bool // it puts a key on a work queue
}

func (h *Handling) handling() *Handling { return h }

func handlingIn(s program.Summary) *Handling { return s.(interface{ handling() *Handling }).handling() }

// Summarise works out what f does about errors.
func Summarise(f *program.Func) Handling {
	return Handling{summariseErrors(f), summariseCallbacks(f), slices.ContainsFunc(f.Calls(), Enqueues)}
}
