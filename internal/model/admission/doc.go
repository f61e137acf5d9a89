// Package admission finds the admission handlers of a package and says what each one does:
//
//   - Is it mutating, and which requests reach it? [Handler.Mutating], [Handler.Requests]
//   - Where does it deny a request, and because of what? [Handler.Checks]
//   - Where does it compare resource versions? [Handler.VersionTests]
//   - Where does it add a finalizer? [Handler.Injections]
//   - Which other objects must exist? [Handler.Lookups]
//   - Where does it make a patch from a Go type? [Handler.RoundTrips]
//
// An abstract interpretation gives every [Value] two things: the [Deps] that it is computed from, by data or by
// control, and the [RequestKinds] for which it is true, not nil or a denial. A branch narrows the requests on each side.
//
//	decoder.Decode(req, w)                // w is the whole new object
//	decoder.DecodeRaw(req.OldObject, old) // old is the whole old one
//	if req.Operation == "CREATE" {        // true for Create alone
//		return patch(w)
//	}
//	if w.Spec.Size != old.Spec.Size {     // pairs the content of the two
//		return admission.Denied("no")     // a Check on both objects, which Stale reaches
//	}
//
// A [Summary] holds the same for a function's results and for the responses that it fills in or writes,
// and crosses packages as a fact. A value also keeps its [Witnesses], the places that decoded
// and tested what it depends on, and traces are made from those.
package admission
