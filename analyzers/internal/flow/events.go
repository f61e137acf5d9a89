package flow

import (
	"go/ast"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/analyzers/internal/kube"
)

// A Kind is a sort of thing that happens to an object.
type Kind uint8

// The kinds of event.
const (
	Change Kind = iota + 1 // a field is set; the whole object if Field is empty
	Escape                 // it, or its Field, is handed to unknown code, which may do anything
	Copy                   // it is deep-copied to Other
	Mirror                 // its Field is assigned to the same field of another object
	Read                   // a controller-runtime Get overwrites it
	Write                  // it is sent to the API server
)

// A ResultUse is what becomes of the object that a typed client's write returns.
type ResultUse uint8

// The uses of a result.
const (
	ResultKept ResultUse = iota
	ResultDropped
	resultReturned // the caller decides
)

// An Action describes an event apart from where it happens.
type Action struct {
	Kind  Kind
	Field Path
	Place Place // of the store or the API call itself, which may be in a helper

	Initial  bool // a Change that is part of the literal that makes the object
	Mirrored bool // a Change whose value is the same field of another object
	Removes  bool // a Change that takes an entry out of a list or map
	Idle     bool // an Escape to CreateOrUpdate whose callback at most sets an owner
	Empties  bool // a Change to nil or to an empty literal
	AsBase   bool // a Copy made by a patch helper

	API    kube.Call // of a Read or a Write
	Patch  Patch     // of a Write with the verb Patch, whose base is Other
	Result ResultUse // of a Write by a typed client
	Depth  int       // how many calls lie between the function and the event
	// Unsure is set if the operand may just as well be another object.
	Unsure bool
}

// CarriesVersion reports whether a Write conflicts if the object is out of date.
func (a Action) CarriesVersion() bool { return a.API.Verb == kube.Update || a.Patch.Locked }

// IsContent reports whether the action is about what the object says, as opposed to which object or version it is.
func (a Action) IsContent() bool {
	return a.Field.In(kube.Labels, kube.Annotations, kube.Finalizers, kube.OwnerReferences) ||
		!a.Field.In(kube.Metadata, "TypeMeta") && (a.Field != "" || a.Kind == Escape)
}

// Refills reports whether the action overwrites the object with the server's.
func (a Action) Refills() bool {
	return a.Kind != Escape && a.API.Style == kube.Runtime && a.API.Verb != kube.Delete
}

// An Event is something that happens to an object in a function or in a helper that it calls.
type Event struct {
	Action
	Object Ref
	Other  []Ref
	Instr  ir.Instruction // in the function that was asked; the call, if the event is in a helper
	// Site is the innermost instruction of this package that leads to the event.
	Site ir.Instruction

	run  *sequence
	next Edges
}

// Direct reports whether the event is in the function that was asked, or else in one of its helpers or closures.
func (e *Event) Direct() bool { return e.run.direct }

// Deferred reports whether the event happens when the function returns.
func (e *Event) Deferred() bool {
	_, ok := e.Instr.(*ir.Defer)
	return ok
}

// Here returns where a finding about the event belongs: at the event if it is in the function
// that was asked or in a closure of it, else at the call to the helper.
func (e *Event) Here() ir.Instruction {
	for fn := e.Site.Parent(); fn != nil; fn = fn.Parent() {
		if fn == e.Instr.Parent() {
			return e.Site
		}
	}
	return e.Instr
}

// MakesBaseOf reports whether the event is the copy that a patch is based on.
func (e *Event) MakesBaseOf(write *Event) bool {
	return e.Kind == Copy && write.Kind == Write && slices.ContainsFunc(e.Other, func(r Ref) bool { return slices.Contains(write.Other, r) })
}

// Alters reports whether the event may give the field of the object another value in memory.
func (e *Event) Alters(field Path) bool {
	return (e.Kind == Change || e.Kind == Escape) && e.Field.Overlaps(field)
}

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

// Objects returns the objects that f or its helpers change, copy, read or write.
func (f *Func) Objects() []Ref { return f.history().objects }

// Events returns what happens to an object in f. [Func.Walk] gives their order.
func (f *Func) Events(object Ref) []*Event { return f.history().events[object] }

// Select returns the events of an object for which keep is true.
func (f *Func) Select(object Ref, keep func(*Event) bool) []*Event {
	var kept []*Event
	for _, e := range f.Events(object) {
		if keep(e) {
			kept = append(kept, e)
		}
	}
	return kept
}

// Escapes reports whether f hands the object, or something that holds it, to unknown code.
func (f *Func) Escapes(object Ref) bool {
	return slices.ContainsFunc(f.history().escapes, func(e escape) bool { return object.Within(e.place) })
}

// SiteSyntax returns the source of an instruction, for a finding.
func SiteSyntax(instr ir.Instruction) ast.Node {
	switch source := instr.Source().(type) {
	case nil:
		return instr.Parent().Syntax()
	case *ast.DeferStmt:
		return source.Call
	case *ast.GoStmt:
		return source.Call
	default:
		return source
	}
}

