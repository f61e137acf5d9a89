package inventory

import (
	"go/token"
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// liveBlocks returns the blocks that constant conditions let run, each after its predecessors, loops apart.
func liveBlocks(fn *ir.Function) (blocks []*ir.BasicBlock) {
	seen := make([]bool, len(fn.Blocks))
	var visit func(*ir.BasicBlock)
	visit = func(block *ir.BasicBlock) {
		seen[block.Index] = true
		for i, next := range slices.Backward(block.Succs) {
			if branch, ok := block.Control().(*ir.If); ok {
				if cond, ok := branch.Cond.(*ir.Const); ok && (textOf(cond) == "true") != (i == 0) {
					continue
				}
			}
			if !seen[next.Index] {
				visit(next)
			}
		}
		blocks = append(blocks, block)
	}
	visit(fn.Blocks[0])
	slices.Reverse(blocks)
	return blocks
}

// A choice is a branch that the arguments of a function can decide. Its i'th
// successor is taken if the subject passes the i'th test, and the last one if it passes none.
type choice struct {
	subject ir.Value
	types   []types.Type
	texts   []string
	swapped bool // an If whose successors are the other way round
}

func (c *compiler) choiceAt(block *ir.BasicBlock) (ch choice) {
	switch control := block.Control().(type) {
	case *ir.If:
		cond := control.Cond
		if not, ok := cond.(*ir.UnOp); ok && not.Op == token.NOT {
			cond, ch.swapped = not.X, true
		}
		switch cond := cond.(type) {
		case *ir.Parameter:
			ch.subject, ch.texts = cond, []string{"true"}
		case *ir.Extract:
			if test, ok := cond.Tuple.(*ir.TypeAssert); ok && cond.Index == 1 {
				ch.subject, ch.types = test.X, []types.Type{test.AssertedType}
			}
		case *ir.BinOp:
			if text, ok := cond.Y.(*ir.Const); ok && text.Value != nil && (cond.Op == token.EQL || cond.Op == token.NEQ) {
				ch = choice{subject: cond.X, texts: []string{textOf(text)}, swapped: ch.swapped != (cond.Op == token.NEQ)}
			}
		}
	case *ir.ConstantSwitch:
		if index, ok := control.Tag.(*ir.Extract); ok {
			if test, ok := index.Tuple.(*ir.TypeSwitch); ok {
				ch.subject, ch.types = test.Tag, test.Conds
				break
			}
		}
		ch.subject = control.Tag
		for _, cond := range control.Conds[:len(control.Conds)-1] {
			text, ok := cond.(*ir.Const)
			if !ok || control.Conds[len(control.Conds)-1] != nil {
				return choice{}
			}
			ch.texts = append(ch.texts, textOf(text))
		}
	}
	if _, isParam := ch.subject.(*ir.Parameter); ch.subject == nil || ch.types == nil && !isParam || c.shapeOf(ch.subject.Type()).ignored {
		return choice{}
	}
	return ch
}

// planGuards finds what steers each block, and gives each a register that says whether it runs, if that can be told.
func (c *compiler) planGuards(blocks []*ir.BasicBlock) {
	c.steered = make([]steering, len(c.source.Blocks))
	for _, block := range blocks[1:] {
		above := block.Idom()
		if c.steered[block.Index] = c.steered[above.Index]; len(block.Preds) == 1 || len(above.Succs) > 2 && !slices.Contains(block.Preds, above) {
			c.steered[block.Index] = max(c.steered[block.Index], c.steeringAt(above))
		}
	}
	if slices.ContainsFunc(blocks, func(block *ir.BasicBlock) bool { return c.choiceAt(block).subject != nil }) {
		c.guards = make([]register, len(c.source.Blocks))
		for _, block := range c.source.Blocks[1:] {
			c.guards[block.Index] = c.fresh()
		}
	}
}

func (c *compiler) steeringAt(block *ir.BasicBlock) steering {
	if c.choiceAt(block).types != nil {
		return byType
	}
	var cond ir.Value
	switch control := block.Control().(type) {
	case *ir.If:
		cond = control.Cond
	case *ir.ConstantSwitch:
		cond = control.Tag
	default:
		return unsteered
	}
	if not, ok := cond.(*ir.UnOp); ok {
		cond = not.X
	}
	switch test := cond.(type) {
	case *ir.BinOp:
		if kube.IsError(test.X.Type()) || test.Op == token.LSS && slices.ContainsFunc(block.Preds, block.Dominates) {
			return unsteered
		}
		if namesKind(test.X) || namesKind(test.Y) {
			return byKind
		}
	case *ir.Call:
		if fn := test.Call.StaticCallee(); fn != nil && (kube.Name(fn.Object()) == kube.ErrorsPath+".IsNotFound" || kube.Name(fn.Object()) == kube.ErrorsPath+".IsAlreadyExists") {
			return unsteered
		}
	case *ir.Extract:
		if _, ranges := test.Tuple.(*ir.Next); ranges {
			return unsteered
		}
	}
	if namesKind(cond) {
		return byKind
	}
	return byCondition
}

// namesKind reports whether v is a GroupVersionKind or the like, or a field of one.
func namesKind(v ir.Value) bool {
	switch part := v.(type) {
	case *ir.Field:
		v = part.X
	case *ir.Load:
		if addr, ok := part.X.(*ir.FieldAddr); ok {
			v = addr.X
		}
	}
	return kube.PathOf(typeName(program.Unwrap(v).Type())) == kube.SchemaPath
}

func (c *compiler) guard(block *ir.BasicBlock) register {
	if c.guards == nil {
		return nothing
	}
	return c.guards[block.Index]
}

// leave lets the successors of the current block run.
func (c *compiler) leave() {
	if c.guards == nil {
		return
	}
	ways := slices.Repeat([]register{anything}, len(c.block.Succs))
	if ch := c.choiceAt(c.block); ch.subject != nil {
		rest := c.value(ch.subject)
		for i, t := range ch.types {
			ways[i], rest = c.assert(rest, t, false), c.assert(rest, t, true)
		}
		for i, text := range ch.texts {
			ways[i] = c.emit(op{Code: opEquals, Args: []register{rest}, Name: text})
			rest = c.emit(op{Code: opEquals, Args: []register{rest}, Name: text, Negated: true})
		}
		// Nil passes no test, and a value that has been lost on its way might pass any.
		ways[len(ways)-1] = rest
		lost := c.emit(op{Code: opMissing, Args: []register{c.value(ch.subject)}})
		if ch.swapped {
			slices.Reverse(ways)
		}
		for _, next := range c.block.Succs {
			c.do(op{Code: opCopy, To: c.guard(next), Args: []register{lost}})
		}
	}
	for i, next := range c.block.Succs {
		c.do(op{Code: opCopy, To: c.guard(next), Args: []register{ways[i]}})
	}
}
