package paths

import (
	"go/ast"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
)

// MaxSearch bounds the blocks that one question about order may visit. Past it, the answer is "may".
const MaxSearch = 256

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

// ReachesAvoiding reports whether b can run after a without barrier running in between.
func ReachesAvoiding(a, b, barrier ir.Instruction) bool {
	if !Reaches(a, b) {
		return false
	}
	if !Reaches(a, barrier) {
		return true
	}
	// crosses reports how a run through block from just after the given instruction ends.
	crosses := func(block *ir.BasicBlock, after ir.ID) (arrives, goesOn bool) {
		blocked := block == barrier.Block() && barrier.ID() > after
		return block == b.Block() && b.ID() > after && (!blocked || b.ID() <= barrier.ID()), !blocked
	}
	arrives, goesOn := crosses(a.Block(), a.ID())
	if arrives || !goesOn {
		return arrives
	}
	seen := map[*ir.BasicBlock]bool{}
	for queue := slices.Clone(a.Block().Succs); len(queue) > 0; queue = queue[1:] {
		if block := queue[0]; !seen[block] && block.Reaches(b.Block()) {
			seen[block] = true
			arrives, goesOn := crosses(block, -1)
			if arrives || len(seen) > MaxSearch {
				return true
			}
			if goesOn {
				queue = append(queue, block.Succs...)
			}
		}
	}
	return false
}

// A position is an instruction as seen from a function around it.
type position struct {
	in       *program.Func
	At       ir.Instruction
	Nested   bool // the instruction is in a closure that runs at, or after, at
	later    bool
	deferred bool
}

func positionOf(f *program.Func, instr ir.Instruction) position {
	return position{in: f.Owner(instr), At: instr}
}

func (p position) outward() position {
	s := p.in.Site
	return position{p.in.Parent, s.At, true, p.later || s.Later, s.Deferred}
}

// Meet returns two instructions of one family as seen from the innermost function
// around both. It fails for code in a closure that is never made.
func Meet(f *program.Func, a, b ir.Instruction) (pa, pb position, ok bool) {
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

// Precedes reports whether a has always run when b runs. Either may be in a closure of f's family.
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
	return ReachesAvoiding(pa.At, pb.At, barrier)
}

func runsAfterDefers(instr ir.Instruction) bool {
	return slices.ContainsFunc(instr.Block().Instrs, func(other ir.Instruction) bool {
		_, ok := other.(*ir.RunDefers)
		return ok && other.ID() < instr.ID()
	})
}

// Region returns the blocks that run only if a branch is taken to first, up to a bound.
func Region(first *ir.BasicBlock) []*ir.BasicBlock {
	if len(first.Preds) != 1 {
		return nil
	}
	blocks := []*ir.BasicBlock{first}
	for i := 0; i < len(blocks) && len(blocks) < program.MaxSummary; i++ {
		blocks = append(blocks, blocks[i].Dominees()...)
	}
	return blocks
}
