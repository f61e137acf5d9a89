// Package tombstone finds informer handlers that crash on, or lose, a deletion that the informer missed.
package tombstone

import (
	"fmt"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// Rule is the tombstone rule.
var Rule = &finding.Rule{
	Name:      "tombstone",
	Requires:  []*analysis.Analyzer{engine.Analyzer},
	FactTypes: []analysis.Fact{new(digest)},
	Check:     func(pass *finding.Pass) { engine.Check(pass, func(pkg *program.Package) { check(pass, pkg) }) },
}

type checker struct {
	pass    *finding.Pass
	pkg     *program.Package
	digests *engine.Digests[*digest]
	defects finding.Defects[finding.SourcePos]
}

func check(pass *finding.Pass, pkg *program.Package) {
	k := &checker{pass: pass, pkg: pkg, defects: finding.Defects[finding.SourcePos]{}}
	k.digests = engine.NewDigests(pass.Pass, k.digest)
	for _, h := range k.handlers() {
		switch r := k.reactionOf(h); {
		case r.Panics:
			k.report(h, r, finding.Error, "the %s panics, and ends the process, when the informer has missed a deletion and passes a %s in place of the object; unwrap it first")
		case h.isFilter && h.guardsDeletes && r.Rejects.Line != 0 && len(r.Results) == 1 && r.Results[0] == paths.Zero,
			!h.isFilter && r.Rejects.Line != 0 && r.Skips && !r.Works:
			k.report(h, r, finding.Warning, "the %s loses a deletion that the informer has missed, because it rejects the %s that comes in place of the object; unwrap it first")
		}
	}
	k.digests.Export(pkg)
}

func (k *checker) report(h handler, r reaction, level finding.Level, message string) {
	role, note := "delete handler", "this rejects it"
	if h.isFilter {
		role = "filter"
	}
	if r.Panics {
		note = "this takes it for the object"
	}
	var trace object.Evidence
	trace.Add(k.pkg.PosOf(h.registered.Pos()), "the informer calls this with a tombstone after its watch has broken")
	for via := r.Via; via != nil; via = via.Rest {
		trace.Add(via.Call, "it is passed on here")
	}
	trace.Add(r.Rejects, note)
	at := h.registered
	if h.body != nil {
		at = program.SiteSyntax(k.play(h.body, h.param()).site)
	}
	k.pass.Add(finding.Finding{
		At: at, Level: max(level, k.pkg.Level(h.registered.Pos())), Message: fmt.Sprintf(message, role, "cache."+kube.Tombstone),
		Trace: trace, Fix: k.fix(h, r), Defect: k.defects.Of(r.Rejects, at.Pos()),
	})
}
