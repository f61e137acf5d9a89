package program

import (
	"go/ast"
	"go/types"
	"iter"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A Func is a function, a method or a closure.
type Func struct {
	IR      *ir.Function
	Package *Package
	Parent  *Func // encloses a closure
	Memos   Memos

	group *closureGroup
	Depth int  // how many functions enclose it
	Site  Site // of a closure

	blocks           []*ir.BasicBlock // each after those that dominate it
	dead             []bool           // by block, see CanRun
	calls            []*Call
	runs, uses       []*Call
	holders, exports []types.Object
}

// A closureGroup is a top-level function and its closures, which share variables and so share one model of memory.
type closureGroup struct {
	top        *Func
	members    []*Func
	resolved   progress
	failed     bool // it has been named as not checked, or set aside
	isSetAside bool // see maxPlainSteps
	steps      int  // see Spend
	calls      map[ir.CallInstruction]*Call
}

type progress uint8

const (
	notStarted progress = iota
	underWay
	done
)

// Top returns the function that f is a closure of at any depth, or f.
func (f *Func) Top() *Func { return f.group.top }

// Receiver returns the type that f, or the function around it, is a method of, or nil.
func (f *Func) Receiver() *types.TypeName {
	if recv := f.Top().IR.Signature.Recv(); recv != nil {
		return kube.Named(recv.Type())
	}
	return nil
}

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
		for _, block := range f.blocks {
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

// Owner returns the function or closure of f's package that node belongs to, or nil.
func (f *Func) Owner(node ir.Node) *Func { return f.Package.funcs[node.Parent()] }

// Where spells a place for a message that is reported at the instruction.
func (f *Func) Where(place finding.SourcePos, at ir.Instruction) string {
	return place.From(f.Package.PosOf(at.Pos()))
}

// Group returns the top-level function of f and all its closures, each after the function around it.
func (f *Func) Group() []*Func { return f.group.members }

// Memos holds what other packages have worked out about a function or a package: one value of each type.
type Memos []any

// Memo returns the value of type T in m, which starts as the zero value.
func Memo[T any](m *Memos) *T { return Once(m, func(*T) {}) }

// Once is like [Memo], and has a new value filled in. A question that fill asks gets the value as it then is.
func Once[T any](m *Memos, fill func(*T)) *T {
	for _, held := range *m {
		if value, ok := held.(*T); ok {
			return value
		}
	}
	value := new(T)
	*m = append(*m, value)
	fill(value)
	return value
}

// SiteSyntax returns the source of an instruction, for a finding.
func SiteSyntax(instr ir.Instruction) ast.Node {
	switch source := instr.Source().(type) {
	case nil:
		return instr.Parent().Syntax()
	case *ast.DeferStmt:
		return source.Call
	case *ast.GoStmt:
		return source.Call
	default:
		return source
	}
}

// A Site says when a closure runs, from the view of the function around it.
type Site struct {
	At       ir.Instruction // the one call that runs it, or else where it is made
	Bindings []ir.Value     // the variables that it captures
	Later    bool           // it may run at any time after that
	Deferred bool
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
			s := Site{At: instr}
			if made, ok := instr.(*ir.MakeClosure); ok {
				s.Bindings = made.Bindings
			}
			user := soleUser(instr)
			if _, runsNow := user.(*ir.Call); runsNow {
				s.At = user
			} else {
				_, s.Deferred = user.(*ir.Defer)
				s.Later = true
			}
			f.Package.funcs[fn].Site = s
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

// WithClosures returns f and its closures at any depth.
func (f *Func) WithClosures() []*Func {
	all := []*Func{f}
	for i := 0; i < len(all); i++ {
		for _, closure := range all[i].IR.AnonFuncs {
			all = append(all, f.Package.funcs[closure])
		}
	}
	return all
}

// summary returns the summary of f. It is nil for a recursive call, which is thus one to unknown code, and if f cannot be checked.
func (f *Func) summary() Summary {
	if f.group.resolved == underWay {
		return nil
	}
	return f.Package.summaries.Of(f)
}

func (f *Func) summarise() (s Summary) {
	f.protect(func() {
		f.ResolveCalls()
		if made := f.Package.hooks.Summarise(f); f.IsChecked() {
			s = made
		}
	})
	return s
}
