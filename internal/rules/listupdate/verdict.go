package listupdate

import (
	"go/types"
	"regexp"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/kube"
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
