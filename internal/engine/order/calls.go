package order

import (
	"go/types"
	"slices"
	"strings"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

func (w *flow) call(c *program.Call) {
	switch s := w.summaryOf(c); {
	case c.Builtin == "append":
		w.result(c, 0, w.join(c.Instr, Listed, c.Args...))
	case c.Builtin == "copy":
		w.put(c.Instr, c.Args[0], "", w.arg(c, 1), false)
	case c.Builtin != "":
	case c.API.Verb != 0:
		w.request(c)
	case c.RunsClosure():
		w.runClosure(c)
	case s != nil:
		w.splice(c, s)
	default:
		w.result(c, 0, w.library(c))
	}
}

func (w *flow) arg(c *program.Call, i int) marks {
	if i >= len(c.Args) {
		return nil
	}
	return w.content(c.Args[i], c.Instr)
}

func (w *flow) operands(c *program.Call) marks {
	var all []marks
	for _, v := range c.Operands() {
		all = append(all, w.content(v, c.Instr))
	}
	return union(all...)
}

func (w *flow) result(c *program.Call, i int, ms marks) {
	if results := c.Signature().Results(); c.Instr.Value() != nil && i < results.Len() {
		w.set(slot{c.Instr.Value(), i}, ms.typed(results.At(i).Type()))
	}
}

// library applies a call whose body is out of sight, and returns the marks of its first result.
func (w *flow) library(c *program.Call) marks {
	var field memory.Path
	if c.Effect.Field != "" && c.Args[0] != nil {
		if field = memory.FieldPath(c.Effect.Field); kube.IsMetadata(c.Args[0].Type()) {
			field = field[len(memory.FieldPath(kube.Metadata)):]
		}
	}
	switch kube.OrderingOf(c.Callee) {
	case kube.Scrambles:
		return w.born(w.arises(MapListing, c.Instr, c.Args[0]), c.Instr, 0)
	case kube.SortsCopy:
		return w.arg(c, 0).part(memory.Entry).under(memory.Entry)
	case kube.KeepsOrder:
		return w.operands(c)
	case kube.Spells:
		return w.operands(c).spelt()
	case kube.Joins:
		return w.join(c.Instr, Text, c.Operands()...)
	case kube.SpellsInto:
		gathered := w.gather(c.Instr, Text, c.Operands()[1:], func(l *loop) bool { return w.outlasts(l, c.Args[0], "", c.Instr) })
		w.put(c.Instr, c.Args[0], "", union(w.operands(c).spelt(), w.own(c.Args[0]).grown(Text), w.born(gathered, c.Instr, 0)), false)
	case kube.StartsOver:
		w.put(c.Instr, c.Args[0], "", nil, true)
	case kube.PutsEntry:
		w.put(c.Instr, c.Args[0], field+memory.Entry, w.arg(c, len(c.Args)-1), false)
	case kube.ComparesInOrder:
		if c.Variadic() == nil { // an option may sort
			w.compare(w.operands(c))
		}
	default:
		return w.affect(c, field)
	}
	return nil
}

// affect applies what a library function does to memory.
func (w *flow) affect(c *program.Call, field memory.Path) marks {
	switch c.Effect.Action {
	case kube.Returns:
		return w.arg(c, c.Effect.Arg).part(field)
	case kube.Clones, kube.DeepCopies:
		return w.arg(c, 0)
	case kube.DeepCopiesInto:
		w.put(c.Instr, c.Args[1], "", w.arg(c, 0), true)
	case kube.Sets:
		w.put(c.Instr, c.Args[0], field, w.arg(c, 1), true)
	case kube.ChangesNested:
		w.put(c.Instr, c.Args[0], memory.Entry, w.arg(c, 1).spelt(), false)
	case kube.ChangesEntries:
		if c.Effect.Reorders {
			_, isList := program.Unwrap(c.Args[0]).Type().Underlying().(*types.Slice)
			w.sort(w.arg(c, 0), !isList)
		} else if len(c.Args) > 1 {
			w.put(c.Instr, c.Args[0], memory.Entry, w.arg(c, 1).part(memory.Entry), false)
		}
		return w.arg(c, 0)
	case 0:
		for _, v := range c.Operands() {
			if _, isList := program.Unwrap(v).Type().Underlying().(*types.Slice); isList {
				w.sort(w.content(v, c.Instr), false)
			}
		}
		if results := c.Signature().Results(); results.Len() > 0 && kube.IsObject(results.At(0).Type()) {
			return readOf(kube.KindName(results.At(0).Type())) // it may well be
		}
	}
	return nil
}

// runClosure joins the calls of a closure with its body, whose values are those of the group.
func (w *flow) runClosure(c *program.Call) {
	for i, param := range c.Body.IR.Params {
		w.set(slot{param, 0}, union(w.own(param), w.arg(c, i)))
	}
	for i := range c.Signature().Results().Len() {
		w.result(c, i, w.returned(c.Body, i))
	}
}

func (w *flow) returned(f *program.Func, i int) marks {
	var all []marks
	for ret := range f.Returns() {
		all = append(all, w.content(ret.Results[i], ret))
	}
	return union(all...)
}

// readOf returns the marks of an object as the server has it.
func readOf(kind string) marks { return marks{{From: Input{fromServer, memory.Path("." + kind)}}} }

// request applies a call to a Kubernetes client.
func (w *flow) request(c *program.Call) {
	stored := readOf(c.Kind())
	write := Write{Pos: w.f.Package.PosOf(c.Instr.Pos()), API: c.API, Kind: c.Kind()}
	switch verb := c.API.Verb; {
	case verb == kube.Get || verb == kube.List:
		if source := listSource(c); verb == kube.List && source != 0 && c.API.Style == kube.Cache {
			stored = union(stored, w.born(w.arises(source, c.Instr, nil), c.Instr, 0))
		} else if verb == kube.List && source != 0 {
			stored = union(stored, w.born(w.arises(source, c.Instr, nil).under(".Items"), c.Instr, 0))
		}
		if c.API.Style == kube.Runtime {
			w.put(c.Instr, c.Args[c.API.Object], "", stored, true)
		} else {
			w.result(c, 0, stored)
		}
	case c.API.Object == 0 || verb == kube.Delete:
	case verb == kube.CreateOrUpdate && isLocalClosure(c.In, c.Args[c.API.Object+1]):
		// An existing object has only what the callback gives it.
		callback, object := c.In.Function(c.Args[c.API.Object+1]), c.Args[c.API.Object]
		w.put(callback.IR.Blocks[0].Instrs[0], object, "", stored, true)
		for ret := range callback.Returns() {
			w.send(c, write, w.content(object, ret))
		}
	default:
		w.send(c, write, w.arg(c, c.API.Object))
	}
}

func isLocalClosure(f *program.Func, v ir.Value) bool {
	callback := f.Function(v)
	return callback != nil && callback.Top() == f.Top()
}

// listSource says whether a List is answered from a cache. It returns 0 if the API server answers, which sorts by name.
func listSource(c *program.Call) Source {
	if c.API.Style == kube.Cache {
		return CachedList
	} else if c.API.Style != kube.Runtime || c.Kind() == "" || c.Args[0] == nil {
		return 0
	}
	source := ClientList
	for _, loc := range memory.Locations(c.In, c.Args[0]) {
		param, isParam := loc.Root.Node.(*ir.Parameter)
		if maker := c.In.CallOf(loc.Root.Node); maker != nil && kube.MakesLiveClient(maker.Callee) || kube.IsReaderOnly(c.Args[0].Type()) && loc.Path != "" {
			return 0
		} else if isParam && kube.HasReconcileMethod(param.Type()) && loc.Path == ".Client"+memory.Deref {
			source = CachedList // the field that holds the manager's client
		}
	}
	return source
}

// send notes that a call writes an object with the given marks.
func (w *flow) send(c *program.Call, write Write, object marks) {
	for _, m := range object.replaced().gated(isGated(w.f, c.Instr) || w.once.isStamped(w.f, c.Instr)) {
		isStatus := m.At.In(kube.Status)
		if m.At == "" || m.At.In(kube.Content) || isStatus == write.API.Status || isStatus && write.API.Patches {
			write.Mark = m
			w.writes = append(w.writes, write)
		}
	}
}

// splice applies the summary of a callee.
func (w *flow) splice(c *program.Call, s *Summary) {
	args := make([]marks, len(c.Args))
	for i := range args {
		args[i] = w.arg(c, i)
	}
	input := func(in Input) marks {
		if in.Param < 1 || in.Param > len(args) {
			return nil
		}
		w.f.Spend(len(args[in.Param-1]))
		ms := args[in.Param-1].part(in.Path)
		if locs := memory.Locations(w.f, c.Args[in.Param-1]); in.Path != "" && len(locs) == 1 && w.lastReplacement(locs[0].Plus(in.Path), c.Instr) != nil {
			// The part no longer has what the whole came with.
			inherited := w.own(c.Args[in.Param-1]).part(in.Path)
			return ms.mapped(func(m *Mark) bool { return m.Form != Same || !slices.Contains(inherited, *m) })
		}
		return ms
	}
	translate := func(links []Mark, slot int) marks {
		all := make([]marks, len(links))
		for i, link := range links {
			all[i] = w.translate(c, link, input(link.From), slot)
		}
		return union(all...)
	}
	for _, in := range s.Sorts {
		w.sort(input(in), false)
	}
	w.compare(translate(s.Compares, 0))
	for _, write := range s.Writes {
		if object := translate([]Mark{write.Mark}, 0); len(object) > 0 {
			if write.Via = c.Before(write.Via); write.Kind == "" && write.From.Path == "" && write.At == "" {
				write.Kind = kube.KindName(program.Unwrap(c.Args[write.From.Param-1]).Type())
			}
			w.send(c, write, object)
		}
	}
	for i, links := range s.Results {
		w.result(c, i, translate(links, i))
	}
	for _, in := range s.Replaces {
		if in.Param <= len(c.Args) && c.Args[in.Param-1] != nil {
			w.put(c.Instr, c.Args[in.Param-1], in.Path, nil, true)
		}
	}
	for i, links := range s.Params[:min(len(s.Params), len(c.Args))] {
		if c.Args[i] != nil {
			w.put(c.Instr, c.Args[i], "", translate(links, -1-i), false)
		}
	}
}

// translate returns what a mark of a callee means at a call, whose input has the given marks.
// slot counts the results from 0 up, and the arguments from -1 down.
func (w *flow) translate(c *program.Call, link Mark, input marks, slot int) (ms marks) {
	switch {
	case link.From.Param == fromServer:
		return marks{link}
	case link.Origin != nil:
		if link.Origin = w.imported(c, link.Origin); link.Origin == nil {
			return nil
		}
		return w.born(marks{link}, c.Instr, slot)
	case link.Form == Same:
		return input.through(link)
	case link.Grows && link.From.Param <= len(c.Args):
		i := link.From.Param - 1
		ms = w.gather(c.Instr, link.Form, slices.Delete(slices.Clone(c.Args), i, i+1), func(l *loop) bool {
			if slot < 0 {
				return -1-slot == i && link.At == link.From.Path && !strings.HasSuffix(string(link.At), string(memory.Entry)) && w.outlasts(l, c.Args[i], link.At, c.Instr)
			}
			return w.isCarried(l, c.Args[i], new(program.Set[ir.Value]))
		})
		return union(w.born(ms.under(link.At), c.Instr, slot), input.grown(link.Form).under(link.At))
	}
	return w.born(input.through(link), c.Instr, slot)
}

// imported returns an origin of a callee as one of this package, or nil if the call gives it a map with one key.
func (w *flow) imported(c *program.Call, origin *Origin) *Origin {
	if origin.site != nil {
		return origin
	} else if i := origin.Param - 1; i >= 0 && i < len(c.Args) && w.hasOneKey(c.In, c.Args[i]) {
		return nil
	}
	key := originKey{c.Instr, origin.Pos}
	if w.origins[key] == nil {
		w.origins[key] = &Origin{Source: origin.Source, Pos: origin.Pos, Claim: origin.Claim, site: c.Instr}
	}
	return w.origins[key]
}
