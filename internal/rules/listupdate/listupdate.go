// Package listupdate finds loops that update the items of a List without reading them again.
package listupdate

import (
	"fmt"
	"slices"

	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/effect"
	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// Rule is the listupdate rule.
var Rule = &finding.Rule{
	Name:      "listupdate",
	Requires:  []*analysis.Analyzer{flow.Analyzer, effect.Analyzer},
	FactTypes: []analysis.Fact{new(leftToCaller)},
	Check:     func(pass *finding.Pass) { flow.Check(pass, func(pkg *flow.Package) { check(pass, pkg) }) },
}

// leftToCaller marks a function that returns the conflicts of such a loop and
// was taken to be retried, so a caller that does not retry it must say so.
type leftToCaller struct{}

func (*leftToCaller) AFact()         {}
func (*leftToCaller) String() string { return "left to caller" }

// A loop is one reported place with what its callers do about it.
type loop struct {
	send    flow.Send
	verdict verdict
	once    bool // the top of the chain is start-up code or a command
	alone   bool // see [isAlone]
	open    bool // see [mayRunAgain]
	settled bool // by the top of a call chain
}

func check(pass *finding.Pass, pkg *flow.Package) {
	loops, alsoRetried := map[*flow.Call]*loop{}, map[*flow.Call]bool{}
	pkg.Each(func(f *flow.Func) {
		if f.Parent != nil {
			return // a closure's sends are its function's too
		}
		for _, send := range f.Sends() {
			if listOf(send) == nil || pkg.InTestFile(f.Syntax().Pos()) && !pkg.InTestFile(send.Site.Instr.Pos()) {
				continue
			}
			// Only the top of a chain knows all that happens to the error. A recursive chain has no top.
			found := &loop{send, judge(f, send), isStartUp(f, send) || isCommand(f), isAlone(f, send), mayRunAgain(f, send), !f.Referenced}
			alsoRetried[send.Site] = alsoRetried[send.Site] || found.settled && found.verdict == handled
			if known := loops[send.Site]; known == nil || found.settled && (!known.settled || found.verdict.outweighs(known.verdict)) {
				loops[send.Site] = found
			}
			if obj := f.Object(); found.verdict == requeued && !send.Fate.Has(flow.Tested) && obj != nil && obj.Exported() {
				pass.ExportObjectFact(obj, new(leftToCaller))
			}
		}
	})
	pkg.Each(func(f *flow.Func) {
		for _, own := range f.Sends() {
			if l := loops[own.Call]; l != nil && l.verdict != handled && !own.Fate.Has(flow.Tested) && l.send.Place == own.Place && isOursToReport(pass, own, l.verdict) {
				add(pass, own, l, alsoRetried[own.Call])
			}
		}
	})
}

// listOf returns the List that a send writes the items of, or nil.
func listOf(send flow.Send) *flow.Origin {
	if !send.Looped || send.API.Verb != kube.Update || slices.ContainsFunc(send.Versions, func(s flow.Source) bool { return s.Is(kube.Get) }) {
		return nil
	}
	for _, s := range send.Versions {
		if s.Is(kube.List) && s.Origin.Path.Has(flow.Entry) {
			return s.Origin
		}
	}
	return nil
}

// isOursToReport is false for a call into another package that has both the List and the loop, and reported them.
func isOursToReport(pass *finding.Pass, own flow.Send, v verdict) bool {
	c := own.Call
	if c.Body != nil || !slices.ContainsFunc(own.Versions, func(s flow.Source) bool { return s.Is(kube.List) && s.Via == c }) {
		return true
	}
	return (v == runsOnce || v == dropped) && c.Target != nil && pass.ImportObjectFact(c.Target, new(leftToCaller))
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

func add(pass *finding.Pass, own flow.Send, l *loop, alsoRetried bool) {
	c := own.Call
	level := c.In.Package.Level(c.Instr.Pos())
	// A controller runs again when its objects change. There, only a function that itself lists, writes and lets the error go is worth a look.
	dropsIt := c.API.Verb != 0 && own.Fate == 0 && slices.ContainsFunc(own.Versions, func(s flow.Source) bool { return s.Is(kube.List) && s.Via.API.Verb != 0 })
	runsAgain := l.send.Reconciled || !l.once && !isOneOff(c.In) && c.In.Top().IR.Signature.Recv() != nil && isInController(c.In, l.send)
	if l.verdict == requeued || l.send.Calm || l.alone || alsoRetried && l.verdict != runsOnce || l.verdict == dropped && (l.open || runsAgain && !dropsIt) {
		level = finding.Strict
	}
	subject := c.ObjectName()
	if subject == "the object" || !isGivenTheItem(own) {
		subject = "an item"
	}
	pass.Add(finding.Finding{
		At: flow.SiteSyntax(c.Instr), Level: level, Fix: fix(pass, own),
		Message: fmt.Sprintf("updating %s conflicts if it changed since the List at %s, and %s; read it again and update it inside retry.RetryOnConflict",
			subject, c.In.Where(listOf(l.send).Place, c.Instr), consequences[l.verdict]),
	})
}
