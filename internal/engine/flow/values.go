package flow

import (
	"slices"
	"strings"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// Refs returns the places that v may denote. It sees through variables, closures,
// containers and helpers, but not into the fields of a Kubernetes object: what is
// reached through an object counts as part of it. [Func.Sources] goes further.
func (f *Func) Refs(v ir.Value) []Ref {
	if v == nil {
		return nil
	}
	refs, known := f.modelOf().refs[v]
	if !known {
		f.modelOf().refs[v] = nil // a cycle adds nothing
		refs = slices.Clip(f.denote(v))
		f.modelOf().refs[v] = refs
	}
	return refs
}

func (f *Func) denote(v ir.Value) []Ref {
	switch v := v.(type) {
	case ir.Constant:
		return nil
	case *ir.FreeVar:
		closure := f.Owner(v)
		if i := slices.Index(closure.IR.FreeVars, v); i < len(closure.site.bindings) {
			return f.Refs(closure.site.bindings[i])
		}
	case *ir.MakeInterface, *ir.ChangeInterface, *ir.ChangeType: // not Convert, which copies a string's bytes
		return f.Refs(*v.Operands(nil)[0])
	case *ir.TypeAssert:
		return f.Refs(v.X)
	case *ir.Slice:
		return f.Refs(v.X)
	case *ir.Phi:
		return f.merge(v)
	case *ir.FieldAddr:
		return plus(f.Refs(v.X), fieldStep(v.X.Type(), v.Field))
	case *ir.IndexAddr:
		return plus(f.Refs(v.X), Entry)
	case *ir.Load:
		return f.read(v, v.X, "")
	case *ir.Field:
		return f.read(v, v.X, fieldStep(v.X.Type(), v.Field))
	case *ir.Index:
		return f.read(v, v.X, Entry)
	case *ir.MapLookup:
		return f.read(v, v.X, Entry)
	case *ir.Call:
		return f.result(f.CallOf(v), 0)
	case *ir.Extract:
		return f.component(v)
	}
	return []Ref{rootRef(v, 0)}
}

func (f *Func) component(v *ir.Extract) []Ref {
	const mapValue = 2 // Next yields ok, the key and the value
	switch tuple := v.Tuple.(type) {
	case *ir.Call:
		return f.result(f.CallOf(tuple), v.Index)
	case *ir.TypeAssert:
		if v.Index == 0 {
			return f.Refs(tuple.X)
		}
	case *ir.TypeSwitch:
		if v.Index > 0 {
			return f.Refs(tuple.Tag)
		}
	case *ir.MapLookup:
		if v.Index == 0 {
			return f.read(v, tuple.X, Entry)
		}
	case *ir.Next:
		if v.Index == mapValue {
			return f.read(v, tuple.Iter.(*ir.Range).X, Entry)
		}
	}
	return []Ref{rootRef(v, 0)}
}

// merge collects the leaves of a web of phis.
func (f *Func) merge(phi *ir.Phi) []Ref {
	var refs []Ref
	web := []*ir.Phi{phi}
	for i := 0; i < len(web) && len(refs) < maxRefs; i++ {
		for j, edge := range web[i].Edges {
			if f.isNilAcross(edge, web[i].Block().Preds[j], web[i].Block()) {
				continue
			}
			if inner, ok := edge.(*ir.Phi); !ok || f.modelOf().refs[inner] != nil {
				refs = union(refs, f.Refs(edge)...)
			} else if len(web) < 2*maxRefs && !slices.Contains(web, inner) {
				web = append(web, inner)
			}
		}
	}
	return refs
}

// read returns what the value v denotes, which was read one step away from the places of base.
func (f *Func) read(v, base ir.Value, step Path) []Ref {
	if isReference(v.Type()) {
		step += Deref
	}
	return f.Follow(f.Refs(base), step, v.(ir.Instruction))
}

// Follow returns the places that path leads to from refs, when at runs.
func (f *Func) Follow(refs []Ref, path Path, at ir.Instruction) []Ref {
	for {
		head, rest, derefs := strings.Cut(string(path), string(Deref))
		refs, path = plus(refs, Path(head)), Path(rest)
		if !derefs {
			return refs
		}
		var pointees []Ref
		for _, r := range refs {
			pointees = union(pointees, f.pointees(r, at)...)
		}
		refs = pointees
	}
}

// A moment is a place at a point of the program.
type moment struct {
	ref Ref
	at  ir.Instruction
}

// pointees returns where the pointer, map, slice or interface stored at holder points.
func (f *Func) pointees(holder Ref, at ir.Instruction) []Ref {
	target := holder.Plus(Deref)
	if _, _, inObject := holder.Split(); inObject || len(f.linksInto(holder.Root)) == 0 {
		return []Ref{target}
	}
	key := moment{holder, at}
	refs, known := f.modelOf().pointees[key]
	if known {
		return refs
	}
	f.modelOf().pointees[key] = nil
	links, overwritten := f.reaching(target, at)
	for _, l := range links {
		if l.sharing == Deep || l.origin != nil || l.fresh {
			refs = union(refs, target)
		} else {
			refs = union(refs, f.Follow(l.sources(), target.Path[len(l.to.Path):], l.at)...)
		}
	}
	if !overwritten && (len(links) == 0 || !f.startsEmpty(holder.Root)) {
		refs = union(refs, target)
	}
	f.modelOf().pointees[key] = refs
	return refs
}

// startsEmpty reports whether root holds nothing but what links put there.
func (f *Func) startsEmpty(root Root) bool {
	switch node := root.Node.(type) {
	case *ir.Alloc, *ir.MakeMap, *ir.MakeSlice, *ir.CompositeValue:
		return true
	case *ir.Call:
		call := f.CallOf(node)
		return call.Builtin != "" || call.summary != nil
	}
	return false
}

// result returns what the i'th result of a call denotes.
func (f *Func) result(c *Call, i int) []Ref {
	own := []Ref{rootRef(c.Instr, i)}
	switch {
	case c.Effect.Action == kube.Returns && c.Effect.Field != "" && c.Effect.Field != kube.Content && c.Args[0] != nil && kube.IsUnstructured(Unwrap(c.Args[0]).Type()):
		return own // its getters copy, also behind an interface
	case c.Effect.Action == kube.Returns && i == 0:
		var path Path
		if c.Effect.Field != "" {
			path = FieldPath(c.Effect.Field)
			if c.Effect.Field != kube.Metadata && isReference(c.Signature().Results().At(0).Type()) {
				path += Deref
			}
		}
		return plus(f.Refs(c.Args[c.Effect.Arg]), path)
	case c.Effect.Action == kube.ChangesEntries:
		return f.Refs(c.Args[c.Effect.Arg])
	case c.runsClosure():
		return f.closureResult(c, i)
	case c.summary == nil:
		return own
	}
	var refs []Ref
	for _, l := range effectsIn(c.summary).Links {
		if l.To == (Slot{Kind: resultSlot, Index: i}) && !c.rulesOut(l.When) {
			if l.returnsArgument() {
				refs = union(refs, c.locate(l.From)...)
			} else {
				refs = union(refs, own...)
			}
		}
	}
	if refs == nil {
		return own
	}
	return refs
}

// closureResult needs no summary, because a closure's values live in its caller's model of memory.
func (f *Func) closureResult(c *Call, i int) []Ref {
	own := rootRef(c.Instr, i)
	if kube.IsError(c.Signature().Results().At(i).Type()) {
		return []Ref{own} // an error has a fate for each function that it leaves
	}
	var refs []Ref
	for ret := range c.Body.Returns() {
		for _, r := range f.Refs(ret.Results[i]) {
			if slot, ok := c.Body.parameterSlot(r); ok {
				refs = union(refs, c.locate(slot)...)
			} else {
				refs = union(refs, r)
			}
		}
	}
	if refs == nil {
		return []Ref{own}
	}
	return refs
}

// Definition returns the one value that v is, however it got there, or nil.
func (f *Func) Definition(v ir.Value) ir.Value {
	if refs := f.Refs(v); len(refs) == 1 && refs[0].Path == "" {
		value, _ := refs[0].Root.Node.(ir.Value)
		return value
	}
	return nil
}
