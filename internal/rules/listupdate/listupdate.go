// Package listupdate finds loops that update the items of a List without reading them again.
package listupdate

import (
	"fmt"
	"slices"

	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/model/controller"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
	"github.com/ctrlvet/ctrlvet/internal/rules/listupdate/refetch"
)

// Rule is the listupdate rule.
var Rule = &finding.Rule{
	Name:      "listupdate",
	Requires:  []*analysis.Analyzer{flow.Analyzer},
	FactTypes: []analysis.Fact{new(openLoops)},
	Check:     func(pass *finding.Pass) { flow.Check(pass, func(pkg *flow.Package) { check(pass, pkg) }) },
}

const advice = "read it again and update it inside retry.RetryOnConflict"

// A write is an update of listed items, with the ways that its conflict takes.
type write struct {
	site    *flow.Call // where to report it
	own     *flow.Send // as the function of the site sees it; nil if both the List and the loop are in another package
	loop    openLoop
	journey controller.Journey
}

func check(pass *finding.Pass, pkg *flow.Package) {
	var loops groups
	pkg.Each(func(f *flow.Func) {
		for _, send := range f.Sends() {
			if list := listOf(send); list == nil {
				checkReread(pass, send)
			} else if !send.Inherited && (!pkg.InTestCode(f.Syntax().Pos()) || pkg.InTestCode(send.Site.Instr.Pos())) {
				loops.add(pkg.PosOf(loopOf(send.Site, list.Via).Pos()), follow(send, *list))
			}
		}
		for _, w := range importedWrites(pass, f) {
			loops.add(w.loop.Update, w)
		}
	})
	exported := exports{}
	for _, writes := range loops.all {
		w, course := worstOf(writes)
		if g, ok := grades[course.Outcome]; ok {
			if level := max(g.level, pkg.Level(w.site.Instr.Pos())); level < w.loop.Reported {
				report(pass, w, level, g.consequence, course.Steps)
				w.loop.Reported = level
			}
		}
		exported.add(writes, w.loop.Reported)
	}
	exported.publish(pass)
}

// listOf returns the List that a send writes the items of, or nil.
func listOf(send flow.Send) *flow.Source {
	if !send.Looped || send.API.Verb != kube.Update || slices.ContainsFunc(send.Versions, func(s flow.Source) bool { return s.Is(kube.Get) }) {
		return nil
	}
	for _, s := range send.Versions {
		// Flow does not tell the entries of a map[string]any apart, which may be the lists of several kinds.
		if s.Is(kube.List) && s.Origin.Path.Has(flow.Entry) && (s.Origin.Kind == send.Kind || s.Origin.Kind == "" || send.Kind == "") {
			return &s
		}
	}
	return nil
}

func follow(send flow.Send, list flow.Source) write {
	w := write{site: send.Site, own: &send, loop: openLoop{
		List: list.Origin.Place, Update: send.Place, Reported: unreported,
		Steps: slices.Concat(controller.ReadSteps(list, "the items are listed here"), controller.WriteSteps(send, "each item is updated here, with the version that was listed")),
	}}
	for _, own := range send.Site.In.Sends() {
		if own.Call == send.Site && own.Place == send.Place {
			w.own = &own
		}
	}
	w.journey = controller.Follow(send.Call, controller.Failure{Passage: send.Passage, Kind: controller.KindOf(send.Site)}, list.Via)
	return w
}

func report(pass *finding.Pass, w write, level finding.Level, consequence string, end []finding.Step) {
	c := w.site
	found := finding.Finding{At: flow.SiteSyntax(c.Instr), Level: level, Trace: controller.Merge(w.loop.Steps, end), Fix: rewrite.None("the loop is in another package")}
	subject := "the update of an item at " + c.In.Where(w.loop.Update, c.Instr)
	if w.own != nil {
		own := *w.own
		found.Fix = refetch.Fix(own)
		if subject = "updating " + c.ObjectName(); c.ObjectName() == "the object" || !isGivenTheItem(own) {
			subject = "updating an item"
		}
	}
	found.Message = fmt.Sprintf("%s conflicts if it changed since the List at %s, and %s; %s", subject, c.In.Where(w.loop.List, c.Instr), consequence, advice)
	pass.Add(found)
}

// isGivenTheItem is false for a call to a helper that finds the item by itself, whatever other object it is given.
func isGivenTheItem(own flow.Send) bool {
	c := own.Call
	return slices.ContainsFunc(c.Operands(), func(v ir.Value) bool {
		return kube.IsObjectLike(v.Type()) && slices.ContainsFunc(c.In.Versions(c.In.Refs(v), c.Instr), func(s flow.Source) bool {
			return slices.ContainsFunc(own.Versions, func(written flow.Source) bool { return written.Ref == s.Ref })
		})
	})
}
