package flow

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A Send is a write that conflicts if its resourceVersion is old, made by a function or by a helper of it.
type Send struct {
	Delivery
	Call *Call // in the function that was asked
	// Site is where to report it: the call in the loop if it is Looped in this package, else Call.
	// A closure counts as part of its function.
	Site     *Call
	Versions []Source
	Between  []finding.SourcePos // the calls that lie between Call and the API call, outermost first
	// Inherited is set if the callee has both the read and the loop, so that it is the one to be asked about them.
	Inherited bool
}

// A Delivery says how a write is run and what becomes of its error, as seen from one function.
type Delivery struct {
	Passage
	API    kube.Call
	Kind   string            // see [kube.KindName]
	Place  finding.SourcePos // of the API call
	Looped bool              // it runs for many objects after one read
}

// A SendSummary is a Send in a summary.
type SendSummary struct {
	Delivery
	From     []Slot              // the parameters that its version may come from
	Origins  []Origin            // the reads that it may come from
	Other    bool                // it may come from elsewhere
	Between  []finding.SourcePos // the calls that lead to the API call
	Complete bool                // it is Looped over what the function itself listed

	site *Call
	kept []Source // a closure's sources, which its family understands as they are
}

// Sends returns the sends of f, of the helpers that it calls, and of the functions that it passes on.
func (f *Func) Sends() []Send {
	all := Memo[[]Send](&f.Memos)
	if *all != nil {
		return *all
	}
	*all = []Send{}
	for _, c := range f.Calls() {
		if !f.CanRun(c.Instr) {
			continue
		}
		if versioned := f.versionedBy(c); versioned != nil {
			delivery := Delivery{Passage: Passage{Fate: Returned}, API: c.API, Kind: c.kind(), Place: f.Package.PosOf(c.Instr.Pos())}
			f.addSend(c, Send{Delivery: delivery, Versions: f.Versions(versioned, c.Instr)})
		}
		for _, callee := range append(c.Passed(), c) {
			if summary := callee.callee(); summary != nil {
				for _, inner := range historyIn(summary).Sends {
					f.addSend(callee, Send{Delivery: inner.Delivery, Site: inner.site, Versions: callee.versionsOf(inner),
						Between: inner.Between, Inherited: inner.Complete})
				}
			}
		}
	}
	return *all
}

// kind names what an API call reads or writes.
func (c *Call) kind() string {
	if c.API.Object != 0 {
		return kube.KindName(Unwrap(c.Args[c.API.Object]).Type())
	}
	return kube.KindName(c.Signature().Results().At(0).Type())
}

// versionedBy returns the object whose version an API call sends, or nil.
func (f *Func) versionedBy(c *Call) []Ref {
	switch {
	case c.API.Verb == kube.Update:
		return f.Refs(c.Args[c.API.Object])
	case c.API.Verb == kube.Patch && c.API.Style == kube.Runtime:
		if patch, base := f.patchAt(f.Refs(c.Args[c.API.Object+1])); patch.Locked {
			return base
		}
	}
	return nil
}

func (c *Call) versionsOf(inner SendSummary) []Source {
	versions := slices.Clone(inner.kept)
	for _, slot := range inner.From {
		places := c.locate(slot)
		versions = append(versions, c.In.Sources(places, c.Instr)...)
		inner.Other = inner.Other || len(places) == 0
	}
	inside := rootRef(c.Instr, -1)
	for _, origin := range inner.Origins {
		versions = append(versions, Source{Ref: inside, Sharing: Deep, Origin: &origin, Via: c})
	}
	if inner.Other {
		versions = append(versions, Source{Ref: inside, Sharing: Deep, Via: c})
	}
	return versions
}

// addSend adds a send of the callee of c, or c itself, with what f does around it.
func (f *Func) addSend(c *Call, send Send) {
	send.Call = c
	if send.Site == nil || !send.Looped && !c.runsClosure() {
		send.Site = c
	}
	send.Looped = send.Looped || f.inLoop(c.Instr) && slices.ContainsFunc(send.Versions, func(s Source) bool { return f.outlastsRound(s, c.Instr) })
	send.Passage = c.Carry(send.Passage)
	all := Memo[[]Send](&f.Memos)
	*all = append(*all, send)
}

// outlastsRound reports whether instr, which is in a loop, can run twice with one read of the source.
func (f *Func) outlastsRound(s Source, instr ir.Instruction) bool {
	if s.Via == nil {
		return true
	}
	read, write, ok := f.meet(s.Via.Instr, instr)
	return !ok || write.nested || read.at != instr && reachesAvoiding(instr, instr, read.at)
}

func (f *Func) summariseSends() []SendSummary {
	var summaries []SendSummary
	for _, send := range f.Sends() {
		s := SendSummary{Delivery: send.Delivery, site: send.Site}
		if send.Call.API.Verb == 0 {
			s.Between = append([]finding.SourcePos{f.Package.PosOf(send.Call.Instr.Pos())}, send.Between...)
		}
		for _, source := range send.Versions {
			s.Complete = s.Complete || send.Looped && source.Is(kube.List)
			slot, isParam := f.parameterSlot(source.Ref)
			switch {
			case isParam && source.Origin == nil:
				s.From = addSlot(s.From, slot)
			case f.Parent != nil:
				s.kept = append(s.kept, source)
			case source.Origin == nil:
				s.Other = true
			case !slices.Contains(s.Origins, *source.Origin):
				s.Origins = append(s.Origins, *source.Origin)
			}
		}
		// Callers care if the object is theirs, or if they cannot see its conflicts.
		hidden := s.Fate.Has(Flattened) && !s.Fate.Has(Returned|Tested|Retried)
		if len(s.From) == 0 && !hidden && f.Parent == nil {
			continue
		}
		if len(summaries) < 4*maxSummary && !slices.ContainsFunc(summaries, s.equal) {
			summaries = append(summaries, s)
		}
	}
	// What is looped comes first, as only a caller can tell whether its objects are listed.
	slices.SortStableFunc(summaries, func(a, b SendSummary) int { return rank(b.Looped) - rank(a.Looped) })
	return summaries[:min(len(summaries), maxSummary)]
}

func (s SendSummary) equal(t SendSummary) bool {
	return s.Delivery == t.Delivery && (s.site == t.site || !s.Looped && s.kept == nil && t.kept == nil) &&
		slices.Equal(s.From, t.From) && slices.Equal(s.Origins, t.Origins)
}

func rank(first bool) int {
	if first {
		return 1
	}
	return 0
}
