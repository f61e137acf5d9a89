package flow

import (
	"go/token"
	"slices"
	"sort"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// Sharing says how much of its memory a place has in common with its source.
type Sharing uint8

// The degrees of sharing, from all to nothing.
const (
	Same    Sharing = iota // it is the same memory
	Shallow                // a copy whose maps, slices and pointers are the source's
	Deep                   // a copy that shares nothing
)

// A link records that an instruction fills a place.
type link struct {
	to       Ref
	at       ir.Instruction
	sharing  Sharing
	sources  func() []Ref // lazy, because a source may depend on links that come later
	origin   *Origin      // the content comes from the API server or a cache
	fresh    bool         // the content comes from nowhere that matters
	repoints bool         // to ends in a pointer that is assigned, not followed
	replaces bool         // whatever the place held before is gone
}

var versionPath = FieldPath(kube.ResourceVersion)

// A model is the memory of a top-level function and its closures.
type model struct {
	links    map[Ref][]*link  // by destination, in source order
	rooted   map[Root][]*link // by the root of the destination
	refs     map[ir.Value][]Ref
	pointees map[moment][]Ref
}

func (f *Func) modelOf() *model {
	f.resolveCalls()
	return Memo[model](&f.Top().Memos)
}

// linksInto returns the assignments to all that lies in root, or is reached through it.
func (f *Func) linksInto(root Root) []*link { return f.modelOf().rooted[root] }

// scan builds the model of a top-level function and its closures.
func scan(top *Func) {
	m := top.modelOf()
	*m = model{map[Ref][]*link{}, map[Root][]*link{}, map[ir.Value][]Ref{}, map[moment][]Ref{}}
	for _, f := range top.Group() {
		for instr := range f.Instructions() {
			f.linkInstruction(instr)
		}
	}
	// Answers given so far saw only part of the assignments.
	clear(m.refs)
	clear(m.pointees)
}

func (f *Func) linkInstruction(instr ir.Instruction) {
	switch instr := instr.(type) {
	case *ir.Store:
		if !isBasic(instr.Val.Type()) || isVersionField(instr.Addr) {
			f.linkValue(f.Refs(instr.Addr), instr.Val, instr)
		}
	case *ir.MapUpdate:
		if !isBasic(instr.Value.Type()) {
			f.linkValue(plus(f.Refs(instr.Map), Entry), instr.Value, instr)
		}
	case *ir.CompositeValue:
		for i, v := range instr.Values {
			if _, isConstant := v.(ir.Constant); !isConstant {
				if step := fieldStep(instr.Type(), i); !isBasic(v.Type()) || step == ".ResourceVersion" {
					f.linkValue([]Ref{rootRef(instr, 0).Plus(step)}, v, instr)
				}
			}
		}
	case ir.CallInstruction:
		f.linkCall(f.CallOf(instr))
	}
}

func isVersionField(addr ir.Value) bool {
	field, ok := addr.(*ir.FieldAddr)
	return ok && kube.IsMetadata(field.X.Type()) && variableAt(addr).Name() == "ResourceVersion"
}

// linkValue records that at stores v in one of the places.
func (f *Func) linkValue(places []Ref, v ir.Value, at ir.Instruction) {
	l := link{at: at, sharing: Shallow, sources: func() []Ref { return f.Refs(v) }, replaces: true}
	if isReference(v.Type()) {
		places, l.sharing, l.repoints = plus(places, Deref), Same, true
	}
	f.addLinks(places, l)
}

func (f *Func) addLinks(places []Ref, l link) {
	for _, place := range places {
		l := l
		l.to = place
		// A store to one of many entries leaves the others. A read is taken to refresh the entry in use.
		l.replaces = l.replaces && len(places) == 1 && (!place.Path.Has(Entry) || l.origin != nil)
		list := f.modelOf().links[place]
		f.modelOf().links[place] = slices.Insert(list, firstAfter(list, l.at.Pos()), &l)
		f.modelOf().rooted[place.Root] = append(f.linksInto(place.Root), &l)
	}
}

func firstAfter(links []*link, pos token.Pos) int {
	return sort.Search(len(links), func(i int) bool { return links[i].at.Pos() > pos })
}

func (f *Func) linkCall(c *Call) {
	result := []Ref{rootRef(c.Instr, 0)}
	copyOf := func(arg ir.Value, sharing Sharing, replaces bool) link {
		return link{at: c.Instr, sharing: sharing, sources: func() []Ref { return f.Refs(arg) }, replaces: replaces}
	}
	switch action := c.Effect.Action; {
	case c.Builtin == "append":
		for _, arg := range c.Args {
			f.addLinks(result, copyOf(arg, Shallow, false))
		}
	case c.Builtin == "copy":
		f.addLinks(f.Refs(c.Args[0]), copyOf(c.Args[1], Shallow, false))
	case action == kube.Clones:
		f.addLinks(result, copyOf(c.Args[0], Shallow, true))
	case action == kube.DeepCopies:
		f.addLinks(result, copyOf(c.Args[0], Deep, true))
	case action == kube.DeepCopiesInto:
		f.addLinks(f.Refs(c.Args[1]), copyOf(c.Args[0], Deep, true))
	case action == kube.Sets && !kube.IsUnstructured(c.Args[0].Type()) && !isBasic(c.Args[1].Type()) ||
		action == kube.Sets && c.Effect.Field == kube.ResourceVersion:
		f.linkValue(plus(f.Refs(c.Args[0]), FieldPath(c.Effect.Field)), c.Args[1], c.Instr)
	case c.API.Verb != 0:
		f.linkAnswer(c)
	case c.summary != nil:
		f.linkSummary(c)
	}
}

// linkAnswer records where the answer to an API call goes.
func (f *Func) linkAnswer(c *Call) {
	l := link{at: c.Instr, replaces: true, origin: &Origin{Call: c.API, Place: f.Package.PosOf(c.Instr.Pos()), Kind: c.kind()}}
	switch {
	case c.API.Style != kube.Runtime:
		f.addLinks([]Ref{rootRef(c.Instr, 0)}, l)
	case c.API.Verb == kube.Get || c.API.Verb == kube.List || c.API.Verb == kube.CreateOrUpdate:
		f.addLinks(f.Refs(c.Args[c.API.Object]), l)
	}
}

func (f *Func) linkSummary(c *Call) {
	for _, from := range effectsIn(c.summary).Links {
		// For a returned argument, Refs gives the argument itself.
		if from.returnsArgument() || c.rulesOut(from.When) {
			continue
		}
		l := link{at: c.Instr, sharing: from.Sharing, origin: from.Origin, fresh: from.From.Kind == noSlot && from.Origin == nil}
		l.sources = func() []Ref { return c.locate(from.From) }
		if c.lister && from.Origin != nil {
			l.origin = new(*from.Origin)
			l.origin.Call.Store = false
		}
		// A helper that reads into an argument is trusted to do so.
		l.replaces = from.Origin != nil && from.To.Kind == paramSlot && !from.Repoints
		if l.repoints = from.Repoints; l.repoints {
			holder := from.To
			holder.Path = holder.Path[:len(holder.Path)-len(Deref)]
			f.addLinks(plus(c.locate(holder), Deref), l)
		} else {
			f.addLinks(c.locate(from.To), l)
		}
	}
}
