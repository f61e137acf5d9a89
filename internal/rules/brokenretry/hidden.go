package brokenretry

import (
	"go/types"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/engine/errflow"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

func (r retry) isHidden() bool {
	return r.send.Uses.Has(errflow.CauseLost) && !r.send.Uses.Has(errflow.Returned|errflow.Tested)
}

// resultOfRead finds a body that returns the error of a Get in the place of the write's conflict.
func (r retry) resultOfRead() *fault {
	read := r.returnedInstead(func(c *program.Call) bool { return c.API.Verb == kube.Get && paths.Reaches(r.write.Instr, c.Instr) })
	if read == nil {
		return nil
	}
	return &fault{
		what:   r.say("after a conflict on %s the retry is given the result of the read at %s, so it reports success with nothing written", r.write.ObjectName(), read),
		advice: "return the write's error after the read",
		steps:  append(r.attempt("this write can conflict"), r.step(read.Instr, "this read succeeds, and its nil is returned in place of the conflict")...),
		silent: true,
		fix:    rewrite.None("the read after the failure may be meant for the caller or for the next attempt"),
	}
}

// returnedInstead returns a call whose error the body returns after a conflict, if all such errors come from calls that fit.
func (r retry) returnedInstead(fits func(*program.Call) bool) (c *program.Call) {
	for _, returned := range errflow.ReturnedOnConflict(r.body, r.write) {
		if c = r.body.CallOf(returned.Root.Node); c == nil || !fits(c) {
			return nil
		}
	}
	return c
}

// hiddenConflict finds an error that reaches the retry in a form in which IsConflict cannot find it.
func (r retry) hiddenConflict() *fault {
	// A helper may read and write an object of its own, while the retry is there for another write.
	isSideWrite := r.write.API.Verb == 0 && !slices.ContainsFunc(r.send.Versions, func(s memory.Provenance) bool { return s.Via != r.write }) &&
		slices.ContainsFunc(object.VersionedWrites(r.body), func(other object.VersionedWrite) bool { return other.Uses.Has(errflow.Returned) })
	if !r.isHidden() || isSideWrite || slices.ContainsFunc(r.parts[1:], acceptsMore) {
		return nil
	}
	return &fault{
		what:   r.say("the retry cannot see a conflict of the write at %s, because the error is replaced or reduced to text on its way out", r.send.Pos),
		advice: "return it as it is, or wrap it with %w",
		steps:  append(r.attempt("this write can conflict"), finding.Step{Pos: r.send.CauseLostAt, Note: "IsConflict cannot find the conflict in the error that is returned here"}),
		fix:    r.fixer(attempt.wrap),
	}
}

// wrappedConflict finds a conflict that is always wrapped, if the project's IsConflict cannot see through that.
func (r retry) wrappedConflict() *fault {
	c := r.write
	if c.API.Verb == 0 || c.Args[0] == nil || len(r.parts) > 1 || r.send.Uses != errflow.Returned || !kube.MissesWrappedErrors(c.API, c.Callee, c.Args[0].Type()) {
		return nil
	}
	wrapper := r.returnedInstead(func(c *program.Call) bool { return kube.ErrorUseOf(c.Callee) == kube.Formats })
	if wrapper == nil {
		return nil
	}
	return &fault{
		what:   r.say("the retry cannot see a conflict of this write, because it is wrapped at %s and apimachinery before v0.19 does not unwrap errors", wrapper),
		advice: "return it as it is",
		steps:  append(r.attempt("this write can conflict"), r.step(wrapper.Instr, "this version of IsConflict cannot find the conflict in this error")...),
		fix:    rewrite.None("the error's added text may be needed, and can only go around the retry"),
	}
}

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
