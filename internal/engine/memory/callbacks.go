package memory

import (
	"go/types"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// What a function passes to its callback is summarised as if it were a further result:
//
//	func each(list *PodList, visit func(*Pod)) { for i := range list.Items { visit(&list.Items[i]) } }
//
// gives the first parameter of visit the location list.Items[]. An iterator counts as a list of what it yields.

// A Callback says that a function calls one of its parameters.
type Callback struct {
	Param  int
	Looped bool
}

// fedResult returns the index of the result that stands for the k'th argument of the callback in the j'th parameter.
func fedResult(j, k int) int { return -(j+1)<<16 - k }

// A CallbackRun is a call by which a function runs one of its parameters, or has a helper run it.
type CallbackRun struct {
	Param int
	Call  *program.Call
	Arg   int // the position of the parameter among the helper's Args, or -1
}

// CallbackRuns returns the calls, in f and its closures, that run a parameter of f.
func CallbackRuns(f *program.Func) (runs []CallbackRun) {
	for j, param := range f.IR.Params {
		if f.Parent != nil || !program.IsFunction(param) {
			continue
		}
		isParam := func(v ir.Value) bool { return v != nil && program.IsFunction(v) && Definition(f, v) == param }
		for _, member := range f.Group() {
			for _, c := range member.Calls() {
				if arg := slices.IndexFunc(c.Args, isParam); !c.Instr.Common().IsInvoke() && isParam(c.Instr.Common().Value) {
					runs = append(runs, CallbackRun{j, c, -1})
				} else if _, ok := CallbackOf(c, arg); ok {
					runs = append(runs, CallbackRun{j, c, arg})
				}
			}
		}
	}
	return runs
}

// CallbackOf says how c runs the function in its j'th argument, if it is known to.
func CallbackOf(c *program.Call, j int) (Callback, bool) {
	if c.Summary == nil || j < 0 {
		return Callback{j, true}, j >= 0 && (c.Effect.Feeds != 0 || runsIterator(c))
	}
	all := EffectsIn(c.Summary).Callbacks
	if i := slices.IndexFunc(all, func(known Callback) bool { return known.Param == j }); i >= 0 {
		return all[i], true
	}
	return Callback{}, false
}

// describeCallbacks describes what f passes to the functions that it is given.
func (d *describer) describeCallbacks() (callbacks []Callback) {
	for _, run := range CallbackRuns(d.f) {
		c := run.Call
		inner, _ := CallbackOf(c, run.Arg)
		if !slices.ContainsFunc(callbacks, func(known Callback) bool { return known.Param == run.Param }) {
			callbacks = append(callbacks, Callback{run.Param, paths.InLoop(c.In, c.Instr) || run.Arg >= 0 && inner.Looped})
		}
		for k, param := range slices.Collect(signatureOf(d.f.IR.Params[run.Param]).Params().Variables()) {
			if !carriesMemory(param.Type()) {
				continue
			}
			locs := fed(c, run.Arg, k)
			if run.Arg < 0 {
				locs = Locations(d.f, c.Args[k])
			}
			d.describe(Transfer{To: SummaryLocation{Kind: InResult, Index: fedResult(run.Param, k)}, Sharing: sharingOf(param.Type())}, locs, c.Instr)
		}
	}
	return callbacks
}

// fed returns the locations that c passes to the k'th parameter of the function in its j'th argument.
func fed(c *program.Call, j, k int) []Location {
	if _, ok := CallbackOf(c, j); !ok {
		return nil
	}
	f, sig := c.In, signatureOf(c.Args[j])
	switch {
	case sig == nil || k >= sig.Params().Len() || !carriesMemory(sig.Params().At(k).Type()):
		return nil
	case c.Summary != nil || c.Effect.Feeds == kube.AStoredItem:
		return resultOf(f, c, fedResult(j, k))
	case k != itemOf(sig):
		return nil
	case c.Effect.Feeds == kube.AnItem:
		return Follow(f, Locations(f, c.Args[0]), itemPath, c.Instr)
	case c.Effect.Feeds == kube.AnEntry:
		return entriesOf(c, c.Args[0], sig.Params().At(k).Type())
	}
	return entriesOf(c, c.Instr.Common().Value, sig.Params().At(k).Type())
}

const itemPath = ".Items" + Deref + Entry

func entriesOf(c *program.Call, list ir.Value, entry types.Type) []Location {
	if program.IsReference(entry) {
		return Follow(c.In, Locations(c.In, list), Entry+Deref, c.Instr)
	}
	return Extend(Locations(c.In, list), Entry)
}

// recordParameters ties the parameters of a closure to what the one call that is given it passes.
func recordParameters(f *program.Func) {
	c := f.CallOf(f.Site.At)
	if c == nil || f.Site.Later {
		return
	}
	j := slices.IndexFunc(c.Args, func(arg ir.Value) bool { return arg != nil && f.Package.Literal(arg) == f })
	for k, param := range f.IR.Params {
		if fed(c, j, k) != nil {
			record(f, []Location{RootOf(param, 0)}, Assignment{
				at: c.Instr, Sharing: sharingOf(param.Type()), Sources: func() []Location { return fed(c, j, k) }, replaces: true, onEntry: true,
			})
		}
	}
}

// recordYield makes what a literal iterator yields an entry of it.
func recordYield(f *program.Func, c *program.Call) {
	yield, ok := Definition(f, c.Instr.Common().Value).(*ir.Parameter)
	if !ok || !isIterator(yield.Parent().Signature) || yield.Parent().Parent() == nil {
		return
	}
	for instr := range f.Owner(yield).Parent.Instructions() {
		if made, ok := instr.(*ir.MakeClosure); ok && made.Fn == ir.Value(yield.Parent()) && itemOf(c.Signature()) >= 0 {
			recordValue(f, []Location{RootOf(made, 0).Plus(Entry)}, c.Args[itemOf(c.Signature())], c.Instr)
		}
	}
}

func runsIterator(c *program.Call) bool { return c.IsDynamic() && isIterator(c.Signature()) }

func isIterator(sig *types.Signature) bool {
	if sig.Params().Len() != 1 || sig.Results().Len() != 0 {
		return false
	}
	yield, ok := sig.Params().At(0).Type().Underlying().(*types.Signature)
	return ok && yield.Results().Len() == 1 && types.Identical(yield.Results().At(0).Type(), types.Typ[types.Bool])
}

// itemOf returns the parameter of a callback that gets the item, as opposed to its index, its key or an error. It is -1 if there is none.
func itemOf(sig *types.Signature) int {
	k := sig.Params().Len() - 1
	for k >= 0 && !carriesMemory(sig.Params().At(k).Type()) {
		k--
	}
	return k
}

func signatureOf(v ir.Value) *types.Signature {
	sig, _ := program.Unwrap(v).Type().Underlying().(*types.Signature)
	return sig
}

func carriesMemory(t types.Type) bool { return !program.IsBasic(t) && !kube.IsError(t) }

// sharingOf says what a value of type t has in common with the place that it denotes.
func sharingOf(t types.Type) Sharing {
	if program.IsReference(t) {
		return Same
	}
	return Shallow
}
