package controller

import (
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A Filter says which events of a controller's own kind may be kept from its reconciler.
type Filter uint8

// The filters, from the one that passes most.
const (
	PassesAll     Filter = iota
	PassesDeletes        // updates may be filtered
	MayDropAny
)

// A Setup is what a chain of calls on controller-runtime's builder says about a controller.
type Setup struct {
	Reconciler  *types.TypeName
	Kind        *types.TypeName // of the object given to For
	For         *program.Call
	Filter      Filter
	WatchesMore bool // other kinds or channels may run the reconciler too

	builtBy *types.TypeName // whose method makes the calls
}

// Setups returns the controllers that a package builds outside tests.
func Setups(pkg *program.Package) []Setup {
	all := program.Memo[[]Setup](&pkg.Memos)
	if *all == nil {
		*all = []Setup{}
		pkg.Each(func(f *program.Func) {
			for _, c := range f.Calls() {
				if kube.BuilderStepOf(c.Callee) == kube.TakesReconciler && !pkg.InTestCode(c.Instr.Pos()) {
					*all = append(*all, setupOf(c))
				}
			}
		})
	}
	return *all
}

// setupOf reads all calls on the builder that complete is called on. Its methods return the builder itself.
func setupOf(complete *program.Call) Setup {
	f, reconciler := complete.In, program.Unwrap(complete.Args[1])
	if adapter := f.CallOf(reconciler); adapter != nil && kube.ReadsForReconciler(adapter.Callee) {
		reconciler = program.Unwrap(adapter.Args[1])
	}
	s := Setup{Reconciler: kube.Named(reconciler.Type()), builtBy: f.Receiver()}
	chain := program.Set[ir.Value]{List: []ir.Value{complete.Args[0]}}
	outOfSight := func() { s.Filter, s.WatchesMore = MayDropAny, true }
	for i := 0; i < len(chain.List); i++ {
		builder := chain.List[i]
		if phi, ok := builder.(*ir.Phi); ok {
			chain.Add(phi.Edges...)
		} else if c := f.CallOf(builder); c == nil || kube.BuilderStepOf(c.Callee) == 0 {
			outOfSight()
			continue
		} else if kube.BuilderStepOf(c.Callee) != kube.StartsController {
			chain.Add(c.Args[0])
			s.note(c)
		}
		for _, user := range *builder.Referrers() {
			_, isPhi := user.(*ir.Phi)
			switch c := f.CallOf(user); {
			case c == complete:
				// Build returns the controller, which can be given more watches.
				s.WatchesMore = s.WatchesMore || c.Signature().Results().Len() > 1
			case isPhi, c != nil && kube.BuilderStepOf(c.Callee) != 0 && c.Instr.Value() != nil:
				chain.Add(user.(ir.Value))
			default:
				outOfSight()
			}
		}
	}
	return s
}

func (s *Setup) note(c *program.Call) {
	switch kube.BuilderStepOf(c.Callee) {
	case kube.NamesOwnKind:
		if kind := program.Unwrap(c.Args[1]).Type(); kube.IsObject(kind) {
			s.Kind, s.For = kube.Named(kind), c
		}
		s.Filter = max(s.Filter, filterOf(c.In, c.Variadic()))
	case kube.FiltersAllWatches:
		s.Filter = max(s.Filter, filterOf(c.In, c.Args[1:]))
	case kube.WatchesOtherKind:
		s.WatchesMore = true
	}
}

func filterOf(f *program.Func, predicates []ir.Value) (filter Filter) {
	for _, predicate := range predicates {
		switch v := program.Unwrap(predicate); {
		case f.CallOf(v) != nil && kube.CombinesPredicates(f.CallOf(v).Callee):
			filter = max(filter, filterOf(f, f.CallOf(v).Variadic()))
		case kube.IsUpdatePredicate(v.Type()), kube.IsPredicateFuncs(v.Type()) && program.IsNil(program.FieldValue(v, kube.DeleteHandler)):
			filter = max(filter, PassesDeletes)
		default:
			return MayDropAny
		}
	}
	return filter
}

// SetupOf returns the controller whose reconciler has f as a method, if its package builds exactly one.
func SetupOf(f *program.Func) (Setup, bool) {
	own := slices.DeleteFunc(slices.Clone(Setups(f.Package)), func(s Setup) bool { return s.Reconciler == nil || s.Reconciler != f.Receiver() })
	if len(own) != 1 {
		return Setup{}, false
	}
	return own[0], true
}

// isWrapped reports whether the type of a method builds a controller around some other reconciler, which may run it and read its results.
func isWrapped(f *program.Func) bool {
	_, isDirect := SetupOf(f)
	return !isDirect && slices.ContainsFunc(Setups(f.Package), func(s Setup) bool { return s.builtBy == f.Receiver() && s.Reconciler != s.builtBy })
}
