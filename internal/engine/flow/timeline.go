package flow

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// Edges lead from a point in a sequence to what can come right after it.
type Edges struct {
	Steps []int
	Exits []Outcome
}

// A sequence is what one instruction does to one object: one event, or a helper's graph of them.
type sequence struct {
	instr    ir.Instruction
	object   Ref
	events   []*Event
	entry    Edges
	direct   bool
	optional bool // the instruction may skip it, as a call may skip a function that it is given
}

// A timeline holds the events of a function.
type timeline struct {
	f         *Func
	sequences map[ir.Instruction][]*sequence
	deferred  []*sequence // in the order in which they run
	objects   []Ref
	events    map[Ref][]*Event
	escapes   []escape
	callbacks []*Call // to function values that callers gave
	last      map[Ref]ir.Instruction
}

// An escape hands unknown code a place that may be an object or may hold some.
type escape struct {
	call  *Call
	place Ref
}

func (f *Func) history() *timeline {
	t := Memo[timeline](&f.Memos)
	if t.f != nil {
		return t
	}
	*t = timeline{f: f, sequences: map[ir.Instruction][]*sequence{}, events: map[Ref][]*Event{}, last: map[Ref]ir.Instruction{}}
	for instr := range f.Instructions() {
		t.addChanges(f.ownMutation(instr))
		if call := f.CallOf(instr); call != nil {
			t.addCall(call)
		} else if literal, ok := instr.(*ir.CompositeValue); ok && kube.IsObject(literal.Type()) && isReturned(literal) {
			t.addLiteral(literal, rootRef(literal, 0), "", literal)
		}
	}
	byRoot := map[Root][]Ref{}
	for _, object := range t.objects {
		byRoot[object.Root] = append(byRoot[object.Root], object)
	}
	for _, e := range t.escapes {
		for _, object := range byRoot[e.place.Root] {
			if object.Within(e.place) && !t.hasTrace(e.call.Instr, object) {
				t.addOne(e.call.Instr, object, Action{Kind: Escape}, nil)
			}
		}
	}
	// A caller's closure may have captured any object that the caller knows.
	for _, c := range t.callbacks[:min(len(t.callbacks), maxSummary)] {
		for _, object := range t.objects {
			if !object.IsLocal() {
				t.addOne(c.Instr, object, Action{Kind: Escape}, nil)
			}
		}
	}
	slices.Reverse(t.deferred)
	return t
}

func (t *timeline) hasTrace(instr ir.Instruction, object Ref) bool {
	return slices.ContainsFunc(t.sequences[instr], func(s *sequence) bool { return s.object == object && !s.direct && !s.optional })
}

func (t *timeline) add(s *sequence) {
	if _, known := t.events[s.object]; !known {
		t.objects = append(t.objects, s.object)
	}
	t.events[s.object] = append(t.events[s.object], s.events...)
	t.sequences[s.instr] = append(t.sequences[s.instr], s)
	if _, ok := s.instr.(*ir.Defer); ok {
		t.deferred = append(t.deferred, s)
	}
}

// addOne adds an event that is all that instr does to the object.
func (t *timeline) addOne(instr ir.Instruction, object Ref, action Action, other []Ref) {
	var outcome Outcome
	if action.Kind == Write {
		outcome = t.f.CallOf(instr).success() // what follows a failed write is no rule's business
	}
	if action.Place == (finding.SourcePos{}) {
		action.Place = t.f.Package.PosOf(instr.Pos())
	}
	s := &sequence{instr: instr, object: object, direct: true, entry: Edges{Steps: []int{0}}}
	s.events = []*Event{{Action: action, Object: object, Other: other, Instr: instr, Site: instr, run: s, next: Edges{Exits: []Outcome{outcome}}}}
	t.add(s)
}

