package object

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/errflow"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A VersionedWrite is a write that conflicts if its resourceVersion is old, made by a function or by a helper of it.
type VersionedWrite struct {
	WriteContext
	Call *program.Call // in the function that was asked
	// Site is where to report it: the call in the loop if it is Looped in this package, else Call.
	// A closure counts as part of its function.
	Site     *program.Call
	Versions []memory.Provenance
	Between  []finding.SourcePos // the calls that lie between Call and the API call, outermost first
	// Inherited is set if the callee has both the read and the loop, so that it is the one to be asked about them.
	Inherited bool
}

// A WriteContext says how a write is run and what becomes of its error, as seen from one function.
type WriteContext struct {
	errflow.Passage
	API    kube.Call
	Kind   string            // see [kube.KindName]
	Pos    finding.SourcePos // of the API call
	Looped bool              // it runs for many objects after one read
}

// A WriteSummary is a [VersionedWrite] in a summary.
type WriteSummary struct {
	WriteContext
	From     []memory.SummaryLocation // the parameters that its version may come from
	Reads    []memory.APIRead         // the reads that it may come from
	Other    bool                     // it may come from elsewhere
	Between  []finding.SourcePos      // the calls that lead to the API call
	Complete bool                     // it is Looped over what the function itself listed

	site *program.Call
	kept []memory.Provenance // a closure's sources, which its group understands as they are
}

// VersionedWrites returns the versioned writes of f, of the helpers that it calls, and of the functions that it passes on.
func VersionedWrites(f *program.Func) []VersionedWrite {
	all := program.Memo[[]VersionedWrite](&f.Memos)
	if *all != nil {
		return *all
	}
	*all = []VersionedWrite{}
	for _, c := range f.Calls() {
		if !f.CanRun(c.Instr) {
			continue
		}
		if versioned := versionedBy(f, c); versioned != nil {
			context := WriteContext{Passage: errflow.Passage{Uses: errflow.Returned}, API: c.API, Kind: c.Kind(), Pos: f.Package.PosOf(c.Instr.Pos())}
			addWrite(f, c, VersionedWrite{WriteContext: context, Versions: memory.Versions(f, versioned, c.Instr)})
		}
		for _, callee := range slices.Concat(c.Passed(), c.Alternatives(), []*program.Call{c}) {
			if summary := callee.CalleeSummary(); summary != nil {
				for _, inner := range historyIn(summary).Writes {
					addWrite(f, callee, VersionedWrite{WriteContext: inner.WriteContext, Site: inner.site, Versions: versionsOf(callee, inner),
						Between: inner.Between, Inherited: inner.Complete})
				}
			}
		}
	}
	return *all
}

// versionedBy returns the object whose version an API call sends, or nil.
func versionedBy(f *program.Func, c *program.Call) []memory.Location {
	switch {
	case c.API.Verb == kube.Update:
		return memory.Locations(f, c.Args[c.API.Object])
	case c.API.Verb == kube.Patch && c.API.Style == kube.Runtime:
		if patch, base := patchOf(c); patch.Locked && base != nil {
			return base
		} else if patch.Locked {
			return memory.Locations(f, c.Args[c.API.Object])
		}
	}
	return nil
}

func versionsOf(c *program.Call, inner WriteSummary) []memory.Provenance {
	versions := slices.Clone(inner.kept)
	for _, slot := range inner.From {
		locs := memory.Locate(c, slot)
		versions = append(versions, memory.ProvenanceOf(c.In, locs, c.Instr)...)
		inner.Other = inner.Other || len(locs) == 0
	}
	inside := memory.RootOf(c.Instr, -1)
	for _, read := range inner.Reads {
		versions = append(versions, memory.Provenance{Location: inside, Sharing: memory.Deep, Read: &read, Via: c})
	}
	if inner.Other {
		versions = append(versions, memory.Provenance{Location: inside, Sharing: memory.Deep, Via: c})
	}
	return versions
}

