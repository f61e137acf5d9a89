package memory

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// An APIRead is a call that got an object or a list from the API server or from a cache.
type APIRead struct {
	Call kube.Call
	Pos  finding.SourcePos
	Kind string // see [kube.KindName]
	// Path leads from the call's answer to the part of it that a helper handed on.
	Path Path
}

// A Provenance is where the content of a location came from.
type Provenance struct {
	// Location is the memory that the search ended in: a parameter, a variable, the
	// result of unknown code, or the location that a read filled.
	Location Location
	Sharing  Sharing
	Read     *APIRead      // nil unless it came from the API server or a cache
	Via      *program.Call // the call in this group that is the read or leads to it
}

// Is reports whether s comes from an API call with the given verb.
func (s Provenance) Is(verb kube.Verb) bool { return s.Read != nil && s.Read.Call.Verb == verb }

// Cached reports whether s is memory inside an object that belongs to an informer's cache.
// The slice that a lister returns is the caller's own.
func (s Provenance) Cached() bool {
	if s.Sharing == Same && s.Read != nil && s.Read.Call.Uncopied {
		_, field, _ := Location{Path: s.Read.Path}.Split()
		return field.Has(Deref) // the struct itself is the caller's
	}
	return s.Sharing == Same && s.Read != nil && s.Read.Call.Style == kube.Cache &&
		(s.Read.Call.Verb == kube.Get || s.Read.Path.Within(Entry+Deref))
}

// ProvenanceOf returns where the content of the locations may have come from when at
// runs. Unlike [Locations] it also follows copies, and stores into objects.
func ProvenanceOf(f *program.Func, locs []Location, at ir.Instruction) []Provenance {
	return provenanceOf(f, locs, at, false)
}

func provenanceOf(f *program.Func, locs []Location, at ir.Instruction, ownerOnly bool) []Provenance {
	var sources []Provenance
	traceBack(f, locs, at, ownerOnly, func(Location, ir.Instruction, Sharing) {}, func(s Provenance) { sources = append(sources, s) })
	return sources
}

// Versions returns where the resourceVersion of the objects came from when at runs.
func Versions(f *program.Func, objects []Location, at ir.Instruction) []Provenance {
	return ProvenanceOf(f, Extend(objects, versionPath), at)
}

// VersionsCopiedBy returns where the resourceVersion came from that an instruction, such as a call to a helper, copies into an object.
// Unlike [Versions] after it, that leaves out the one which the object keeps if the helper does not get that far.
func VersionsCopiedBy(f *program.Func, object Location, instr ir.Instruction) (sources []Provenance) {
	assignments := AssignmentsInto(f, object.Root)
	f.Spend(len(assignments))
	for _, a := range assignments {
		if a.at == instr && a.To == object.Plus(versionPath) && a.Read == nil && !a.fresh {
			sources = append(sources, ProvenanceOf(f, a.Sources(), instr)...)
		}
	}
	return sources
}

// MayHaveVersion reports whether the object may have a resourceVersion when at runs. One that the code builds itself has none.
func MayHaveVersion(f *program.Func, object Location, at ir.Instruction) bool {
	return slices.ContainsFunc(Versions(f, []Location{object}, at), func(s Provenance) bool {
		return s.Read != nil || s.Via == nil && !startsEmpty(f, s.Location.Root)
	})
}

// traceBack follows assignments back from locs. It tells of each location that it passes, and each source that it ends in.
func traceBack(f *program.Func, locs []Location, at ir.Instruction, ownerOnly bool, passes func(Location, ir.Instruction, Sharing), ends func(Provenance)) {
	type state struct {
		moment
		sharing Sharing
	}
	var queue program.Set[state]
	push := func(locs []Location, at ir.Instruction, sharing Sharing) {
		for _, r := range locs {
			queue.Add(state{moment{r, at}, sharing})
		}
	}
	push(locs, at, Same)
	for i := 0; i < len(queue.List) && f.Spend(stepsPerLocation); i++ {
		s := queue.List[i]
		passes(s.location, s.at, s.sharing)
		assignments, overwritten := reaching(f, s.location, s.at, ownerOnly)
		for _, a := range assignments {
			rest := s.location.Path[len(a.To.Path):]
			sharing := a.Sharing
			if sharing == Shallow && rest.Has(Deref) {
				sharing = Same
			}
			sharing = max(sharing, s.sharing)
			switch {
			case a.Read != nil:
				read := *a.Read
				read.Path = (read.Path + rest).folded()
				ends(Provenance{s.location, sharing, &read, f.CallOf(a.at)})
			case a.fresh:
				ends(Provenance{Location: s.location, Sharing: sharing, Via: f.CallOf(a.at)})
			default:
				push(Follow(f, a.Sources(), rest, a.at), a.at, sharing)
			}
		}
		if !overwritten && (len(assignments) == 0 || !startsEmpty(f, s.location.Root)) {
			ends(Provenance{Location: s.location, Sharing: s.sharing})
		}
	}
}
