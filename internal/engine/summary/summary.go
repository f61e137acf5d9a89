// Package summary keeps what an analysis has worked out about each function, so that it looks at a body only once.
//
// Given
//
//	func a() { b(); b() }
//	func b() { a() }
//
// the question about a has the [Table] compute a, which asks twice about b. The first time computes b, and b's own
// question about a, which is under way, gets the answer for a recursive call. The second time finds b in the table.
//
// A summary reaches other packages as a fact, see [Export] and [Import].
package summary

import (
	"go/types"

	"golang.org/x/tools/go/analysis"
)

// A Table holds the summaries, of type S, of the functions of one package, which have keys of type K.
type Table[K comparable, S any] struct {
	compute   func(K) S
	recursive S
	known     map[K]S
}

// NewTable returns an empty table. recursive stands for a function while it is being computed.
func NewTable[K comparable, S any](compute func(K) S, recursive S) *Table[K, S] {
	return &Table[K, S]{compute, recursive, map[K]S{}}
}

// Of returns the summary of a function, and computes it if need be. After a panic in that, it stays the one for a recursive call.
func (t *Table[K, S]) Of(function K) S {
	s, known := t.known[function]
	if !known {
		t.known[function] = t.recursive
		s = t.compute(function)
		t.known[function] = s
	}
	return s
}

// Export hands the summary of obj to the packages that import its own, if they can name it.
func Export(pass *analysis.Pass, obj types.Object, fact analysis.Fact) {
	if obj.Exported() {
		pass.ExportObjectFact(obj, fact)
	}
}

// Import fills fact with what another package has exported for obj, which may be nil, and reports whether there is any.
// A driver may withdraw its facts when the analyzer of the pass returns.
func Import(pass *analysis.Pass, obj types.Object, fact analysis.Fact) bool {
	if fn, ok := obj.(*types.Func); obj == nil || ok && fn == nil {
		return false
	}
	return obj.Pkg() != nil && obj.Pkg() != pass.Pkg && obj.Exported() && pass.ImportObjectFact(obj, fact)
}
