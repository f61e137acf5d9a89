// Package maporder finds the order of a map, or of a cached list, that reaches an object which is updated.
package maporder

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/order"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// Rule is the maporder rule.
var Rule = &finding.Rule{
	Name: "maporder", Requires: []*analysis.Analyzer{engine.Analyzer, writes}, Check: check,
	Surveys: []*analysis.Analyzer{survey}, Join: join,
}

// writes finds the writes that send an order, the worst first.
var writes = &analysis.Analyzer{
	Name: "ctrlvetorder", Doc: "follow the order of maps through first-party code",
	Requires: []*analysis.Analyzer{engine.Analyzer}, FactTypes: []analysis.Fact{new(order.Summary)}, ResultType: reflect.TypeFor[[]order.Write](),
	Run: func(pass *analysis.Pass) (any, error) {
		var all []order.Write
		p := pass.ResultOf[engine.Analyzer].(*program.Package)
		p.Use(func() { all = order.Follow(pass, p) })
		// The server makes up a new object for a new name.
		all = slices.DeleteFunc(all, func(w order.Write) bool { return w.At.In(kube.ObjectName, kube.GenerateName) })
		slices.SortStableFunc(all, func(a, b order.Write) int { return cmp.Compare(grade(a), grade(b)) })
		return all, nil
	},
}

func check(pass *finding.Pass) {
	engine.Check(pass, func(p *program.Package) {
		var reported program.Set[*order.Origin]
		for _, w := range pass.ResultOf[writes].([]order.Write) {
			if at := w.Origin.Site(); w.Overwrites() && w.Origin.Claim == p.Types.Path() && reported.Add(w.Origin) {
				pass.Add(finding.Finding{
					At: siteOf(w.Origin), Level: max(grade(w), p.Level(at.Pos())), Message: message(w, p.PosOf(at.Pos())), Trace: trace(p, w), Fix: fixer(p, w.Origin),
				})
			}
		}
	})
}

// grade is the table under "Levels" in the rule's page.
func grade(w order.Write) finding.Level {
	if w.IsSeen() && rollsPods(w) && w.Origin.Source != order.ClientList {
		return finding.Error
	}
	return finding.Warning
}

// rollsPods reports whether the order is in a pod template. A helper for any kind shows that by its path alone.
func rollsPods(w order.Write) bool {
	const template = kube.Spec + ".Template."
	return kube.RollsPods(w.Kind) && w.At.In(kube.Spec+".Template") ||
		w.Kind == "" && w.At.In(template+"Spec.Containers", template+"Spec.InitContainers", template+"Spec.Volumes", template+kube.Metadata)
}

// message describes a write for a finding at the given place.
func message(w order.Write, here finding.SourcePos) string {
	source, advice := "this map", "range over its sorted keys"
	switch w.Origin.Source {
	case order.MapListing:
		source, advice = "these entries of a map", "sort them"
	case order.CachedList:
		source, advice = "this cached list", "sort its items"
	case order.ClientList:
		source, advice = "this list, if the client reads from a cache,", "sort its items"
	}
	if origin := w.Origin.Pos; origin.File != here.File || origin.Line != here.Line {
		source, advice = "the map at "+origin.From(here), "sort the result"
		if w.Origin.Source >= order.CachedList {
			source = "the list at " + origin.From(here) + ", if that comes from a cache,"
		}
	}
	harm := "change it with no change of input"
	if rollsPods(w) {
		harm = "restart its pods with no change of input"
	}
	write := "the write at " + w.Pos.From(here)
	if !w.IsSeen() {
		write = "any caller that updates the object with it"
	}
	return fmt.Sprintf("the order of %s differs from run to run and reaches %s, so %s can %s; %s", source, target(w), write, harm, advice)
}

// target names the field that shows the order.
func target(w order.Write) string {
	kind := cmp.Or(w.Kind, "object")
	if fields := memory.Path(strings.ReplaceAll(string(w.At), string(memory.Entry), "")).String(); fields != "" && !w.At.In(kube.Content) {
		return fmt.Sprintf("the %s's %s", kind, fields)
	}
	return "the " + kind
}

func trace(p *program.Package, w order.Write) (steps object.Evidence) {
	if site := p.PosOf(w.Origin.Site().Pos()); site != w.Origin.Pos {
		steps.Add(site, "this call leads to the order")
	}
	steps.Add(w.Origin.Pos, "the entries come in no fixed order here")
	if gathered := w.Gathered(); gathered != nil && gathered != w.Origin.Site() {
		steps.Add(p.PosOf(gathered.Pos()), "what this builds keeps that order")
	}
	if !w.IsSeen() {
		steps.Add(w.Pos, "the object is returned here")
		return steps
	}
	for via := w.Via; via != nil; via = via.Rest {
		steps.Add(via.Call, "this call leads to the write")
	}
	steps.Add(w.Pos, "it is written over the stored object here")
	return steps
}