func (t *timeline) addCall(c *Call) {
	f := t.f
	switch {
	case c.API.Verb == kube.CreateOrUpdate:
		for _, object := range f.Refs(c.Args[c.API.Object]) {
			callback := c.Args[c.API.Object+1]
			t.addOne(c.Instr, object, Action{Kind: Escape, API: c.API, Idle: f.isIdle(callback, object), Vets: f.vets(callback, object)}, nil)
		}
	case kube.IsHelperPatch(c.Callee):
		for _, object := range f.Refs(c.Args[2]) {
			t.addOne(c.Instr, object, Action{Kind: Write, Patch: Patch{Helper: true}}, f.Refs(c.Args[0]))
		}
	case c.API.Object != 0 && c.API.Verb != kube.List && !c.isDryRun():
		t.addRequest(c)
	case c.Effect.Action == kube.DeepCopies && kube.IsObjectLike(c.Args[0].Type()), kube.IsNewPatchHelper(c.Callee):
		objects := f.Refs(c.Args[0])
		for _, object := range objects {
			action := Action{Kind: Copy, AsBase: c.Effect.Action != kube.DeepCopies, Unsure: len(objects) > 1}
			t.addOne(c.Instr, object, action, []Ref{rootRef(c.Instr, 0)})
		}
	case kube.PutsInStore(c.Callee):
		for _, object := range f.Refs(c.Args[1]) {
			t.addOne(c.Instr, object, Action{Kind: Escape, Recaches: true}, nil)
		}
	case c.callee() != nil:
		// When a helper runs its callback is unknown. Before it is the safe place, as the helper's own events then show unknown code.
		t.splicePassed(c)
		t.splice(c)
	case c.Opaque():
		for i, arg := range c.Operands() {
			isService := i == 0 && c.Instr.Common().IsInvoke() && !kube.IsObjectLike(arg.Type())
			if !isService && mayHoldObject(arg) {
				t.addEscape(c, f.Refs(arg))
			}
		}
	}
	if c.callee() == nil {
		t.splicePassed(c)
	}
	if c.runsUnknownFunction() {
		t.callbacks = append(t.callbacks, c)
	}
}

// runsUnknownFunction reports whether c calls a function value that is out of sight, or has a helper do so.
func (c *Call) runsUnknownFunction() bool {
	if summary := c.callee(); summary != nil && summary.behaviour().CallsBack {
		functions := slices.DeleteFunc(c.Operands(), func(v ir.Value) bool { return !isFunction(v) })
		return c.runsClosure() || len(functions) > len(c.Passed())
	}
	return c.Opaque() && c.Callee == nil
}

// CallsBack reports whether f runs a function value that is out of sight, and may be a closure over anything.
func (f *Func) CallsBack() bool { return len(f.history().callbacks) > 0 }

func (t *timeline) splicePassed(c *Call) {
	for _, passed := range c.Passed() {
		t.splice(passed)
	}
}

// isIdle reports whether a callback is known to leave the object as it is, but for its owners.
func (f *Func) isIdle(callback ir.Value, object Ref) bool {
	body := f.Function(callback)
	if body == nil || body.Top() != f.Top() {
		return IsNil(Unwrap(callback))
	}
	return !body.Escapes(object) && !body.CallsBack() &&
		!slices.ContainsFunc(body.Events(object), func(e *Event) bool { return !e.Field.In(kube.OwnerReferences) })
}

func (t *timeline) addRequest(c *Call) {
	objects := t.f.Refs(c.Args[c.API.Object])
	action := Action{Kind: Write, API: c.API, Unsure: len(objects) > 1}
	var base []Ref
	switch {
	case c.API.Verb == kube.Get:
		action.Kind = Read
	case c.API.Verb == kube.Patch:
		action.Patch, base = t.f.patchAt(t.f.Refs(c.Args[c.API.Object+1]))
	case c.API.Style == kube.Typed:
		action.Result = c.resultUse()
	}
	for _, object := range objects {
		t.addOne(c.Instr, object, action, base)
	}
}

func (c *Call) resultUse() ResultUse {
	use := ResultDropped
	if result := c.Result(0); result != nil && !kube.IsError(result.Type()) {
		for _, user := range *result.Referrers() {
			switch user := user.(type) {
			case *ir.BlankStore:
			case *ir.Return:
				if user.Results[0] != result {
					return ResultKept
				}
				use = resultReturned
			default:
				return ResultKept
			}
		}
	}
	return use
}

func mayHoldObject(v ir.Value) bool {
	t := Unwrap(v).Type()
	return !isBasic(t) && !kube.IsContext(t) && !kube.IsError(t) && (isReference(t) || !kube.IsData(t))
}

// addEscape records that c hands the places, and whatever f put in them, to unknown code.
func (t *timeline) addEscape(c *Call, places []Ref) {
	for i := 0; i < len(places); i++ {
		place := places[i]
		if object, field, inObject := place.Split(); inObject {
			t.addOne(c.Instr, object, Action{Kind: Escape, Field: field}, nil)
			continue
		}
		t.escapes = append(t.escapes, escape{c, place})
		links := t.f.linksInto(place.Root)
		for _, l := range links[:min(len(links), maxRefs)] {
			if _, _, inObject := l.to.Split(); !inObject && l.to.Within(place) && l.origin == nil && l.sharing != Deep &&
				(l.repoints || !isObjectPlace(l.to)) {
				places = union(slices.Clip(places), l.sources()...)
			}
		}
	}
}

func isObjectPlace(r Ref) bool {
	t := r.Type()
	return t != nil && kube.IsObject(t)
}
