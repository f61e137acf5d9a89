package engine

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// isMoot reports whether a finding rests on code that control cannot reach, or on a call to a fake client.
func isMoot(p *program.Package, found finding.Finding) (moot bool) {
	p.Each(func(f *program.Func) {
		if top := f.Top().Syntax(); moot || found.At.Pos() < top.Pos() || top.End() < found.At.End() {
			return
		}
		isSite := func(instr ir.Instruction) bool {
			site := program.SiteSyntax(instr)
			return instr.Source() != nil && site.Pos() == found.At.Pos() && site.End() == found.At.End()
		}
		for instr := range f.Instructions() {
			if isSite(instr) && !f.CanRun(instr) {
				moot = true
			} else if c := f.CallOf(instr); c != nil && (isSite(instr) || c.API.Verb != 0 && isStepOf(p, found, instr)) && usesFakeClient(c, maxClientChain) {
				moot = true
			}
		}
	})
	return moot
}

func isStepOf(p *program.Package, found finding.Finding, instr ir.Instruction) bool {
	at := p.PosOf(instr.Pos())
	return slices.ContainsFunc(found.Trace, func(step finding.Step) bool { return step.Pos == at })
}

// maxClientChain is how many calls and variables may lie between a fake client's constructor and its use.
const maxClientChain = 8

// usesFakeClient reports whether c is made on a fake client or is given one. Those forgive what a server does not.
func usesFakeClient(c *program.Call, depth int) bool {
	return kube.MakesFakeClient(c.Callee) || slices.ContainsFunc(c.Operands(), func(v ir.Value) bool { return isFakeClient(c.In, v, depth) })
}

func isFakeClient(f *program.Func, v ir.Value, depth int) bool {
	t := program.Unwrap(v).Type()
	if kube.IsFakeClient(t) {
		return true
	}
	if depth == 0 || kube.IsData(t) || kube.IsContext(t) || kube.IsError(t) || program.IsFunction(v) {
		return false
	}
	refs := memory.Locations(f, v)
	return len(refs) > 0 && !slices.ContainsFunc(refs, func(r memory.Location) bool {
		if c := f.CallOf(r.Root.Node); c != nil {
			return !usesFakeClient(c, depth-1) && !returnsFakeClient(c, r.Root.Index, depth-1)
		}
		root, isValue := r.Root.Node.(ir.Value)
		return !isValue || !kube.IsFakeClient(root.Type())
	})
}

func returnsFakeClient(c *program.Call, result, depth int) bool {
	if result < 0 || result >= c.Signature().Results().Len() {
		return false
	}
	return kube.IsFakeClient(c.Signature().Results().At(result).Type()) ||
		c.Body != nil && !slices.ContainsFunc(slices.Collect(c.Body.Returns()), func(ret *ir.Return) bool {
			return !program.IsNil(ret.Results[result]) && !isFakeClient(c.Body, ret.Results[result], depth)
		})
}
