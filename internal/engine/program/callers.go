package program

import (
	"go/types"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// Callers returns the calls to f in its package, outside _test.go files.
func (f *Func) Callers() []*Call {
	p := f.Package
	return slices.DeleteFunc(slices.Clone(f.uses), func(c *Call) bool { return c.passedTo != nil || p.InTestFile(c.Instr.Pos()) })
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

// A CallPath lists the calls that lead from a function to something in a helper, outermost first. Summaries share its tails.
type CallPath struct {
	Call finding.SourcePos
	Rest *CallPath
}

// maxCallPath is how many calls a path keeps: the outermost, and those nearest to its end. It only shortens traces.
const maxCallPath = 3

// Len returns the number of calls on p, which may be nil.
func (p *CallPath) Len() (n int) {
	for ; p != nil; p = p.Rest {
		n++
	}
	return n
}

// Before returns the path that starts with c and goes on in its callee. A closure counts as part of its function.
func (c *Call) Before(rest *CallPath) *CallPath {
	if c.RunsClosure() {
		return rest
	}
	if rest.Len() == maxCallPath {
		rest = rest.Rest
	}
	return &CallPath{c.In.Package.PosOf(c.Instr.Pos()), rest}
}

// Runner says how the callee runs the function that it is given. It may be a project's own wrapper of a retry.
func (c *Call) Runner() kube.Runner {
	if c.Summary != nil {
		return c.Summary.Control().Runs
	}
	return kube.RunnerOf(c.Callee)
}

// PassedTo returns the call that is given the function, if c stands for a run of such a function, or else nil.
func (c *Call) PassedTo() *Call { return c.passedTo }

// PassedAs returns the place of that function among the Args of that call, or -1 if it is one of several for a final ... parameter.
func (c *Call) PassedAs() int { return c.passedAs }

// AsRunnable reports whether the function of c is passed as something that a manager runs once.
func (c *Call) AsRunnable() bool { return c.once }

// RunsWhatItIsGiven reports whether c runs its function arguments as a part of the caller's work, and does not keep them for later.
func (c *Call) RunsWhatItIsGiven() bool {
	return c.Runner() != 0 || kube.RunsForCaller(c.Callee) || c.API.Verb == kube.CreateOrUpdate || c.CalleeSummary() != nil && c.CalleeSummary().Control().CallsBack
}
