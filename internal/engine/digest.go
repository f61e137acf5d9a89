package engine

import (
	"go/types"
	"reflect"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/engine/summary"
)

// Digests holds a summary of each function that only one rule needs. The rule lists the type D among its facts.
// D points to a struct, whose zero value stands for a function that does nothing of interest, or is out of sight.
type Digests[D analysis.Fact] struct {
	pass  *analysis.Pass
	table *summary.Table[*program.Func, D]
}

// NewDigests returns digests that are computed when they are first asked for.
func NewDigests[D analysis.Fact](pass *analysis.Pass, compute func(*program.Func) D) *Digests[D] {
	return &Digests[D]{pass, summary.NewTable(compute, blank[D]())}
}

func blank[D analysis.Fact]() D { return reflect.New(reflect.TypeFor[D]().Elem()).Interface().(D) }

// Of returns the digest of a function of this package.
func (d *Digests[D]) Of(f *program.Func) D {
	if !f.IsChecked() {
		return blank[D]()
	}
	return d.table.Of(f)
}

// OfCall returns the digest of the function that a call runs.
func (d *Digests[D]) OfCall(c *program.Call) D {
	switch {
	case c.Body != nil:
		return d.Of(c.Body)
	case c.Target != nil:
		return d.Imported(c.Target)
	}
	return d.Imported(c.Callee)
}

// Imported returns the digest of a function of another package.
func (d *Digests[D]) Imported(fn types.Object) D {
	digest := blank[D]()
	summary.Import(d.pass, fn, digest)
	return digest
}

// Export hands on the digests of the functions that other packages can call.
func (d *Digests[D]) Export(pkg *program.Package) {
	pkg.Each(func(f *program.Func) {
		for _, name := range f.Exports() {
			if digest := d.Of(f); !reflect.ValueOf(digest).Elem().IsZero() {
				summary.Export(d.pass, name, digest)
			}
		}
	})
}
