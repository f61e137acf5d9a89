package engine

import (
	"go/token"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A mootIndex finds the instructions of a top-level function that can make a finding moot.
type mootIndex struct {
	sites    map[[2]token.Pos][]ir.Instruction // the calls, and all that cannot run, by their syntax
	requests map[finding.SourcePos][]*program.Call
	fakes    fakes
}

// isMoot reports whether a finding is in a function that is not checked, or rests on code that control cannot reach, or on a call to a fake client.
func isMoot(p *program.Package, found finding.Finding) bool {
	top := p.TopAt(found.At.Pos())
	if top == nil || !top.IsChecked() {
		return top != nil
	}
	index := program.Once(&top.Memos, func(index *mootIndex) { index.fill(top) })
	return slices.ContainsFunc(index.sites[[2]token.Pos{found.At.Pos(), found.At.End()}], func(instr ir.Instruction) bool {
		return !top.CanRun(instr) || index.fakes.isUsedBy(top.CallOf(instr))
	}) || slices.ContainsFunc(found.Trace, func(step finding.Step) bool {
		return slices.ContainsFunc(index.requests[step.Pos], index.fakes.isUsedBy)
	})
}

func (index *mootIndex) fill(top *program.Func) {
	*index = mootIndex{map[[2]token.Pos][]ir.Instruction{}, map[finding.SourcePos][]*program.Call{}, fakes{}}
	for _, f := range top.Group() {
		for instr := range f.Instructions() {
			c := f.CallOf(instr)
			if site := program.SiteSyntax(instr); instr.Source() != nil && (c != nil || !f.CanRun(instr)) {
				span := [2]token.Pos{site.Pos(), site.End()}
				index.sites[span] = append(index.sites[span], instr)
			}
			if c != nil && c.API.Verb != 0 {
				at := f.Package.PosOf(instr.Pos())
				index.requests[at] = append(index.requests[at], c)
			}
		}
	}
}

// fakes remembers which values are fake clients. Those forgive what a server does not.
type fakes map[ir.Value]bool

// isUsedBy reports whether c is made on a fake client or is given one.
func (known fakes) isUsedBy(c *program.Call) bool {
	return kube.MakesFakeClient(c.Callee) || slices.ContainsFunc(c.Operands(), func(v ir.Value) bool { return known.has(c.In, v) })
}

func (known fakes) has(f *program.Func, v ir.Value) bool {
	t := program.Unwrap(v).Type()
	if kube.IsFakeClient(t) {
		return true
	}
	if is, ok := known[v]; ok || kube.IsData(t) || kube.IsContext(t) || kube.IsError(t) || program.IsFunction(v) {
		return is
	}
	known[v] = false // for a cycle
	locs := memory.Locations(f, v)
	known[v] = len(locs) > 0 && !slices.ContainsFunc(locs, func(r memory.Location) bool {
		if c := f.CallOf(r.Root.Node); c != nil {
			return !known.isUsedBy(c) && !known.isReturnedBy(c, r.Root.Index)
		}
		root, isValue := r.Root.Node.(ir.Value)
		return !isValue || !kube.IsFakeClient(root.Type())
	})
	return known[v]
}

func (known fakes) isReturnedBy(c *program.Call, result int) bool {
	if result < 0 || result >= c.Signature().Results().Len() {
		return false
	}
	return kube.IsFakeClient(c.Signature().Results().At(result).Type()) ||
		c.Body != nil && !slices.ContainsFunc(slices.Collect(c.Body.Returns()), func(ret *ir.Return) bool {
			return !program.IsNil(ret.Results[result]) && !known.has(c.Body, ret.Results[result])
		})
}
