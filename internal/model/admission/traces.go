package admission

import (
	"cmp"
	"go/token"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// TraceOfCheck returns the evidence that h is mutating and denies as c says.
func (h *Handler) TraceOfCheck(c Check) []finding.Step {
	tests := h.testsOf(c)
	return joined(h.entry, h.decodings(c.reasons, tests), tests, []finding.Step{h.stepAt(c.At.Pos(), "the update is denied here")}, h.mutation)
}

// TraceOfBypass returns the evidence that h skips a check after t.
func (h *Handler) TraceOfBypass(t VersionTest) []finding.Step {
	return joined(h.entry, h.decodings(t.reads, t.steps), t.steps, h.mutation)
}

// TraceOfInjection returns the evidence that h adds a finalizer as j says, with the test of the object's content that decides on it.
func (h *Handler) TraceOfInjection(j Injection) []finding.Step {
	condition := j.Condition.Witnesses.latest(func(w *Witness) bool { return w.Act != decoding && w.reads().settable()&h.new != 0 })
	entry := h.entry
	if j.Requests.Has(Deleting) && h.toUpdates != nil {
		entry = h.toUpdates
	}
	return joined(entry, condition.steps("what the object holds decides here on the finalizer"), j.steps(additions[j.Mode]), h.mutation)
}

// TraceOfLookup returns the evidence that h denies an update if l finds nothing.
func (h *Handler) TraceOfLookup(l Lookup) []finding.Step {
	entry := h.toUpdates
	if entry == nil {
		entry = h.entry
	}
	return joined(entry, l.steps("the "+l.Kind+" is looked up here, also for an object that is being deleted"),
		[]finding.Step{h.eval.stepAt(l.end, "the update is denied here if it is gone")})
}

// TraceOfDiff returns the evidence that h compares the request with what a Go type has kept of it.
func (h *Handler) TraceOfDiff(d Diff) []finding.Step {
	return joined(d.To.decoding(newObject).steps("the request is decoded here, which drops the fields that the type lacks"),
		d.steps("the patch removes from the request all that the encoded "+d.To.BuiltIn+" lacks"))
}

// TraceOfOldCheck returns the evidence that c is a check of the old object, and that another, the given one, is made of a created object.
func (h *Handler) TraceOfOldCheck(c Check, onCreate *Witness) []finding.Step {
	test := c.reasons.Witnesses.latest(func(w *Witness) bool { return w.Act != decoding && w.reads().settable()&h.old != 0 })
	return slices.Concat(onCreate.steps("a created object is tested here"), h.toUpdates, test.steps("for an update, the old object is tested here"),
		[]finding.Step{h.stepAt(c.At.Pos(), "the answer depends on the old object alone")})
}

var additions = map[AddMode]string{
	AddsIfMissing: "the finalizer is added here",
	Appends:       "the finalizer is appended here, with no look at the list",
	Replaces:      "the whole list of finalizers is replaced here",
}

// testsOf returns the steps to the tests that decide on a denial.
func (h *Handler) testsOf(c Check) []finding.Step {
	all := c.reasons.Witnesses
	if c.OnVersions {
		return versionsComparedIn(all, h.old, h.new)
	}
	testOf := func(object Inputs) func(*Witness) bool {
		return func(w *Witness) bool { return w.Act == checking && w.reads().content()&object != 0 }
	}
	compares := func(w *Witness) bool {
		return testOf(h.old)(w) && testOf(h.new)(w) && (w.reads().content()&(h.old|h.new)).count() > 1
	}
	if !c.OnBoth {
		return h.testOfNew(c.reasons).steps("the new object is tested here")
	}
	if w := cmp.Or(all.latest(func(w *Witness) bool { return compares(w) && w.reads().contentBesideLabels()&h.old != 0 }), all.latest(compares)); w != nil {
		return w.steps("the old and the new object are compared here")
	}
	// Each object has a test of its own.
	first, notes := all.latest(testOf(h.old)), [...]string{"the old object is tested here", "the new object is tested here"}
	if h.unordered {
		notes = [...]string{"one object is tested here", "the other object is tested here"}
	}
	if first == nil {
		return nil
	}
	second := all.latest(testOf(h.new &^ first.reads().content()))
	if slices.Index(all, second) < slices.Index(all, first) {
		if first, second = second, first; !h.unordered {
			slices.Reverse(notes[:])
		}
	}
	return slices.Concat(first.steps(notes[0]), second.steps(notes[1]))
}

// testOfNew returns the plainest test of the new object that an update meets on the way to d, or nil.
// One that reads more may only have found, in a receiver, something that was once put beside the object's content.
func (h *Handler) testOfNew(d Deps) *Witness {
	reading := func(atMost Inputs) *Witness {
		return d.Witnesses.latest(func(w *Witness) bool {
			return w.Act != decoding && w.OnUpdate && w.reads().content()&h.new&^h.old != 0 && w.reads().content()&^atMost == 0
		})
	}
	return cmp.Or(reading(h.new), reading(^h.old), reading(^Inputs(0)))
}

// versionsComparedIn returns the steps to the witness that compares the versions of two inputs.
func versionsComparedIn(all Witnesses, a, b Inputs) []finding.Step {
	return all.latest(func(w *Witness) bool {
		versions := w.Parts[kube.VersionPart] & (a | b)
		return w.Act != decoding && versions&a != 0 && versions&b != 0 && versions.count() > 1
	}).steps("the resourceVersions are compared here")
}

// decodings returns where the objects that d reads come from. A helper that decodes is one step, unless the trace goes on in it.
func (h *Handler) decodings(d Deps, following []finding.Step) []finding.Step {
	var steps []finding.Step
	if h.unordered {
		steps = append(steps, h.stepAt(h.Func.Top().Syntax().Pos(), "the handler is given the old and the new object"))
	}
	for _, object := range []struct {
		input Inputs
		note  string
	}{{newObject, "the new object is decoded here"}, {oldObject, "the old object is decoded here"}} {
		w := d.decoding(object.input)
		if w == nil || d.inputs()&object.input == 0 {
			continue
		}
		chain := w.steps(object.note)
		end := max(0, slices.IndexFunc(chain, func(s finding.Step) bool { return !slices.Contains(following, s) }))
		chain[end].Note = object.note
		switch last := len(steps) - 1; {
		case last >= 0 && steps[last].Pos == chain[end].Pos:
			steps[last].Note = "both objects are decoded here"
		case last == 0 && end == 0 && !h.unordered && chain[0].Pos.Line < steps[0].Pos.Line:
			steps = slices.Insert(steps, 0, chain[0])
		default:
			steps = append(steps, chain[:end+1]...)
		}
	}
	return steps
}

func (h *Handler) stepAt(pos token.Pos, note string) finding.Step {
	return finding.Step{Pos: h.Func.Package.PosOf(pos), Note: note}
}

// joined puts chains of steps together, with the calls that they share only once.
func joined(chains ...[]finding.Step) (trace []finding.Step) {
	for _, step := range slices.Concat(chains...) {
		if !slices.Contains(trace, step) {
			trace = append(trace, step)
		}
	}
	return trace
}
