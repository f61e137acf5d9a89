package listupdate

import (
	"go/types"
	"regexp"
	"slices"

	"github.com/ctrlvet/ctrlvet/analyzers/internal/flow"
	"github.com/ctrlvet/ctrlvet/analyzers/internal/kube"
)

// A verdict says what becomes of a conflict.
type verdict int

const (
	handled verdict = iota
	notRetried
	dropped
	requeued
	runsOnce
)

// outweighs settles between the callers of one loop. Code that also runs where
// it is requeued gets its work done in the end, unless a caller needs it at start-up.
func (v verdict) outweighs(other verdict) bool { return v > other }

var consequences = map[verdict]string{
	requeued:   "the rest of the list waits for the next run",
	notRetried: "nothing retries it",
	runsOnce:   "this code does not run again",
	dropped:    "the error is not passed on to a retry",
}

// judge says what becomes of a conflict, if nothing in the package calls f.
func judge(f *flow.Func, send flow.Send) verdict {
	obj := f.Object()
	switch {
	case send.Fate.Has(flow.Retried):
		return handled
	case send.Fate.Has(flow.Tested):
		return requeued // unless the loop itself tests, which check sees to, the rest of the list waits
	case !send.Fate.Has(flow.Returned | flow.Flattened | flow.Requeued | flow.Handed):
		return dropped
	case isStartUp(f, send):
		return runsOnce
	case send.Fate.Has(flow.Requeued) || send.Reconciled:
		return requeued
	case !imports(f, kube.IsCommandLibrary) && isKeptForLater(f), send.Fate.Has(flow.Handed) && isInController(f, send):
		return requeued
	case isCommand(f):
		return runsOnce
	case send.Fate.Has(flow.Handed) || isInController(f, send):
		return requeued
	case obj != nil && obj.Exported() && (obj.Signature().Recv() != nil || !isOneOff(f)):
		return requeued // its callers are out of sight, and are mostly controllers
	}
	return notRetried
}

func isStartUp(f *flow.Func, send flow.Send) bool {
	return send.Once || f.Object() != nil && kube.IsRunnable(f.Object()) && !send.Fate.Has(flow.Requeued)
}

// isAlone reports whether a conflict on a custom resource is unlikely and cheap. Either a command, and nothing that runs beside
// a manager's controllers, writes it straight after a clientset's List, which no cache makes old. Or a step of start-up, which
// mostly comes before the controllers, fails the process, and the restart runs it again.
func isAlone(f *flow.Func, send flow.Send) bool {
	failsStartUp := !send.Once && send.Fate.Has(flow.Returned|flow.Flattened) && isNamedForStartUp(f, send)
	return send.Custom && (failsStartUp || listOf(send).Call.Style == kube.Typed && isCommand(f) && !isStartUp(f, send))
}

// mayRunAgain reports whether a chain of calls starts at a function that code out of sight may well run again, such as
// a poll or a handler of requests: nothing in the chain says that it is start-up code or is done once.
func mayRunAgain(f *flow.Func, send flow.Send) bool {
	obj := f.Object()
	isEntry := obj == nil || obj.Exported() || obj.Signature().Recv() != nil || isKeptForLater(f)
	return isEntry && !isStartUp(f, send) && !imports(f, kube.IsCommandLibrary) && !isNamedForStartUp(f, send) && !isOneOff(f) && !isOneOff(send.Site.In)
}

var saysStartUp = regexp.MustCompile(`^[iI]nit(ial|[A-Z]|$)|(?i:bootstrap|startup|migrat|upgrade)`)

// isNamedForStartUp goes by the package, the top of the chain and the function with the loop.
func isNamedForStartUp(f *flow.Func, send flow.Send) bool {
	return slices.ContainsFunc([]string{f.Package.Types.Name(), f.Name(), send.Site.In.Top().Name()}, saysStartUp.MatchString)
}

// isKeptForLater reports whether a function that nothing calls is stored, as in a table of steps, for code out of sight to run.
func isKeptForLater(f *flow.Func) bool {
	return !f.Referenced && f.Package.Mentions(f.Object())
}

var saysOneOff = regexp.MustCompile(`(?i)migrat|upgrade|uninstall`)

// isOneOff reports whether the name of a function says that its work is done once.
func isOneOff(f *flow.Func) bool { return saysOneOff.MatchString(f.Top().Name()) }

func isCommand(f *flow.Func) bool {
	return imports(f, kube.IsCommandLibrary) || f.Package.Types.Name() == "main"
}

// isInController goes by the package, and by the List: only a controller has a cache to list from.
func isInController(f *flow.Func, send flow.Send) bool {
	return imports(f, kube.IsControllerLibrary) || controllerFolder.MatchString(f.Package.Folder()) || listOf(send).Call.Style == kube.Cache
}

var controllerFolder = regexp.MustCompile(`controller|reconcile`)

func imports(f *flow.Func, is func(path string) bool) bool {
	return slices.ContainsFunc(f.Package.Types.Imports(), func(p *types.Package) bool { return is(p.Path()) })
}
