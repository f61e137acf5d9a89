// Package webhookconfig finds a webhook whose configuration does not match its code.
package webhookconfig

import (
	"fmt"
	"go/ast"
	"go/token"
	"path/filepath"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/manifest"
	"github.com/ctrlvet/ctrlvet/internal/model/serving"
	"github.com/ctrlvet/ctrlvet/internal/project"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// Rule is the webhookconfig rule.
var Rule = &finding.Rule{
	Name:     "webhookconfig",
	Requires: []*analysis.Analyzer{serving.Analyzer, manifest.Analyzer}, Check: check,
	Surveys: []*analysis.Analyzer{serving.Analyzer}, Join: join,
}

// check judges the paths that a package has both a marker and a handler for.
func check(pass *finding.Pass) {
	survey, manifests := pass.ResultOf[serving.Analyzer].(serving.Survey), pass.ResultOf[manifest.Analyzer].(*manifest.Set)
	for _, route := range localRoutes(survey, manifests) {
		at := commentAt(pass, route.Hooks[0].Marker.At)
		for i, c := range mismatches(route, survey, manifests) {
			found := finding.Finding{At: at, Level: c.Level, Message: c.Message, Trace: c.Trace, CommentFix: c.CommentFix, Defect: at.Pos() + token.Pos(i)}
			if c.CommentFix == nil {
				found.Fix = rewrite.None(c.NoFix)
			}
			pass.Add(found)
		}
	}
}

func commentAt(pass *finding.Pass, at project.Span) *ast.Comment {
	for _, file := range pass.Files {
		for _, group := range file.Comments {
			if i := slices.IndexFunc(group.List, func(c *ast.Comment) bool { return project.SpanOf(pass.Fset, c) == at }); i >= 0 {
				return group.List[i]
			}
		}
	}
	return nil
}

func localRoutes(s serving.Survey, manifests *manifest.Set) []*serving.Route {
	if len(s.Hooks) == 0 {
		return nil
	}
	return slices.DeleteFunc(serving.Routes(s, manifests), func(r *serving.Route) bool { return r.Hooks[0].Marker == nil || len(r.Served()) == 0 })
}

// join judges all other paths. Only a whole project shows that nothing serves one.
func join(p *project.Project) (found []finding.Conclusion) {
	checked := map[string]bool{}
	for _, pkg := range p.Packages {
		for _, route := range localRoutes(project.Noted[serving.Survey](pkg, serving.Analyzer), nil) {
			checked[route.Path] = true
		}
	}
	whole := serving.Whole(p)
	for _, route := range serving.Routes(whole, p.Manifests) {
		switch {
		case checked[route.Path]:
		case len(route.Served()) > 0:
			found = append(found, mismatches(route, whole, p.Manifests)...)
		case !whole.MayServe(route.Path):
			found = append(found, unserved{route, whole, p}.conclude()...)
		}
	}
	return found
}

// mismatches compares the hooks of a path with its handler. Markers and manifests add up, so a fault is one that all hooks share.
func mismatches(route *serving.Route, survey serving.Survey, manifests *manifest.Set) (found []finding.Conclusion) {
	served, hook := route.Served(), route.Hooks[0]
	template := manifests.MightConfigure(route.Path)
	if len(served) > 1 || hook.Marker == nil && template != nil {
		return nil
	}
	p := pair{route, hook, served[0], survey, manifests}
	for _, f := range slices.Concat(p.wrongTarget(), p.validatingDefaulter(), p.podUpdate(), p.omittedOperations(), p.sideEffects()) {
		if template != nil && !route.InManifest() && f.Level == finding.Error {
			f.Level, f.Message = finding.Warning, fmt.Sprintf("unless %s sets this right, %s", filepath.Base(template.File), f.Message)
		}
		found = append(found, f.conclude(route, served[0]))
	}
	return found
}
