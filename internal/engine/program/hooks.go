package program

import (
	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// Hooks are what this package needs from those that build on it. Which function a call runs can
// depend on what memory holds, and that on the calls before it, so the two are worked out together.
type Hooks struct {
	// Scan goes through a top-level function and its closures in order, and so has their calls resolved.
	Scan func(top *Func)
	// Definition returns the one value that v is, or nil.
	Definition func(f *Func, v ir.Value) ir.Value
	// DeadBlocks says for each block whether constant conditions keep control from it.
	DeadBlocks func(*Func) []bool
	// Confirms reports whether a call with the signature of a client's method is what that says.
	Confirms func(c *Call, api kube.Call) bool
	// Summarise works out what a function means to its callers, and NewSummary makes room for such a fact.
	Summarise  func(*Func) Summary
	NewSummary func() Summary
}

// Confirms reports whether c does what the client's method or the function of a store that it looks like does.
func (p *Package) Confirms(c *Call, api kube.Call) bool { return p.hooks.Confirms(c, api) }

// A Summary is what a function does, as far as its callers can tell. It embeds a [Behaviour], and a part for each other package of the engine.
type Summary interface {
	analysis.Fact
	Control() *Behaviour
	// Overrides reports whether the body of a method with a client's signature shows what it really does.
	Overrides(kube.Call) bool
	// Portable returns a copy without what only the function's own package can use.
	Portable() Summary
}

// Behaviour is the part of a function's summary that is about control.
type Behaviour struct {
	Runs        kube.Runner // how it runs the function in its last parameter
	CallsBack   bool        // it runs a function value that is out of its sight
	FalseForNil bool        // it asks about an error, and says no if there is none
	// Bound is set in the fact of a field or variable that holds a method value.
	Bound bool
}

// Control returns b, for the summary that embeds it.
func (b *Behaviour) Control() *Behaviour { return b }
