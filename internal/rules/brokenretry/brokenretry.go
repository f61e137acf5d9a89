// Package brokenretry finds conflict retries that cannot work.
package brokenretry

import (
	"go/token"
	"slices"

	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/errflow"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/model/controller"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// Rule is the brokenretry rule.
var Rule = &finding.Rule{Name: "brokenretry", Requires: []*analysis.Analyzer{engine.Analyzer}, Check: engine.EachFunc(check)}

// A retry is a call that runs its body again after a conflict, or a loop that does the same, with one of its writes.
type retry struct {
	call *program.Call // of a loop, the write
	body *program.Func // of a loop, the function around it
	loop *errflow.RetryLoop
	// parts holds what runs on each attempt: the body and any predicate.
	parts []*program.Func

	send    object.VersionedWrite
	write   *program.Call     // the call in the body that is the write, or leads to it
	written []memory.Location // the objects that it sends
}

// A fault is one way to break a retry, in words and steps.
type fault struct {
	what, advice string
	steps        []finding.Step
	silent       bool // the retry reports success without the change, so that nobody tries again
	fix          rewrite.Fixer
	defect       token.Pos // if it is not the write
}

// faults lists the ways. The first that a retry has is reported. One that is written by hand tests the error itself, and can have only the first.
var faults = []func(retry) *fault{retry.oldVersion, retry.oldBase, retry.resultOfRead, retry.hiddenConflict, retry.wrappedConflict, retry.wipedChange}

func check(pass *finding.Pass, f *program.Func) {
	for _, send := range object.VersionedWrites(f) {
		if loop := errflow.RetryLoopAround(send.Call); loop != nil && !send.Uses.Has(errflow.Retried) && isSameEachRound(send, loop) {
			retry{call: send.Call, body: f, parts: []*program.Func{f}, loop: loop}.check(pass, send)
		}
	}
	for _, c := range f.Calls() {
		if c.API.Verb == kube.Get {
			checkReadAfterConflict(pass, c)
		}
		runner, isPoll := c.Runner(), kube.EndsOnError(c.Callee)
		if !isPoll && runner != kube.RetriesConflicts && (runner != kube.RetriesChosen || !errflow.TestsConflict(f, c.Args[1]) || rejectsConflicts(f.Function(c.Args[1]))) {
			continue
		}
		r := retry{call: c, body: f.Function(c.Args[len(c.Args)-1])}
		if isPoll {
			r.body = conditionOf(c)
		}
		if r.body == nil {
			continue
		}
		r.parts = []*program.Func{r.body}
		if runner == kube.RetriesChosen && f.Function(c.Args[1]) != nil {
			r.parts = append(r.parts, f.Function(c.Args[1]))
		}
		for _, send := range object.VersionedWrites(r.body) {
			if !send.Uses.Has(errflow.Retried) && (!isPoll || pollsAgain(r.body, send.Call)) {
				r.check(pass, send)
			}
		}
	}
}

func (r retry) check(pass *finding.Pass, send object.VersionedWrite) {
	r.send, r.write = send, send.Call
	for _, e := range object.At(r.body, r.write.Instr) {
		if e.Kind == object.Write {
			r.written = memory.Union(r.written, e.Object)
		}
	}
	for _, find := range faults {
		if f := find(r); f != nil {
			pass.Add(r.grade(*f))
			return
		} else if r.isHandMade() {
			return
		}
	}
}

func (r retry) say(words string, operands ...any) string {
	return engine.Describe(r.body, r.write.Instr, words, operands...)
}

func (r retry) step(node ir.Node, note string) []finding.Step {
	return []finding.Step{{Pos: r.body.Package.PosOf(node.Pos()), Note: note}}
}

// attempt returns the steps from the start of the retry to its write.
func (r retry) attempt(writeNote string, between ...finding.Step) []finding.Step {
	start := r.step(r.call.Instr, "this runs the function again after a conflict")
	if loops := controller.LoopsAround(r.write); r.loop != nil && loops != nil {
		start = []finding.Step{{Pos: r.body.Package.PosOf(loops[len(loops)-1].Pos()), Note: "this loop goes round again after a conflict"}}
	}
	return slices.Concat(start, between, controller.WriteSteps(r.send, writeNote))
}

// contains reports whether a node is part of each attempt.
func (r retry) contains(node ir.Node) bool {
	if instr, ok := node.(ir.Instruction); ok && r.loop != nil {
		here, _, ok := paths.Meet(r.body, instr, r.write.Instr)
		return !ok || r.loop.Blocks[here.At.Block()]
	}
	return r.loop == nil && slices.ContainsFunc(r.parts, func(f *program.Func) bool { return f.Contains(node) })
}
