package admission

import (
	"cmp"
	"go/types"
	"maps"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A Summary is what a function means to a handler that calls it. Its exported fields are its encoding as a fact.
type Summary struct {
	Results    []Value
	Fills      []Fill
	Answers    []Answer
	Injections []Injection
	Lookups    []Lookup
	Relays     []Relay
	Diffs      []Diff
	// Patches is set if it builds a patch. PassesPatch holds the inputs that it only puts in a response as its patch.
	Patches     bool
	PassesPatch []int
	Spells      Operations
	ReadsOld    bool   // it reads the old object of an update
	ReadsPatch  bool   // it looks at the operations of a patch
	Examines    Inputs // those whose content it tests, or hands on, for an update
	Bypass      Bypass
	// Judged is set for a handler that has its own findings, which its callers must not repeat.
	Judged  bool
	Stashes []Stash
	GaveUp  string // why it, or a callee, is not fully evaluated
}

// AFact marks a Summary as a fact.
func (*Summary) AFact() {}

func (*Summary) String() string { return "admission summary" }

// A Fill is something that a function stores through one of its inputs.
type Fill struct {
	Input   int
	Deps    Deps
	Decodes bool
}

func (e *evaluation) summarise() *Summary {
	results := e.IR.Signature.Results()
	s := &Summary{Results: make([]Value, results.Len()), Injections: e.allInjections(), ReadsOld: e.readsOld, Spells: e.spells}
	s.Answers, s.Lookups, s.Relays, s.Diffs, s.ReadsPatch = e.allAnswers(), e.allLookups(), e.relays(), e.allDiffs(), e.readsPatch
	for _, patch := range e.patches {
		if i := slices.Index(e.inputs, patch); i >= 0 {
			s.PassesPatch = append(s.PassesPatch, i)
		} else {
			s.Patches = true
		}
	}
	slices.Sort(s.PassesPatch)
	for ret := range e.Returns() {
		refuses := !e.exitByResults(ret).accepts.Has(wellFormed)
		for i, v := range e.returned[ret] {
			t := results.At(i).Type()
			if v = chosen(v, t, e.reachOf(ret)); refuses && !kube.IsError(t) && !kube.IsResponse(t) {
				v.Deps = Deps{} // nobody looks at what comes with an error
			}
			s.Results[i] = s.Results[i].or(v)
		}
	}
	for i, v := range s.Results {
		// A function that always refuses only words the reason.
		if t := results.At(i).Type(); (kube.IsError(t) || kube.IsResponse(t)) && v.When.Unset|v.When.Allows == 0 {
			s.Results[i].Deps = Deps{}
		}
	}
	for i, input := range e.inputs {
		for _, fill := range []Fill{{i, e.decoded[input], true}, {i, e.added[input], false}} {
			if fill.Deps.inputs() != 0 {
				s.Fills = append(s.Fills, fill)
			}
		}
	}
	for _, test := range e.versionTests() {
		if test.Bypasses {
			s.Bypass = Bypass{s.Bypass.Of.or(test.of), test.steps}
		}
	}
	for _, key := range slices.Sorted(maps.Keys(e.stashes)) {
		s.Stashes = append(s.Stashes, Stash{key, e.stashes[key]})
	}
	s.Examines, s.GaveUp = e.examined, e.gaveUp
	return s
}

// apply evaluates a run of a summarised function. Some of its inputs may be nil.
func (e *evaluation) apply(s *Summary, at ir.Instruction, inputs []ir.Value, call invocation) []Value {
	for _, fill := range s.Fills {
		if fill.Input >= len(inputs) || inputs[fill.Input] == nil {
			continue
		}
		if deps := fill.Deps.given(call); fill.Decodes {
			e.decodeInto(inputs[fill.Input], deps)
			e.arriveIn(at, fill.Input, deps)
		} else if !e.gathersFailures(fill, inputs, call) {
			e.addTo(inputs[fill.Input], computed(deps.and(e.here().control)))
		}
	}
	e.readsOld, e.spells = e.readsOld || s.ReadsOld && e.here().requests.Has(updates), e.spells|s.Spells
	for _, i := range s.PassesPatch {
		// Validators share such a helper with mutators, and give it nil.
		if i < len(inputs) && !program.IsNil(inputs[i]) {
			e.patches[at] = inputs[i]
		}
	}
	if s.Patches {
		e.patches[at] = nil
	}
	for _, stash := range s.Stashes {
		e.stash(stash.Key, stash.Deps.given(call))
	}
	e.gaveUp = cmp.Or(e.gaveUp, s.GaveUp)
	e.examine(whole(s.Examines).given(call))
	e.inheritInjections(s, at, inputs, call)
	e.inheritLookups(s, at, inputs, call)
	e.inheritDiffs(s, at, inputs, call)
	if s.Bypass.Of != nil {
		e.bypasses[at] = Bypass{Deps{Versions: s.Bypass.Of}.given(call).Versions, joined(call.leadsTo(nil), s.Bypass.Steps)}
	}
	for _, a := range s.Answers {
		if a.Input < len(inputs) && inputs[a.Input] != nil {
			own := a.Verdict
			a.Verdict = own.given(call, inputs)
			if s.Judged && !seesMore(a.Verdict.Deps, own.Deps) {
				a.Verdict.Deps = own.Deps.besideRequest().given(call).unpaired()
			}
			e.inheritAnswer(at, inputs[a.Input], a)
		}
	}
	results := make([]Value, len(s.Results))
	for i, own := range s.Results {
		results[i] = own.given(call, inputs)
	}
	if s.Judged && !seesMore(results[0].Deps, s.Results[0].Deps) {
		for i, own := range s.Results {
			if !own.Deps.isOnly(kube.Whole) { // else it is an object that comes with the answer
				results[i].Deps = own.Deps.besideRequest().given(call).unpaired()
			}
		}
		delete(e.bypasses, at)
	}
	return results
}

// given translates a result or a verdict from a callee's terms into those of its caller. Some of the inputs may be nil.
func (v Value) given(call invocation, inputs []ir.Value) Value {
	own := v
	v.Deps, v.Echo = own.Deps.given(call), 0
	if slices.ContainsFunc(call.args, func(arg Value) bool { return arg.Conflict }) {
		v.Conflict, v.OtherReason = true, false
	}
	for i, input := range inputs {
		switch arg := call.args[i]; {
		case input == nil || own.When.Allows == 0: // which is no response, or one that always denies
		case own.Echo == parameter(i):
			if program.IsBasicOf(typeOfInput(input), types.IsBoolean) {
				arg.When = verdictOf(arg.When)
			}
			v.Deps, v.Echo, v.Reason = v.Deps.or(arg.Deps), arg.Echo, max(v.Reason, arg.Reason)
			v.When = When{v.When.Unset & arg.When.Unset, v.When.Set & arg.When.Set, v.When.Allows & arg.When.Allows}
		case own.Deps.inputs() == parameter(i) && kube.IsError(input.Type()):
			v.When.Set &= arg.When.Set | malformed // it denies only for an error
		}
	}
	return v
}

// seesMore reports whether only the caller knows that a callee weighs the old object against the new.
func seesMore(caller, callee Deps) bool {
	return caller.Contents.has(oldObject, newObject) && !callee.Contents.has(oldObject, newObject)
}
