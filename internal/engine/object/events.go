package object

import (
	"slices"
	"strings"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A Kind is a sort of thing that happens to an object.
type Kind uint8

// The kinds of event.
const (
	junction  Kind = iota // no event, but a point in a helper where many paths join, which saves edges
	Change                // a field is set; the whole object if Field is empty
	Escape                // it, or its Field, is handed to unknown code, which may do anything
	Copy                  // it is deep-copied to Other
	FieldCopy             // its Field is assigned to the same field of another object
	Read                  // a controller-runtime Get overwrites it
	Write                 // it is sent to the API server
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
	Field memory.Path
	Pos   finding.SourcePos // of the store or the API call itself, which may be in a helper
	Via   *program.CallPath // the calls that lead to Pos

	Initial    bool // a Change that is part of the literal that makes the object
	Copied     bool // a Change whose value is the same field of another object
	Removes    bool // a Change that takes an entry out of a list or map
	Empties    bool // a Change to nil, or to an empty list, map or struct
	Normalizes bool // a Change that fills in a default or sorts a list
	Recaches   bool // an Escape into an informer's store
	AsBase     bool // a Copy made by a patch helper

	API    kube.Call // of a Read or a Write
	Patch  Patch     // of a Write with the verb Patch, whose base is Other
	Result ResultUse // of a Write by a typed client
	// Callback says what the function does that an Escape to CreateOrUpdate is given.
	Callback *Callback
	Depth    int // how many calls lie between the function and the event
	// Unsure is set if the operand may just as well be another object.
	Unsure bool
}

// CarriesVersion reports whether a Write conflicts if the object is out of date.
func (a Action) CarriesVersion() bool { return a.API.Verb == kube.Update || a.Patch.Locked }

// IsContent reports whether the action is about what the object says, as opposed to which object or version it is.
func (a Action) IsContent() bool {
	return a.Field.In(kube.Labels, kube.Annotations, kube.Finalizers, kube.OwnerReferences) ||
		!a.Field.In(kube.Metadata, kube.TypeMeta) && (a.Field != "" || a.Kind == Escape)
}

// SaysNothingNew reports whether a Change leaves the meaning of the object as it was: it puts an empty value in the place of none, or sorts a list.
func (a Action) SaysNothingNew() bool {
	return a.Normalizes && (a.Empties || strings.HasSuffix(string(a.Field), string(memory.Entry)))
}

// Releases reports whether the action takes finalizers off an object, which is then about to go.
func (a Action) Releases() bool { return (a.Removes || a.Empties) && a.Field.In(kube.Finalizers) }

// Refills reports whether the action overwrites the object with the server's.
func (a Action) Refills() bool {
	return a.Kind != Escape && a.API.Style == kube.Runtime && a.API.Verb != kube.Delete
}

// An Event is something that happens to an object in a function or in a helper that it calls.
type Event struct {
	Action
	Object memory.Location
	Other  []memory.Location
	Instr  ir.Instruction // in the function that was asked; the call, if the event is in a helper
	// Site is the innermost instruction of this package that leads to the event.
	Site ir.Instruction

	run   *sequence
	index int // in its run
	next  Edges
}

// Direct reports whether the event is in the function that was asked, or else in one of its helpers or closures.
func (e *Event) Direct() bool { return e.run.direct }

// Deferred reports whether the event happens when the function returns.
func (e *Event) Deferred() bool {
	_, ok := e.Instr.(*ir.Defer)
	return ok
}

// MayFollow reports whether the event can happen at instr or after it. Both are in one function.
func (e *Event) MayFollow(instr ir.Instruction) bool {
	return e.Instr == instr || e.Deferred() || paths.Reaches(instr, e.Instr)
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
	return e.Kind == Copy && write.Kind == Write && slices.ContainsFunc(e.Other, func(r memory.Location) bool { return slices.Contains(write.Other, r) })
}

// Alters reports whether the event may give the field of the object another value in memory.
func (e *Event) Alters(field memory.Path) bool {
	return (e.Kind == Change || e.Kind == Escape) && e.Field.Overlaps(field)
}

// Objects returns the objects that f or its helpers change, copy, read or write.
func Objects(f *program.Func) []memory.Location { return timelineOf(f).objects }

// Events returns what happens to an object in f. [Next] gives their order.
func Events(f *program.Func, object memory.Location) []*Event { return timelineOf(f).of(object).events }

// Select returns the events of an object for which keep is true.
func Select(f *program.Func, object memory.Location, keep func(*Event) bool) []*Event {
	var kept []*Event
	for _, e := range Events(f, object) {
		if keep(e) {
			kept = append(kept, e)
		}
	}
	return kept
}

// Escapes reports whether f hands the object, or something that holds it, to unknown code.
func Escapes(f *program.Func, object memory.Location) bool {
	return slices.ContainsFunc(timelineOf(f).escapes, func(e escape) bool { return object.Within(e.location) })
}
