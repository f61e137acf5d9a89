// Package webhookdeletion finds admission handlers that deny an update because another object is gone,
// even the update that takes the last finalizer off a deleted object.
package webhookdeletion

import (
	"fmt"
	"go/ast"
	"maps"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/model/admission"
	"github.com/ctrlvet/ctrlvet/internal/project"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// Rule is the rule webhookdeletion. Its join raises a warning to an error if another package shows the finalizer.
var Rule = &finding.Rule{
	Name:     "webhookdeletion",
	Requires: admission.Requires,
	Check:    check,
	Surveys:  []*analysis.Analyzer{survey},
	Join:     join,
}

// A blockade is a handler's demand that another object exists. It is plain data.
type blockade struct {
	At      project.Span
	Handler string
	Needs   string   // the kind that it looks up
	Admits  []string // as [kube.Name] spells them
	Trace   []finding.Step
}

// eachBlockade visits the first of each handler, as one allowance for deletion mends them all.
func eachBlockade(pass *finding.Pass, visit func(ast.Node, blockade)) {
	admission.Each(pass, func(h *admission.Handler) {
		i := slices.IndexFunc(h.Lookups, func(l admission.Lookup) bool { return !h.MaySpare(l) })
		if i < 0 {
			return
		}
		lookup := h.Lookups[i]
		at := program.SiteSyntax(lookup.Call())
		b := blockade{At: project.SpanOf(pass.Fset, at), Handler: h.Name(), Needs: lookup.Kind, Trace: h.TraceOfLookup(lookup)}
		for _, kind := range h.Admits() {
			b.Admits = append(b.Admits, kube.Name(kind))
		}
		visit(at, b)
	})
}

const noFix = "which checks a deleted object may skip is the author's decision"

func check(pass *finding.Pass) {
	found := map[ast.Node]blockade{}
	eachBlockade(pass, func(at ast.Node, b blockade) { found[at] = b })
	if len(found) == 0 {
		return
	}
	known := finalizersIn(pass)
	for at, b := range found {
		c := b.conclude(known)
		pass.Add(finding.Finding{At: at, Level: c.Level, Message: c.Message, Trace: c.Trace, Fix: rewrite.None(noFix)})
	}
}

func join(p *project.Project) (raised []finding.Conclusion) {
	all := finalizers{}
	for _, pkg := range slices.Backward(p.Packages) {
		maps.Copy(all, project.Noted[notes](pkg, survey).Finalizers)
	}
	for _, pkg := range p.Packages {
		noted := project.Noted[notes](pkg, survey)
		for _, b := range noted.Blockades {
			if c := b.conclude(all); c.Level != b.conclude(noted.Finalizers).Level {
				raised = append(raised, c)
			}
		}
	}
	return raised
}

// conclude grades b by whether its kind is known to get a finalizer.
func (b blockade) conclude(known finalizers) finding.Conclusion {
	const form = "%s denies every update once the %s that the object names is gone, so %s stays Terminating; skip the lookup while DeletionTimestamp is set"
	c := finding.Conclusion{At: b.At, Level: finding.Warning, Trace: b.Trace, NoFix: noFix}
	victim := "if the object has a finalizer when it is deleted, it"
	for _, kind := range b.Admits {
		if pos, ok := known[kind]; ok {
			c.Level, victim = finding.Error, "its finalizer cannot come off, and a deleted object"
			c.Trace = append([]finding.Step{{Pos: pos, Note: "objects of this kind have a finalizer, as this shows"}}, b.Trace...)
		}
	}
	c.Message = fmt.Sprintf(form, b.Handler, b.Needs, victim)
	return c
}
