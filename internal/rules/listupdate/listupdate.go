// Package listupdate finds loops that update the items of a List without reading them again.
package listupdate

import (
	"go/ast"
	"slices"

	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/model/controller"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
	"github.com/ctrlvet/ctrlvet/internal/rules/listupdate/refetch"
)

// Rule is the listupdate rule.
var Rule = &finding.Rule{
	Name:      "listupdate",
	Requires:  []*analysis.Analyzer{engine.Analyzer},
	FactTypes: []analysis.Fact{new(openLoops)},
	Check:     func(pass *finding.Pass) { engine.Check(pass, func(pkg *program.Package) { check(pass, pkg) }) },
}

// A write is an update of listed items, with the ways that its conflict takes.
type write struct {
	site    *program.Call          // where to report it
	own     *object.VersionedWrite // as the function of the site sees it; nil if both the List and the loop are in another package
	loop    openLoop
	journey controller.Journey
}

func check(pass *finding.Pass, pkg *program.Package) {
	// One loop gives one finding.
	var loops program.Set[finding.SourcePos]
	writes := map[finding.SourcePos][]write{}
	add := func(loop finding.SourcePos, w write) {
		loops.Add(loop)
		writes[loop] = append(writes[loop], w)
	}
	pkg.Each(func(f *program.Func) {
		for _, send := range object.VersionedWrites(f) {
			if list := listOf(send); list == nil {
				checkReread(pass, send)
			} else if !send.Inherited && (!pkg.InTestCode(f.Syntax().Pos()) || pkg.InTestCode(send.Site.Instr.Pos())) {
				add(pkg.PosOf(loopOf(send.Site, list.Via).Pos()), follow(send, *list))
			}
		}
		for _, w := range importedWrites(pass, f) {
			add(w.loop.Update, w)
		}
	})
	for _, loop := range loops.List {
		w, course := worstOf(writes[loop])
		level, consequence := grade(w, course)
		if level = max(level, pkg.Level(w.site.Instr.Pos())); level < w.loop.Reported {
			report(pass, w, level, consequence, course.Steps)
		}
		if level = min(level, w.loop.Reported); level != finding.Error {
			export(pass, writes[loop], level)
		}
	}
}

// loopOf returns the outermost loop around a write that does not repeat the List. For a loop in another package it returns the call.
func loopOf(site, list *program.Call) ast.Node {
	for _, loop := range controller.LoopsAround(site) {
		if list.Instr.Pos() < loop.Pos() || loop.End() <= list.Instr.Pos() {
			return loop
		}
	}
	return program.SiteSyntax(site.Instr)
}

// listOf returns the List that a send writes the items of, or nil.
func listOf(send object.VersionedWrite) *memory.Provenance {
	if !send.Looped || send.API.Verb != kube.Update || slices.ContainsFunc(send.Versions, func(s memory.Provenance) bool { return s.Is(kube.Get) }) {
		return nil
	}
	for _, s := range send.Versions {
		// Flow does not tell the entries of a map[string]any apart, which may be the lists of several kinds.
		if s.Is(kube.List) && s.Read.Path.Has(memory.Entry) && (s.Read.Kind == send.Kind || s.Read.Kind == "" || send.Kind == "") {
			return &s
		}
	}
	return nil
}

func follow(send object.VersionedWrite, list memory.Provenance) write {
	w := write{site: send.Site, own: &send, loop: openLoop{
		List: list.Read.Pos, Update: send.Pos, Reported: unreported,
		Steps: slices.Concat(controller.ReadSteps(list, "the items are listed here"), controller.WriteSteps(send, "each item is updated here, with the version that was listed")),
	}}
	for _, own := range object.VersionedWrites(send.Site.In) {
		if own.Call == send.Site && own.Pos == send.Pos {
			w.own = &own
		}
	}
	w.journey = controller.Follow(send.Call, controller.Failure{Passage: send.Passage, Kind: controller.KindOf(send.Site)}, list.Via)
	return w
}

func report(pass *finding.Pass, w write, level finding.Level, consequence string, end []finding.Step) {
	c := w.site
	found := finding.Finding{Level: level, Trace: controller.Merge(w.loop.Steps, end), Fix: rewrite.None("the loop is in another package")}
	subject := "the update of an item at " + c.In.Where(w.loop.Update, c.Instr)
	if w.own != nil {
		found.Fix = refetch.Fix(*w.own)
		if subject = "updating " + c.ObjectName(); c.ObjectName() == "the object" || !isGivenTheItem(*w.own) {
			subject = "updating an item"
		}
	}
	engine.Report(pass, c.In, c.Instr, found, "%s conflicts if it changed since the List at %s, and %s; read it again and update it inside retry.RetryOnConflict",
		subject, w.loop.List, consequence)
}

// isGivenTheItem is false for a call to a helper that finds the item by itself, whatever other object it is given.
func isGivenTheItem(own object.VersionedWrite) bool {
	c := own.Call
	return slices.ContainsFunc(c.Operands(), func(v ir.Value) bool {
		return kube.IsObjectLike(v.Type()) && slices.ContainsFunc(memory.Versions(c.In, memory.Locations(c.In, v), c.Instr), func(s memory.Provenance) bool {
			return slices.ContainsFunc(own.Versions, func(written memory.Provenance) bool { return written.Location == s.Location })
		})
	})
}
