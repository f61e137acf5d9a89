package cachemutation

import (
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// mayNotBeCached reports whether an object is read from a Store, an interface that the package implements itself.
func mayNotBeCached(f *program.Func, from ir.Node) bool {
	c := f.CallOf(from)
	if c == nil || !c.Instr.Common().IsInvoke() || !kube.IsStore(c.Args[0].Type()) || f.CallOf(c.Args[0]) != nil {
		return false
	}
	return slices.ContainsFunc(f.Package.Funcs, func(g *program.Func) bool {
		obj := g.Object()
		return obj != nil && obj.Name() == c.Callee.Name() && obj.Signature().Recv() != nil && !f.Package.InTestCode(obj.Pos()) &&
			types.AssignableTo(obj.Signature().Recv().Type(), c.Args[0].Type())
	})
}

// mayCountOnTheCache reports whether the code may expect to get its change back from the cache. The cache is
// private, or the code puts the object back there, reads it in a loop that waits, or fills one object of an event
// from the other, which the next event shows as old.
func mayCountOnTheCache(f *program.Func, l *loan) bool {
	// The project's own wrapper of a store mostly has one user, which leaves notes for itself there.
	isPrivate := l.source.Read != nil && l.source.Read.Call.Store && l.source.Via.API.Verb == 0
	if isPrivate || object.Any(f, l.object(), func(e *object.Event) bool { return e.Recaches }) {
		return true
	}
	if read, ok := l.from.(ir.Instruction); ok {
		return paths.InCycle(read.Block()) && slices.ContainsFunc(f.Calls(), func(c *program.Call) bool {
			return kube.Waits(c.Callee) && c.Instr.Block().SCC == read.Block().SCC
		})
	}
	return slices.ContainsFunc(l.mutations, func(m memory.Mutation) bool {
		return slices.ContainsFunc(m.Instr.Operands(nil), func(operand *ir.Value) bool {
			return slices.ContainsFunc(memory.Locations(f, *operand), func(r memory.Location) bool {
				other, ok := r.Root.Node.(*ir.Parameter)
				return ok && r.Root.Node != l.from && types.Identical(other.Type(), l.from.(*ir.Parameter).Type())
			})
		})
	})
}
