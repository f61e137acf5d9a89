package lostwrite

import (
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// checkGettersCopy reports a change to the labels or annotations that a getter of an unstructured object has copied, if the map goes nowhere.
func checkGettersCopy(pass *finding.Pass, getter *program.Call) {
	f, field := getter.In, memory.FieldPath(getter.Effect.Field)
	if !field.In(kube.Labels, kube.Annotations) || len(getter.Args) != 1 || getter.Args[0] == nil || getter.Result(0) == nil ||
		!kube.IsUnstructured(program.Unwrap(getter.Args[0]).Type()) {
		return
	}
	change := onlyChange(f, getter.Result(0))
	if change == nil {
		return
	}
	var trace object.Evidence
	trace.AddAt(f, getter.Instr, "an unstructured object returns a new map here")
	trace.AddAt(f, change, "only that map is changed")
	engine.Report(pass, f, change, finding.Finding{Trace: trace, Fix: rewrite.None("the getter returns nil for an object that has none, and the map must then be made")},
		"this changes a copy of the %s of an unstructured object, so no write of the object has the change; pass the map to Set%[1]s", field)
}

// onlyChange returns the first instruction that changes a map, if nothing looks at it afterwards or hands it on.
func onlyChange(f *program.Func, entries ir.Value) ir.Instruction {
	var changes, looks []ir.Instruction
	for _, user := range *entries.Referrers() {
		switch user := user.(type) {
		case *ir.MapUpdate:
			changes = append(changes, user)
		case *ir.MapLookup, *ir.BinOp, *ir.Range:
			looks = append(looks, user)
		default:
			if c := f.CallOf(user); c == nil || c.Builtin != "delete" {
				return nil
			}
			changes = append(changes, user)
		}
	}
	if changes == nil || slices.ContainsFunc(looks, func(look ir.Instruction) bool { return paths.Reaches(changes[0], look) }) {
		return nil
	}
	return changes[0]
}

// checkEntryCopies reports a change to a variable that holds a copy of an entry of a list or a map, as that of a range loop does, if nothing uses it afterwards.
func checkEntryCopies(pass *finding.Pass, f *program.Func) {
	for instr := range f.Instructions() {
		copying, ok := instr.(*ir.Store)
		if !ok || !isEntry(copying.Val) || kube.Method(copying.Val.Type(), "DeepCopyInto") == nil {
			continue
		}
		variable, ok := copying.Addr.(*ir.Alloc)
		if !ok {
			continue
		}
		uses := usesOf(variable, "")
		for _, change := range uses {
			if !change.isStore || change.field == "" || !paths.Dominates(copying, change.instr) || !f.Spend(len(uses)) || slices.ContainsFunc(uses, func(u use) bool {
				_, isLoad := u.instr.(*ir.Load)
				return u.field.Overlaps(change.field) && (u.isStore && u.field == "" && u.instr != instr ||
					!u.isStore && (!isLoad || paths.ReachesAvoiding(f, change.instr, u.instr, copying)))
			}) {
				continue
			}
			var trace object.Evidence
			trace.AddAt(f, variable, "this variable gets a copy of the entry")
			trace.AddAt(f, change.instr, "only the copy is changed, and nothing uses it afterwards")
			engine.Report(pass, f, change.instr, finding.Finding{Trace: trace, Fix: rewrite.None("the code has never run with the change, which may no longer be wanted")},
				"this sets %s in a copy of an entry, made at %s, so no write has the change; assign to the entry itself, by its index or key", change.field, variable)
			break
		}
	}
}

// isEntry reports whether v is a struct that is taken from a list or a map.
func isEntry(v ir.Value) bool {
	if _, isStruct := v.Type().Underlying().(*types.Struct); !isStruct {
		return false
	}
	switch v := v.(type) {
	case *ir.Load:
		_, ok := v.X.(*ir.IndexAddr)
		return ok
	case *ir.Extract:
		_, ok := v.Tuple.(*ir.Next)
		return ok
	}
	return false
}

// A use is an instruction that takes the address of a variable, or of a field in it.
type use struct {
	instr   ir.Instruction
	field   memory.Path
	isStore bool
}

func usesOf(addr ir.Value, field memory.Path) (uses []use) {
	for _, user := range *addr.Referrers() {
		if inner, ok := user.(*ir.FieldAddr); ok {
			uses = append(uses, usesOf(inner, field+memory.FieldStep(addr.Type(), inner.Field))...)
		} else {
			store, ok := user.(*ir.Store)
			uses = append(uses, use{user, field, ok && store.Addr == addr})
		}
	}
	return uses
}
