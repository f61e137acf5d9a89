// Package effect says what a piece of code may read, change and do, so that a fix can tell whether it may run
// twice, not at all, or at another time.
//
// The rest of the engine may miss a change. This package errs the other way: a call that it cannot
// see into may do anything, to all the memory that the function has let out of its hands. So it takes a callee from the
// type checker alone, and not from package program, which trusts that the implementations in sight are all there are.
//
//	labels := pod.Labels // labels and pod.Labels now share a map
//	labels["a"] = "b"    // so this changes pod
//	notify(pod.Name)     // and so may this, if notify is unknown and pod is a parameter
//
// One pass over a declaration lists its accesses and the assignments that make aliases. Those hold throughout
// the declaration, whatever the order of its statements. A [Set] is the accesses of some part of it.
//
// It takes three things on trust: DeepCopy and the accessors of an object's metadata do what their interfaces
// say, a String, Error or MarshalJSON method that a library calls changes nothing, and no other goroutine
// changes the function's memory while it runs.
package effect