// addWrite adds a write of the callee of c, or c itself, with what f does around it.
func addWrite(f *program.Func, c *program.Call, write VersionedWrite) {
	if !f.Spend(stepsPerEvent + len(write.Versions)) {
		return
	}
	write.Call = c
	if write.Site == nil || !write.Looped && !c.RunsClosure() {
		write.Site = c
	}
	write.Looped = write.Looped || slices.ContainsFunc(write.Versions, func(s memory.Provenance) bool {
		return paths.InLoop(f, c.Instr) && outlastsRound(f, s, c.Instr) || outlastsCallback(c, s)
	})
	write.Passage = errflow.Carry(c, write.Passage)
	all := program.Memo[[]VersionedWrite](&f.Memos)
	*all = append(*all, write)
}

// outlastsCallback reports whether c stands for a function that is called for each of many items, and does not read the source itself.
func outlastsCallback(c *program.Call, s memory.Provenance) bool {
	if c.PassedTo() == nil || c.PassedTo().Runner() != 0 || s.Via == c || s.Via != nil && c.Body != nil && c.Body.Contains(s.Via.Instr) {
		return false
	}
	callback, ok := memory.CallbackOf(c.PassedTo(), c.PassedAs())
	return ok && callback.Looped
}

// outlastsRound reports whether instr, which is in a loop, can run twice with one read of the source.
func outlastsRound(f *program.Func, s memory.Provenance, instr ir.Instruction) bool {
	if s.Via == nil {
		return true
	}
	read, write, ok := paths.Meet(f, s.Via.Instr, instr)
	return !ok || write.Nested || read.At != instr && paths.ReachesAvoiding(f, instr, instr, read.At)
}

// maxBetween is how many calls a summary keeps on the way to a write: the outermost and the last. Traces show fewer.
const maxBetween = 5

func summariseWrites(f *program.Func) []WriteSummary {
	var summaries []WriteSummary
	alike := map[WriteContext][]WriteSummary{}
	for _, write := range VersionedWrites(f) {
		s := WriteSummary{WriteContext: write.WriteContext, site: write.Site}
		if write.Call.API.Verb == 0 {
			s.Between = append([]finding.SourcePos{f.Package.PosOf(write.Call.Instr.Pos())}, write.Between...)
			if len(s.Between) > maxBetween {
				s.Between = slices.Delete(s.Between, maxBetween-1, maxBetween)
			}
		}
		var from program.Set[memory.SummaryLocation]
		for _, source := range write.Versions {
			s.Complete = s.Complete || write.Looped && source.Is(kube.List)
			slot, isParam := memory.AsParameter(f, source.Location)
			switch {
			case isParam && source.Read == nil:
				from.Add(slot)
			case f.Parent != nil:
				s.kept = append(s.kept, source)
			case source.Read == nil:
				s.Other = true
			case !slices.Contains(s.Reads, *source.Read):
				s.Reads = append(s.Reads, *source.Read)
			}
		}
		s.From = from.List
		// Callers care if the object is theirs, or if they cannot see its conflicts.
		hidden := s.Uses.Has(errflow.CauseLost) && !s.Uses.Has(errflow.Returned|errflow.Tested|errflow.Retried)
		if len(s.From) == 0 && !hidden && f.Parent == nil {
			continue
		}
		key := s.WriteContext
		if len(write.Between) == maxBetween { // of those far down a chain of calls, one stands for all that fare alike
			key.Pos, key.End, key.CauseLostAt = finding.SourcePos{}, finding.SourcePos{}, finding.SourcePos{}
		}
		if !slices.ContainsFunc(alike[key], s.equal) {
			summaries, alike[key] = append(summaries, s), append(alike[key], s)
		}
	}
	return summaries
}

func (s WriteSummary) equal(t WriteSummary) bool {
	return (s.site == t.site || !s.Looped && s.kept == nil && t.kept == nil) &&
		slices.Equal(s.From, t.From) && slices.Equal(s.Reads, t.Reads)
}
