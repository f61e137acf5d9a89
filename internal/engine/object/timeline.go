package object

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// Edges lead from a point in a sequence to what can come right after it.
type Edges struct {
	Steps []int
	Exits []paths.Outcome
}

// A sequence is what one instruction does to one object: one event, or a helper's graph of them.
type sequence struct {
	instr    ir.Instruction
	object   memory.Location
	events   []*Event
	entry    Edges
	direct   bool
	optional bool // the instruction may skip it, as a call may skip a function that it is given
}

// A timeline holds the events of a function.
type timeline struct {
	f         *program.Func
	objects   []memory.Location
	lives     map[memory.Location]*lifetime
	escapes   []escape
	callbacks []*program.Call // to function values that callers gave
}

// A lifetime is what happens to one object in a function.
type lifetime struct {
	events    []*Event
	sequences []*sequence
	at        map[ir.Instruction][]*sequence
	deferred  []*sequence    // in the order in which they run
	last      ir.Instruction // of the sequences, in the flow of control
}

func (t *timeline) of(object memory.Location) *lifetime {
	if l := t.lives[object]; l != nil {
		return l
	}
	return &lifetime{}
}

// An escape hands unknown code a location that may be an object or may hold some.
type escape struct {
	call     *program.Call
	location memory.Location
}

func newTimeline(f *program.Func) *timeline {
	return &timeline{f: f, lives: map[memory.Location]*lifetime{}}
}

func timelineOf(f *program.Func) *timeline {
	return program.Once(&f.Memos, func(t *timeline) { t.fill(f) })
}

func (t *timeline) fill(f *program.Func) {
	*t = *newTimeline(f)
	for instr := range f.Instructions() {
		t.addChanges(memory.OwnMutation(f, instr))
		if call := f.CallOf(instr); call != nil {
			t.addCall(call)
		} else if literal, ok := instr.(*ir.CompositeValue); ok && kube.IsObject(literal.Type()) && program.IsUsedBy[*ir.Return](literal) {
			t.addLiteral(literal, memory.RootOf(literal, 0), "", literal)
		}
	}
	byRoot := map[memory.Root][]memory.Location{}
	for _, object := range t.objects {
		byRoot[object.Root] = append(byRoot[object.Root], object)
	}
	for _, e := range t.escapes {
		f.Spend(len(byRoot[e.location.Root]))
		for _, object := range byRoot[e.location.Root] {
			if object.Within(e.location) && !t.hasGraph(e.call.Instr, object) {
				e.call.HandsOn(true)
				t.addOne(e.call.Instr, object, Action{Kind: Escape}, nil)
			}
		}
	}
	// A caller's closure may have captured any object that the caller knows.
	for _, c := range t.callbacks {
		for _, object := range t.objects {
			if !object.IsLocal() {
				t.addOne(c.Instr, object, Action{Kind: Escape}, nil)
			}
		}
	}
}

func (t *timeline) hasGraph(instr ir.Instruction, object memory.Location) bool {
	return slices.ContainsFunc(t.of(object).at[instr], func(s *sequence) bool { return !s.direct && !s.optional })
}

// stepsPerEvent is what an event costs, mostly in memory, compared with looking at an instruction.
const stepsPerEvent = 64

func (t *timeline) add(s *sequence) {
	if s.object.IsTooDeep() {
		t.f.GiveUp("it uses an object that lies behind too many pointers")
	}
	if !t.f.Spend(stepsPerEvent * len(s.events)) {
		return
	}
	l := t.lives[s.object]
	if l == nil {
		l = &lifetime{at: map[ir.Instruction][]*sequence{}, last: s.instr}
		t.objects, t.lives[s.object] = append(t.objects, s.object), l
	}
	for i, e := range s.events {
		if e.index = i; e.Kind != junction {
			l.events = append(l.events, e)
		}
	}
	l.sequences, l.at[s.instr] = append(l.sequences, s), append(l.at[s.instr], s)
	if _, ok := s.instr.(*ir.Defer); ok {
		l.deferred = slices.Insert(l.deferred, 0, s)
	}
	if isPast(s.instr, l.last) {
		l.last = s.instr
	}
}

// addOne adds an event that is all that instr does to the object.
func (t *timeline) addOne(instr ir.Instruction, object memory.Location, action Action, other []memory.Location) {
	var outcome paths.Outcome
	if action.Kind == Write {
		outcome = success(t.f.CallOf(instr)) // what follows a failed write is no rule's business
	}
	if action.Pos == (finding.SourcePos{}) {
		action.Pos = t.f.Package.PosOf(instr.Pos())
	}
	s := &sequence{instr: instr, object: object, direct: true, entry: Edges{Steps: []int{0}}}
	s.events = []*Event{{Action: action, Object: object, Other: other, Instr: instr, Site: instr, run: s, next: Edges{Exits: []paths.Outcome{outcome}}}}
	t.add(s)
}

