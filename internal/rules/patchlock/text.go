package patchlock

import (
	"slices"
	"strings"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// textOf returns what can be told of a string or of JSON bytes that f builds:
// the constant parts, with "?" for the rest. It is for finding keys, not for parsing.
func textOf(f *program.Func, v ir.Value) string {
	t := &transcriber{f: f}
	t.write(v)
	return t.String()
}

type transcriber struct {
	strings.Builder
	f    *program.Func
	seen program.Set[ir.Value]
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
	case c.Effect.Coding == kube.Encoder && c.Callee.Name() == "Marshal":
		t.write(c.Args[0])
	default:
		t.WriteString("?")
	}
}

func (t *transcriber) writeMap(v ir.Value) {
	t.WriteString("?")
	for _, r := range memory.Locations(t.f, v) {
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
