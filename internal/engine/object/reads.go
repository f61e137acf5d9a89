package object

import (
	"cmp"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// LooksAt reports whether an instruction of f loads more of an object than its name and the given fields,
// or hands that to code other than a client or a logger.
func LooksAt(f *program.Func, instr ir.Instruction, object memory.Location, besides ...string) bool {
	return slices.ContainsFunc(fieldsSeen(f, instr, object), func(field memory.Path) bool { return !field.In(besides...) })
}

func fieldsSeen(f *program.Func, instr ir.Instruction, object memory.Location) (fields []memory.Path) {
	var operands []ir.Value
	var accessed memory.Path
	if load, ok := instr.(*ir.Load); ok {
		operands = []ir.Value{load.X}
	} else if c := f.CallOf(instr); c != nil && c.API.Verb == 0 && !kube.IsLogging(c.Callee) {
		operands = c.Operands()
		if c.Effect.Field != "" {
			accessed = memory.FieldPath(c.Effect.Field)
		}
	}
	for _, v := range operands {
		for _, loc := range memory.Locations(f, v) {
			if _, field, _ := loc.Split(); loc.Within(object) && !cmp.Or(accessed, field).In(kube.ObjectName, kube.Metadata+".Namespace") {
				fields = append(fields, cmp.Or(accessed, field))
			}
		}
	}
	return fields
}

// A Callback lists the fields of an object that a function has events for, and those that it only looks at.
// The empty path stands for the whole object, which code out of sight may touch.
type Callback struct{ Touches, Reads []memory.Path }

func callbackOf(f *program.Func, callback ir.Value, object memory.Location) *Callback {
	var touches, reads program.Set[memory.Path]
	body := f.Function(callback)
	if body != nil && body.Top() == f.Top() {
		for _, e := range Events(body, object) {
			touches.Add(e.Field)
		}
		for instr := range body.Instructions() {
			if timelineOf(body).of(object).at[instr] == nil {
				reads.Add(fieldsSeen(body, instr, object)...)
			}
		}
		if Escapes(body, object) || CallsBack(body) {
			touches.Add("")
		}
	} else if !program.IsNil(program.Unwrap(callback)) {
		touches.Add("")
	}
	return &Callback{touches.List, reads.List}
}
