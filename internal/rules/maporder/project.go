package maporder

import (
	"go/ast"
	"reflect"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/order"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/project"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// A sighting is an order that leaves a package in an object, or is sent in one. The finding
// belongs to the package that builds the object, and only those that import it know what becomes of that.
type sighting struct {
	Write order.Write
	At    project.Span
	Here  finding.SourcePos
	Level finding.Level // the highest that its place allows
	IsOwn bool          // the origin is in the package
	Trace []finding.Step
}

var survey = &analysis.Analyzer{
	Name: "ctrlvetordersurvey", Doc: "note the objects that have the order of a map",
	Requires: []*analysis.Analyzer{engine.Analyzer, writes}, ResultType: reflect.TypeFor[[]sighting](),
	Run: func(pass *analysis.Pass) (any, error) {
		var all []sighting
		p := pass.ResultOf[engine.Analyzer].(*program.Package)
		for _, w := range pass.ResultOf[writes].([]order.Write) {
			if site := w.Origin.Site().Pos(); !p.InTestFile(site) && (w.IsSeen() || w.Origin.Claim == p.Types.Path()) {
				all = append(all, sighting{w.Portable(), project.SpanOf(p.Fset, siteOf(w.Origin)), p.PosOf(site), p.Level(site), isOwn(p, w.Origin), trace(p, w)})
			}
		}
		return all, nil
	},
}

func join(p *project.Project) (found []finding.Conclusion) {
	sent := map[finding.SourcePos][]sighting{} // by origin
	var built []sighting
	for _, pkg := range p.Packages {
		all := project.Noted[[]sighting](pkg, survey)
		for _, s := range all {
			isSettled := func(other sighting) bool { return other.At == s.At && other.Write.Overwrites() }
			if s.Write.IsSeen() {
				sent[s.Write.Origin.Pos] = append(sent[s.Write.Origin.Pos], s)
			} else if !slices.ContainsFunc(all, isSettled) && !slices.ContainsFunc(built, func(other sighting) bool { return other.At == s.At }) {
				built = append(built, s)
			}
		}
	}
	for _, s := range built {
		writes := sent[s.Write.Origin.Pos]
		if i := slices.IndexFunc(writes, func(w sighting) bool { return w.Write.Overwrites() && w.Write.At == s.Write.At }); i >= 0 {
			s.Write.Pos, s.Write.API = writes[i].Write.Pos, writes[i].Write.API
			s.Trace = append(s.Trace, writes[i].Trace[0], writes[i].Trace[len(writes[i].Trace)-1])
		} else if writes != nil {
			continue // the object is only created, or is updated for reasons of its own
		}
		c := finding.Conclusion{At: s.At, Level: max(grade(s.Write), s.Level), Message: message(s.Write, s.Here), Trace: s.Trace, NoFix: elsewhere}
		if s.IsOwn {
			c.NoFix, c.CodeFix = "", &finding.CodeFix{At: s.At, Fixer: func(w *rewrite.Rewriter, at ast.Node) (string, error) { return fix(w, at, s.Write.Origin.Source) }}
		}
		found = append(found, c)
	}
	return found
}