func (f *Func) history() *timeline {
	if f.timeline != nil {
		return f.timeline
	}
	t := &timeline{f: f, sequences: map[ir.Instruction][]*sequence{}, events: map[Ref][]*Event{}, last: map[Ref]ir.Instruction{}}
	f.timeline = t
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
	action.Place = t.f.Package.PlaceOf(instr.Pos())
	s := &sequence{instr: instr, object: object, direct: true, entry: Edges{Steps: []int{0}}}
	s.events = []*Event{{Action: action, Object: object, Other: other, Instr: instr, Site: instr, run: s, next: Edges{Exits: []Outcome{outcome}}}}
	t.add(s)
}

func (t *timeline) addChanges(m Mutation) {
	for _, place := range m.Places {
		action := Action{Kind: Change, Removes: m.Removes, Empties: m.empties(), Unsure: len(m.Places) > 1}
		object, field, inObject := place.Split()
		store, isStore := m.Instr.(*ir.Store)
		switch {
		case field.In(kube.Content):
			t.addOne(m.Instr, object, Action{Kind: Escape}, nil) // which field is unknown
		case inObject:
			action.Field = field
			for _, other := range t.f.mirrored(m, place) {
				action.Mirrored = true
				t.addOne(m.Instr, other, Action{Kind: Mirror, Field: field}, nil)
			}
			t.addOne(m.Instr, object, action, nil)
		case isStore && kube.IsObject(store.Val.Type()) && !isReference(store.Val.Type()):
			t.addOne(m.Instr, object, action, nil)
			t.addLiteral(store, object, "", store.Val)
		case m.Call != nil && m.Call.Effect.Action == kube.DeepCopiesInto && kube.IsObject(m.Call.Args[1].Type()):
			t.addOne(m.Instr, object, action, nil)
		case m.Call != nil && m.Call.Effect.Action == kube.Changes:
			t.escapes = append(t.escapes, escape{m.Call, place}) // which field is unknown
		}
	}
}

// mirrored returns the other objects whose field a mutation assigns to the same field at place.
func (f *Func) mirrored(m Mutation, place Ref) (others []Ref) {
	var from []Ref
	if store, ok := m.Instr.(*ir.Store); ok {
		from = f.Refs(store.Val)
	} else if m.Call != nil && m.Call.Effect.Action == kube.DeepCopiesInto {
		from = f.Refs(m.Call.Args[0])
	}
	object, field, _ := place.Split()
	for i := 0; i < len(from); i++ {
		if c := f.CallOf(from[i].Root.Node); c != nil && c.Effect.Action == kube.DeepCopies && from[i].Path == "" {
			from = union(slices.Clip(from), f.Refs(c.Args[0])...)
		} else if other, same, ok := from[i].Split(); ok && other != object && (same == field || same == field+Deref) {
			others = union(others, other)
		}
	}
	return others
}

func isReturned(v ir.Value) bool {
	return slices.ContainsFunc(*v.Referrers(), func(user ir.Instruction) bool {
		_, ok := user.(*ir.Return)
		return ok
	})
}

// addLiteral adds a Change for each field that a literal sets, two levels deep.
func (t *timeline) addLiteral(at ir.Instruction, object Ref, path Path, v ir.Value) {
	literal, ok := v.(*ir.CompositeValue)
	if !ok || len(path.Fields()) == 2 {
		if path != "" {
			t.addOne(at, object, Action{Kind: Change, Field: path, Initial: true}, nil)
		}
		return
	}
	for i, field := range literal.Values {
		if step := fieldStep(literal.Type(), i); literal.Bitmap.Bit(i) == 1 && step != FieldPath("TypeMeta") {
			t.addLiteral(at, object, path+step, field)
		}
	}
}

func (t *timeline) addCall(c *Call) {
	f := t.f
	switch {
	case c.API.Verb == kube.CreateOrUpdate:
		for _, object := range f.Refs(c.Args[c.API.Object]) {
			t.addOne(c.Instr, object, Action{Kind: Escape, API: c.API, Idle: f.isIdle(c.Args[c.API.Object+1], object)}, nil)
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
	if summary := c.callee(); summary != nil && summary.CallsBack {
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
	if body == nil || body.family != f.family {
		return IsNil(Unwrap(callback))
	}
	return !body.Escapes(object) && !body.CallsBack() &&
		!slices.ContainsFunc(body.Events(object), func(e *Event) bool { return !e.Field.In(kube.OwnerReferences) })
}

func (c *Call) isDryRun() bool {
	return slices.ContainsFunc(c.Operands(), func(option ir.Value) bool {
		switch option := Unwrap(option).(type) {
		case *ir.Load:
			return kube.IsDryRun(variableAt(option.X))
		case *ir.CompositeValue:
			for i := range option.Values {
				if option.Bitmap.Bit(i) == 1 && kube.IsDryRun(fieldOf(option.Type(), i)) {
					return true
				}
			}
		}
		return false
	})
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
		links := t.f.family.rooted[place.Root]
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
