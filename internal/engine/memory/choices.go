package memory

import (
	"go/token"
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// isLent reports whether s is the very memory of a caller or of an API call.
func (s Provenance) isLent() bool {
	_, isParameter := s.Location.Root.Node.(*ir.Parameter)
	return s.Sharing == Same && (s.Read != nil || isParameter)
}

// isOriginalOf reports whether c is a copy of s. One result of a helper can stand for several reads, so those are compared too.
func (s Provenance) isOriginalOf(c Provenance) bool {
	sameRead := c.Read == s.Read || c.Read != nil && s.Read != nil && c.Read.Pos == s.Read.Pos
	return c.Sharing != Same && c.Location == s.Location && sameRead
}

// isPassedOver reports whether a mutation that has several sources leaves one of its places alone.
func isPassedOver(f *program.Func, m Mutation, place Location, all []Provenance) bool {
	if choice := choiceBehind(f, m, place); choice != nil {
		return !mayChoose(f, choice, place.Root, m.Instr)
	}
	// Code that swaps in a copy mostly does so for just the objects that it is going to change.
	return isChosenUnseen(f, m, place) && slices.ContainsFunc(ProvenanceOf(f, []Location{place}, m.Instr), func(s Provenance) bool {
		return s.isLent() && slices.ContainsFunc(all, s.isOriginalOf)
	})
}

// isChosenUnseen reports whether it depends on more than branches which object a mutation gets:
// on a key or an index, on when a closure runs, or on a flag that a helper returns with it.
func isChosenUnseen(f *program.Func, m Mutation, place Location) bool {
	if object, _, inObject := place.Split(); inObject && object.Path.Has(Entry) {
		return true
	}
	return slices.ContainsFunc(m.Instr.Operands(nil), func(operand *ir.Value) bool {
		if !isRootedAt(f, *operand, place.Root) {
			return false
		}
		switch holder := outermost(f, *operand).(type) {
		case *ir.FreeVar, *ir.MapLookup:
			return true
		case *ir.Alloc:
			return slices.ContainsFunc(*holder.Referrers(), func(user ir.Instruction) bool {
				_, captures := user.(*ir.MakeClosure)
				return captures
			})
		case *ir.Extract:
			return slices.ContainsFunc(slices.Collect(holder.Tuple.Type().(*types.Tuple).Variables()), func(result *types.Var) bool {
				return types.Identical(result.Type(), types.Typ[types.Bool])
			})
		}
		return false
	})
}

// choiceBehind returns the variable through which a mutation reaches a place, if branches
// have assigned it different objects or maps. It returns nil if there is any other way there.
func choiceBehind(f *program.Func, m Mutation, place Location) (choice *ir.Phi) {
	for _, operand := range m.Instr.Operands(nil) {
		if !isRootedAt(f, *operand, place.Root) {
			continue
		}
		phi, ok := outermost(f, *operand).(*ir.Phi)
		if !ok || choice != nil && choice != phi || !isRootedAt(f, phi, place.Root) {
			return nil
		}
		choice = phi
	}
	if choice == nil {
		return nil
	}
	if entries, ok := choice.Type().Underlying().(*types.Map); !kube.IsObjectLike(choice.Type()) && (!ok || !program.IsBasic(entries.Elem())) {
		return nil
	}
	return choice
}

func isRootedAt(f *program.Func, v ir.Value, root Root) bool {
	return slices.ContainsFunc(Locations(f, v), func(r Location) bool { return r.Root == root })
}

// outermost returns the value that v is a field or an entry of, at any depth.
func outermost(f *program.Func, v ir.Value) ir.Value {
	for {
		switch part := program.Unwrap(v).(type) {
		case *ir.FieldAddr, *ir.IndexAddr, *ir.Load, *ir.TypeAssert:
			v = *part.Operands(nil)[0]
		case *ir.Call:
			c := f.CallOf(part)
			if c.Effect.Action != kube.Returns || c.Args[c.Effect.Arg] == nil {
				return part
			}
			v = c.Args[c.Effect.Arg]
		default:
			return part
		}
	}
}

// A PathState is a path on its way into a block, with the variables that hold the memory in question there.
type PathState struct {
	Block   *ir.BasicBlock
	Facts   paths.Facts
	holders paths.Facts
}

// mayChoose reports whether some path that can run gets to at with the memory of root in the variable choice.
// It tells `if !copied { p = p.DeepCopy(); copied = true }` from a copy that one branch forgets.
func mayChoose(f *program.Func, choice *ir.Phi, root Root, at ir.Instruction) bool {
	if root.Node.Parent() != f.IR {
		return true
	}
	start := PathState{Block: f.IR.Blocks[0]}
	if made, ok := root.Node.(ir.Instruction); ok {
		start = PathState{Block: made.Block(), Facts: paths.FactsAt(f, made)}
	}
	seen := map[PathState]bool{start: true}
	for todo := []PathState{start}; len(todo) > 0; todo = todo[1:] {
		c := todo[0]
		if c.Block == at.Block() && isHeld(f, c, choice, root) || len(seen) > paths.MaxSearch {
			return true
		}
		for _, instr := range c.Block.Instrs {
			c.Facts = paths.After(f, instr, c.Facts)
		}
		for i, to := range c.Block.Succs {
			if next, possible := take(f, c, i, root); possible && !seen[next] && (to == at.Block() || to.Reaches(at.Block())) {
				seen[next], todo = true, append(todo, next)
			}
		}
	}
	return false
}

func isHeld(f *program.Func, c PathState, v ir.Value, root Root) bool {
	if phi, ok := outermost(f, v).(*ir.Phi); ok && c.holders.About(phi) == paths.Zero {
		return false
	}
	return isRootedAt(f, v, root)
}

// take returns the course after the i'th edge out of its block, or false if it cannot take that edge.
func take(f *program.Func, c PathState, i int, root Root) (PathState, bool) {
	if branch, ok := c.Block.Control().(*ir.If); ok {
		// Code that copies on the first write may compare the variable with the original.
		test, ok := branch.Cond.(*ir.BinOp)
		isOriginal := func(v ir.Value) bool {
			return c.holders.About(v) == paths.NonZero || slices.Equal(Locations(f, v), []Location{{Root: root}})
		}
		if ok && kube.IsObjectLike(test.X.Type()) && isOriginal(test.X) && isOriginal(test.Y) && (test.Op == token.EQL) != (i == 0) {
			return c, false
		}
	}
	b, possible := paths.Across(f, c.Block, i, c.Facts)
	next := PathState{c.Block.Succs[i], b, c.holders}
	for _, instr := range next.Block.Phis() {
		if phi := instr.(*ir.Phi); isRootedAt(f, phi, root) {
			held := paths.Zero
			if isHeld(f, c, phi.Edges[slices.Index(next.Block.Preds, c.Block)], root) {
				held = paths.NonZero
			}
			next.holders = next.holders.With(phi, held)
		}
	}
	return next, possible
}
