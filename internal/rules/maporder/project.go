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
	write order.Write
	at    project.Span
	here  finding.SourcePos
	level finding.Level // the highest that its place allows
	isOwn bool          // the origin is in the package
	trace []finding.Step
}

var survey = &analysis.Analyzer{
	Name: "ctrlvetordersurvey", Doc: "note the objects that have the order of a map",
	Requires: []*analysis.Analyzer{engine.Analyzer, writes}, ResultType: reflect.TypeFor[[]sighting](),
	Run: func(pass *analysis.Pass) (any, error) {
		var all []sighting
		p := pass.ResultOf[engine.Analyzer].(*program.Package)
		for _, w := range pass.ResultOf[writes].([]order.Write) {
			if site := w.Origin.Site().Pos(); !p.InTestFile(site) && (w.IsSeen() || w.Origin.Claim == p.Types.Path()) {
				all = append(all, sighting{w.Portable(), project.SpanOf(p.Fset, siteOf(p, w.Origin)), p.PosOf(site), p.Level(site), isOwn(p, w.Origin), trace(p, w)})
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
			isSettled := func(other sighting) bool { return other.at == s.at && other.write.Overwrites() }
			if s.write.IsSeen() {
				sent[s.write.Origin.Pos] = append(sent[s.write.Origin.Pos], s)
			} else if !slices.ContainsFunc(all, isSettled) && !slices.ContainsFunc(built, func(other sighting) bool { return other.at == s.at }) {
				built = append(built, s)
			}
		}
	}
	for _, s := range built {
		writes := sent[s.write.Origin.Pos]
		if i := slices.IndexFunc(writes, func(w sighting) bool { return w.write.Overwrites() && w.write.At == s.write.At }); i >= 0 {
			s.write.Pos, s.write.API = writes[i].write.Pos, writes[i].write.API
			s.trace = append(s.trace, writes[i].trace[0], writes[i].trace[len(writes[i].trace)-1])
		} else if writes != nil {
			continue // the object is only created, or is updated for reasons of its own
		}
		c := finding.Conclusion{At: s.at, Level: max(grade(s.write), s.level), Message: message(s.write, s.here), Trace: s.trace, NoFix: elsewhere}
		if s.isOwn {
			c.NoFix, c.CodeFix = "", &finding.CodeFix{At: s.at, Fixer: func(w *rewrite.Rewriter, at ast.Node) (string, error) { return fix(w, at, s.write.Origin.Source) }}
		}
		found = append(found, c)
	}
	return found
}
