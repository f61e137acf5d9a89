// Package blindwrite finds writes that go round the server's check of the version.
package blindwrite

import (
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// Rule is the blindwrite rule.
var Rule = &finding.Rule{
	Name:      "blindwrite",
	Requires:  []*analysis.Analyzer{engine.Analyzer},
	FactTypes: []analysis.Fact{new(overwrites)},
	Check:     engine.EachFunc(check),
}

func check(pass *finding.Pass, f *program.Func) {
	for e := range object.All(f) {
		switch {
		case e.Unsure:
		case e.Kind == object.Change && e.Field.In(kube.ResourceVersion):
			checkNewVersion(pass, f, e)
		case e.API.Verb == kube.Update && !e.API.Subresource:
			checkNoVersion(pass, f, e)
		}
	}
	for _, c := range f.Calls() {
		checkImported(pass, c)
		if body := object.BodyOf(c); body != nil && !body.MayHaveVersion() {
			checkWholeSpec(pass, f, body)
		}
	}
}

// checkWholeSpec reports a patch with no version that holds all of the spec of a stored object.
func checkWholeSpec(pass *finding.Pass, f *program.Func, body *object.Body) {
	c := body.Call
	for _, part := range body.Parts {
		obj, field, _ := part.Split()
		isPatched := slices.Contains(object.FilledBy(c), obj) || c.API.Style == kube.Typed && kube.Named(object.TypeIn(c)) == kube.Named(obj.Type())
		if field != memory.FieldPath(kube.Spec) || !isPatched {
			continue
		}
		// The spec of a parameter may be the desired state, unless the function edits it.
		sources := memory.ProvenanceOf(f, []memory.Location{part}, c.Instr)
		read := slices.IndexFunc(sources, func(s memory.Provenance) bool { return s.Is(kube.Get) || s.Is(kube.List) })
		change := object.Find(f, obj, func(e *object.Event) bool {
			return e.IsEdit() && e.Field != field && e.Field.Within(field) && paths.Reaches(e.Instr, c.Instr)
		})
		if read < 0 && (change == nil || !memory.MayHaveVersion(f, obj, c.Instr)) {
			continue
		}
		var trace object.Evidence
		if read >= 0 {
			trace.AddRead(sources[read], "the spec is read here")
		}
		if change != nil {
			trace.AddEvent(change, change.Field.String()+" is set here")
		}
		trace.AddAt(f, c.Instr, "all of the spec is sent here, with no resourceVersion")
		engine.Report(pass, f, c.Instr, finding.Finding{Level: finding.Warning, Trace: trace, Fix: rewrite.None("the patch is written by hand")},
			"this patch holds all of the spec and no resourceVersion, so if another writer has edited a field since the read, that is undone; send only the fields that change")
	}
}
