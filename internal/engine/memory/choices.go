package memory

import (
	"go/token"
	"go/types"
	"slices"
	"strings"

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

// isPassedOver reports whether a mutation that has several sources leaves one of its locations alone.
func isPassedOver(f *program.Func, m Mutation, loc Location, all []Provenance) bool {
	if choice := choiceBehind(f, m, loc); choice != nil {
		return !mayChoose(f, choice, loc.Root, m.Instr)
	}
	// Code that swaps in a copy mostly does so for just the objects that it is going to change.
	return isChosenUnseen(f, m, loc) && slices.ContainsFunc(provenanceOf(f, []Location{loc}, m.Instr, true), func(s Provenance) bool {
		return s.isLent() && slices.ContainsFunc(all, s.isOriginalOf)
	})
}

// isChosenUnseen reports whether it depends on more than branches which object a mutation gets:
// on a key or an index, on when a closure runs, or on a flag that a helper returns with it.
func isChosenUnseen(f *program.Func, m Mutation, loc Location) bool {
	if object, _, inObject := loc.Split(); inObject && object.Path.Has(Entry) {
		return true
	}
	return slices.ContainsFunc(m.Instr.Operands(nil), func(operand *ir.Value) bool {
		if !isRootedAt(f, *operand, loc.Root) {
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

// choiceBehind returns the variable through which a mutation reaches a location, if branches
// have assigned it different objects or maps. It returns nil if there is any other way there.
func choiceBehind(f *program.Func, m Mutation, loc Location) (choice *ir.Phi) {
	for _, operand := range m.Instr.Operands(nil) {
		if !isRootedAt(f, *operand, loc.Root) {
			continue
		}
		phi, ok := outermost(f, *operand).(*ir.Phi)
		if !ok || choice != nil && choice != phi || !isRootedAt(f, phi, loc.Root) {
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

// A chooser follows the memory of one root through the phis that may hold it.
type chooser struct {
	f    *program.Func
	root Root
	phis map[*ir.Phi]int // their positions in holders
}

// holders has a byte for each phi that a path has passed: whether it holds the memory there.
type holders string

const notHeld, held = 1, 2

// mayChoose reports whether some path that can run gets to at with the memory of root in the variable choice.
// It tells `if !copied { p = p.DeepCopy(); copied = true }` from a copy that one branch forgets.
func mayChoose(f *program.Func, choice *ir.Phi, root Root, at ir.Instruction) bool {
	if root.Node.Parent() != f.IR {
		return true
	}
	c, search := chooser{f, root, map[*ir.Phi]int{}}, paths.NewSearch[holders](f)
	if made, ok := root.Node.(ir.Instruction); ok {
		search.Add(paths.State[holders]{At: made.Block().Instrs[0], Facts: paths.FactsAt(f, made)})
	} else {
		search.Enter(f.IR.Blocks[0])
	}
	for state := range search.States() {
		block := state.At.Block()
		if block == at.Block() && c.isHeld(state.Data, choice) {
			return true
		}
		for _, instr := range block.Instrs {
			state.Facts = paths.After(f, instr, state.Facts)
		}
		for i, to := range block.Succs {
			if facts, possible := paths.Across(f, block, i, state.Facts); possible && c.mayTake(state.Data, block, i) && (to == at.Block() || to.Reaches(at.Block())) {
				search.Add(paths.State[holders]{At: to.Instrs[0], Facts: facts, Data: c.enter(state.Data, block, to)})
			}
		}
	}
	return search.GaveUp()
}

func (c chooser) lookUp(h holders, v ir.Value) byte {
	phi, _ := v.(*ir.Phi)
	if i, ok := c.phis[phi]; ok && i < len(h) {
		return h[i]
	}
	return 0
}

func (c chooser) isHeld(h holders, v ir.Value) bool {
	return c.lookUp(h, outermost(c.f, v)) != notHeld && isRootedAt(c.f, v, c.root)
}

// mayTake reports whether a path can take the i'th edge out of a block. Code that copies on the first write may compare the variable with the original.
func (c chooser) mayTake(h holders, block *ir.BasicBlock, i int) bool {
	branch, ok := block.Control().(*ir.If)
	if !ok {
		return true
	}
	isOriginal := func(v ir.Value) bool {
		return c.lookUp(h, v) == held || slices.Equal(Locations(c.f, v), []Location{{Root: c.root}})
	}
	test, ok := branch.Cond.(*ir.BinOp)
	return !ok || !kube.IsObjectLike(test.X.Type()) || !isOriginal(test.X) || !isOriginal(test.Y) || (test.Op == token.EQL) == (i == 0)
}

// enter returns the holders after an edge. It forgets the phis that have no later use, so that paths can join.
func (c chooser) enter(h holders, from, to *ir.BasicBlock) holders {
	next := []byte(h)
	for phi, i := range c.phis {
		if i < len(next) && !isUsedFrom(c.f, phi, to) {
			next[i] = 0
		}
	}
	for _, instr := range to.Phis() {
		if phi := instr.(*ir.Phi); isRootedAt(c.f, phi, c.root) {
			if _, known := c.phis[phi]; !known {
				c.phis[phi] = len(c.phis)
			}
			next = append(next, make([]byte, max(0, c.phis[phi]+1-len(next)))...)
			next[c.phis[phi]] = notHeld
			if c.isHeld(h, phi.Edges[slices.Index(to.Preds, from)]) {
				next[c.phis[phi]] = held
			}
		}
	}
	c.f.Spend(len(c.phis))
	return holders(strings.TrimRight(string(next), "\x00"))
}

// isUsedFrom reports whether code from the start of block on may use v, or a part of it.
func isUsedFrom(f *program.Func, v ir.Value, block *ir.BasicBlock) bool {
	return slices.ContainsFunc(*v.Referrers(), func(user ir.Instruction) bool {
		if _, isPhi := user.(*ir.Phi); isPhi {
			return paths.Reaches(block.Control(), user)
		}
		part, ok := user.(ir.Value)
		return user.Block() == block || paths.Reaches(block.Control(), user) || ok && outermost(f, part) != part && isUsedFrom(f, part, block)
	})
}
