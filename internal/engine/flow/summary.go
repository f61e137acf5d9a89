package flow

import (
	"slices"
	"strings"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// maxSummary bounds each list in a summary.
const maxSummary = 64

// A Summary is what a function does, as far as its callers can tell. Each package of the engine
// computes one part and reads no other. The exported fields are its encoding as a fact.
type Summary struct {
	Behaviour
	Effects
	Handling
	History
}

func (f *Func) summarise() AnySummary {
	s := &Summary{Effects: f.summariseEffects(), History: f.summariseHistory(), Handling: f.summariseHandling()}
	s.Behaviour = Behaviour{Runs: f.summariseRunner(), CallsBack: f.CallsBack(), FalseForNil: f.isFalseForNil()}
	return s
}

// Effects is the part of a function's summary that is about memory.
type Effects struct {
	Links   []Link
	Changes []Changed // memory that it changes in place
}

func (e *Effects) effects() *Effects { return e }

// effectsIn returns the part of a summary that this package has made.
func effectsIn(s AnySummary) *Effects { return s.(interface{ effects() *Effects }).effects() }

// summariseEffects works out what f does to the memory that its callers can see.
func (f *Func) summariseEffects() Effects { return Effects{f.summariseLinks(), f.summariseMutations()} }

// Portable returns a copy of e without what only its own package can use.
func (e Effects) Portable() Effects {
	e.Changes = slices.Clone(e.Changes)
	for i := range e.Changes {
		e.Changes[i].site = nil
	}
	return e
}

// AFact marks a Summary as a fact.
func (*Summary) AFact() {}

func (*Summary) String() string { return "summary" }

type slotKind uint8

const (
	noSlot    slotKind = iota
	paramSlot          // counts a receiver as 0
	resultSlot
	localSlot // memory that the function made and kept, numbered so that it can be recognised
	outerSlot // memory of the function around a closure
)

// A Slot is a [Ref] in terms that a caller can translate.
type Slot struct {
	Kind  slotKind
	Index int
	Path  Path
	outer Root
}

// Changed is memory that a function changes, and one line that does so.
type Changed struct {
	Slot                            Slot
	Place                           finding.SourcePos
	Via                             *CallPath
	When                            Guard
	Tidies, Empties, InMap, Creates bool // see [Mutation]

	site ir.Instruction // the store or call at Place; known only in its own package
}

// A Link says that a function fills a result or a parameter: from a parameter, from an origin, or afresh.
type Link struct {
	To, From Slot
	Origin   *Origin
	Sharing  Sharing
	Repoints bool
	When     Guard // of the return statement
}

func (l Link) returnsArgument() bool {
	return l.To.Kind == resultSlot && l.To.Path == "" && l.From.Kind == paramSlot && l.Sharing == Same
}

// locate translates a slot of the callee into places of the caller.
func (c *Call) locate(s Slot) []Ref {
	switch {
	case s.Kind == paramSlot && s.Index < len(c.Args):
		return c.In.Follow(c.In.Refs(c.Args[s.Index]), s.Path, c.Instr)
	case s.Kind == resultSlot && c.PassedTo() == nil:
		return []Ref{{Root{c.Instr, s.Index}, s.Path}}
	case s.Kind == localSlot:
		return []Ref{{Root{c.Instr, -1 - s.Index}, s.Path}}
	case s.Kind == outerSlot:
		return []Ref{{s.outer, s.Path}}
	}
	return nil
}

// parameterSlot returns the slot of a place that is reached through one of f's parameters.
func (f *Func) parameterSlot(r Ref) (Slot, bool) {
	if param, ok := r.Root.Node.(*ir.Parameter); ok && param.Parent() == f.IR {
		return Slot{Kind: paramSlot, Index: slices.Index(f.IR.Params, param), Path: r.Path}, true
	}
	return Slot{}, false
}

// visibleSlot returns the slot of a place that existed before f was called.
func (f *Func) visibleSlot(r Ref) (Slot, bool) {
	if f.Parent != nil && !f.Contains(r.Root.Node) {
		return Slot{Kind: outerSlot, Path: r.Path, outer: r.Root}, true
	}
	return f.parameterSlot(r)
}

// summary returns the summary of f. It is nil while f is being summarised, which
// makes a recursive call one to unknown code, and if the engine fails on f.
func (f *Func) summary() AnySummary {
	if f.summarised != notStarted || f.family.broken || f.family.linked == underWay {
		return f.memo
	}
	f.summarised = underWay
	if !f.Package.protect(f, func() {
		f.resolveCalls()
		f.memo = f.Package.hooks.Summarise(f)
	}) {
		f.family.broken = true
	}
	f.summarised = done
	return f.memo
}

// Portable returns a copy of s without what only its own package can use. Some
// drivers encode facts and some share them, and all must give the same findings.
func (s *Summary) Portable() AnySummary {
	return &Summary{s.Behaviour, s.Effects.Portable(), s.Handling, s.History.Portable()}
}

// Overrides reports whether the body of a method with a client's signature shows what it really does.
func (s *Summary) Overrides(api kube.Call) bool {
	if api.Style == kube.Cache {
		return len(s.Links) > 0
	}
	return slices.ContainsFunc(s.Traces, func(t Trace) bool {
		return slices.ContainsFunc(t.Steps, func(step Step) bool { return step.Kind == Read || step.Kind == Write })
	})
}

// summariseLinks describes what f returns and what it stores in its arguments.
func (f *Func) summariseLinks() []Link {
	if f.Parent != nil {
		return nil // a closure's links are its family's
	}
	d := describer{f: f}
	for ret := range f.Returns() {
		if i := errorIndex(f.IR.Signature); i >= 0 && f.truth(ret.Results[i], f.beliefsAt(ret)) == NonZero {
			continue // callers drop what comes with an error
		}
		for i, v := range ret.Results {
			if t := v.Type(); !kube.IsError(t) && !isBasic(t) && !f.isNilIn(v, ret.Block(), maxBranches) {
				sharing := Same
				if !isReference(t) {
					sharing = Shallow
				}
				d.describe(Link{To: Slot{Kind: resultSlot, Index: i}, Sharing: sharing, When: f.guardOf(ret)}, f.Refs(v), ret, 0)
			}
		}
	}
	for i, param := range f.IR.Params {
		for _, l := range f.linksInto(Root{param, 0}) {
			if _, field, inObject := l.to.Split(); !inObject || field == versionPath {
				d.describeLink(Slot{Kind: paramSlot, Index: i, Path: l.to.Path}, l, Same, 0)
			}
		}
	}
	return d.links
}

// A describer turns a function's links into those of its summary.
type describer struct {
	f     *Func
	links []Link
	seen  map[described]bool
}

type described struct {
	link *link
	to   Slot
}

// maxNesting is how many containers deep a summary describes what a function returns.
const maxNesting = 4

// describe adds links that say that to holds the content of refs.
func (d *describer) describe(to Link, refs []Ref, at ir.Instruction, depth int) {
	patched := false // a field of a copied object was replaced, which the summary does not record
	passes := func(r Ref, at ir.Instruction, sharing Sharing) {
		if _, isParam := d.f.parameterSlot(r); isParam || depth >= maxNesting {
			return
		}
		inner := d.f.linksInto(r.Root)
		for _, l := range inner[:min(len(inner), maxSummary)] {
			if l.to == r || !l.to.Within(r) {
				continue
			}
			if _, _, inObject := l.to.Split(); inObject {
				patched = true
			} else if ir.Node(l.at) == r.Root.Node || d.f.mayPrecede(l.at, at, nil) {
				slot := to.To
				slot.Path += l.to.Path[len(r.Path):]
				d.describeLink(slot, l, max(sharing, to.Sharing), depth+1)
			}
		}
	}
	d.f.trace(refs, at, passes, func(s Source) {
		l := to
		l.Sharing, l.Origin = max(to.Sharing, s.Sharing), s.Origin
		if patched && l.Sharing == Shallow {
			l.Sharing = Deep
		}
		if s.Origin == nil {
			l.From, _ = d.f.parameterSlot(s.Ref)
		}
		d.add(l)
	})
}

// describeLink adds the content of l, which lies in a container that is copied as outer says.
func (d *describer) describeLink(to Slot, l *link, outer Sharing, depth int) {
	if d.seen == nil {
		d.seen = map[described]bool{}
	}
	if d.seen[described{l, to}] || len(d.links) >= maxSummary || len(d.seen) > 4*maxSummary {
		return
	}
	d.seen[described{l, to}] = true
	link := Link{To: to, Origin: l.origin, Sharing: l.sharing, Repoints: l.repoints && strings.HasSuffix(string(to.Path), string(Deref))}
	if outer == Deep {
		link.Sharing = Deep
	}
	if l.origin != nil || l.fresh {
		d.add(link)
	} else {
		d.describe(link, l.sources(), l.at, depth)
	}
}

func (d *describer) add(l Link) {
	copiesEntries := l.Repoints && l.Sharing == Deep && l.To.Path.Has(Entry)
	isNews := l.Origin != nil || l.From.Kind != noSlot && (l.From != l.To || copiesEntries)
	if !isNews {
		// Fresh memory matters only as another thing that a pointer may point to.
		if l.From.Kind != noSlot || l.To.Path != "" && !l.Repoints || l.To.Kind == paramSlot && l.To.Path == "" {
			return
		}
		l.Sharing = Deep
	}
	if i := slices.IndexFunc(d.links, l.equal); i < 0 && len(d.links) < maxSummary {
		d.links = append(d.links, l)
	} else if i >= 0 && d.links[i].When != l.When {
		d.links[i].When = Guard{}
	}
}

// equal leaves the guards out.
func (l Link) equal(m Link) bool {
	sameOrigin := l.Origin == m.Origin || l.Origin != nil && m.Origin != nil && *l.Origin == *m.Origin
	l.Origin, m.Origin, l.When = nil, nil, m.When
	return sameOrigin && l == m
}

// addSlot adds a slot to a bounded set.
func addSlot(set []Slot, s Slot) []Slot {
	if len(set) < maxSummary && !slices.Contains(set, s) {
		return append(set, s)
	}
	return set
}
