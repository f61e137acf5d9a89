package object

import (
	"go/types"
	"iter"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// Is reports whether two events are one. As a method value it is a test for [Next].
func (e *Event) Is(other *Event) bool { return e == other }

// IsRequest reports whether the event is a Read or a Write.
func (e *Event) IsRequest() bool { return e.Kind == Read || e.Kind == Write }

// IsEdit reports whether the event changes the content of an object after it was made.
func (e *Event) IsEdit() bool { return e.Kind == Change && !e.Initial && e.IsContent() }

// SharedList returns the list with several writers that the event is about, or nil.
func (e *Event) SharedList() *kube.SharedList { return SharedListAt(e.Object.Type(), e.Field) }

// SharedListAt returns the list with several writers that a field of a kind lies in, or nil.
func SharedListAt(kind types.Type, field memory.Path) *kube.SharedList {
	for _, list := range kube.SharedLists {
		if field.In(list.Field) && list.In(kind) {
			return &list
		}
	}
	return nil
}

// TypeIn returns the type of the object that an API call reads or writes.
func TypeIn(c *program.Call) types.Type {
	if c.API.Style == kube.Runtime {
		return program.Unwrap(c.Args[c.API.Object]).Type()
	}
	return c.Signature().Results().At(0).Type()
}

// FilledBy returns the objects that hold the answer to an API call.
func FilledBy(c *program.Call) []memory.Location {
	if c.API.Style == kube.Runtime {
		return memory.Locations(c.In, c.Args[c.API.Object])
	}
	return []memory.Location{memory.ResultOf(c)}
}

// Never is the test for a search that no event ends.
func Never(*Event) bool { return false }

// All yields the events of f, object by object.
func All(f *program.Func) iter.Seq[*Event] {
	return func(yield func(*Event) bool) {
		for _, object := range Objects(f) {
			if Any(f, object, func(e *Event) bool { return !yield(e) }) {
				return
			}
		}
	}
}

// Any reports whether an object has an event for which found is true.
func Any(f *program.Func, object memory.Location, found func(*Event) bool) bool {
	return slices.ContainsFunc(Events(f, object), found)
}

// Find returns the first event of an object for which found is true, or nil.
func Find(f *program.Func, object memory.Location, found func(*Event) bool) *Event {
	if i := slices.IndexFunc(Events(f, object), found); i >= 0 {
		return Events(f, object)[i]
	}
	return nil
}

// Touches reports whether an event of the object is about one of the fields, or a part of one.
func Touches(f *program.Func, object memory.Location, fields ...string) bool {
	return Any(f, object, func(e *Event) bool { return e.Field.In(fields...) })
}

// After is [Next] for one event.
func After(f *program.Func, from *Event, found, ends func(*Event) bool) []*Event {
	return Next(f, []*Event{from}, found, ends)
}

// A lookup finds events without a pass over all those of their object.
type lookup struct {
	at       map[ir.Instruction][]*Event
	copies   map[memory.Location][]*Event // by the copy that they make
	deferred []*Event
	order    map[*Event]int
}

func lookupOf(f *program.Func) *lookup {
	return program.Once(&f.Memos, func(l *lookup) {
		*l = lookup{at: map[ir.Instruction][]*Event{}, copies: map[memory.Location][]*Event{}, order: map[*Event]int{}}
		for e := range All(f) {
			l.at[e.Instr], l.order[e] = append(l.at[e.Instr], e), len(l.order)
			if e.Deferred() {
				l.deferred = append(l.deferred, e)
			}
			if e.Kind == Copy && len(e.Other) > 0 {
				l.copies[e.Other[0]] = append(l.copies[e.Other[0]], e)
			}
		}
	})
}

// At returns what an instruction of f does to all objects.
func At(f *program.Func, instr ir.Instruction) []*Event { return lookupOf(f).at[instr] }

// Beside reports whether the instruction of an event gives its object one for which found is true.
func Beside(f *program.Func, e *Event, found func(*Event) bool) bool {
	return slices.ContainsFunc(At(f, e.Instr), func(other *Event) bool { return other.Object == e.Object && found(other) })
}

// Copies returns the events by which one of the copies is made from the original.
func Copies(f *program.Func, original memory.Location, copies ...memory.Location) (events []*Event) {
	for _, made := range copies {
		events = append(events, lookupOf(f).copies[made]...)
	}
	return slices.DeleteFunc(events, func(e *Event) bool { return e.Object != original })
}

// Pending is [Leading] for the events for which keep is true. It looks no further back than to where the object
// was last overwritten with the server's, so that a question about each of many writes stays linear.
func Pending(f *program.Func, target *Event, keep func(*Event) bool, ends func(from, e *Event) bool) []*Event {
	from := Since(f, target.Object, target.Instr, func(e *Event) bool {
		// A helper counts if no path gets through it without a refill. Its first event stands for all.
		return e.index == 0 && !e.run.optional && e.run.exitsAfter(f, e.run.entry, func(e *Event) bool { return !e.Refills() }) == nil
	})
	return Leading(f, slices.DeleteFunc(from, func(e *Event) bool { return !keep(e) }), target, func(from, e *Event) bool { return e.Refills() || ends(from, e) })
}

// Since returns the events of an object from an instruction back to the nearest ones that have an event for which
// starts is true, both included, in the order of [Events]. Deferred events are always among them.
func Since(f *program.Func, object memory.Location, instr ir.Instruction, starts func(*Event) bool) []*Event {
	if _, isDeferred := instr.(*ir.Defer); isDeferred {
		return slices.Clone(Events(f, object))
	}
	l, search := lookupOf(f), paths.NewSearch[struct{}](f)
	events := slices.Concat(l.deferred, l.at[instr])
	goBack := func(block *ir.BasicBlock, instrs []ir.Instruction) {
		for _, instr := range slices.Backward(instrs) {
			events = append(events, l.at[instr]...)
			if !f.Spend(1+len(l.at[instr])) || ir.Node(instr) == object.Root.Node ||
				slices.ContainsFunc(l.at[instr], func(e *Event) bool { return e.Object == object && !e.Deferred() && starts(e) }) {
				return
			}
		}
		search.Enter(block.Preds...)
	}
	block := instr.Block()
	goBack(block, block.Instrs[:instr.ID()-block.Instrs[0].ID()])
	for state := range search.States() {
		goBack(state.At.Block(), state.At.Block().Instrs)
	}
	events = slices.DeleteFunc(events, func(e *Event) bool { return e.Object != object })
	slices.SortFunc(events, func(a, b *Event) int { return l.order[a] - l.order[b] })
	return slices.Compact(events)
}
