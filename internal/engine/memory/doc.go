// Package memory says which memory a value denotes, where its content came from, and what changes it. In
//
//	node, err := lister.Get(name)
//	fresh := node.DeepCopy()
//	labels := fresh.Labels
//	labels["zone"] = zone
//
// [Locations] of labels is the result of DeepCopy with the [Path] ":ObjectMeta.Labels*", and [Mutations] lists the
// store to one of its entries. [ProvenanceOf] follows that back to the lister's Get, with the [Sharing] Deep.
// Without the copy the sharing would be Same, and [Shared] would return that read.
package memory
