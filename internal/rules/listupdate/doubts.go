package listupdate

import (
	"regexp"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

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
