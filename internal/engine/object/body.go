package object

import (
	"slices"
	"strings"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A Body is a merge patch that the code writes itself, or has a library work out.
type Body struct {
	Type  kube.PatchType
	Call  *program.Call // sends it
	Maker *program.Call // is given the bytes: Call, or one to RawPatch
	Arg   int           // of the bytes among the Args of Maker
	// Text has the constant parts, with "?" for the rest. It is for finding keys, not for parsing.
	Text string
	// Parts lists the objects, and the fields of objects, that are encoded into it whole.
	Parts []memory.Location
}

// BodyOf returns the body that a call sends, or nil.
func BodyOf(c *program.Call) *Body {
	if c.API.Verb != kube.Patch {
		return nil
	}
	f, maker := c.In, c
	if c.API.Style == kube.Runtime {
		patches := memory.Locations(f, c.Args[c.API.Object+1])
		if len(patches) != 1 {
			return nil
		}
		if maker = f.CallOf(patches[0].Root.Node); maker == nil || !kube.IsRawPatch(maker.Callee) {
			return nil
		}
	}
	i := slices.IndexFunc(maker.Args, func(arg ir.Value) bool { return arg != nil && kube.IsPatchType(arg.Type()) })
	if i < 0 || i+1 == len(maker.Args) || kube.PatchTypeOf(program.StringOf(maker.Args[i])) == 0 {
		return nil
	}
	t := &transcriber{f: f}
	t.write(maker.Args[i+1])
	return &Body{kube.PatchTypeOf(program.StringOf(maker.Args[i])), c, maker, i + 1, t.String(), t.parts}
}

// MayHaveVersion reports whether the body may hold a resourceVersion, which locks the patch.
func (b *Body) MayHaveVersion() bool {
	return strings.Contains(b.Text, "esourceVersion") || slices.ContainsFunc(b.Parts, func(part memory.Location) bool {
		_, field, _ := part.Split()
		return field.Overlaps(memory.FieldPath(kube.ResourceVersion))
	})
}

// Marshalled returns the call that encodes the one object which is all of the body, or nil.
func (b *Body) Marshalled() *program.Call { return marshalOf(b.Call.In, b.Maker.Args[b.Arg]) }

// Difference returns the calls that encode the two objects which a library makes the body from, or nils.
func (b *Body) Difference() (base, goal *program.Call) {
	f := b.Call.In
	if diff := producerOf(f, b.Maker.Args[b.Arg]); diff != nil && kube.MakesDifference(diff.Callee) {
		if base, goal = marshalOf(f, diff.Args[0]), marshalOf(f, diff.Args[1]); base != nil && goal != nil {
			return base, goal
		}
	}
	return nil, nil
}

// WriteOf describes the patch as a write of an object, for a message or a trace. It is none of the [Events], and no search finds it.
func (b *Body) WriteOf(object memory.Location) *Event {
	c := b.Call
	action := Action{Kind: Write, API: c.API, Pos: c.In.Package.PosOf(c.Instr.Pos()), Patch: Patch{Type: b.Type}}
	action.API.Status = c.API.Status || slices.ContainsFunc(c.Variadic(), func(v ir.Value) bool { return program.StringOf(v) == "status" })
	return &Event{Action: action, Object: object, Instr: c.Instr, Site: c.Instr}
}

// producerOf returns the call in f whose first result v is, or nil.
func producerOf(f *program.Func, v ir.Value) *program.Call {
	if locs := memory.Locations(f, v); len(locs) == 1 && locs[0].Path == "" && locs[0].Root.Index == 0 && f.Owner(locs[0].Root.Node) == f {
		return f.CallOf(locs[0].Root.Node)
	}
	return nil
}

func marshalOf(f *program.Func, bytes ir.Value) *program.Call {
	c := producerOf(f, bytes)
	if c == nil || !marshals(c) || !kube.IsObjectLike(program.Unwrap(c.Args[0]).Type()) || len(memory.Locations(f, c.Args[0])) != 1 {
		return nil
	}
	return c
}

func marshals(c *program.Call) bool {
	return c.Effect.Coding == kube.Encoder && c.Callee.Name() == "Marshal"
}

type transcriber struct {
	strings.Builder
	f     *program.Func
	seen  program.Set[ir.Value]
	parts []memory.Location
}

func (t *transcriber) write(v ir.Value) {
	if _, isConstant := program.Unwrap(v).(*ir.Const); !isConstant && !t.seen.Add(program.Unwrap(v)) {
		t.WriteString("?") // its keys are there already
		return
	}
	switch v := program.Unwrap(v).(type) {
	case *ir.Const:
		if program.IsNil(v) {
			t.WriteString("null")
		}
		t.WriteString(program.StringOf(v))
	case *ir.BinOp:
		t.write(v.X)
		t.write(v.Y)
	case *ir.Phi:
		for _, edge := range v.Edges {
			t.write(edge)
		}
	case *ir.Extract:
		t.write(v.Tuple)
	case *ir.Call:
		t.writeCall(t.f.CallOf(v))
	case *ir.Slice:
		if program.IsEmptySlice(v) {
			t.WriteString("[]")
		} else if program.Elements(v) != nil {
			t.WriteString(`["` + program.StringOf(program.Elements(v)[0]))
		}
		t.WriteString("?")
	case *ir.CompositeValue:
		for i, field := range v.Values {
			if name := program.FieldOf(v.Type(), i); name != nil && v.Bitmap.Bit(i) == 1 {
				t.WriteString("?" + name.Name())
				t.write(field)
			}
		}
	default:
		t.writeMap(v)
	}
}

func (t *transcriber) writeCall(c *program.Call) {
	switch {
	case kube.PathOf(c.Callee) == "fmt":
		for _, operand := range c.Operands() {
			t.write(operand)
			t.WriteString("?")
		}
	case marshals(c):
		t.write(c.Args[0])
	default:
		t.WriteString("?")
	}
}

func (t *transcriber) writeMap(v ir.Value) {
	t.WriteString("?")
	for _, r := range memory.Locations(t.f, v) {
		if _, _, inObject := r.Split(); inObject || kube.IsObjectLike(v.Type()) {
			t.parts = append(t.parts, r)
		}
		made, ok := r.Root.Node.(*ir.MakeMap)
		if !ok || r.Path != "" {
			continue
		}
		// Entries may be added through any alias of the map.
		for _, m := range memory.Mutations(t.f.Owner(made)) {
			if update, ok := m.Instr.(*ir.MapUpdate); ok && slices.Contains(m.Locations, r.Plus(memory.Entry)) {
				t.WriteString(`"` + program.StringOf(update.Key) + `":`)
				t.write(update.Value)
			}
		}
	}
}
