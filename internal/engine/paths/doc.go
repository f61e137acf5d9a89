// Package paths says in which order, and under which conditions, the instructions of a function run. In
//
//	changed := false
//	if w.Spec.Size != size {
//		w.Spec.Size, changed = size, true
//	}
//	if !changed {
//		return nil
//	}
//
// the store [Reaches] the return as far as the graph goes, and [Conditions] yields the comparison for it. But a path
// from the store has the [Facts] that changed is true, so [Across] refuses the edge to the return.
//
// [Search] is the one search of the graph, and [ZeroTest] the one decoder of a comparison with nil or zero.
package paths
