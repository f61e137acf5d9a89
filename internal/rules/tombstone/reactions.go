package tombstone

import (
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A digest is what a function does with tombstones and with handlers.
type digest struct {
	Reactions []reaction // by parameter; nil if none is an empty interface
	Idle      bool       // it only computes and logs
	Registers []int      // the parameters that hold a handler, which it adds to an informer
}

func (*digest) AFact()         {}
func (*digest) String() string { return "tombstones" }

// A reaction is what a function does if one of its parameters is a tombstone.
type reaction struct {
	Known   bool
	Rejects finding.SourcePos    // the assertion or call that fails for it
	Via     *program.CallPath    // the calls that lead there
	When    paths.ParamCondition // what another parameter must be for it to run
	Panics  bool
	Unwraps bool             // it asks for a tombstone, or has code out of sight do so
	Works   bool             // it does more than compute and log
	Skips   bool             // it leaves out such work
	Results []paths.Zeroness // as far as all paths agree
}

func (k *checker) digest(f *program.Func) *digest {
	d := &digest{Idle: !slices.ContainsFunc(slices.Collect(f.Instructions()), func(instr ir.Instruction) bool { return k.isWork(f, instr) })}
	for i, param := range f.IR.Params {
		if kube.IsEventHandler(param.Type()) && k.registers(f, param) {
			d.Registers = append(d.Registers, i)
		}
		if isAny(param.Type()) && !recovers(f) {
			d.Reactions = append(d.Reactions, make([]reaction, len(f.IR.Params)-len(d.Reactions))...)
			d.Reactions[i] = k.play(f, i).reaction
		}
	}
	return d
}

func isAny(t types.Type) bool {
	methods, ok := types.Unalias(t).(*types.Interface)
	return ok && methods.Empty()
}

func recovers(f *program.Func) bool {
	return slices.ContainsFunc(f.WithClosures(), func(member *program.Func) bool {
		return slices.ContainsFunc(member.Calls(), func(c *program.Call) bool { return c.Builtin == "recover" })
	})
}

// A player goes through a function with a tombstone in one parameter.
type player struct {
	reaction
	*checker
	f       *program.Func
	param   *ir.Parameter
	site    ir.Instruction // that rejects it, or leads to the code that does
	decided map[ir.Value]paths.Zeroness
	visited map[ir.Instruction]bool
}

func (k *checker) play(f *program.Func, param int) *player {
	p := &player{checker: k, f: f, param: f.IR.Params[param], decided: map[ir.Value]paths.Zeroness{}, visited: map[ir.Instruction]bool{}}
	paths.Walk{Decides: func(v ir.Value) paths.Zeroness { return p.decided[v] }, Takes: p.takes, Visit: p.visit}.FromEntry(f)
	for instr := range f.Instructions() {
		p.Skips = p.Skips || !p.visited[instr] && k.isWork(f, instr)
	}
	p.Known, p.Works = true, p.Works || p.Unwraps
	return p
}

func (p *player) isTombstone(v ir.Value) bool {
	return v != nil && isAny(v.Type()) && memory.Definition(p.f, v) == p.param
}

// matches reports whether an assertion of a tombstone to t succeeds.
func matches(t types.Type) bool {
	_, isPointer := types.Unalias(t).(*types.Pointer)
	methods, isInterface := t.Underlying().(*types.Interface)
	return isInterface && methods.Empty() || !isPointer && kube.Is(t, kube.InformerPath, kube.Tombstone)
}

func (p *player) visit(instr ir.Instruction, facts paths.Facts) bool {
	p.visited[instr] = true
	switch instr := instr.(type) {
	case *ir.TypeAssert:
		return !p.isTombstone(instr.X) || p.asserts(instr)
	case *ir.TypeSwitch:
		if p.isTombstone(instr.Tag) && slices.ContainsFunc(instr.Conds, matches) {
			p.Unwraps = true
		} else if p.isTombstone(instr.Tag) {
			p.rejects(instr, reaction{})
		}
	case *ir.FieldAddr:
		if asserted, ok := instr.X.(*ir.Extract); ok && p.decided[asserted] == paths.Zero && p.site == asserted.Tuple.(ir.Instruction) && !p.Unwraps {
			p.Panics = true // the failed assertion has left a nil pointer
			return false
		}
	case *ir.Return:
		p.returns(instr, facts)
	case *ir.MakeClosure:
		p.Unwraps = p.Unwraps || slices.ContainsFunc(instr.Bindings, func(v ir.Value) bool {
			return slices.ContainsFunc(*p.param.Referrers(), func(user ir.Instruction) bool { store, ok := user.(*ir.Store); return ok && store.Addr == v })
		})
	case ir.CallInstruction:
		if c := p.f.CallOf(instr); slices.ContainsFunc(c.Operands(), p.isTombstone) && !onlyComputes(c) || kube.FailsForTombstone(c.Callee) {
			return p.passes(c)
		}
	}
	p.Works = p.Works || p.isWork(p.f, instr)
	return true
}

func (p *player) asserts(assertion *ir.TypeAssert) (goesOn bool) {
	ok := matches(assertion.AssertedType)
	if p.Unwraps = p.Unwraps || ok; !ok {
		p.rejects(assertion, reaction{Panics: !assertion.CommaOk})
	}
	for _, user := range *assertion.Referrers() {
		if part, isPart := user.(*ir.Extract); isPart && (part.Index == 1 || !ok) {
			p.decided[part] = paths.ZeronessIf(ok)
		}
	}
	return ok || assertion.CommaOk
}

// passes gives the tombstone to a call.
func (p *player) passes(c *program.Call) (goesOn bool) {
	var inner reaction
	arg := slices.IndexFunc(c.Args, p.isTombstone)
	if reactions := p.digests.OfCall(c).Reactions; arg >= 0 && arg < len(reactions) {
		inner = reactions[arg]
		inner.Via = c.Before(inner.Via)
		// A helper for all sorts of event may take the type for granted in the others only.
		if when := inner.When; when.Constants != nil {
			if when.Equal = !when.Equal; !paths.RulesOut(c, when) {
				inner = reaction{}
			}
		}
	} else if kube.FailsForTombstone(c.Callee) {
		if arg < 0 {
			return true
		}
		inner = reaction{Known: true, Rejects: p.pkg.PosOf(c.Instr.Pos()), Results: []paths.Zeroness{paths.Unknown, paths.NonZero}}
	}
	p.Unwraps, p.Works, p.Skips = p.Unwraps || inner.Unwraps || !inner.Known && !p.digests.OfCall(c).Idle, p.Works || inner.Works, p.Skips || inner.Skips
	if inner.Rejects.Line != 0 {
		p.rejects(c.Instr, inner)
	}
	for i, is := range inner.Results {
		p.decided[c.Result(i)] = is
	}
	return !inner.Panics
}

// rejects keeps the first rejection, unless a later one panics. A panic that follows a question which only unknown code can answer may never come.
func (p *player) rejects(instr ir.Instruction, how reaction) {
	if how.Panics && p.Unwraps && p.isAsked(instr) || p.Panics || p.site != nil && !how.Panics {
		return
	}
	p.site, p.Panics, p.Rejects, p.Via = instr, how.Panics, how.Rejects, how.Via
	if p.When = paths.ParamConditionOf(p.f, instr); p.f.IR.Params[p.When.Param] == p.param {
		p.When = paths.ParamCondition{}
	}
	if how.Rejects.Line == 0 {
		p.Rejects = p.pkg.PosOf(instr.Pos())
	}
}

// isAsked reports whether instr runs only on an answer that the tombstone does not decide, other than that there was no error.
func (p *player) isAsked(instr ir.Instruction) bool {
	for cond := range paths.Conditions(instr) {
		if x, _ := paths.NilTest(cond); p.decided[cond] == paths.Unknown && (x == nil || !kube.IsError(x.Type())) {
			return true
		}
	}
	return false
}

func (p *player) returns(ret *ir.Return, facts paths.Facts) {
	results := make([]paths.Zeroness, len(ret.Results))
	for i, v := range ret.Results {
		if is := paths.ZeronessOf(p.f, v, facts); p.Results == nil || p.Results[i] == is {
			results[i] = is
		}
	}
	p.Results = results
}

// takes picks the case of a type switch. The default comes last.
func (p *player) takes(from *ir.BasicBlock, i int) bool {
	if branch, ok := from.Control().(*ir.ConstantSwitch); ok {
		if index, ok := branch.Tag.(*ir.Extract); ok {
			if cases, ok := index.Tuple.(*ir.TypeSwitch); ok && index.Index == 0 && p.isTombstone(cases.Tag) {
				first := slices.IndexFunc(cases.Conds, matches)
				return i == first || first < 0 && i == len(from.Succs)-1
			}
		}
	}
	return true
}

// isWork reports whether an instruction may matter after its function has returned.
func (k *checker) isWork(f *program.Func, instr ir.Instruction) bool {
	switch instr := instr.(type) {
	case *ir.Send, *ir.Select, *ir.MapUpdate:
		return true
	case *ir.Store:
		return slices.ContainsFunc(memory.Locations(f, instr.Addr), func(r memory.Location) bool { return !r.IsLocal() || !f.Contains(r.Root.Node) })
	case ir.CallInstruction:
		return !onlyComputes(f.CallOf(instr)) && !k.digests.OfCall(f.CallOf(instr)).Idle
	}
	return false
}

func onlyComputes(c *program.Call) bool {
	if c.Builtin != "" {
		return c.Builtin != "delete" && c.Builtin != "close"
	}
	conduct := kube.Conduct{Side: kube.Unknown}
	if c.Callee != nil && c.CalleeSummary() == nil {
		conduct = kube.ConductOf(c.Callee, c.Signature(), nil)
	}
	isLock := conduct.Side == kube.Syncs
	asksForKey := kube.PathOf(c.Callee) == kube.InformerPath
	return isLock || kube.ReportsError(c.Callee) || c.Effect.Logs || !asksForKey && (c.Effect.Action == kube.Returns || c.Effect.Action == kube.Reads) &&
		!kube.FailsForTombstone(c.Callee) && (conduct.Side == 0 || c.Effect.Field != "" || kube.PathOf(c.Callee) == "reflect")
}
