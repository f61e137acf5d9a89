package flow

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

func (t *timeline) addChanges(m Mutation) {
	for _, place := range m.Places {
		action := Action{Kind: Change, Removes: m.Removes, Empties: m.Empties, Tidies: m.Tidies, Unsure: len(m.Places) > 1}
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
			t.addOne(at, object, Action{Kind: Change, Field: path, Initial: true, Empties: isBlank(v)}, nil)
		}
		return
	}
	for i, field := range literal.Values {
		if step := fieldStep(literal.Type(), i); literal.Bitmap.Bit(i) == 1 && step != FieldPath(kube.TypeMeta) {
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
		return isZero(v) || spell(v) == "false"
	}
	return isEmpty(v)
}
