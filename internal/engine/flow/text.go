package flow

import (
	"slices"
	"strings"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// Text returns what can be told of a string or of JSON bytes that f builds:
// the constant parts, with "?" for the rest. It is for finding keys, not for parsing.
func (f *Func) Text(v ir.Value) string {
	t := &transcriber{f: f}
	t.write(v)
	return t.String()
}

type transcriber struct {
	strings.Builder
	f     *Func
	steps int
}

func (t *transcriber) write(v ir.Value) {
	if t.steps++; t.steps > maxSearch {
		return
	}
	switch v := Unwrap(v).(type) {
	case *ir.Const:
		if IsNil(v) {
			t.WriteString("null")
		}
		t.WriteString(StringOf(v))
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
		if isEmpty(v) {
			t.WriteString("[]")
		} else if Elements(v) != nil {
			t.WriteString(`["` + StringOf(Elements(v)[0]))
		}
		t.WriteString("?")
	default:
		t.writeMap(v)
	}
}

func (t *transcriber) writeCall(c *Call) {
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
	for _, r := range t.f.Refs(v) {
		made, ok := r.Root.Node.(*ir.MakeMap)
		if !ok || r.Path != "" {
			continue
		}
		// Entries may be added through any alias of the map.
		for _, m := range t.f.Owner(made).Mutations() {
			if update, ok := m.Instr.(*ir.MapUpdate); ok && slices.Contains(m.Places, r.Plus(Entry)) {
				t.WriteString(`"` + StringOf(update.Key) + `":`)
				t.write(update.Value)
			}
		}
	}
}
