package memory

import (
	"strings"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// Sharing says how much of its memory a location has in common with its source.
type Sharing uint8

// The degrees of sharing, from all to nothing.
const (
	Same    Sharing = iota // it is the same memory
	Shallow                // a copy whose maps, slices and pointers are the source's
	Deep                   // a copy that shares nothing
)

// An Assignment records that an instruction fills a location.
type Assignment struct {
	To       Location
	at       ir.Instruction
	Sharing  Sharing
	Sources  func() []Location // lazy, because a source may depend on assignments that come later
	Read     *APIRead          // the content comes from the API server or a cache
	fresh    bool              // the content comes from nowhere that matters
	Repoints bool              // to ends in a pointer that is assigned, not followed
	replaces bool              // whatever the location held before is gone
	onEntry  bool              // it fills a parameter of the closure that at runs
}

var versionPath = FieldPath(kube.ResourceVersion)

// A model is the memory of a top-level function and its closures.
type model struct {
	assignments map[Location]*assignmentList // by destination
	rooted      map[Root][]*Assignment       // by the root of the destination
	locations   map[ir.Value][]Location
	pointees    map[moment][]Location
}

func modelOf(f *program.Func) *model {
	f.ResolveCalls()
	return program.Memo[model](&f.Top().Memos)
}

// AssignmentsInto returns the assignments to all that lies in root, or is reached through it.
func AssignmentsInto(f *program.Func, root Root) []*Assignment { return modelOf(f).rooted[root] }

// Scan builds the model of a top-level function and its closures.
func Scan(top *program.Func) {
	m := modelOf(top)
	*m = model{map[Location]*assignmentList{}, map[Root][]*Assignment{}, map[ir.Value][]Location{}, map[moment][]Location{}}
	for _, f := range top.Group() {
		recordParameters(f)
		for instr := range f.Instructions() {
			recordInstruction(f, instr)
		}
	}
	// Answers given so far saw only part of the assignments.
	clear(m.locations)
	clear(m.pointees)
}

func recordInstruction(f *program.Func, instr ir.Instruction) {
	switch instr := instr.(type) {
	case *ir.Store:
		if !program.IsBasic(instr.Val.Type()) || isVersionField(instr.Addr) {
			recordValue(f, Locations(f, instr.Addr), instr.Val, instr)
		}
	case *ir.MapUpdate:
		if !program.IsBasic(instr.Value.Type()) {
			recordValue(f, Extend(Locations(f, instr.Map), Entry), instr.Value, instr)
		}
	case *ir.CompositeValue:
		for i, v := range instr.Values {
			if _, isConstant := v.(ir.Constant); !isConstant {
				if step := FieldStep(instr.Type(), i); !program.IsBasic(v.Type()) || step == ".ResourceVersion" {
					recordValue(f, []Location{RootOf(instr, 0).Plus(step)}, v, instr)
				}
			}
		}
	case ir.CallInstruction:
		recordCall(f, f.CallOf(instr))
	}
}

func isVersionField(addr ir.Value) bool {
	field, ok := addr.(*ir.FieldAddr)
	return ok && kube.IsMetadata(field.X.Type()) && program.VariableAt(addr).Name() == "ResourceVersion"
}

// recordValue records that at stores v in one of the locations.
func recordValue(f *program.Func, locs []Location, v ir.Value, at ir.Instruction) {
	a := Assignment{at: at, Sharing: Shallow, Sources: func() []Location { return Locations(f, v) }, replaces: true}
	if program.IsReference(v.Type()) {
		locs, a.Sharing, a.Repoints = Extend(locs, Deref), Same, true
	}
	record(f, locs, a)
}

func record(f *program.Func, locs []Location, a Assignment) {
	f.Spend(stepsPerLocation * len(locs))
	for _, loc := range locs {
		a := a
		a.To = loc
		// A store to one of many entries leaves the others. A read is taken to refresh the entry in use.
		a.replaces = a.replaces && len(locs) == 1 && (!loc.Path.Has(Entry) || a.Read != nil)
		if modelOf(f).assignments[loc] == nil {
			modelOf(f).assignments[loc] = new(assignmentList)
		}
		modelOf(f).assignments[loc].add(&a)
		modelOf(f).rooted[loc.Root] = append(AssignmentsInto(f, loc.Root), &a)
	}
}

func recordCall(f *program.Func, c *program.Call) {
	result := []Location{RootOf(c.Instr, 0)}
	copyOf := func(arg ir.Value, sharing Sharing, replaces bool) Assignment {
		return Assignment{at: c.Instr, Sharing: sharing, Sources: func() []Location { return Locations(f, arg) }, replaces: replaces}
	}
	switch action := c.Effect.Action; {
	case c.Builtin == "append":
		for _, arg := range c.Args {
			record(f, result, copyOf(arg, Shallow, false))
		}
	case c.Builtin == "copy":
		record(f, Locations(f, c.Args[0]), copyOf(c.Args[1], Shallow, false))
	case action == kube.Clones:
		record(f, result, copyOf(c.Args[0], Shallow, true))
	case action == kube.DeepCopies:
		record(f, result, copyOf(c.Args[0], Deep, true))
	case action == kube.DeepCopiesInto:
		record(f, Locations(f, c.Args[1]), copyOf(c.Args[0], Deep, true))
	case action == kube.Sets && !kube.IsUnstructured(c.Args[0].Type()) && !program.IsBasic(c.Args[1].Type()) ||
		action == kube.Sets && c.Effect.Field == kube.ResourceVersion:
		recordValue(f, Extend(Locations(f, c.Args[0]), FieldPath(c.Effect.Field)), c.Args[1], c.Instr)
	case c.API.Verb != 0:
		recordAnswer(f, c)
	case c.Summary != nil:
		recordSummary(f, c)
	case c.Callee != nil:
		recordLibrary(f, c)
	case c.Builtin == "":
		recordYield(f, c)
	}
}

// recordAnswer records where the answer to an API call goes.
func recordAnswer(f *program.Func, c *program.Call) {
	a := Assignment{at: c.Instr, replaces: true, Read: &APIRead{Call: c.API, Pos: f.Package.PosOf(c.Instr.Pos()), Kind: c.Kind()}}
	switch {
	case c.API.Style != kube.Runtime:
		record(f, []Location{RootOf(c.Instr, 0)}, a)
	case c.API.Verb == kube.Get || c.API.Verb == kube.List || c.API.Verb == kube.CreateOrUpdate:
		record(f, Locations(f, c.Args[c.API.Object]), a)
	}
}

func recordSummary(f *program.Func, c *program.Call) {
	for _, from := range EffectsIn(c.Summary).Transfers {
		// For a returned argument, Locations gives the argument itself.
		if from.returnsArgument() || paths.RulesOut(c, from.When) {
			continue
		}
		a := Assignment{at: c.Instr, Sharing: from.Sharing, Read: from.Read, fresh: from.From.Kind == nowhere && from.Read == nil}
		a.Sources = func() []Location { return Locate(c, from.From) }
		if c.IsLister && from.Read != nil {
			a.Read = new(*from.Read)
			a.Read.Call.Store = false
		}
		// A helper that reads into an argument is trusted to do so.
		a.replaces = from.Read != nil && from.To.Kind == InParam && !from.Repoints
		if results := c.Signature().Results(); from.To.Kind == InResult && from.To.Index >= 0 {
			from.To.Path = instantiated(c, results.At(from.To.Index).Type(), from.To.Path)
			if from.Repoints && !strings.HasSuffix(string(from.To.Path), string(Deref)) {
				from.Repoints, a.Sharing = false, max(a.Sharing, Shallow)
			}
		}
		if a.Repoints = from.Repoints; a.Repoints {
			holder := from.To
			holder.Path = holder.Path[:len(holder.Path)-len(Deref)]
			record(f, Extend(Locate(c, holder), Deref), a)
		} else {
			record(f, Locate(c, from.To), a)
		}
	}
}
