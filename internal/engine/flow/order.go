package flow

import (
	"go/ast"
	"slices"

	"honnef.co/go/tools/go/ir"
)

// maxSearch bounds the blocks that one question about order may visit. Past it, the answer is "may".
const maxSearch = 256

// A site says when a closure runs, from the view of the function around it.
type site struct {
	at       ir.Instruction // the one call that runs it, or else where it is made
	bindings []ir.Value     // the variables that it captures
	later    bool           // it may run at any time after that
	deferred bool
}

// findSites locates the closures of f.
func (f *Func) findSites() {
	if len(f.IR.AnonFuncs) == 0 {
		return
	}
	var operands []*ir.Value
	for instr := range f.Instructions() {
		operands = instr.Operands(operands[:0])
		for _, operand := range operands {
			fn, ok := (*operand).(*ir.Function)
			if !ok || fn.Parent() != f.IR {
				continue
			}
			s := site{at: instr}
			if made, ok := instr.(*ir.MakeClosure); ok {
				s.bindings = made.Bindings
			}
			user := soleUser(instr)
			if _, runsNow := user.(*ir.Call); runsNow {
				s.at = user
			} else {
				_, s.deferred = user.(*ir.Defer)
				s.later = true
			}
			f.Package.funcs[fn].site = s
		}
	}
}

// soleUser follows a closure through conversions to the one instruction that uses it, or returns nil.
func soleUser(instr ir.Instruction) ir.Instruction {
	for {
		switch instr.(type) {
		case *ir.MakeClosure, *ir.ChangeType, *ir.MakeInterface:
			if len(*instr.Referrers()) != 1 {
				return nil
			}
			instr = (*instr.Referrers())[0]
		default:
			return instr
		}
	}
}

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

// inLoop reports whether instr is in a loop of f, counting the body of a range over a function.
func (f *Func) inLoop(instr ir.Instruction) bool {
	_, isRangeBody := f.Syntax().(*ast.RangeStmt)
	return isRangeBody || InCycle(instr.Block())
}

// reachesAvoiding reports whether b can run after a without barrier running in between.
func reachesAvoiding(a, b, barrier ir.Instruction) bool {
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
			if arrives || len(seen) > maxSearch {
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
	in       *Func
	at       ir.Instruction
	nested   bool // the instruction is in a closure that runs at, or after, at
	later    bool
	deferred bool
}

func (f *Func) positionOf(instr ir.Instruction) position {
	return position{in: f.Owner(instr), at: instr}
}

func (p position) outward() position {
	s := p.in.site
	return position{p.in.Parent, s.at, true, p.later || s.later, s.deferred}
}

// meet returns two instructions of one family as seen from the innermost function
// around both. It fails for code in a closure that is never made.
func (f *Func) meet(a, b ir.Instruction) (pa, pb position, ok bool) {
	pa, pb = f.positionOf(a), f.positionOf(b)
	for pa.in != pb.in && pa.at != nil && pb.at != nil {
		if pa.in.depth >= pb.in.depth {
			pa = pa.outward()
		} else {
			pb = pb.outward()
		}
	}
	return pa, pb, pa.at != nil && pb.at != nil
}

// Precedes reports whether a has always run when b runs. Either may be in a closure of f's family.
func (f *Func) Precedes(a, b ir.Instruction) bool {
	pa, pb, ok := f.meet(a, b)
	return ok && !pa.nested && Dominates(pa.at, pb.at)
}

// mayPrecede reports whether b can run after a with no run of barrier in between.
// The barrier is nil, or precedes b.
func (f *Func) mayPrecede(a, b, barrier ir.Instruction) bool {
	pa, pb, ok := f.meet(a, b)
	if !ok {
		return false
	}
	barrierDepth := -1
	if barrier != nil {
		barrierDepth = f.Owner(barrier).depth
	}
	switch {
	case barrierDepth > pa.in.depth:
		return false
	case barrierDepth < pa.in.depth && pa.in.Parent != nil:
		return true // a closure may run again, so its end comes before its start
	case pa.deferred && !pb.later:
		return runsAfterDefers(pb.at)
	case pa.later && Reaches(pa.at, pb.at), pa.at == pb.at && pa.nested && pb.nested:
		return true
	case pb.later:
		return barrier == nil || pa.later || Reaches(barrier, pa.at)
	case barrier == nil:
		return Reaches(pa.at, pb.at)
	}
	return reachesAvoiding(pa.at, pb.at, barrier)
}

func runsAfterDefers(instr ir.Instruction) bool {
	return slices.ContainsFunc(instr.Block().Instrs, func(other ir.Instruction) bool {
		_, ok := other.(*ir.RunDefers)
		return ok && other.ID() < instr.ID()
	})
}
