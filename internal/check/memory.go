package check

import (
	"crypto/sha256"
	"maps"
	"reflect"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/baseline"
	"github.com/ctrlvet/ctrlvet/internal/cache"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/load"
)

// An outcome is all that the check of a unit leaves behind. The cache keeps its exported fields.
// The runs of a language server share it, so nothing may change what it holds.
type outcome struct {
	API      cache.Key
	Imports  []string
	Reads    []factRead
	Facts    []*exportedFact
	Findings []Finding
	Matches  []baseline.Match
	Doubts   []doubt
	Surveys  map[string][]byte // encoded, by name
	// Version differs between any two outcomes that may differ.
	Version cache.Key

	surveys map[*analysis.Analyzer]any // nil until they are decoded
}

// A doubt is the complaint about an ignore comment that no rule has used so far.
type doubt struct {
	Finding Finding
	Kind    finding.Doubt
}

func (o *outcome) surveysOf(surveys []*analysis.Analyzer) map[*analysis.Analyzer]any {
	if o.surveys == nil {
		o.surveys = map[*analysis.Analyzer]any{}
		for _, survey := range surveys {
			result := reflect.New(survey.ResultType)
			if data := o.Surveys[survey.Name]; data != nil {
				cache.MustDecode(data, result.Interface())
			}
			o.surveys[survey] = result.Elem().Interface()
		}
	}
	return o.surveys
}

// A memory stores the outcomes of a run, and recalls those that still hold. The nil one knows none.
type memory struct {
	store *cache.Store
	whole *wholeRun
	facts *factStore
	suite cache.Key
}

func newMemory(store *cache.Store, analyzers []*analysis.Analyzer, whole *wholeRun, facts *factStore) *memory {
	if store == nil || whole == nil || whole.Settings == nil {
		return nil
	}
	var names []string
	for _, analyzer := range slices.Concat(analyzers, whole.surveys) {
		names = append(names, analyzer.Name)
	}
	return &memory{store, whole, facts, cache.KeyOf(names)}
}

// keyOf covers all that an outcome depends on, but for the facts that it has read.
func (m *memory) keyOf(unit *load.Unit) cache.Key {
	settings := ""
	if unit.Root {
		settings = m.whole.Settings(unit.GoFiles)
	}
	return cache.KeyOf("outcome", m.suite, unit.Key, settings, m.whole.manifestsOf(unit).keyForPackages)
}

// recall returns nil if the unit has to be checked.
func (m *memory) recall(unit *load.Unit) *outcome {
	if m == nil {
		return nil
	}
	key := m.keyOf(unit)
	o := cache.Held[*outcome](m.store, key)
	if o == nil || !m.facts.holds(unit, o.Reads) {
		if o = m.load(key, unit); o == nil || !m.facts.holds(unit, o.Reads) {
			return nil
		}
		m.store.Hold(key, o)
	}
	unit.API = o.API
	return o
}

func (m *memory) load(key cache.Key, unit *load.Unit) *outcome {
	o := new(outcome)
	if !m.store.Load(key, o) {
		return nil
	}
	source := func(name string) []byte { return unit.Sources[name] }
	for _, f := range o.Findings {
		f.restoreFiles(source)
	}
	for _, d := range o.Doubts {
		d.Finding.restoreFiles(source)
	}
	return o
}

func (f Finding) restoreFiles(source func(name string) []byte) {
	if f.File != nil {
		f.File.Content = source(f.File.Name)
	}
	if f.Fix != nil {
		f.Fix.File.Content = source(f.Fix.File.Name)
	}
}

// remember encodes an outcome, and stores it if the unit is sound.
func (m *memory) remember(unit *load.Unit, o *outcome, sound bool) {
	if m == nil {
		return
	}
	for _, fact := range o.Facts {
		fact.Data, fact.value = cache.Encode(fact.value), nil // so this run sees what later ones will
		hash := sha256.Sum256(fact.Data)
		fact.Hash = factHash(hash[:])
	}
	o.Surveys = map[string][]byte{}
	for survey, result := range o.surveys {
		o.Surveys[survey.Name] = cache.Encode(result)
	}
	o.surveys = nil
	var read factHash // of all, in any order
	for _, r := range o.Reads {
		hash := cache.KeyOf(r)
		for i := range read {
			read[i] ^= hash[i]
		}
	}
	key := m.keyOf(unit)
	o.Version = cache.KeyOf(key, read, sound, o.API, o.Surveys)
	// What cgo makes of a package depends on headers too.
	if sound && slices.Equal(unit.CompiledGoFiles, unit.GoFiles) {
		m.store.Save(key, o)
	}
}

func (m *memory) keyOfHearing(h *hearing) cache.Key {
	parts := []any{"hearing", m.suite, h.everywhere}
	for _, path := range slices.Sorted(maps.Keys(h.members)) {
		member := h.members[path]
		parts = append(parts, member.outcome.Version, h.RootOf(member.Dir), h.manifestsOf(member.unit).key)
		if h.reportsOn(member) && !member.unit.Root {
			parts = append(parts, h.Settings(member.unit.GoFiles))
		}
	}
	return cache.KeyOf(parts...)
}

// recallHearing gives the hearing its result, if nothing has changed since an earlier one.
func (m *memory) recallHearing(h *hearing) bool {
	stored := new(Result)
	if m == nil || h.KeepProjects || !m.store.Load(m.keyOfHearing(h), stored) {
		return false
	}
	for _, f := range stored.Findings {
		f.restoreFiles(func(name string) []byte { return h.byFile[name].unit.Sources[name] })
	}
	h.result = stored
	return true
}

func (m *memory) rememberHearing(h *hearing) {
	if m != nil && !h.KeepProjects && len(h.result.Failures) == 0 {
		m.store.Save(m.keyOfHearing(h), h.result)
	}
}
