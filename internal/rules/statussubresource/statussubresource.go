// Package statussubresource finds a status write on a kind that has no status subresource.
package statussubresource

import (
	"fmt"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/manifest"
	"github.com/ctrlvet/ctrlvet/internal/model/kinds"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// Rule is the statussubresource rule.
var Rule = &finding.Rule{
	Name:     "statussubresource",
	Requires: []*analysis.Analyzer{engine.Analyzer, kinds.Analyzer, manifest.Analyzer},
	Check:    engine.EachFunc(check),
}

func check(pass *finding.Pass, f *program.Func) {
	for _, obj := range object.Objects(f) {
		kind := pass.ResultOf[kinds.Analyzer].(kinds.Catalog).Of(obj.Type())
		if !kind.Own || kind.Status.Line != 0 {
			continue
		}
		for _, write := range object.Select(f, obj, func(e *object.Event) bool { return writesStatus(f, e) && !fallsBack(f, e) }) {
			trace, level, ok := lacksSubresource(f, obj, kind, pass.ResultOf[manifest.Analyzer].(*manifest.Set))
			if !ok {
				break
			}
			trace.AddEvent(write, "this writes to the status subresource")
			message := fmt.Sprintf("%s has no status subresource, so this write of its status fails with NotFound", kind.Name)
			if level == finding.Warning {
				message = fmt.Sprintf("if its CRD is generated from its markers, %s", message)
			}
			pass.Add(finding.Finding{
				At: program.SiteSyntax(write.Here()), Level: max(level, f.Package.Level(write.Instr.Pos())), Trace: trace,
				Message: message + "; add the subresource, with +kubebuilder:subresource:status, or write the whole object",
				Fix:     rewrite.None("only the author can choose, since with the subresource an Update no longer stores the status"),
			})
		}
	}
}

// writesStatus reports whether e is a status write that f is the first function to know the kind of.
func writesStatus(f *program.Func, e *object.Event) bool {
	setsStatus := func(change *object.Event) bool { return change.IsEdit() && change.Field.In(kube.Status) }
	c := f.CallOf(e.Instr)
	switch {
	case e.Unsure || c == nil:
		return false
	case e.API.Patches && e.Direct():
		return e.Kind == object.Escape && object.Beside(f, e, setsStatus)
	case e.Kind != object.Write || !e.API.Status || c.RunsClosure():
		return false
	case e.Direct():
		return c.API.Status
	case c.Target == nil:
		return false
	}
	// A helper for any kind may well leave out the status of those that have none to store.
	for param := range c.Target.Origin().Signature().Params().Variables() {
		if kube.IsObjectLike(param.Type()) && !kube.IsTypedObject(param.Type()) {
			return object.Any(f, e.Object, setsStatus)
		}
	}
	return false
}

// fallsBack reports whether the failure of a status write leads to a write of the whole object.
func fallsBack(f *program.Func, write *object.Event) bool {
	return slices.ContainsFunc(object.Events(f, write.Object), func(e *object.Event) bool {
		if !writesWhole(e) {
			return false
		}
		if e.Instr == write.Instr {
			return !write.Direct() // in the same helper
		}
		for cond := range paths.Conditions(e.Instr) {
			if test := f.CallOf(cond); test != nil && kube.ErrorUseOf(test.Callee) == kube.TestsOther && paths.Dominates(write.Instr, test.Instr) {
				return true
			}
		}
		return false
	})
}

func writesWhole(e *object.Event) bool {
	return e.Kind == object.Write && !e.API.Status && (e.API.Verb == kube.Update || e.API.Verb == kube.Patch)
}

// lacksSubresource weighs the kind's CRDs, or else its markers. A warning is for markers that may serve for deep copies alone.
func lacksSubresource(f *program.Func, obj memory.Location, kind kinds.Kind, manifests *manifest.Set) (trace object.Evidence, level finding.Level, ok bool) {
	if at, has, known := manifests.StatusSubresource(kind.Group, kind.Version, kind.Name); known {
		trace.Add(finding.SourcePos(at), "this version of the CRD has no status subresource")
		return trace, finding.Error, !has
	}
	// A project that has CRDs, and none for this kind, gets it from elsewhere.
	if kind.Marking == kinds.Unmarked || len(manifests.CRDs) > 0 || manifests.MightDefine(kind.Group, kind.Name) != nil || !kube.IsCustomResource(obj.Type()) {
		return nil, 0, false
	}
	trace.Add(kind.At, "the kind has kubebuilder markers, and none for a status subresource")
	if kind.Marking == kinds.Root {
		plain := statusSentWhole(f.Package, obj)
		if plain == nil {
			return trace, finding.Warning, true
		}
		trace.AddEvent(plain, "this stores its status with the whole object, as works only without the subresource")
	}
	return trace, finding.Error, true
}

// statusSentWhole returns a write of the package that relies on a kind's having no subresource, or nil.
func statusSentWhole(pkg *program.Package, like memory.Location) *object.Event {
	found := program.Memo[map[string]*object.Event](&pkg.Memos)
	if *found == nil {
		*found = map[string]*object.Event{}
		for _, f := range pkg.Funcs {
			for _, obj := range object.Objects(f) {
				changes := object.Select(f, obj, func(e *object.Event) bool { return e.IsEdit() && e.Field.In(kube.Status) })
				if len(changes) == 0 || kube.Named(obj.Type()) == nil || pkg.InTestCode(changes[0].Instr.Pos()) || object.Any(f, obj, func(e *object.Event) bool { return e.API.Status }) {
					continue
				}
				if writes := object.Next(f, changes, writesWhole, (*object.Event).IsRequest); len(writes) > 0 {
					(*found)[kube.Name(kube.Named(obj.Type()))] = writes[0]
				}
			}
		}
	}
	return (*found)[kube.Name(kube.Named(like.Type()))]
}
