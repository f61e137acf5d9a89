package nilness

import (
	"go/types"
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

// A Reason is a way in which a map comes to be nil.
type Reason uint8

// The reasons.
const (
	Built     Reason = iota + 1 // the code makes the object without it
	Read                        // the API server or a cache leaves it out if it is empty
	Emptied                     // it is made, stays empty, and so is missing from the answer to a write
	Admitted                    // the object is that of an admission request
	Specified                   // it lies in the spec of a custom resource that callers out of sight pass
	given                       // it is what the caller has made it
)

// A Cause is a place from which a nil map gets to a store.
type Cause struct {
	Reason Reason
	Pos    finding.SourcePos
	// Path leads to the map from the object that holds it there. For a parameter, it starts at that.
	Path      memory.Path
	Param     int
	Kind      string // of that object, if known
	IsBuiltIn bool
	IsSure    bool // no path gives the store any other map
	IfNew     bool // CreateOrUpdate finds no object to read over it
}

// A Store puts an entry into the labels, annotations or data of an object.
type Store struct {
	Pos finding.SourcePos
	Via *program.CallPath
	// Field is the name of the map. It is empty as long as that is only known to be a parameter.
	Field string
	Cause Cause
	When  paths.ParamCondition
	// InTest is set if the search has ended in test code.
	InTest bool

	site ir.Instruction
}

// Site returns the store itself, or the call of a helper that is given the bare map or is in another package.
func (s Store) Site() ir.Instruction { return s.site }

// A Summary is what a function means for nil maps. The analyzer that calls [Stores] lists it as a fact.
type Summary struct {
	Stores  []Store // into maps that it is given
	Results []Result
	Tests   []Test
}

// A Result says that a map in a result of a function can be nil.
type Result struct {
	Index int
	Path  memory.Path
	Cause Cause
}

// A Test says that a function examines a map that it is given, and what one of its results can then be if the map is nil.
type Test struct {
	Map    memory.SummaryLocation
	Result int
	IfNil  []paths.Zeroness
}

// AFact marks a Summary as a fact.
func (*Summary) AFact() {}

func (*Summary) String() string { return "nil maps" }

// A tracer follows nil maps through one package.
type tracer struct {
	pass      *analysis.Pass
	summaries *summary.Table[*program.Func, *Summary]
	found     []Store
}

// Stores returns the stores of a package that can meet a nil map, once for each cause, and exports the summaries.
func Stores(pass *analysis.Pass, p *program.Package) []Store {
	t := &tracer{pass: pass}
	t.summaries = summary.NewTable(t.summarise, nil)
	p.Each(func(f *program.Func) {
		if s := t.summaries.Of(f); s != nil && len(s.Stores)+len(s.Results)+len(s.Tests) > 0 {
			fact := &Summary{slices.Clone(s.Stores), s.Results, s.Tests}
			for i := range fact.Stores {
				fact.Stores[i].site = nil
			}
			for _, name := range f.Exports() {
				summary.Export(pass, name, fact)
			}
		}
	})
	return t.found
}

// summaryOf returns that of a callee. It is empty if nothing is known.
func (t *tracer) summaryOf(c *program.Call) *Summary {
	s := new(Summary)
	if c.Summary != nil && c.Body != nil && t.summaries.Of(c.Body) != nil {
		return t.summaries.Of(c.Body)
	} else if c.Summary != nil && !summary.Import(t.pass, c.Target, s) {
		summary.Import(t.pass, c.Callee, s)
	}
	return s
}

func (t *tracer) summarise(f *program.Func) *Summary {
	if f.Parent != nil || !f.IsChecked() {
		return nil
	}
	s := &Summary{Results: t.results(f), Tests: t.tests(f)}
	var alike program.Set[[2]any]
	for _, member := range f.Group() {
		for instr := range member.Instructions() {
			for _, store := range t.storesAt(member, instr) {
				if store.InTest = f.Package.InTestCode(instr.Pos()); store.Field != "" && store.Cause.Reason == given {
					store.Cause = atEntry(f, store.Cause)
				}
				if store.Cause.Reason == given && alike.Add([2]any{store.Pos, store.Cause}) {
					s.Stores = append(s.Stores, store)
				} else if store.Cause.Reason != given && store.Field != "" {
					t.found = append(t.found, store)
				}
			}
		}
	}
	return s
}

// storesAt returns the stores that an instruction makes, or has a helper make, into maps that can be nil.
func (t *tracer) storesAt(f *program.Func, instr ir.Instruction) (stores []Store) {
	trace := func(store Store, entries ir.Value, path memory.Path) {
		q := t.newQuery(f)
		q.follow(state{At: instr, Data: subject{field: store.Field}}, entries, path)
		if f.Parent == nil && store.When.Constants == nil {
			store.When = paths.ParamConditionOf(f, instr)
		}
		for _, end := range q.finish() {
			found := store
			if found.Cause, found.Field = end.Cause, end.field; store.Field == "" || store.site == nil {
				found.site = instr
			}
			stores = append(stores, found)
		}
	}
	if entries := storedInto(f, instr); entries != nil && f.CanRun(instr) {
		trace(Store{Pos: f.Package.PosOf(instr.Pos())}, entries, "")
	} else if call, ok := instr.(*ir.Call); ok && f.CanRun(instr) {
		c := f.CallOf(call)
		for _, store := range t.summaryOf(c).Stores {
			if i := store.Cause.Param; i < len(c.Args) && c.Args[i] != nil && !paths.RulesOut(c, store.When) {
				store.Via, store.When = c.Before(store.Via), store.When.Above(c)
				trace(store, c.Args[i], store.Cause.Path)
			}
		}
	}
	return stores
}

// storedInto returns the map that an instruction adds entries to, if that is of a type that objects have.
func storedInto(f *program.Func, instr ir.Instruction) ir.Value {
	if update, ok := instr.(*ir.MapUpdate); ok && isStringMap(update.Map.Type()) {
		return update.Map
	} else if c := f.CallOf(instr); c != nil && kube.CopiesEntries(c.Callee) && isStringMap(c.Args[0].Type()) {
		return c.Args[0]
	}
	return nil
}

func isStringMap(t types.Type) bool {
	entries, ok := t.Underlying().(*types.Map)
	text := types.Typ[types.String]
	return ok && types.Identical(entries.Key(), text) && (types.Identical(entries.Elem(), text) || types.Identical(entries.Elem(), types.NewSlice(types.Typ[types.Byte])))
}

// atEntry returns what is known of a map in a parameter of f without its callers.
func atEntry(f *program.Func, cause Cause) Cause {
	param, fn := f.IR.Params[cause.Param], f.Object()
	cause.Pos = f.Package.PosOf(param.Pos())
	switch _, field, _ := (memory.Location{Path: cause.Path}).Split(); {
	case fn == nil || cause.Path != field && cause.Path != memory.Deref+field:
	case kube.IsDefaulter(fn) && cause.Param == len(f.IR.Params)-1 && !field.In(kube.Spec):
		cause.Reason, cause.Path = Admitted, field
	case fn.Exported() && len(f.Callers()) == 0 && kube.IsObject(param.Type()) && kube.IsCustomResource(param.Type()) && field.In(kube.Spec):
		cause.Reason, cause.Path = Specified, field
	}
	return cause
}

// results returns the maps that can be nil in what f returns without an error.
func (t *tracer) results(f *program.Func) (results []Result) {
	for i := range f.IR.Signature.Results().Len() {
		for _, path := range mapsIn(f.IR.Signature.Results().At(i).Type()) {
			q := t.newQuery(f)
			for ret := range f.Returns() {
				if e := program.ErrorIndex(f.IR.Signature); e < 0 || paths.ZeronessOf(f, ret.Results[e], paths.FactsAt(f, ret)) != paths.NonZero {
					q.follow(state{At: ret}, ret.Results[i], path)
				}
			}
			for _, end := range q.finish() {
				results = append(results, Result{i, path, end.Cause})
			}
		}
	}
	return results
}

// mapsIn returns the paths to the maps of an object, of a part of one, or of the items of a list.
func mapsIn(t types.Type) (all []memory.Path) {
	var prefix memory.Path
	step := func(path memory.Path, to types.Type) { prefix, t = prefix+path, to }
	for range 2 { // a list, and its item
		if pointer, ok := t.Underlying().(*types.Pointer); ok {
			step(memory.Deref, pointer.Elem())
		} else if types.IsInterface(t) {
			step(memory.Deref, t)
		}
		if items, _, _ := types.LookupFieldOrMethod(t, true, nil, "Items"); items != nil && !kube.IsObject(t) {
			step(".Items", items.Type())
		}
		list, ok := t.Underlying().(*types.Slice)
		if !ok {
			break
		}
		step(memory.Deref+memory.Entry, list.Elem())
	}
	if isStringMap(t) && prefix == "" {
		return []memory.Path{""}
	}
	for _, selector := range kube.OptionalMaps(t) {
		if kube.IsObjectLike(t) {
			all = append(all, prefix+memory.FieldPath(selector))
		} else {
			all = append(all, prefix+memory.Path("."+selector))
		}
	}
	return all
}

// tests returns what the result of f says about the maps that it examines.
func (t *tracer) tests(f *program.Func) (tests []Test) {
	results := slices.Collect(f.IR.Signature.Results().Variables())
	i := slices.IndexFunc(results, func(v *types.Var) bool { return isFlag(v.Type()) })
	if i < 0 {
		i = slices.IndexFunc(results, func(v *types.Var) bool { return program.IsBasic(v.Type()) || kube.IsError(v.Type()) })
	}
	if i < 0 {
		return nil
	}
	var examined program.Set[memory.Location]
	for instr := range f.Instructions() {
		if c := f.CallOf(instr); c != nil {
			for _, test := range t.summaryOf(c).Tests {
				examined.Add(memory.Locate(c, test.Map)...)
			}
		}
		if v, ok := instr.(ir.Value); ok {
			examined.Add(examinedBy(f, v)...)
		}
	}
	for _, entries := range examined.List {
		slot, ok := memory.AsParameter(f, entries)
		if !ok {
			continue
		}
		test := Test{Map: slot, Result: i}
		for _, is := range []paths.Zeroness{paths.Zero, paths.NonZero} {
			q := t.newQuery(f)
			for ret := range f.Returns() {
				start := state{At: ret, Data: subject{value: f.IR.Params[slot.Index]}}
				if slot.Path != "" {
					start.Data = subject{holder: holderOf(entries)}
				}
				if known := paths.ZeronessOf(f, ret.Results[i], paths.FactsAt(f, ret)); known == paths.Unknown || known == is {
					q.assume(start, ret.Results[i], is)
				}
			}
			// What callers make of a text or a number is not followed.
			if len(q.finish()) > 0 && (isFlag(results[i].Type()) || kube.IsError(results[i].Type())) {
				test.IfNil = append(test.IfNil, is)
			}
		}
		tests = append(tests, test)
	}
	return tests
}

func isFlag(t types.Type) bool { return types.Identical(t.Underlying(), types.Typ[types.Bool]) }
