package memory

import (
	"slices"
	"strings"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// Effects is the part of a function's summary that is about memory.
type Effects struct {
	Transfers []Transfer
	Changes   []Changed // memory that it changes in place
	Callbacks []Callback
}

func (e *Effects) effects() *Effects { return e }

// EffectsIn returns the part of a summary that this package has made.
func EffectsIn(s program.Summary) *Effects { return s.(interface{ effects() *Effects }).effects() }

// Summarise works out what f does to the memory that its callers can see.
func Summarise(f *program.Func) Effects {
	d := describer{f: f, index: map[transferKey]int{}}
	d.describeResults()
	callbacks := d.describeCallbacks()
	return Effects{Transfers: d.transfers, Changes: summariseMutations(f), Callbacks: callbacks}
}

// Portable returns a copy of e without what only its own package can use.
func (e Effects) Portable() Effects {
	e.Changes = slices.Clone(e.Changes)
	for i := range e.Changes {
		e.Changes[i].site = nil
	}
	return e
}

// A LocationKind says what a [SummaryLocation] starts from.
type LocationKind uint8

// The kinds.
const (
	nowhere LocationKind = iota
	InParam              // counts a receiver as 0
	InResult
	InLocal // memory that the function made and kept, numbered so that it can be recognised
	InOuter // memory of the function around a closure
)

// A SummaryLocation is a [Location] in terms that a caller can translate.
type SummaryLocation struct {
	Kind  LocationKind
	Index int
	Path  Path
	Outer Root
}

// Changed is memory that a function changes, and one line that does so.
type Changed struct {
	Location SummaryLocation
	Pos      finding.SourcePos
	Via      *program.CallPath
	When     paths.ParamCondition
	Traits

	site ir.Instruction // the store or call at Pos; known only in its own package
}

// A Transfer says that a function fills a result or a parameter: from a parameter, from a read, or afresh.
type Transfer struct {
	To, From SummaryLocation
	Read     *APIRead
	Sharing  Sharing
	Repoints bool
	When     paths.ParamCondition // of the return statement
}

func (l Transfer) returnsArgument() bool {
	return l.To.Kind == InResult && l.To.Path == "" && l.From.Kind == InParam && l.Sharing == Same
}

// Locate translates a location of the callee into those of the caller.
func Locate(c *program.Call, s SummaryLocation) []Location {
	switch {
	case s.Kind == InParam && s.Index < len(c.Args) && c.Args[s.Index] != nil:
		arg := c.Args[s.Index]
		return Follow(c.In, Locations(c.In, arg), instantiated(c, arg.Type(), s.Path), c.Instr)
	case s.Kind == InParam && s.Index >= len(c.Args) && c.PassedTo() != nil:
		return Follow(c.In, fed(c.PassedTo(), c.PassedAs(), s.Index-len(c.Args)), s.Path, c.Instr)
	case s.Kind == InResult && c.PassedTo() == nil:
		return []Location{{Root{c.Instr, s.Index}, s.Path}}
	case s.Kind == InLocal:
		return []Location{{Root{c.Instr, -1 - s.Index}, s.Path}}
	case s.Kind == InOuter:
		return []Location{{s.Outer, s.Path}}
	}
	return nil
}

// AsParameter translates a location that is reached through one of f's parameters.
func AsParameter(f *program.Func, r Location) (SummaryLocation, bool) {
	if param, ok := r.Root.Node.(*ir.Parameter); ok && param.Parent() == f.IR {
		return SummaryLocation{Kind: InParam, Index: slices.Index(f.IR.Params, param), Path: r.Path}, true
	}
	return SummaryLocation{}, false
}

// AsVisible translates a location that existed before f was called.
func AsVisible(f *program.Func, r Location) (SummaryLocation, bool) {
	if f.Parent != nil && !f.Contains(r.Root.Node) {
		return SummaryLocation{Kind: InOuter, Path: r.Path, Outer: r.Root}, true
	}
	return AsParameter(f, r)
}

// describeResults describes what f returns and what it stores in its arguments.
func (d *describer) describeResults() {
	f := d.f
	if f.Parent != nil {
		return // a closure's assignments are its group's
	}
	for ret := range f.Returns() {
		if i := program.ErrorIndex(f.IR.Signature); i >= 0 && paths.ZeronessOf(f, ret.Results[i], paths.FactsAt(f, ret)) == paths.NonZero {
			continue // callers drop what comes with an error
		}
		for i, v := range ret.Results {
			if t := v.Type(); !kube.IsError(t) && !program.IsBasic(t) && !paths.IsNilIn(f, v, ret.Block()) {
				d.describe(Transfer{To: SummaryLocation{Kind: InResult, Index: i}, Sharing: sharingOf(t), When: paths.ParamConditionOf(f, ret)}, Locations(f, v), ret)
			}
		}
	}
	for i, param := range f.IR.Params {
		for _, l := range AssignmentsInto(f, Root{param, 0}) {
			if _, field, inObject := l.To.Split(); !inObject || field == versionPath {
				d.describeAssignment(SummaryLocation{Kind: InParam, Index: i, Path: l.To.Path}, l, Same)
			}
		}
	}
}

// A describer turns a function's assignments into those of its summary.
type describer struct {
	f         *program.Func
	transfers []Transfer
	seen      program.Set[described]
	open      []Location
	index     map[transferKey]int
}

// A transferKey is what tells transfers apart.
type transferKey struct {
	to, from SummaryLocation
	read     APIRead
	sharing  Sharing
	repoints bool
}

type described struct {
	assignment *Assignment
	to         SummaryLocation
}

// describe adds transfers that say that to holds the content of locs.
func (d *describer) describe(to Transfer, locs []Location, at ir.Instruction) {
	patched := false // a field of a copied object was replaced, which the summary does not record
	passes := func(r Location, at ir.Instruction, sharing Sharing) {
		// What leads back to a container that is being described adds nothing but longer paths.
		if _, isParam := AsParameter(d.f, r); isParam || slices.Contains(d.open, r) {
			return
		}
		d.open = append(d.open, r)
		defer func() { d.open = d.open[:len(d.open)-1] }()
		inner := AssignmentsInto(d.f, r.Root)
		d.f.Spend(len(inner))
		for _, l := range inner {
			if l.To == r || !l.To.Within(r) {
				continue
			}
			if _, _, inObject := l.To.Split(); inObject {
				patched = true
			} else if ir.Node(l.at) == r.Root.Node || paths.MayPrecede(d.f, l.at, at, nil) {
				slot := to.To
				slot.Path = (slot.Path + l.To.Path[len(r.Path):]).folded()
				d.describeAssignment(slot, l, max(sharing, to.Sharing))
			}
		}
	}
	traceBack(d.f, locs, at, false, passes, func(s Provenance) {
		l := to
		l.Sharing, l.Read = max(to.Sharing, s.Sharing), s.Read
		if patched && l.Sharing == Shallow {
			l.Sharing = Deep
		}
		if s.Read == nil {
			l.From, _ = AsParameter(d.f, s.Location)
		}
		d.add(l)
	})
}

// describeAssignment adds the content of l, which lies in a container that is copied as outer says.
func (d *describer) describeAssignment(to SummaryLocation, l *Assignment, outer Sharing) {
	if !d.seen.Add(described{l, to}) || !d.f.Spend(stepsPerLocation) {
		return
	}
	link := Transfer{To: to, Read: l.Read, Sharing: l.Sharing, Repoints: l.Repoints && strings.HasSuffix(string(to.Path), string(Deref))}
	if outer == Deep {
		link.Sharing = Deep
	}
	if l.Read != nil || l.fresh {
		d.add(link)
	} else {
		d.describe(link, l.Sources(), l.at)
	}
}

func (d *describer) add(l Transfer) {
	copiesEntries := l.Repoints && l.Sharing == Deep && l.To.Path.Has(Entry)
	isNews := l.Read != nil || l.From.Kind != nowhere && (l.From != l.To || copiesEntries)
	if !isNews {
		// Fresh memory matters only as another thing that a pointer may point to.
		if l.From.Kind != nowhere || l.To.Path != "" && !l.Repoints || l.To.Kind == InParam && l.To.Path == "" {
			return
		}
		l.Sharing = Deep
	}
	key := transferKey{to: l.To, from: l.From, sharing: l.Sharing, repoints: l.Repoints}
	if l.Read != nil {
		key.read = *l.Read
	}
	if i, known := d.index[key]; !known {
		d.index[key], d.transfers = len(d.transfers), append(d.transfers, l)
	} else {
		d.transfers[i].When = d.transfers[i].When.Or(l.When)
	}
}
