package admission

import (
	"cmp"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
)

// RequestKinds is a set of kinds of request.
type RequestKinds uint8

// The kinds of request.
const (
	Create   RequestKinds = 1 << iota
	Current               // an update from a client that is up to date
	Stale                 // an update whose resourceVersion is set, and is not that of the stored object
	Deleting              // an up-to-date update of an object that is being deleted
	other                 // a delete or a connect
	// malformed stands for every request that cannot be decoded or encoded. An error
	// that occurs only in this case is no check, whatever it is computed from.
	malformed

	updates    = Current | Stale | Deleting
	anyRequest = Create | updates | other | malformed
	wellFormed = anyRequest &^ malformed
)

// operations holds the requests of each value of a request's Operation.
var operations = map[string]RequestKinds{"CREATE": Create, "UPDATE": updates, "DELETE": other, "CONNECT": other}

// Has reports whether the two sets share a kind.
func (c RequestKinds) Has(requests RequestKinds) bool { return c&requests != 0 }

// When holds the requests in which a value can have each outcome.
type When struct {
	Unset  RequestKinds // false, nil or empty
	Set    RequestKinds // anything else, or a response that denies
	Allows RequestKinds // a response that allows
}

var (
	eitherWay = When{Unset: anyRequest, Set: anyRequest}
	alwaysSet = When{Set: anyRequest}
)

// setExactlyIn describes a test that tells the given requests from all others.
func setExactlyIn(requests RequestKinds) When {
	return When{Set: requests | malformed, Unset: anyRequest &^ requests}
}

func (w When) or(v When) When { return When{w.Unset | v.Unset, w.Set | v.Set, w.Allows | v.Allows} }

func (w When) within(requests RequestKinds) When {
	return When{w.Unset & requests, w.Set & requests, w.Allows & requests}
}

func (w When) negated() When { return When{Unset: w.Set | w.Allows, Set: w.Unset} }

// A Growth says whether a list is the result of appending an entry to another.
type Growth uint8

const (
	grownIfMissing Growth = iota + 1
	grownBlindly
)

// A Reason says what an error or a denial is due to. Of several, the first in this order counts.
type Reason uint8

const (
	ownCheck      Reason = iota // the conditions that lead to it
	invalidObject               // a helper's verdict on one object
	failedCall                  // a lookup, a write or other code that is out of sight; see also [gathersErrors]
)

// A Value is what is known of a value in the program, or of the memory that it points to.
type Value struct {
	Deps     Deps
	When     When
	Conflict bool // it is made from status 409, reason Conflict or a conflict error
	// OtherReason is set if its status has a reason such as Forbidden, which outranks the code 409.
	OtherReason bool
	Parsed      bool // it comes from a comparison of versions as numbers
	Reason      Reason
	Growth      Growth
	Echo        Inputs      // the parameter, a response or a bool, whose verdict it repeats
	Key         memory.Path // under which it was found in a context
}

func (v Value) isConflict() bool { return v.Conflict && !v.OtherReason }

// computed returns a value of which only the dependencies are known.
func computed(deps Deps) Value { return Value{Deps: deps, When: eitherWay} }

func (v Value) or(w Value) Value {
	reason := max(v.Reason, w.Reason)
	if v.When.Set.Has(wellFormed) {
		reason = min(reason, v.Reason)
	}
	if w.When.Set.Has(wellFormed) {
		reason = min(reason, w.Reason)
	}
	echo := v.Echo & w.Echo
	if v.When.within(wellFormed) == (When{}) || w.When.within(wellFormed) == (When{}) {
		echo = cmp.Or(v.Echo, w.Echo)
	}
	return Value{
		OtherReason: (v.OtherReason || w.OtherReason) && !v.isConflict() && !w.isConflict(), Echo: echo, Key: cmp.Or(v.Key, w.Key),
		Deps: v.Deps.or(w.Deps), When: v.When.or(w.When), Growth: max(v.Growth, w.Growth),
		Conflict: v.Conflict || w.Conflict, Parsed: v.Parsed || w.Parsed, Reason: reason,
	}
}

// absorb adds the outcomes and the dependencies of w to v, and reports whether any were new.
func (v *Value) absorb(w Value) bool {
	old := *v
	v.When, v.Conflict, v.Deps = v.When.or(w.When), v.Conflict || w.Conflict, v.Deps.or(Deps{Parts: w.Deps.Parts, Contents: w.Deps.Contents, Versions: w.Deps.Versions})
	return v.When != old.When || v.Conflict != old.Conflict || v.Deps.Parts != old.Deps.Parts ||
		!slices.Equal(v.Deps.Contents, old.Deps.Contents) || !slices.Equal(v.Deps.Versions, old.Deps.Versions)
}
