// Package nilness says whether a map of an object can be nil where code stores into it, and why. In
//
//	if err := c.Get(ctx, key, w); err != nil {
//		return err
//	}
//	if w.Annotations["paused"] != "true" {
//		w.Annotations["seen"] = now
//	}
//
// a search goes back from the [Store] and ends at the Get, which is its [Cause]. Had the test been for equality,
// the search would have ended there with none, since a map with a key is not nil. So it does at unknown code.
//
// A search that gets to the start of its function goes on in the callers, by way of the [Summary].
package nilness
