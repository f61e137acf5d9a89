package admission

import (
	"go/ast"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// An exit is a return, seen as the answer to a request.
type exit struct {
	denies, accepts RequestKinds
	refusal         Value // the errors and responses that deny, with the branches that lead here
	merged          bool  // the refusal was decided elsewhere in the function
}

// exitAt returns the answer in the results of ret, or else in a response that the function was given.
func (e *evaluation) exitAt(ret *ir.Return) exit {
	x := e.exitByResults(ret)
	for _, a := range e.answered[ret] {
		if !a.Always {
			a.Verdict.When.Allows = anyRequest
		}
		x.weigh(a.Verdict)
	}
	return x
}

func (e *evaluation) exitByResults(ret *ir.Return) exit {
	r := e.reachOf(ret)
	x := exit{accepts: r.requests}
	// An error overrides the response that comes with it.
	for i, v := range slices.Backward(e.returned[ret]) {
		if t := ret.Results[i].Type(); kube.IsError(t) || kube.IsResponse(t) {
			x.merged = x.merged || x.accepts.Has(v.When.Set) && is.A[*ir.Phi](ret.Results[i])
			x.weigh(chosen(v, t, r))
		}
	}
	return x
}

// weigh lets a verdict decide on the requests that x still accepts.
func (x *exit) weigh(verdict Value) {
	if denies := x.accepts & verdict.When.Set; denies != 0 {
		x.denies, x.refusal = x.denies|denies, x.refusal.or(verdict)
	}
	x.accepts &= verdict.When.Unset | verdict.When.Allows
}

// refuses reports whether a block ends the function with an error or a denial.
func (e *evaluation) refuses(block *ir.BasicBlock) bool {
	x := e.exitAt(block.Control().(*ir.Return))
	return !x.accepts.Has(wellFormed)
}

// A Check is a place where a handler denies an update for what it holds or for who sent it.
type Check struct {
	At       ast.Node // the return, or else the call that writes the answer
	Requests RequestKinds
	// OnContent is set if it depends on what one of the objects holds, and OnBoth if it weighs one against the other.
	OnContent, OnBoth bool
	// OnNew is set if it depends on what the object holds that is known to be the new one.
	OnNew bool
	// Direct is set if that weighing is the last condition, and not one on the way there.
	Direct bool
	// OnLabels is set if it reads no more of the old object than labels and annotations.
	OnLabels bool
	// OnUser is set if it depends on who sent the request.
	OnUser bool
	// OnVersions is set if it denies because the versions differ, but not with 409.
	OnVersions bool
	// HasConflictCode is set if it answers 409 with a reason that makes clients take it for another error.
	HasConflictCode bool

	block   *ir.BasicBlock
	reasons Deps
}

func (h *Handler) findChecks() {
	e := h.eval
	for ret := range e.Returns() {
		x := e.exitAt(ret)
		syntax := ret.Source()
		if !is.A[*ast.ReturnStmt](syntax) {
			if syntax = nil; e.written != nil {
				syntax = e.written.Source()
			}
		}
		if syntax == nil || x.refusal.isConflict() || !x.denies.Has(updates&h.Requests) {
			continue
		}
		var last Deps
		for _, v := range e.returned[ret] {
			last = last.or(v.Deps)
		}
		for _, from := range ret.Block().Preds {
			last = last.or(e.values[from.Control().ID()].Deps)
		}
		all := x.refusal.Deps
		check := Check{
			At: syntax, HasConflictCode: x.refusal.Conflict, block: ret.Block(), Requests: x.denies & h.Requests, reasons: all,
			OnContent:  all.content()&(h.old|h.new) != 0,
			OnBoth:     all.Contents.has(h.old, h.new),
			OnNew:      all.content()&h.new != 0 && h.testOfNew(all) != nil,
			Direct:     all.Contents.has(h.old, h.new) && last.Contents.has(h.old, h.new) && !x.merged,
			OnLabels:   all.contentBesideLabels()&h.old == 0,
			OnUser:     all.inputs()&requester != 0,
			OnVersions: x.denies&updates == Stale && all.Versions.has(h.old, h.new),
		}
		if !h.hasArrived(ret) {
			h.earlyChecks = append(h.earlyChecks, check)
		} else if all.inputs()&(h.old|h.new|requester) != 0 && !(check.OnVersions && e.answersOutOfSight(ret)) {
			h.Checks = append(h.Checks, check)
		}
	}
	slices.SortFunc(h.Checks, func(a, b Check) int { return int(a.At.Pos() - b.At.Pos()) })
}

// Unguarded returns the checks of some kind that a stale update can reach.
func (h *Handler) Unguarded(match func(Check) bool) []Check {
	return slices.DeleteFunc(slices.Clone(h.Checks), func(c Check) bool { return !c.Requests.Has(Stale) || !match(c) })
}
