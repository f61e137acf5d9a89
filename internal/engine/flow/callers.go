package flow

import (
	"go/types"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// maxCallerDepth is how far up a chain of callers a search for evidence goes.
const maxCallerDepth = 4

// IsRerunFromRead reports whether the objects, which c writes, come straight from a
// read, and whether an error of c makes a reconciler or a retry repeat that read.
// For a parameter, that must hold at every call in the package, of which there must be one.
func (f *Func) IsRerunFromRead(c *Call, objects []Ref) bool {
	return f.isRerun(c, f.Versions(objects, c.Instr), maxCallerDepth)
}

func (f *Func) isRerun(c *Call, versions []Source, depth int) bool {
	var given []Slot
	for _, s := range versions {
		if slot, ok := f.parameterSlot(s.Ref); ok && s.Origin == nil {
			given = append(given, slot)
		} else if !s.Is(kube.Get) || !f.Contains(s.Via.Instr) {
			return false
		}
	}
	fate := f.Fate(c)
	if depth == 0 || !fate.Has(Returned|Flattened|Requeued) || given != nil && InCycle(c.Instr.Block()) {
		return false
	}
	if f.Parent != nil {
		return given == nil && f.isRetryBody() && fate.Has(Returned)
	}
	callers := f.Package.callersOf(f)
	if obj := f.Object(); obj != nil && kube.IsReconcile(obj) && (given == nil || callers == nil) {
		// A framework that calls a reconciler with the object has just read it.
		return given == nil || obj.Name() == "Reconcile"
	}
	return callers != nil && !slices.ContainsFunc(callers, func(caller *Call) bool {
		var outer []Source
		for _, slot := range given {
			outer = append(outer, caller.In.Sources(caller.locate(slot), caller.Instr)...)
		}
		return given != nil && outer == nil || !caller.In.isRerun(caller, outer, depth-1)
	})
}

// IsRequeued reports whether an error of c ends in a requeue, at every call in the package that leads to it.
func (f *Func) IsRequeued(c *Call) bool { return f.isRequeued(c, maxCallerDepth) }

func (f *Func) isRequeued(c *Call, depth int) bool {
	fate := f.Fate(c)
	if fate.Has(Requeued) {
		return true
	}
	if depth == 0 || !fate.Has(Returned|Flattened) || f.Object() == nil {
		return false
	}
	callers := f.Package.callersOf(f)
	return kube.IsReconcile(f.Object()) ||
		callers != nil && !slices.ContainsFunc(callers, func(caller *Call) bool { return !caller.In.isRequeued(caller, depth-1) })
}

// RunsOnlyInRetries reports whether f is the body of a conflict retry, or its package calls it only from such bodies.
func (f *Func) RunsOnlyInRetries() bool {
	callers := f.Package.callersOf(f)
	return f.isRetryBody() || callers != nil && !slices.ContainsFunc(callers, func(c *Call) bool { return !c.In.isRetryBody() })
}

func (f *Func) isRetryBody() bool {
	runner := f.CallOf(f.site.at)
	return runner != nil && runner.Runner() == kube.RetriesConflicts
}

// Mentions reports whether the package names a function outside its tests.
func (p *Package) Mentions(fn *types.Func) bool {
	if p.mentioned == nil {
		p.mentioned = map[*types.Func]bool{}
		for name, obj := range p.Info.Uses {
			if used, ok := obj.(*types.Func); ok && used.Pkg() == p.Types && !p.InTestFile(name.Pos()) {
				p.mentioned[used.Origin()] = true
			}
		}
	}
	return p.mentioned[fn]
}

// callersOf returns the calls to f in its package, outside tests.
func (p *Package) callersOf(f *Func) []*Call {
	if p.callers == nil {
		p.callers = map[*Func][]*Call{}
		p.Each(func(caller *Func) {
			for _, c := range caller.Calls() {
				if c.Body != nil && !p.InTestFile(c.Instr.Pos()) {
					p.callers[c.Body] = append(p.callers[c.Body], c)
				}
			}
		})
	}
	return p.callers[f]
}
