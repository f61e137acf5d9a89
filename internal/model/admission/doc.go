// Package admission finds the admission handlers of a package and says what each one does:
//
//   - Is it mutating, and which requests reach it? [Handler.Mutating], [Handler.Requests]
//   - Where does it deny a request, and because of what? [Handler.Checks]
//   - Where does it compare resource versions? [Handler.VersionTests]
//   - Where does it add a finalizer? [Handler.Injections]
//
// One pass over each function gives every value two things: the [Deps] that it is
// computed from, by data or by control, and the [RequestKinds] in which it is true, not
// nil or a denial. A branch on such a value narrows the requests that reach each of its sides.
// A [Summary] holds the same for a function's results and for the responses that it fills in,
// and crosses packages as a fact. A value also keeps its [Witnesses], the places that decoded
// and tested what it depends on, and traces are made from those.
package admission
