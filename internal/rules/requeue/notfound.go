package requeue

import (
	"errors"
	"fmt"
	"go/ast"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/errflow"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/model/controller"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// checkNotFound finds a reconciler that returns NotFound for the object that it is run for.
func (k *checker) checkNotFound(f *program.Func) {
	subject, ok := controller.SubjectOf(f)
	setup, _ := controller.SetupOf(controller.AnswerOf(f))
	if !ok || subject.Read == nil || setup.Filter == controller.MayDropAny {
		return
	}
	get := f.CallOf(subject.Read.Instr)
	if !slices.Contains(k.failingReadsIn(get), subject.Read.Pos) || setup.Kind == nil && hasReadBefore(get) {
		return
	}
	if ret := k.alwaysReturned(get); ret != nil {
		var trace object.Evidence
		trace.AddEvent(subject.Read, "this reads the request's own object, and fails once that is deleted")
		trace.AddAt(f, ret, "the error is returned, and so retried")
		k.pass.Add(finding.Finding{
			At: program.SiteSyntax(ret), Level: max(finding.Warning, f.Package.Level(ret.Pos())), Trace: trace, Fix: ignoreNotFound(get, ret),
			Message: fmt.Sprintf("each deleted object is retried, and logged as an error, until the process restarts, because NotFound from the read at %s is returned; drop it with client.IgnoreNotFound",
				f.Where(subject.Read.Pos, ret)),
		})
	}
}

// hasReadBefore reports whether an earlier read may be that of the request's own object.
func hasReadBefore(get *program.Call) bool {
	return slices.ContainsFunc(get.In.Calls(), func(c *program.Call) bool {
		return c != get && errflow.ErrorOf(c) != nil && paths.Reaches(c.Instr, get.Instr) && slices.ContainsFunc(c.Args, func(v ir.Value) bool {
			return v != nil && (kube.IsObjectKey(v.Type()) || kube.IsReconcileRequest(v.Type()))
		})
	})
}

func (k *checker) failingReadsIn(c *program.Call) []finding.SourcePos {
	if c.API.Verb == kube.Get {
		return []finding.SourcePos{c.In.Package.PosOf(c.Instr.Pos())}
	}
	return k.digests.OfCall(c).FailsWith
}

// failingReads looks only at a function that is given a key, as only that can read the request's object.
func (k *checker) failingReads(f *program.Func) (reads []finding.SourcePos) {
	takesKey := slices.ContainsFunc(f.IR.Params, func(p *ir.Parameter) bool { return kube.IsObjectKey(p.Type()) || kube.IsReconcileRequest(p.Type()) })
	if !takesKey || program.ErrorIndex(f.IR.Signature) < 0 || controller.RewritesResults(f) {
		return nil
	}
	var all program.Set[finding.SourcePos]
	for _, c := range f.Calls() {
		if inner := k.failingReadsIn(c); inner != nil && k.alwaysReturned(c) != nil {
			all.Add(inner...)
		}
	}
	return all.List
}

// alwaysReturned returns a statement that returns an error for a failure of c, if all paths come to one without sorting the error.
func (k *checker) alwaysReturned(c *program.Call) (returned *ir.Return) {
	always := errflow.ErrorOf(c) != nil
	errflow.IfFails(c, true, func(instr ir.Instruction, facts paths.Facts) bool {
		if ret, ok := instr.(*ir.Return); ok {
			err := ret.Results[len(ret.Results)-1]
			returned, always = ret, always && paths.ZeronessOf(c.In, err, facts) == paths.NonZero && slices.Contains(errflow.ReturnsOf(c), ret)
		}
		always = always && !errflow.Examines(instr, c)
		return always
	})
	if !always {
		return nil
	}
	return returned
}

// ignoreNotFound wraps the error that is returned as it is, or else returns before the code for other errors.
func ignoreNotFound(get *program.Call, ret *ir.Return) rewrite.Fixer {
	return func(w *rewrite.Rewriter) (string, error) {
		const description = "Return no error for an object that has been deleted"
		checked, ok := w.CheckedCall(get.Syntax())
		if get.API.Verb != kube.Get {
			return "", errors.New("the read is in a helper, whose other errors may be NotFound too")
		} else if !ok || edit.Last(checked.Check.Body.List) != ret.Source() || !w.OnlyReturns(checked.Check.Body.List) {
			return "", w.Refuse(get.Syntax(), "is followed by more than the return of its error")
		}
		results, pos := ret.Source().(*ast.ReturnStmt).Results, checked.Check.Body.List[0].Pos()
		ignore := func() string { return w.Import(pos, kube.ClientPath) + "IgnoreNotFound(" + checked.Err.Name() + ")" }
		if len(results) == 2 && w.Var(results[1]) == checked.Err && isEmpty(errflow.Results(ret)[0]) && len(checked.Check.Body.List) == 1 {
			return description, w.Replace(results[1], edit.Replacing(results[1], ignore()))
		}
		// The branch only logs and returns, so this exit skips nothing else.
		empty := w.TypeName(pos, get.In.IR.Signature.Results().At(0).Type()) + "{}"
		w.Insert(rewrite.Before(checked.Check.Body.List[0]), fmt.Sprintf("if %s == nil {\nreturn %s, nil\n}", ignore(), empty))
		return description, nil
	}
}
