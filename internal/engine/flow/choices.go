package flow

import (
	"go/token"
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// isLent reports whether s is the very memory of a caller or of an API call.
func (s Source) isLent() bool {
	_, isParameter := s.Ref.Root.Node.(*ir.Parameter)
	return s.Sharing == Same && (s.Origin != nil || isParameter)
}

// isOriginalOf reports whether c is a copy of s. One result of a helper can stand for several reads, so those are compared too.
func (s Source) isOriginalOf(c Source) bool {
	sameRead := c.Origin == s.Origin || c.Origin != nil && s.Origin != nil && c.Origin.Place == s.Origin.Place
	return c.Sharing != Same && c.Ref == s.Ref && sameRead
}

// isPassedOver reports whether a mutation that has several sources leaves one of its places alone.
func (f *Func) isPassedOver(m Mutation, place Ref, all []Source) bool {
	if choice := f.choiceBehind(m, place); choice != nil {
		return !f.mayChoose(choice, place.Root, m.Instr)
	}
	// Code that swaps in a copy mostly does so for just the objects that it is going to change.
	return f.isChosenUnseen(m, place) && slices.ContainsFunc(f.Sources([]Ref{place}, m.Instr), func(s Source) bool {
		return s.isLent() && slices.ContainsFunc(all, s.isOriginalOf)
	})
}

// isChosenUnseen reports whether it depends on more than branches which object a mutation gets:
// on a key or an index, on when a closure runs, or on a flag that a helper returns with it.
func (f *Func) isChosenUnseen(m Mutation, place Ref) bool {
	if object, _, inObject := place.Split(); inObject && object.Path.Has(Entry) {
		return true
	}
	return slices.ContainsFunc(m.Instr.Operands(nil), func(operand *ir.Value) bool {
		if !f.isRootedAt(*operand, place.Root) {
			return false
		}
		switch holder := f.outermost(*operand).(type) {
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
func (f *Func) choiceBehind(m Mutation, place Ref) (choice *ir.Phi) {
	for _, operand := range m.Instr.Operands(nil) {
		if !f.isRootedAt(*operand, place.Root) {
			continue
		}
		phi, ok := f.outermost(*operand).(*ir.Phi)
		if !ok || choice != nil && choice != phi || !f.isRootedAt(phi, place.Root) {
			return nil
		}
		choice = phi
	}
	if choice == nil {
		return nil
	}
	if entries, ok := choice.Type().Underlying().(*types.Map); !kube.IsObjectLike(choice.Type()) && (!ok || !isBasic(entries.Elem())) {
		return nil
	}
	return choice
}

func (f *Func) isRootedAt(v ir.Value, root Root) bool {
	return slices.ContainsFunc(f.Refs(v), func(r Ref) bool { return r.Root == root })
}

// outermost returns the value that v is a field or an entry of, at any depth.
func (f *Func) outermost(v ir.Value) ir.Value {
	for {
		switch part := Unwrap(v).(type) {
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

// A course is a path on its way into a block, with the variables that hold the memory in question there.
type course struct {
	block   *ir.BasicBlock
	beliefs beliefs
	holders beliefs
}

// mayChoose reports whether some path that can run gets to at with the memory of root in the variable choice.
// It tells `if !copied { p = p.DeepCopy(); copied = true }` from a copy that one branch forgets.
func (f *Func) mayChoose(choice *ir.Phi, root Root, at ir.Instruction) bool {
	if root.Node.Parent() != f.IR {
		return true
	}
	start := course{block: f.IR.Blocks[0]}
	if made, ok := root.Node.(ir.Instruction); ok {
		start = course{block: made.Block(), beliefs: f.beliefsAt(made)}
	}
	seen := map[course]bool{start: true}
	for todo := []course{start}; len(todo) > 0; todo = todo[1:] {
		c := todo[0]
		if c.block == at.Block() && f.holds(c, choice, root) || len(seen) > maxSearch {
			return true
		}
		for _, instr := range c.block.Instrs {
			c.beliefs = f.after(instr, c.beliefs)
		}
		for i, to := range c.block.Succs {
			if next, possible := f.take(c, i, root); possible && !seen[next] && (to == at.Block() || to.Reaches(at.Block())) {
				seen[next], todo = true, append(todo, next)
			}
		}
	}
	return false
}

func (f *Func) holds(c course, v ir.Value, root Root) bool {
	if phi, ok := f.outermost(v).(*ir.Phi); ok && c.holders.about(phi) == Zero {
		return false
	}
	return f.isRootedAt(v, root)
}

// take returns the course after the i'th edge out of its block, or false if it cannot take that edge.
func (f *Func) take(c course, i int, root Root) (course, bool) {
	if branch, ok := c.block.Control().(*ir.If); ok {
		// Code that copies on the first write may compare the variable with the original.
		test, ok := branch.Cond.(*ir.BinOp)
		isOriginal := func(v ir.Value) bool {
			return c.holders.about(v) == NonZero || slices.Equal(f.Refs(v), []Ref{{Root: root}})
		}
		if ok && kube.IsObjectLike(test.X.Type()) && isOriginal(test.X) && isOriginal(test.Y) && (test.Op == token.EQL) != (i == 0) {
			return c, false
		}
	}
	b, possible := f.across(c.block, i, c.beliefs)
	next := course{c.block.Succs[i], b, c.holders}
	for _, instr := range next.block.Phis() {
		if phi := instr.(*ir.Phi); f.isRootedAt(phi, root) {
			held := Zero
			if f.holds(c, phi.Edges[slices.Index(next.block.Preds, c.block)], root) {
				held = NonZero
			}
			next.holders = next.holders.with(phi, held)
		}
	}
	return next, possible
}
