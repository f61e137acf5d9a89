package controller

import (
	"go/types"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// An Entry is a way in which the program comes to run a function.
type Entry uint8

// The entry points. With the zero value, the package does not show one.
const (
	Reconciler Entry = iota + 1 // a framework runs it for each change, and again after an error
	Worker                      // it takes keys from a work queue
	Timer                       // a timer, or a loop that waits, runs it again and again
	Request                     // it handles an HTTP request
	Runnable                    // a manager starts it
	Leader                      // it starts when a leader election is won
	Once                        // a sync.Once guards it
	Command                     // a user types it
	Main                        // main or init
)

// RunsOnce reports whether the program runs the code at most once.
func (e Entry) RunsOnce() bool { return e >= Runnable }

var entryNotes = map[Entry]string{
	Reconciler: "the reconciler runs again only when an event comes",
	Worker:     "the worker does not put the key back for this error",
	Timer:      "this runs the code again later",
	Request:    "this runs once for an HTTP request",
	Runnable:   "this is a Runnable, which is started once",
	Leader:     "this runs once, when the election is won",
	Once:       "this runs the code only once",
	Command:    "this command runs once",
	Main:       "this runs once",
}

// EntryOf says which entry point f is. A function that only has the signature of one is none if its package calls it.
func EntryOf(f *program.Func) Entry {
	obj := f.Object()
	switch {
	case slices.ContainsFunc(f.Calls(), func(c *program.Call) bool { return kube.TakesWork(c.Callee) }):
		return Worker
	case slices.ContainsFunc(f.Holders(), kube.HoldsLeaderCallback):
		return Leader
	case slices.ContainsFunc(f.Holders(), kube.HoldsCommand):
		return Command
	case slices.ContainsFunc(f.Uses(), func(c *program.Call) bool { return c.PassedTo() == nil && c.In.Top() != f }):
		return 0
	case obj != nil && kube.IsReconcile(obj), f.IR.Signature.Results().Len() == 2 && kube.IsReconcileResult(f.IR.Signature.Results().At(0).Type()):
		return Reconciler
	case slices.ContainsFunc(slices.Collect(f.IR.Signature.Params().Variables()), func(p *types.Var) bool { return kube.AnswersRequest(p.Type()) }):
		return Request
	case obj == nil:
		return 0
	case kube.IsRunnable(obj):
		return Runnable
	case obj.Signature().Recv() == nil && (obj.Name() == "init" || obj.Name() == "main" && obj.Pkg().Name() == "main"):
		return Main
	}
	return 0
}

// entryBy says which entry point a function becomes by being passed on.
func entryBy(passed *program.Call) Entry {
	switch runner := passed.PassedTo().Runner(); {
	case passed.AsRunnable():
		return Runnable
	case runner == kube.RunsOnce:
		return Once
	case runner == kube.Repeats:
		return Timer
	}
	return 0
}
