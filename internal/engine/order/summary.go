package order

import (
	"go/types"
	"maps"
	"slices"

	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/engine/summary"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A Write sends an object that has a mark to the API server.
type Write struct {
	Mark
	Pos  finding.SourcePos
	Via  *program.CallPath
	API  kube.Call
	Kind string // see [kube.KindName]
}

// IsSeen reports whether Pos is a request. If not, it is where an object leaves for callers that are out of sight.
func (w Write) IsSeen() bool { return w.API.Verb != 0 }

// Overwrites reports whether another order alone makes the write change the stored object.
func (w Write) Overwrites() bool { return w.IsSeen() && w.API.Verb != kube.Create && !w.Gated }

// Portable returns a copy of a write of an origin without what only its own package can use.
func (w Write) Portable() Write {
	w.Origin, w.birth = new(*w.Origin), birth{}
	w.Origin.site = nil
	return w
}

// Gathered returns the last instruction of the package that builds the list or the text.
func (w Write) Gathered() ir.Instruction { return w.birth.instr }

// A Summary is what a function does with order, as far as its callers can tell. The analyzer that calls [Follow] lists it as a fact.
type Summary struct {
	Results, Params [][]Mark // what it returns, and what it stores in its arguments
	Writes          []Write
	Compares        []Mark
	Sorts           []Input
	Replaces        []Input // what it always assigns
	Small           []int   // the results that are maps with one key at most
}

// AFact marks a Summary as a fact.
func (*Summary) AFact() {}

func (*Summary) String() string { return "order" }

// A tracer follows order through one package.
type tracer struct {
	pass      *analysis.Pass
	summaries *summary.Table[*program.Func, *Summary]
	origins   map[originKey]*Origin
	small     map[ir.Value]bool
	arrivals  []Write
}

// An originKey is the site of an origin, and its position if that is in another package.
type originKey struct {
	site ir.Instruction
	pos  finding.SourcePos
}

// Follow returns the writes that send the order of some origin, and exports the summaries of the package.
func Follow(pass *analysis.Pass, p *program.Package) []Write {
	t := &tracer{pass: pass, origins: map[originKey]*Origin{}, small: map[ir.Value]bool{}}
	t.summaries = summary.NewTable(t.summarise, nil)
	var entries []*program.Func // nothing in the package calls them
	p.Each(func(f *program.Func) {
		if f.Parent == nil && t.summaries.Of(f) != nil && len(f.Callers()) == 0 && !p.InTestFile(f.Syntax().Pos()) {
			entries = append(entries, f)
		}
	})
	t.joinByFields(p, entries)
	for _, f := range entries {
		t.handOut(f)
	}
	for _, w := range t.arrivals {
		if w.Origin.Claim == "" && (w.Overwrites() || !w.IsSeen()) {
			w.Origin.Claim = p.Types.Path()
		}
	}
	for _, f := range p.Funcs {
		for _, name := range f.Exports() {
			if s := t.summaries.Of(f); s != nil {
				summary.Export(pass, name, s.portable(f))
			}
		}
	}
	return t.arrivals
}

func (t *tracer) summaryOf(c *program.Call) *Summary {
	switch fact := new(Summary); {
	case c.Summary == nil:
	case c.Body != nil:
		return t.summaries.Of(c.Body)
	case summary.Import(t.pass, c.Target, fact), summary.Import(t.pass, c.Callee, fact):
		return fact
	}
	return nil
}

func (t *tracer) summarise(f *program.Func) *Summary {
	if f.Parent != nil || !f.IsChecked() {
		return nil
	}
	w := &flow{tracer: t, f: f, sorted: map[birth]bool{}}
	if w.solve(); !f.IsChecked() {
		return nil
	}
	compared, returns := marks(w.compared.List), slices.Collect(f.Returns())
	unborn := func(m *Mark) bool { m.birth, m.Gated = birth{}, m.Gated && !compared.shares(*m); return true }
	s := &Summary{Compares: compared.mapped(func(m *Mark) bool { return m.Origin == nil }), Sorts: w.sorts.List}
	for i := range f.IR.Signature.Results().Len() {
		s.Results = append(s.Results, w.returned(f, i).mapped(unborn))
		if _, isMap := f.IR.Signature.Results().At(i).Type().Underlying().(*types.Map); isMap &&
			!slices.ContainsFunc(returns, func(ret *ir.Return) bool { return !t.hasOneKey(f, ret.Results[i]) }) {
			s.Small = append(s.Small, i)
		}
	}
	for i, param := range f.IR.Params {
		var all []marks
		if into := w.stores[memory.Root{Node: param}]; into != nil {
			for _, stored := range into.marked {
				all = append(all, stored.marks.under(stored.path))
			}
			for _, path := range slices.Sorted(maps.Keys(into.to)) {
				first := into.to[path][0]
				if first.replaces && f.Spend(len(returns)) && !slices.ContainsFunc(returns, func(ret *ir.Return) bool { return !paths.Precedes(f, first.at, ret) }) {
					s.Replaces = append(s.Replaces, Input{i + 1, path})
				}
			}
		}
		s.Params = append(s.Params, union(all...).mapped(unborn))
	}
	var alike program.Set[Write]
	for _, write := range w.writes {
		if write.Gated = write.Gated && !compared.shares(write.Mark); write.Origin != nil {
			// What a test does with an order says nothing about the program.
			if !f.Package.InTestCode(f.Syntax().Pos()) || f.Package.InTestCode(write.Origin.site.Pos()) {
				t.arrivals = append(t.arrivals, write)
			}
		} else if unborn(&write.Mark) && alike.Add(Write{Mark: write.Mark, API: write.API, Kind: write.Kind}) {
			s.Writes = append(s.Writes, write)
		}
	}
	return s
}

// joinByFields leads from a function that fills a field of the project's own struct to those that write it to an object.
// Their callers are out of sight, as they are for the stages of a reconciler.
func (t *tracer) joinByFields(p *program.Package, entries []*program.Func) {
	filled := map[*types.TypeName]marks{}
	each := func(funcs []*program.Func, visit func(s *Summary, i int, state *types.TypeName)) {
		for _, f := range funcs {
			for i, param := range f.IR.Params {
				state := kube.Named(param.Type())
				if t.summaries.Of(f) != nil && state != nil && state.Pkg() != nil && p.IsOwn(state.Pkg()) && !kube.IsObject(state.Type()) && !types.IsInterface(state.Type()) {
					visit(t.summaries.Of(f), i, state)
				}
			}
		}
	}
	each(entries, func(s *Summary, i int, state *types.TypeName) {
		filled[state] = union(filled[state], marks(s.Params[i]).mapped(func(m *Mark) bool { return m.Origin != nil && m.At != "" }))
	})
	each(p.Funcs, func(s *Summary, i int, state *types.TypeName) {
		filled[state] = filled[state].mapped(func(m *Mark) bool { return !slices.Contains(s.Sorts, Input{i + 1, m.At}) })
	})
	each(entries, func(s *Summary, i int, state *types.TypeName) {
		arriving := func(link Mark) marks {
			if link.From.Param != i+1 {
				return nil
			}
			return filled[state].part(link.From.Path).through(link)
		}
		for _, write := range s.Writes {
			for _, write.Mark = range arriving(write.Mark) {
				write.Gated = write.Gated && !slices.ContainsFunc(s.Compares, func(link Mark) bool { return arriving(link).shares(write.Mark) })
				t.arrivals = append(t.arrivals, write)
			}
		}
	})
}

// handOut notes the objects that a function returns with the order of a map in them, if such objects are usually updated.
func (t *tracer) handOut(f *program.Func) {
	for i, result := range t.summaries.Of(f).Results {
		for ret := range f.Returns() {
			kind := program.Unwrap(ret.Results[i]).Type()
			if program.IsNil(ret.Results[i]) || !kube.IsKeptInStep(kind) {
				continue
			}
			for _, m := range marks(result).replaced() {
				if m.Origin != nil && m.Origin.Source <= MapListing && !m.At.In(kube.Status) {
					t.arrivals = append(t.arrivals, Write{Mark: m, Pos: f.Package.PosOf(ret.Pos()), Kind: kube.KindName(kind)})
				}
			}
		}
	}
}

// portable returns a copy of the summary of f without what only its own package can use.
func (s Summary) portable(f *program.Func) *Summary {
	foreign := func(all [][]Mark) (copied [][]Mark) {
		for _, ms := range all {
			copied = append(copied, marks(ms).mapped(func(m *Mark) bool {
				if m.Origin != nil {
					origin := *m.Origin
					if origin.site.Parent() != f.IR {
						origin.Param = 0
					}
					origin.site, m.Origin = nil, &origin
				}
				return true
			}))
		}
		return copied
	}
	s.Results, s.Params = foreign(s.Results), foreign(s.Params)
	return &s
}
