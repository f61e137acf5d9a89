// Package object says what happens to a Kubernetes object, and in which order. In
//
//	markReady(w) // sets w.Status.Ready
//	if err := c.Update(ctx, w); err != nil {
//		return err
//	}
//	return c.Status().Update(ctx, w)
//
// w is one of the [Objects], and its [Events] are a [Change] and two of the kind [Write]. The change comes from the
// summary of markReady, which holds an [EventGraph] for its parameter. [Next] goes from the change to the first
// write, and [Leading] goes back. Unknown code that is given w is an [Escape], and so is what
// only some of the implementations behind an interface do.
//
// [VersionedWrites] says which read the version of each write comes from, and [Evidence] turns events into a trace.
package object
