package admission

import (
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// An evaluation works out the values of one function.
type evaluation struct {
	*program.Func
	pkg      *handlerSet
	inputs   []ir.Value   // the parameters, then the captured variables
	writer   ir.Value     // the input that it writes an HTTP answer to, or nil
	updates  finding.Step // what shows in its own body that updates reach it
	readsOld bool         // it, or a callee, reads the old object of an update

	// Control is judged on the part of the function that can end without a refusal:
	// what follows `if bad { deny }` is not there because bad is false.
	accepting paths.Approach
	rejoins   []bool // by block index

	block    *ir.BasicBlock // the one being evaluated
	reach    []reach        // by block index
	values   []Value        // by instruction
	tuples   map[ir.Value][]Value
	returned map[*ir.Return][]Value
	memory   map[ir.Value]*cell
	nonNil   map[ir.Value]*ir.BasicBlock // where the latest test showed a value not to be nil

	decoded, added map[ir.Value]Deps    // by root: what the function decodes into it, and what else it puts there
	rulings        map[ir.Value]*ruling // by root
	answered       map[*ir.Return][]Answer

	patches    map[ir.Instruction]ir.Value // the instructions that put a patch in a response, each with the patch if it is in sight
	injections map[ir.Instruction][]Injection
	lookups    map[ir.Instruction][]Lookup // each with the outcome of the call itself
	diffs      map[ir.Instruction][]Diff
	arrivals   map[ir.Instruction][]arrival
	bypasses   map[ir.Instruction]Bypass // that of each callee
	spells     Operations
	readsPatch bool
	examined   Inputs // those whose content it tests, or hands on, for an update

	gathered  map[ir.Value]Value   // by root: the errors of the functions that a group runs
	stashes   map[memory.Path]Deps // by key: what it puts in a context of its own inputs
	written   ir.Instruction       // where it writes a denial: the last that compares two inputs, or else the last
	compared  bool
	delegates bool   // a callee that returns a response looks at the objects
	gaveUp    string // why it, or a callee, is not fully evaluated
}

func evaluate(pkg *handlerSet, f *program.Func) *evaluation {
	e := &evaluation{Func: f, pkg: pkg, inputs: inputsOf(f.IR)}
	if i := slices.IndexFunc(e.inputs, isWriter); i >= 0 {
		e.writer = e.inputs[i]
	}
	if len(e.inputs) > maxInputs {
		e.giveUp(maxInputs, "parameters and captured variables")
	}
	var ends []*ir.BasicBlock
	for ret := range f.Returns() {
		ends = append(ends, ret.Block())
	}
	order := paths.Stages(f.IR)
	e.run(order, ends)
	// Only now is it known which returns refuse, and that changes what controls what.
	if kept := slices.DeleteFunc(slices.Clone(ends), e.refuses); len(kept) < len(ends) {
		e.run(order, kept)
	}
	return e
}

func inputsOf(fn *ir.Function) []ir.Value {
	var inputs []ir.Value
	for _, param := range fn.Params {
		inputs = append(inputs, param)
	}
	for _, captured := range fn.FreeVars {
		inputs = append(inputs, captured)
	}
	return inputs
}

// typeOfInput returns the type of a parameter or captured variable as the source declares it.
func typeOfInput(input ir.Value) types.Type {
	if pointer, ok := input.Type().(*types.Pointer); ok && is.A[*ir.FreeVar](input) {
		return pointer.Elem()
	}
	return input.Type()
}

func (e *evaluation) run(order [][]*ir.BasicBlock, ends []*ir.BasicBlock) {
	var last ir.ID
	for _, block := range e.IR.Blocks {
		last = max(last, block.Control().ID())
	}
	e.accepting = paths.ApproachTo(e.IR, ends)
	e.rejoins, e.reach, e.values = e.accepting.Joins(e.IR), make([]reach, len(e.IR.Blocks)), make([]Value, last+1)
	e.tuples, e.memory, e.nonNil = map[ir.Value][]Value{}, map[ir.Value]*cell{}, map[ir.Value]*ir.BasicBlock{}
	e.returned, e.patches, e.injections = map[*ir.Return][]Value{}, map[ir.Instruction]ir.Value{}, map[ir.Instruction][]Injection{}
	e.arrivals, e.bypasses = map[ir.Instruction][]arrival{}, map[ir.Instruction]Bypass{}
	e.lookups, e.diffs = map[ir.Instruction][]Lookup{}, map[ir.Instruction][]Diff{}
	e.decoded, e.added = map[ir.Value]Deps{}, map[ir.Value]Deps{}
	e.rulings, e.answered = map[ir.Value]*ruling{}, map[*ir.Return][]Answer{}
	e.gathered, e.stashes = map[ir.Value]Value{}, map[memory.Path]Deps{}
	for _, stage := range order {
		if e.visit(stage); paths.InCycle(stage[0]) {
			e.settle(stage)
		}
	}
}

func (e *evaluation) visit(blocks []*ir.BasicBlock) {
	for _, block := range blocks {
		e.enter(block)
		for _, instr := range block.Instrs {
			e.step(instr)
		}
	}
}

// settle goes round a loop until a round shows nothing new.
func (e *evaluation) settle(loop []*ir.BasicBlock) {
	size := len(loop)
	for _, block := range loop {
		size += len(block.Instrs)
	}
	seen := make([]Value, size)
	for range maxRounds {
		grew, rest := false, seen
		note := func(v Value) { grew, rest = rest[0].absorb(v) || grew, rest[1:] }
		for _, block := range loop {
			r := e.reach[block.Index]
			note(Value{Deps: r.control, When: When{Set: r.requests}})
			for _, instr := range block.Instrs {
				note(e.values[instr.ID()])
			}
		}
		if !grew {
			return
		}
		e.visit(loop)
	}
	e.giveUp(maxRounds, "steps by which a value goes round a loop")
}

func (e *evaluation) step(instr ir.Instruction) {
	result := &e.values[instr.ID()]
	switch instr := instr.(type) {
	case *ir.If:
		*result = e.valueOf(instr.Cond)
		result.Deps = e.firstTestedAt(instr, result.Deps)
	case *ir.ConstantSwitch:
		*result = e.valueOf(instr.Tag)
		result.Deps = e.firstTestedAt(instr, result.Deps)
		if slices.ContainsFunc(instr.Conds, func(v ir.Value) bool { return operations[program.StringOf(v)] == updates }) {
			e.noteUpdates(instr, testsOperation)
		}
	case *ir.Store:
		e.store(instr)
	case *ir.MapUpdate:
		entry := computed(e.valueOf(instr.Key).Deps.or(e.valueOf(instr.Value).Deps))
		e.addTo(instr.Map, chosen(entry, instr.Value.Type(), e.here()))
	case *ir.Return:
		e.returned[instr], e.answered[instr] = e.resultsOf(instr), e.answers()
	case ir.CallInstruction:
		results := e.call(e.CallOf(instr))
		if call := instr.Value(); call != nil && len(results) == 1 {
			*result = results[0]
		} else if call != nil {
			e.tuples[call] = results
		}
	case ir.Value:
		*result = e.compute(instr)
	}
	e.noteOperations(instr)
	e.noteInjection(instr)
	switch instr := instr.(type) {
	case *ir.If, *ir.ConstantSwitch:
		e.examine(result.Deps)
	case *ir.Return:
		for _, v := range e.returned[instr] {
			e.examine(v.Deps)
		}
	case *ir.MakeClosure:
		for _, v := range e.valuesOf(instr.Bindings) {
			e.examine(v.Deps)
		}
	}
}

// The notes of what shows that a handler gets updates.
const (
	testsOperation = "the handler tests the operation here, so it gets more than creates"
	readsOldObject = "the handler reads the old object here, so it gets updates"
)

func (e *evaluation) noteUpdates(at ir.Instruction, note string) {
	if e.updates.Note == "" {
		e.updates = e.stepAt(at, note)
	}
}

func (e *evaluation) here() reach { return e.reach[e.block.Index] }

func (e *evaluation) reachOf(instr ir.Instruction) reach { return e.reach[instr.Block().Index] }

// chosen returns v, of type t, as one of several values, which is taken where r says.
func chosen(v Value, t types.Type, r reach) Value {
	v.When = v.When.within(r.requests)
	switch {
	case kube.IsError(t) || kube.IsResponse(t):
		v = reasonsOf(r.decides(v))
	case !r.requests.Has(updates | Create):
		v.Deps = Deps{} // such as the old object in the place of the new one, which a delete lacks
	case max(v.Reason, r.reason) == failedCall && gathersErrors(t):
		// What leads to a lookup is not the reason why it fails.
	case !isAdmitted(v, t):
		v.Deps = v.Deps.and(r.control)
	}
	return v
}

// decides returns an error or a response as one that is given where r says.
// What leads to a lookup is not the reason why it fails, nor is a comparison the reason why one object is invalid.
func (r reach) decides(verdict Value) Value {
	verdict.When = verdict.When.within(r.requests)
	verdict.Deps, verdict.Reason = r.control.and(verdict.Deps), max(verdict.Reason, r.reason)
	switch verdict.Reason {
	case invalidObject:
		verdict.Deps = verdict.Deps.unpaired()
	case failedCall:
		verdict.Deps = Deps{}
	}
	return verdict
}

// reasonsOf drops the dependencies of a verdict that never refuses, since only the reasons to refuse matter.
func reasonsOf(verdict Value) Value {
	if !verdict.When.Set.Has(wellFormed) {
		verdict.Deps = Deps{}
	}
	return verdict
}

// isAdmitted reports whether v, of type t, may be one of the request's objects in any form.
func isAdmitted(v Value, t types.Type) bool {
	inputs := v.Deps.Parts[kube.Whole]
	return inputs&bothObjects != 0 || inputs != 0 && (kube.IsObjectLike(t) || kube.IsMetadata(t))
}
