package flow

import (
	"go/types"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// maxCallerDepth is how far up a chain of callers a search for evidence goes.
const maxCallerDepth = 4

// A Leg is a call that the error of a write passes on its way to a reconciler or a retry.
type Leg struct {
	Call *Call
	// Reads holds the calls in its function that the write's version comes from. Given is set if that may come from a parameter.
	Reads []*Call
	Given bool
}

// RerunFromRead returns the way of an error of c, if the objects that it writes come straight from a read, and
// the error makes a reconciler or a retry repeat that read. That must hold at every call, and all must be in sight.
func (f *Func) RerunFromRead(c *Call, objects []Ref) (legs []Leg, ok bool) {
	ok = f.isRerun(c, f.Versions(objects, c.Instr), maxCallerDepth, &legs)
	return legs, ok
}

func (f *Func) isRerun(c *Call, versions []Source, depth int, legs *[]Leg) bool {
	var given []Slot
	var reads []*Call
	for _, s := range versions {
		if slot, ok := f.parameterSlot(s.Ref); ok && s.Origin == nil {
			given = append(given, slot)
		} else if reads = append(reads, s.Via); !s.Is(kube.Get) || !f.Contains(s.Via.Instr) {
			return false
		}
	}
	*legs = append(*legs, Leg{c, reads, given != nil})
	fate := f.Fate(c)
	if depth == 0 || !fate.Has(Returned|Flattened|Requeued) {
		return false
	}
	if f.Parent != nil {
		return given == nil && f.isRetryBody() && fate.Has(Returned)
	}
	callers := f.Callers()
	if obj := f.Object(); obj != nil && kube.IsReconcile(obj) && obj.Name() == "Reconcile" && len(callers) == 0 {
		return true // a framework that calls a reconciler with the object has just read it
	}
	return len(callers) > 0 && len(callers) == len(f.Uses()) && len(f.Exports()) == 0 && !slices.ContainsFunc(callers, func(caller *Call) bool {
		var outer []Source
		for _, slot := range given {
			outer = append(outer, caller.In.Sources(caller.locate(slot), caller.Instr)...)
		}
		return given != nil && outer == nil || !caller.In.isRerun(caller, outer, depth-1, legs)
	})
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

// Callers returns the calls to f in its package, outside _test.go files.
func (f *Func) Callers() []*Call { return f.Package.callersOf(f) }

func (p *Package) callersOf(f *Func) []*Call {
	return slices.DeleteFunc(slices.Clone(f.uses), func(c *Call) bool { return c.runner != nil || p.InTestFile(c.Instr.Pos()) })
}

// Uses returns the calls in the package that run f or pass it on. Test code counts only if f is test code too.
func (f *Func) Uses() []*Call {
	p := f.Package
	return slices.DeleteFunc(slices.Clone(f.uses), func(c *Call) bool {
		at, own := c.Instr.Pos(), f.Syntax().Pos()
		return p.InTestFile(at) && !p.InTestFile(own) || p.InTestCode(at) && !p.InTestCode(own)
	})
}

// Runs returns the calls of f that can run, each after those that stand for the functions that it is given.
func (f *Func) Runs() []*Call { return f.runs }

// Holders returns the fields and global variables, of any package, in which the package stores f.
func (f *Func) Holders() []types.Object { return f.holders }

// Exports returns the names by which other packages can call f: its own, and those of interface methods and fields that stand for it.
func (f *Func) Exports() []types.Object { return f.exports }

// findUses notes who runs each function. It needs the summaries of them all.
func (p *Package) findUses() {
	p.Each(func(f *Func) {
		for _, c := range f.Calls() {
			if f.CanRun(c.Instr) {
				f.runs = append(append(f.runs, c.Passed()...), c)
			}
		}
		for _, c := range f.runs {
			if c.Body != nil {
				c.Body.uses = append(c.Body.uses, c)
			}
		}
	})
}