func (t *timeline) addCall(c *program.Call) {
	f := t.f
	switch {
	case c.API.Verb == kube.CreateOrUpdate:
		for _, object := range memory.Locations(f, c.Args[c.API.Object]) {
			t.addOne(c.Instr, object, Action{Kind: Escape, API: c.API, Callback: callbackOf(f, c.Args[c.API.Object+1], object)}, nil)
		}
	case kube.IsHelperPatch(c.Callee):
		for _, object := range memory.Locations(f, c.Args[2]) {
			t.addOne(c.Instr, object, Action{Kind: Write, Patch: Patch{Helper: true}}, memory.Locations(f, c.Args[0]))
		}
	case c.API.Object != 0 && c.API.Verb != kube.List && !isDryRun(c):
		t.addRequest(c)
	case c.Effect.Action == kube.DeepCopies && kube.IsObjectLike(c.Args[0].Type()), kube.IsNewPatchHelper(c.Callee):
		objects := memory.Locations(f, c.Args[0])
		for _, object := range objects {
			action := Action{Kind: Copy, AsBase: c.Effect.Action != kube.DeepCopies, Unsure: len(objects) > 1}
			t.addOne(c.Instr, object, action, []memory.Location{memory.RootOf(c.Instr, 0)})
		}
	case kube.PutsInStore(c.Callee):
		for _, object := range memory.Locations(f, c.Args[1]) {
			t.addOne(c.Instr, object, Action{Kind: Escape, Recaches: true}, nil)
		}
	case c.CalleeSummary() != nil:
		// When a helper runs its callback is unknown. Before it is the safe place, as the helper's own events then show unknown code.
		t.splicePassed(c)
		t.splice(c)
	case runsOneOfSeveral(c):
		t.spliceAlternatives(c)
	case c.Opaque(), c.Effect.CallsBack:
		for i, arg := range c.Operands() {
			isService := i == 0 && c.Instr.Common().IsInvoke() && !kube.IsObjectLike(arg.Type())
			if !isService && mayHoldObject(arg) {
				t.addEscape(c, memory.Locations(f, arg))
			}
		}
	}
	if c.CalleeSummary() == nil {
		t.splicePassed(c)
	}
	if runsUnknownFunction(c) {
		t.callbacks = append(t.callbacks, c)
	}
}

// runsUnknownFunction reports whether c calls a function value that is out of sight, or has a helper do so.
func runsUnknownFunction(c *program.Call) bool {
	if summary := c.CalleeSummary(); summary != nil && summary.Control().CallsBack {
		functions := slices.DeleteFunc(c.Operands(), func(v ir.Value) bool { return !program.IsFunction(v) })
		return c.RunsClosure() || len(functions) > len(c.Passed())
	}
	return c.Opaque() && c.Callee == nil
}

// CallsBack reports whether f runs a function value that is out of sight, and may be a closure over anything.
func CallsBack(f *program.Func) bool { return len(timelineOf(f).callbacks) > 0 }

func (t *timeline) splicePassed(c *program.Call) {
	for _, passed := range c.Passed() {
		t.splice(passed)
	}
}

func (t *timeline) addRequest(c *program.Call) {
	objects := memory.Locations(t.f, c.Args[c.API.Object])
	action := Action{Kind: Write, API: c.API, Unsure: len(objects) > 1}
	var base []memory.Location
	switch {
	case c.API.Verb == kube.Get:
		action.Kind = Read
	case c.API.Verb == kube.Patch:
		action.Patch, base = patchOf(c)
	case c.API.Style == kube.Typed:
		action.Result = resultUse(c)
	}
	for _, object := range objects {
		t.addOne(c.Instr, object, action, base)
	}
}

func resultUse(c *program.Call) ResultUse {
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
	t := program.Unwrap(v).Type()
	return !program.IsBasic(t) && !kube.IsContext(t) && !kube.IsError(t) && (program.IsReference(t) || !kube.IsData(t))
}

// addEscape records that c hands the locations, and whatever f put in them, to unknown code.
func (t *timeline) addEscape(c *program.Call, locs []memory.Location) {
	all := program.Set[memory.Location]{}
	all.Add(locs...)
	for i := 0; i < len(all.List); i++ {
		loc := all.List[i]
		object, field, inObject := loc.Split()
		if c.HandsOn(inObject); inObject {
			t.addOne(c.Instr, object, Action{Kind: Escape, Field: field}, nil)
			continue
		}
		t.escapes = append(t.escapes, escape{c, loc})
		assignments := memory.AssignmentsInto(t.f, loc.Root)
		if !t.f.Spend(1 + len(assignments)) {
			return
		}
		for _, l := range assignments {
			if _, _, inObject := l.To.Split(); !inObject && l.To.Within(loc) && l.Read == nil && l.Sharing != memory.Deep &&
				(l.Repoints || !isObjectPlace(l.To)) {
				all.Add(l.Sources()...)
			}
		}
	}
}

func isObjectPlace(r memory.Location) bool {
	t := r.Type()
	return t != nil && kube.IsObject(t)
}
