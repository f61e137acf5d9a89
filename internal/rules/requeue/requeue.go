// Package requeue finds reconcilers that are not run again when they mean to be, or are run again for ever.
package requeue

import (
	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/errflow"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/model/controller"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// Rule is the requeue rule.
var Rule = &finding.Rule{
	Name:      "requeue",
	Requires:  []*analysis.Analyzer{engine.Analyzer},
	FactTypes: []analysis.Fact{new(digest)},
	Check:     func(pass *finding.Pass) { engine.Check(pass, func(pkg *program.Package) { check(pass, pkg) }) },
}

// A digest is what the callers of a function need to know.
type digest struct {
	Asks        request             // for another run, in a result that comes with no error
	DelayParams []int               // the parameters that become the delay of a result
	Flaw        flaw                // of the duration that it returns
	Terminal    bool                // the only errors that it returns are terminal
	FailsWith   []finding.SourcePos // the reads whose every error it returns
}

func (*digest) AFact()         {}
func (*digest) String() string { return "requeues" }

type checker struct {
	pass    *finding.Pass
	digests *engine.Digests[*digest]
}

func check(pass *finding.Pass, pkg *program.Package) {
	k := &checker{pass: pass}
	k.digests = engine.NewDigests(pass.Pass, func(f *program.Func) *digest {
		return &digest{Asks: k.requestOf(f), DelayParams: k.delayParams(f), Flaw: k.flawOfResult(f), Terminal: k.isOnlyTerminal(f), FailsWith: k.failingReads(f)}
	})
	pkg.Each(func(f *program.Func) {
		k.checkDelays(f)
		if !controller.ReturnsResult(f) {
			return
		}
		k.checkDroppedResults(f)
		k.checkDeferredAssignments(f)
		if controller.AnswerOf(f) != nil {
			for ret := range f.Returns() {
				k.checkDelayBesideError(f, ret)
				k.checkNilError(f, ret)
			}
			k.checkNotFound(f)
		}
	})
	k.digests.Export(pkg)
}

// report adds a finding that has no fix.
func (k *checker) report(f *program.Func, at ir.Instruction, level finding.Level, trace object.Evidence, message, noFix string) {
	k.pass.Add(finding.Finding{At: program.SiteSyntax(at), Level: max(level, f.Package.Level(at.Pos())), Message: message, Trace: trace, Fix: rewrite.None(noFix)})
}

// checkDelayBesideError finds a result that controller-runtime ignores, because it comes with an error.
func (k *checker) checkDelayBesideError(f *program.Func, ret *ir.Return) {
	results := errflow.Results(ret)
	asked := requestIn(results[0])
	if asked == 0 {
		return
	}
	var trace object.Evidence
	if k.isTerminal(f, results[1]) {
		trace.AddAt(f, results[1], "the error is made terminal here")
		trace.AddAt(f, ret, "the result beside it is ignored")
		k.report(f, ret, finding.Error, trace, "the object is not requeued at all, because a result is ignored beside an error, and a TerminalError is not retried; "+
			"return the result with a nil error, or the error with an empty result", "only the author knows whether to retry")
	} else if asked == later && paths.ZeronessOf(f, results[1], paths.FactsAt(f, ret)) == paths.NonZero {
		trace.AddAt(f, ret, "the error is never nil here")
		k.report(f, ret, finding.Strict, trace, "RequeueAfter is ignored beside an error, so the retry comes after 5 ms and then backs off; "+
			"return the delay with a nil error, or the error with an empty result", "only the author knows whether the delay or the error matters")
	}
}

func (k *checker) isTerminal(f *program.Func, err ir.Value) bool {
	c := f.CallOf(err)
	return c != nil && (kube.EndsRequeues(c.Callee) || k.digests.OfCall(c).Terminal)
}

func (k *checker) isOnlyTerminal(f *program.Func) (terminal bool) {
	for ret := range f.Returns() {
		if terminal = len(ret.Results) == 1 && kube.IsError(ret.Results[0].Type()) && k.isTerminal(f, ret.Results[0]); !terminal {
			break
		}
	}
	return terminal
}
