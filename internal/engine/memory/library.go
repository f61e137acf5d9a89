package memory

import (
	"fmt"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// partOf returns the memory of an argument that the result of a library's function points into, or nil.
func partOf(f *program.Func, c *program.Call) []Location {
	if kube.TakesFromContext(c.Callee) && ContextKey(c.Args[1]) != "" {
		return Follow(f, Locations(f, c.Args[0]), ContextKey(c.Args[1])+Deref, c.Instr)
	}
	switch c.Effect.Gives {
	case kube.Itself:
		return Locations(f, c.Args[0])
	case kube.AnEntry:
		return Extend(Locations(f, c.Args[0]), Entry)
	case kube.NestedValue:
		return Extend(nestedField(f, c), Deref)
	case kube.OwnContent:
		if arg := c.Args[c.Effect.Arg]; kube.IsUnstructured(program.Unwrap(arg).Type()) {
			return Extend(Locations(f, arg), FieldPath(kube.Content)+Deref)
		}
	}
	return nil
}

// recordLibrary records what a library's function puts into its result, or passes to its callback.
func recordLibrary(f *program.Func, c *program.Call) {
	result := []Location{ResultOf(c)}
	switch {
	case kube.PutsInContext(c.Callee):
		record(f, result, Assignment{at: c.Instr, Sharing: Shallow, Sources: func() []Location { return Locations(f, c.Args[0]) }, replaces: true})
		if key := ContextKey(c.Args[1]); key != "" {
			recordValue(f, Extend(result, key), c.Args[2], c.Instr)
		}
	case c.Effect.Gives == kube.AnItem:
		items := func() []Location { return Follow(f, Locations(f, c.Args[0]), itemPath, c.Instr) }
		record(f, Extend(result, Entry+Deref), Assignment{at: c.Instr, Sources: items, Repoints: true})
	case c.Effect.Feeds == kube.AStoredItem && f.Package.Confirms(c, kube.Call{Store: true}):
		read := &APIRead{Call: kube.Call{Verb: kube.List, Style: kube.Cache}, Pos: f.Package.PosOf(c.Instr.Pos()), Path: Entry + Deref}
		record(f, []Location{RootOf(c.Instr, fedResult(len(c.Args)-1, 0))}, Assignment{at: c.Instr, Read: read, replaces: true})
	}
}

// ContextKey returns the step from a context to what it holds under a key, or "" if that is neither a constant nor a package's variable.
func ContextKey(key ir.Value) Path {
	key = program.Unwrap(key)
	if load, ok := key.(*ir.Load); ok {
		key = load.X
	}
	name := key.Type().String()
	switch key := key.(type) {
	case *ir.Global:
		name = kube.Name(key.Object())
	case *ir.Const:
		name += paths.Spell(key)
	case *ir.AggregateConst:
	default:
		return ""
	}
	return keyStep + Path(fmt.Sprintf("%x", name))
}

// keyStep starts the step for a key of a context, as no field's name can.
const keyStep = ".@"

// withoutShadowed leaves out what a context inherits if the call that makes it also sets the key.
func withoutShadowed(all []*Assignment) []*Assignment {
	if i := slices.IndexFunc(all, func(a *Assignment) bool { return a.To.Path.Has(keyStep) && ir.Node(a.at) == a.To.Root.Node }); i >= 0 {
		return slices.DeleteFunc(all, func(a *Assignment) bool { return !a.To.Path.Has(keyStep) })
	}
	return all
}
