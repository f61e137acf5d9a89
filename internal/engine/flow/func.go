package flow

import (
	"go/ast"
	"go/types"
	"iter"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/finding"
)

// A Func is a function, a method or a closure.
type Func struct {
	IR      *ir.Function
	Package *Package
	Parent  *Func // encloses a closure
	Memos   Memos

	family *family
	depth  int
	site   site

	live             []bool // by block, see CanRun
	calls            []*Call
	runs, uses       []*Call
	holders, exports []types.Object
	summarised       progress
	memo             AnySummary
}

// A family is a top-level function and its closures, which share variables and so share one model of memory.
type family struct {
	top     *Func
	members []*Func
	linked  progress
	broken  bool // the engine failed on it
	calls   map[ir.CallInstruction]*Call
}

type progress uint8

const (
	notStarted progress = iota
	underWay
	done
)

// Top returns the function that f is a closure of at any depth, or f.
func (f *Func) Top() *Func { return f.family.top }

// Syntax returns the declaration, the literal, or the range statement that f is the body of.
func (f *Func) Syntax() ast.Node { return f.IR.Syntax() }

// Object returns the declared function, or nil for a literal.
func (f *Func) Object() *types.Func {
	obj, _ := f.IR.Object().(*types.Func)
	return obj
}

// Name returns the name of f for a message.
func (f *Func) Name() string {
	if obj := f.Object(); obj != nil {
		return obj.Name()
	}
	return "a function literal"
}

// Contains reports whether node belongs to f or to one of its closures.
func (f *Func) Contains(node ir.Node) bool {
	for fn := node.Parent(); fn != nil; fn = fn.Parent() {
		if fn == f.IR {
			return true
		}
	}
	return false
}

// Instructions yields the instructions of f, each after those that dominate it.
func (f *Func) Instructions() iter.Seq[ir.Instruction] {
	return func(yield func(ir.Instruction) bool) {
		for _, block := range f.IR.DomPreorder() {
			if block == f.IR.Recover {
				continue
			}
			for _, instr := range block.Instrs {
				if !yield(instr) {
					return
				}
			}
		}
	}
}

// Returns yields the return instructions of f.
func (f *Func) Returns() iter.Seq[*ir.Return] {
	return func(yield func(*ir.Return) bool) {
		for block := range f.IR.Returns() {
			if block != f.IR.Recover && !yield(block.Control().(*ir.Return)) {
				return
			}
		}
	}
}

// HandsBack reports whether f may return the object.
func (f *Func) HandsBack(object Ref) bool {
	for ret := range f.Returns() {
		if slices.ContainsFunc(ret.Results, func(v ir.Value) bool { return slices.Contains(f.Refs(v), object) }) {
			return true
		}
	}
	return false
}

// Owner returns the function or closure of f's package that node belongs to, or nil.
func (f *Func) Owner(node ir.Node) *Func { return f.Package.funcs[node.Parent()] }

// Where spells a place for a message that is reported at the instruction.
func (f *Func) Where(place finding.SourcePos, at ir.Instruction) string {
	return place.From(f.Package.PosOf(at.Pos()))
}

// Group returns the top-level function of f and all its closures, each after the function around it.
func (f *Func) Group() []*Func { return f.family.members }

// Memos holds what other packages have worked out about a function or a package: one value of each type.
type Memos []any

// Memo returns the value of type T in m, which starts as the zero value.
func Memo[T any](m *Memos) *T {
	for _, held := range *m {
		if value, ok := held.(*T); ok {
			return value
		}
	}
	value := new(T)
	*m = append(*m, value)
	return value
}
