package memory

import (
	"slices"
	"strings"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// stepsPerLocation is what a location in a set costs, compared with looking at an instruction.
const stepsPerLocation = 8

// Locations returns the memory that v may denote. It sees through variables, closures,
// containers and helpers, but not into the fields of a Kubernetes object: what is
// reached through an object counts as part of it. [ProvenanceOf] goes further.
func Locations(f *program.Func, v ir.Value) []Location {
	if v == nil {
		return nil
	}
	locs, known := modelOf(f).locations[v]
	if !known {
		modelOf(f).locations[v] = nil // a cycle adds nothing
		locs = slices.Clip(denote(f, v))
		modelOf(f).locations[v] = locs
		f.Spend(stepsPerLocation * len(locs))
	}
	return locs
}

func denote(f *program.Func, v ir.Value) []Location {
	switch v := v.(type) {
	case ir.Constant:
		return nil
	case *ir.FreeVar:
		closure := f.Owner(v)
		if i := slices.Index(closure.IR.FreeVars, v); i < len(closure.Site.Bindings) {
			return Locations(f, closure.Site.Bindings[i])
		}
	case *ir.MakeInterface, *ir.ChangeInterface, *ir.ChangeType: // not Convert, which copies a string's bytes
		return Locations(f, *v.Operands(nil)[0])
	case *ir.TypeAssert:
		return Locations(f, v.X)
	case *ir.Slice:
		return Locations(f, v.X)
	case *ir.Phi:
		return merge(f, v)
	case *ir.FieldAddr:
		return Extend(Locations(f, v.X), FieldStep(v.X.Type(), v.Field))
	case *ir.IndexAddr:
		return Extend(Locations(f, v.X), Entry)
	case *ir.Load:
		return readFrom(f, v, v.X, "")
	case *ir.Field:
		return readFrom(f, v, v.X, FieldStep(v.X.Type(), v.Field))
	case *ir.Index:
		return readFrom(f, v, v.X, Entry)
	case *ir.MapLookup:
		return readFrom(f, v, v.X, Entry)
	case *ir.Call:
		return resultOf(f, f.CallOf(v), 0)
	case *ir.Extract:
		return component(f, v)
	}
	return []Location{RootOf(v, 0)}
}

func component(f *program.Func, v *ir.Extract) []Location {
	const mapValue = 2 // Next yields ok, the key and the value
	switch tuple := v.Tuple.(type) {
	case *ir.Call:
		return resultOf(f, f.CallOf(tuple), v.Index)
	case *ir.TypeAssert:
		if v.Index == 0 {
			return Locations(f, tuple.X)
		}
	case *ir.TypeSwitch:
		if v.Index > 0 {
			return Locations(f, tuple.Tag)
		}
	case *ir.MapLookup:
		if v.Index == 0 {
			return readFrom(f, v, tuple.X, Entry)
		}
	case *ir.Next:
		if v.Index == mapValue {
			return readFrom(f, v, tuple.Iter.(*ir.Range).X, Entry)
		}
	}
	return []Location{RootOf(v, 0)}
}

// merge collects the leaves of a web of phis.
func merge(f *program.Func, phi *ir.Phi) []Location {
	var locs program.Set[Location]
	web := program.Set[*ir.Phi]{List: []*ir.Phi{phi}}
	for i := 0; i < len(web.List) && f.Spend(1); i++ {
		block := web.List[i].Block()
		for j, edge := range web.List[i].Edges {
			if paths.IsNilAcross(f, edge, block.Preds[j], block) {
				continue
			}
			if inner, ok := edge.(*ir.Phi); !ok || modelOf(f).locations[inner] != nil {
				locs.Add(Locations(f, edge)...)
			} else {
				web.Add(inner)
			}
		}
	}
	return locs.List
}

// readFrom returns what the value v denotes, which was read one step away from the locations of base.
func readFrom(f *program.Func, v, base ir.Value, step Path) []Location {
	if program.IsReference(v.Type()) {
		step += Deref
	}
	return Follow(f, Locations(f, base), step, v.(ir.Instruction))
}

// Follow returns the locations that path leads to from locs, when at runs.
func Follow(f *program.Func, locs []Location, path Path, at ir.Instruction) []Location {
	for {
		head, rest, derefs := strings.Cut(string(path), string(Deref))
		locs, path = Extend(locs, Path(head)), Path(rest)
		if !derefs {
			return locs
		}
		var pointees program.Set[Location]
		for _, r := range locs {
			if found := pointeesOf(f, r, at); f.Spend(stepsPerLocation * len(found)) {
				pointees.Add(found...)
			}
		}
		locs = pointees.List
	}
}

// A moment is a location at a point of the program.
type moment struct {
	location Location
	at       ir.Instruction
}

// pointeesOf returns where the pointer, map, slice or interface stored at holder points.
func pointeesOf(f *program.Func, holder Location, at ir.Instruction) []Location {
	target := holder.Plus(Deref)
	if _, _, inObject := holder.Split(); inObject || len(AssignmentsInto(f, holder.Root)) == 0 {
		return []Location{target}
	}
	key := moment{holder, at}
	if known, ok := modelOf(f).pointees[key]; ok {
		return known
	}
	var locs program.Set[Location]
	modelOf(f).pointees[key] = nil
	assignments, overwritten := reaching(f, target, at, false)
	for _, a := range assignments {
		if a.Sharing == Deep || a.Read != nil || a.fresh {
			locs.Add(target)
		} else {
			locs.Add(Follow(f, a.Sources(), target.Path[len(a.To.Path):], a.at)...)
		}
	}
	if !overwritten && (len(assignments) == 0 || !startsEmpty(f, holder.Root)) {
		locs.Add(target)
	}
	modelOf(f).pointees[key] = locs.List
	return locs.List
}

// startsEmpty reports whether root holds nothing but what assignments put there.
func startsEmpty(f *program.Func, root Root) bool {
	switch node := root.Node.(type) {
	case *ir.Alloc, *ir.MakeMap, *ir.MakeSlice, *ir.CompositeValue:
		return true
	case *ir.Call:
		call := f.CallOf(node)
		return call.Builtin != "" || call.Summary != nil
	}
	return false
}

// resultOf returns what the i'th result of a call denotes.
func resultOf(f *program.Func, c *program.Call, i int) []Location {
	own := []Location{RootOf(c.Instr, i)}
	switch {
	case c.Effect.Action == kube.Returns && c.Effect.Field != "" && c.Effect.Field != kube.Content && c.Args[0] != nil && kube.IsUnstructured(program.Unwrap(c.Args[0]).Type()):
		return own // its getters copy, also behind an interface
	case c.Effect.Action == kube.Returns && i == 0:
		var path Path
		if c.Effect.Field != "" {
			path = FieldPath(c.Effect.Field)
			if c.Effect.Field != kube.Metadata && program.IsReference(c.Signature().Results().At(0).Type()) {
				path += Deref
			}
		}
		return Extend(Locations(f, c.Args[c.Effect.Arg]), path)
	case c.Effect.Action == kube.ChangesEntries:
		return Locations(f, c.Args[c.Effect.Arg])
	case c.RunsClosure():
		return closureResult(f, c, i)
	case c.Summary == nil && i == 0:
		if part := slices.Concat(partOf(f, c), commonResult(f, c, i)); len(part) > 0 {
			return part
		}
		return own
	case c.Summary == nil:
		return own
	}
	var locs []Location
	for _, a := range EffectsIn(c.Summary).Transfers {
		if a.To == (SummaryLocation{Kind: InResult, Index: i}) && !paths.RulesOut(c, a.When) {
			if a.returnsArgument() {
				locs = Union(locs, Locate(c, a.From)...)
			} else {
				locs = Union(locs, own...)
			}
		}
	}
	if locs == nil {
		return own
	}
	return locs
}

// closureResult needs no summary, because a closure's values live in its caller's model of memory.
func closureResult(f *program.Func, c *program.Call, i int) []Location {
	own := RootOf(c.Instr, i)
	if kube.IsError(c.Signature().Results().At(i).Type()) {
		return []Location{own} // an error has uses for each function that it leaves
	}
	var locs []Location
	for ret := range c.Body.Returns() {
		for _, r := range Locations(f, ret.Results[i]) {
			if slot, ok := AsParameter(c.Body, r); ok {
				locs = Union(locs, Locate(c, slot)...)
			} else {
				locs = Union(locs, r)
			}
		}
	}
	if locs == nil {
		return []Location{own}
	}
	return locs
}

// Definition returns the one value that v is, however it got there, or nil.
func Definition(f *program.Func, v ir.Value) ir.Value {
	if locs := Locations(f, v); len(locs) == 1 && locs[0].Path == "" {
		value, _ := locs[0].Root.Node.(ir.Value)
		return value
	}
	return nil
}

// HandsBack reports whether f may return the object.
func HandsBack(f *program.Func, object Location) bool {
	for ret := range f.Returns() {
		if slices.ContainsFunc(ret.Results, func(v ir.Value) bool { return slices.Contains(Locations(f, v), object) }) {
			return true
		}
	}
	return false
}
