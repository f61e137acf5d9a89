package flow

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A Life says whether an object is being deleted.
type Life uint8

// The answers. With the zero value, the code does not show it.
const (
	Live Life = iota + 1
	Terminating
)

// Opposite returns the other answer, or zero for zero.
func (l Life) Opposite() Life { return [...]Life{0, Terminating, Live}[l] }

// LifeAt returns what the branches that lead to instr have found out about the deletion of the object, or of
// one that it is a copy of. For a parameter, it is also enough that all calls in the package agree.
func (f *Func) LifeAt(instr ir.Instruction, object Ref) Life {
	return f.Owner(instr).lifeAt(instr, f.Versions([]Ref{object}, instr), maxCallerDepth)
}

// IsOnTerminating reports whether a test shows an event's object to be terminating, here or in the helper that makes a change.
func (f *Func) IsOnTerminating(e *Event) bool {
	if f.LifeAt(e.Instr, e.Object) == Terminating {
		return true
	}
	helper := f.Owner(e.Site)
	return slices.ContainsFunc(helper.Objects(), func(object Ref) bool {
		return slices.ContainsFunc(helper.Events(object), func(own *Event) bool { return own.Instr == e.Site && own.Field == e.Field }) &&
			helper.LifeAt(e.Site, object) == Terminating
	})
}

func (f *Func) lifeAt(instr ir.Instruction, versions []Source, depth int) Life {
	for cond, holds := range guards(instr) {
		tested, life := f.deletionTest(cond, holds)
		if life != 0 && slices.ContainsFunc(f.Versions(tested, cond.(ir.Instruction)), func(a Source) bool {
			return slices.ContainsFunc(versions, func(b Source) bool { return a.Ref == b.Ref })
		}) {
			return life
		}
	}
	if f.Parent != nil && f.site.at != nil {
		return f.Parent.lifeAt(f.site.at, versions, depth)
	}
	var agreed Life
	for _, s := range versions {
		slot, isParam := f.parameterSlot(s.Ref)
		if !isParam || depth == 0 {
			return 0
		}
		for _, caller := range f.Package.callersOf(f) {
			life := caller.In.lifeAt(caller.Instr, caller.In.Sources(caller.locate(slot), caller.Instr), depth-1)
			if life == 0 || life == agreed.Opposite() {
				return 0
			}
			agreed = life
		}
	}
	return agreed
}

// deletionTest returns the objects whose deletion a condition asks about, and what the given outcome says.
func (f *Func) deletionTest(cond ir.Value, holds bool) ([]Ref, Life) {
	var objects []Ref
	var life Life
	if x, isNotEqual := nilTest(cond); x != nil {
		objects, life, holds = f.deletedAt(x), Terminating, holds == isNotEqual
	} else if c := f.CallOf(cond); c != nil && kube.IsZeroTime(c.Callee) {
		objects, life = f.deletedAt(c.Args[0]), Live
	} else if c != nil && c.summary != nil {
		test := historyIn(c.summary).Deletion
		objects, life = c.locate(test.Object), test.IfTrue
	}
	if objects == nil {
		return nil, 0
	} else if !holds {
		return objects, life.Opposite()
	}
	return objects, life
}

// deletedAt returns the objects whose deletion timestamp v is.
func (f *Func) deletedAt(v ir.Value) (objects []Ref) {
	if c := f.CallOf(v); c != nil && c.Effect.Action == kube.Reads && c.Effect.Field == kube.DeletionTimestamp {
		return f.Refs(c.Args[0])
	}
	for _, r := range f.Refs(v) {
		if object, field, _ := r.Split(); field.In(kube.DeletionTimestamp) {
			objects = union(objects, object)
		}
	}
	return objects
}

// A DeletionTest describes a function that only says whether an object is being deleted.
type DeletionTest struct {
	Object Slot
	IfTrue Life
}

func (f *Func) summariseDeletionTest() DeletionTest {
	returns := slices.Collect(f.Returns())
	if len(returns) != 1 || len(returns[0].Results) != 1 {
		return DeletionTest{}
	}
	if objects, life := f.deletionTest(withoutNot(returns[0].Results[0], true)); len(objects) == 1 {
		if slot, ok := f.parameterSlot(objects[0]); ok {
			return DeletionTest{slot, life}
		}
	}
	return DeletionTest{}
}
