package flow

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// An Origin is a call that got an object or a list from the API server or from a cache.
type Origin struct {
	Call  kube.Call
	Place finding.SourcePos
	Kind  string // see [kube.KindName]
	// Path leads from the call's answer to the part of it that a helper handed on.
	Path Path
}

// A Source is where the content of a place came from.
type Source struct {
	// Ref is the memory that the search ended in: a parameter, a variable, the
	// result of unknown code, or the place that an origin filled.
	Ref     Ref
	Sharing Sharing
	Origin  *Origin // nil unless it came from the API server or a cache
	Via     *Call   // the call in this family that is the origin or leads to it
}

// Is reports whether s comes from an API call with the given verb.
func (s Source) Is(verb kube.Verb) bool { return s.Origin != nil && s.Origin.Call.Verb == verb }

// Cached reports whether s is memory inside an object that belongs to an informer's cache.
// The slice that a lister returns is the caller's own.
func (s Source) Cached() bool {
	return s.Sharing == Same && s.Origin != nil && s.Origin.Call.Style == kube.Cache &&
		(s.Origin.Call.Verb == kube.Get || s.Origin.Path.Within(Entry+Deref))
}

// Sources returns where the content of the places may have come from when at
// runs. Unlike [Func.Refs] it also follows copies, and stores into objects.
func (f *Func) Sources(refs []Ref, at ir.Instruction) []Source {
	var sources []Source
	f.trace(refs, at, func(Ref, ir.Instruction, Sharing) {}, func(s Source) {
		if len(sources) < maxRefs {
			sources = append(sources, s)
		}
	})
	return sources
}

// Versions returns where the resourceVersion of the objects came from when at runs.
func (f *Func) Versions(objects []Ref, at ir.Instruction) []Source {
	return f.Sources(plus(objects, versionPath), at)
}

// MayHaveVersion reports whether the object may have a resourceVersion when at runs. One that the code builds itself has none.
func (f *Func) MayHaveVersion(object Ref, at ir.Instruction) bool {
	return slices.ContainsFunc(f.Versions([]Ref{object}, at), func(s Source) bool {
		return s.Origin != nil || s.Via == nil && !f.startsEmpty(s.Ref.Root)
	})
}

// trace follows links back from refs. It tells of each place that it passes, and each source that it ends in.
func (f *Func) trace(refs []Ref, at ir.Instruction, passes func(Ref, ir.Instruction, Sharing), ends func(Source)) {
	type state struct {
		moment
		sharing Sharing
	}
	var queue []state
	push := func(refs []Ref, at ir.Instruction, sharing Sharing) {
		for _, r := range refs {
			if s := (state{moment{r, at}, sharing}); len(queue) < 4*maxRefs && !slices.Contains(queue, s) {
				queue = append(queue, s)
			}
		}
	}
	push(refs, at, Same)
	for i := 0; i < len(queue); i++ {
		s := queue[i]
		passes(s.ref, s.at, s.sharing)
		links, overwritten := f.reaching(s.ref, s.at)
		for _, l := range links {
			rest := s.ref.Path[len(l.to.Path):]
			sharing := l.sharing
			if sharing == Shallow && rest.Has(Deref) {
				sharing = Same
			}
			sharing = max(sharing, s.sharing)
			switch {
			case l.origin != nil:
				origin := *l.origin
				origin.Path += rest
				ends(Source{s.ref, sharing, &origin, f.CallOf(l.at)})
			case l.fresh:
				ends(Source{Ref: s.ref, Sharing: sharing, Via: f.CallOf(l.at)})
			default:
				push(f.Follow(l.sources(), rest, l.at), l.at, sharing)
			}
		}
		if !overwritten && (len(links) == 0 || !f.startsEmpty(s.ref.Root)) {
			ends(Source{Ref: s.ref, Sharing: s.sharing})
		}
	}
}
