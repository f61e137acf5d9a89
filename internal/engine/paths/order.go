package paths

import (
	"go/ast"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
)

// Dominates reports whether a runs before b on every path to b. Both are in one function.
func Dominates(a, b ir.Instruction) bool {
	if a.Block() == b.Block() {
		return a.ID() < b.ID()
	}
	return a.Block().Dominates(b.Block())
}

// Reaches reports whether b can run after a. Both are in one function.
func Reaches(a, b ir.Instruction) bool {
	if a.Block() == b.Block() {
		return a.ID() < b.ID() || InCycle(a.Block())
	}
	return a.Block().SCC != nil && b.Block().SCC != nil && a.Block().Reaches(b.Block())
}

// InCycle reports whether a block can run again within one call of its function.
func InCycle(block *ir.BasicBlock) bool {
	return block.SCC != nil && (len(block.SCC.Blocks) > 1 || slices.Contains(block.Succs, block))
}

// InLoop reports whether instr is in a loop of f, counting the body of a range over a function.
func InLoop(f *program.Func, instr ir.Instruction) bool {
	_, isRangeBody := f.Syntax().(*ast.RangeStmt)
	return isRangeBody || InCycle(instr.Block())
}

// ReachesAvoiding reports whether b can run after a without barrier running in between. All are in one function.
func ReachesAvoiding(f *program.Func, a, b, barrier ir.Instruction) bool {
	switch {
	case !Reaches(a, b), a != barrier && Dominates(barrier, b) && !Reaches(barrier, a):
		return false
	case !Reaches(a, barrier):
		return true
	}
	search := NewSearch[struct{}](f)
	// arrives goes through a block from just after the given instruction.
	arrives := func(block *ir.BasicBlock, after ir.ID) bool {
		blocked := block == barrier.Block() && barrier.ID() > after
		if !blocked && block.Reaches(b.Block()) {
			search.Enter(block.Succs...)
		}
		return block == b.Block() && b.ID() > after && (!blocked || b.ID() <= barrier.ID())
	}
	if arrives(a.Block(), a.ID()) {
		return true
	}
	for state := range search.States() {
		if arrives(state.At.Block(), -1) {
			return true
		}
	}
	return search.GaveUp()
}

// A Position is an instruction as seen from a function around it.
type Position struct {
	in       *program.Func
	At       ir.Instruction
	Nested   bool // the instruction is in a closure that runs at, or after, at
	later    bool
	deferred bool
}

func positionOf(f *program.Func, instr ir.Instruction) Position {
	return Position{in: f.Owner(instr), At: instr}
}

func (p Position) outward() Position {
	s := p.in.Site
	return Position{p.in.Parent, s.At, true, p.later || s.Later, s.Deferred}
}

// Meet returns two instructions of one group as seen from the innermost function
// around both. It fails for code in a closure that is never made.
func Meet(f *program.Func, a, b ir.Instruction) (pa, pb Position, ok bool) {
	pa, pb = positionOf(f, a), positionOf(f, b)
	for pa.in != pb.in && pa.At != nil && pb.At != nil {
		if pa.in.Depth >= pb.in.Depth {
			pa = pa.outward()
		} else {
			pb = pb.outward()
		}
	}
	return pa, pb, pa.At != nil && pb.At != nil
}

// Precedes reports whether a has always run when b runs. Either may be in a closure of f's group.
func Precedes(f *program.Func, a, b ir.Instruction) bool {
	pa, pb, ok := Meet(f, a, b)
	return ok && !pa.Nested && Dominates(pa.At, pb.At)
}

// MayPrecede reports whether b can run after a with no run of barrier in between.
// The barrier is nil, or precedes b.
func MayPrecede(f *program.Func, a, b, barrier ir.Instruction) bool {
	pa, pb, ok := Meet(f, a, b)
	if !ok {
		return false
	}
	barrierDepth := -1
	if barrier != nil {
		barrierDepth = f.Owner(barrier).Depth
	}
	switch {
	case barrierDepth > pa.in.Depth:
		return false
	case barrierDepth < pa.in.Depth && pa.in.Parent != nil:
		return true // a closure may run again, so its end comes before its start
	case pa.deferred && !pb.later:
		return runsAfterDefers(pb.At)
	case pa.later && Reaches(pa.At, pb.At), pa.At == pb.At && pa.Nested && pb.Nested:
		return true
	case pb.later:
		return barrier == nil || pa.later || Reaches(barrier, pa.At)
	case barrier == nil:
		return Reaches(pa.At, pb.At)
	}
	return ReachesAvoiding(f, pa.At, pb.At, barrier)
}

func runsAfterDefers(instr ir.Instruction) bool {
	return slices.ContainsFunc(instr.Block().Instrs, func(other ir.Instruction) bool {
		_, ok := other.(*ir.RunDefers)
		return ok && other.ID() < instr.ID()
	})
}

// Region returns the blocks that run only if a branch is taken to first.
func Region(first *ir.BasicBlock) []*ir.BasicBlock {
	if len(first.Preds) != 1 {
		return nil
	}
	blocks := []*ir.BasicBlock{first}
	for i := 0; i < len(blocks); i++ {
		blocks = append(blocks, blocks[i].Dominees()...)
	}
	return blocks
}
