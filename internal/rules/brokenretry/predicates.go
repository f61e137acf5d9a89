package brokenretry

import (
	"go/types"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// rejectsConflicts reports whether a predicate of OnError asks about conflicts in order not to retry them.
func rejectsConflicts(predicate *program.Func) bool {
	return predicate != nil && answersIf(predicate, paths.NonZero) == paths.Zero
}

// acceptsMore reports whether a predicate may retry a hidden conflict: it retries anything,
// or looks at the text of an error, at the members of an aggregate or for a sentinel.
func acceptsMore(predicate *program.Func) bool {
	return answersIf(predicate, paths.Zero) == paths.NonZero || slices.ContainsFunc(predicate.Calls(), func(c *program.Call) bool {
		return kube.PathOf(c.Callee) == "strings" || kube.PathOf(c.Callee) == "errors" || returnsErrors(c.Signature())
	})
}

func returnsErrors(sig *types.Signature) bool {
	if sig.Results().Len() != 1 {
		return false
	}
	list, ok := sig.Results().At(0).Type().Underlying().(*types.Slice)
	return ok && kube.IsError(list.Elem())
}

// answersIf returns what a predicate always returns after its test for a conflict had the given outcome.
func answersIf(predicate *program.Func, isConflict paths.Zeroness) paths.Zeroness {
	for _, c := range predicate.Calls() {
		if kube.ErrorUseOf(c.Callee) == kube.TestsConflict && c.Result(0) != nil {
			return paths.ReturnsIf(predicate, c, isConflict)
		}
	}
	return paths.Unknown
}
