package object

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

func (t *timeline) addChanges(m memory.Mutation) {
	for _, loc := range m.Locations {
		action := Action{Kind: Change, Removes: m.Removes, Empties: m.Empties, Normalizes: m.Normalizes, Unsure: len(m.Locations) > 1}
		object, field, inObject := loc.Split()
		store, isStore := m.Instr.(*ir.Store)
		switch {
		case field.In(kube.Content):
			t.addOne(m.Instr, object, Action{Kind: Escape}, nil) // which field is unknown
		case inObject:
			action.Field = field
			for _, other := range copiedFrom(t.f, m, loc) {
				action.Copied = true
				t.addOne(m.Instr, other, Action{Kind: FieldCopy, Field: field}, nil)
			}
			t.addOne(m.Instr, object, action, nil)
		case isStore && kube.IsObject(store.Val.Type()) && !program.IsReference(store.Val.Type()):
			t.addOne(m.Instr, object, action, nil)
			t.addLiteral(store, object, "", store.Val)
		case m.Call != nil && m.Call.Effect.Action == kube.DeepCopiesInto && kube.IsObject(m.Call.Args[1].Type()):
			t.addOne(m.Instr, object, action, nil)
		case m.Call != nil && m.Call.Effect.Action == kube.Changes:
			t.escapes = append(t.escapes, escape{m.Call, loc}) // which field is unknown
		}
	}
}

// copiedFrom returns the other objects whose field a mutation assigns to the same field at loc.
func copiedFrom(f *program.Func, m memory.Mutation, loc memory.Location) (others []memory.Location) {
	var from []memory.Location
	if store, ok := m.Instr.(*ir.Store); ok {
		from = memory.Locations(f, store.Val)
	} else if m.Call != nil && m.Call.Effect.Action == kube.DeepCopiesInto {
		from = memory.Locations(f, m.Call.Args[0])
	}
	object, field, _ := loc.Split()
	for i := 0; i < len(from); i++ {
		if c := f.CallOf(from[i].Root.Node); c != nil && c.Effect.Action == kube.DeepCopies && from[i].Path == "" {
			from = memory.Union(slices.Clip(from), memory.Locations(f, c.Args[0])...)
		} else if other, same, ok := from[i].Split(); ok && other != object && (same == field || same == field+memory.Deref) {
			others = memory.Union(others, other)
		}
	}
	return others
}

// addLiteral adds a Change for each field that a literal sets, two levels deep.
func (t *timeline) addLiteral(at ir.Instruction, object memory.Location, path memory.Path, v ir.Value) {
	literal, ok := v.(*ir.CompositeValue)
	if !ok || len(path.Fields()) == 2 {
		if path != "" {
			t.addOne(at, object, Action{Kind: Change, Field: path, Initial: true, Empties: isBlank(v)}, nil)
		}
		return
	}
	for i, field := range literal.Values {
		if step := memory.FieldStep(literal.Type(), i); literal.Bitmap.Bit(i) == 1 && step != memory.FieldPath(kube.TypeMeta) {
			t.addLiteral(at, object, path+step, field)
		}
	}
}

// isBlank reports whether v is a zero value, or a map or a list that nothing fills.
func isBlank(v ir.Value) bool {
	switch v := v.(type) {
	case *ir.MakeMap:
		return len(*v.Referrers()) == 1
	case *ir.AggregateConst:
		return !slices.ContainsFunc(v.Values, func(field ir.Value) bool { return !isBlank(field) })
	case *ir.Const:
		return paths.IsZero(v)
	}
	return program.IsEmptySlice(v)
}
