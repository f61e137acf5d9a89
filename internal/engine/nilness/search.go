package nilness

import (
	"slices"
	"strings"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A subject is where a search takes the map to be: in a value, or else in memory.
type subject struct {
	value  ir.Value
	path   memory.Path // from the value
	holder memory.Location

	field   string         // see [Store]
	isWhole bool           // the search has gone on with the making of the whole object
	ifNew   bool           // see [Cause]
	written ir.Instruction // a write whose answer has replaced the map
}

// A state stands just before its instruction. Its facts are what the branches after that demand of flags and errors.
type state = paths.State[subject]

// A query is one search back for the causes of a nil map.
type query struct {
	*tracer
	f      *program.Func
	search *paths.Search[subject]
	ends   program.Set[end]
	isMade bool // some path makes the map, or has unknown code that may
	isSafe bool // some path ends without a cause
}

type end struct {
	Cause
	field string
}

func (t *tracer) newQuery(f *program.Func) *query {
	return &query{tracer: t, f: f.Top(), search: paths.NewSearch[subject](f)}
}

// finish returns the causes. Code that may make the map on some paths has its reasons, so then there are none.
func (q *query) finish() []end {
	for s := range q.search.States() {
		q.retrace(s)
	}
	if q.isMade || q.search.GaveUp() {
		return nil
	}
	for i := range q.ends.List {
		q.ends.List[i].IsSure = q.ends.List[i].IsSure && !q.isSafe && len(q.ends.List) == 1
	}
	return q.ends.List
}

// follow goes on with the map that path leads to from v.
func (q *query) follow(s state, v ir.Value, path memory.Path) {
	if rest, isBehind := strings.CutPrefix(string(path), string(memory.Deref)); isBehind {
		q.followInto(s, memory.Locations(q.f, v), memory.Path(rest))
		return
	}
	s.Data.value, s.Data.path, s.Data.holder = program.Unwrap(v), path, memory.Location{}
	q.name(&s.Data, path)
	if _, isConstant := s.Data.value.(ir.Constant); !isConstant {
		q.search.Add(s)
	} else if !path.Has(memory.Deref) && !path.Has(memory.Entry) {
		q.add(s.Data, Cause{Reason: Built, Pos: q.f.Package.PosOf(s.At.Pos()), IsSure: true})
	}
}

// followInto goes on with the map that is stored where path leads to from some locations.
func (q *query) followInto(s state, locs []memory.Location, path memory.Path) {
	for _, holder := range memory.Follow(q.f, locs, path, s.At) {
		s.Data.value, s.Data.path, s.Data.holder = nil, "", holder
		if q.name(&s.Data, holder.Path); !holder.IsTooDeep() {
			q.search.Add(s)
		}
	}
}

// name notes which map of an object the subject is, if a path to it shows that.
func (*query) name(d *subject, path memory.Path) {
	name := string(path[strings.LastIndexAny(string(path), ".:")+1:])
	if d.field == "" && (strings.HasSuffix(string(path), kube.Metadata+"."+name) || strings.HasSuffix(string(path), "Data") && strings.HasSuffix(string(path), ":"+name)) {
		d.field = name
	}
}

func (q *query) add(d subject, cause Cause) {
	cause.IfNew = cause.IfNew || d.ifNew
	q.ends.Add(end{cause, d.field})
}

// retrace goes back through a block, and on along the edges into it.
func (q *query) retrace(s state) {
	block := s.At.Block()
	for _, instr := range slices.Backward(block.Instrs[:s.At.ID()-block.Instrs[0].ID()]) {
		if _, isPhi := instr.(*ir.Phi); isPhi {
			break
		}
		if s.At = instr; !q.f.Spend(1) || !q.passes(&s) {
			return
		}
	}
	if len(block.Preds) == 0 {
		q.leave(s, q.f.Owner(s.At))
	}
	for i, from := range block.Preds {
		next, isPossible := state{At: from.Control(), Data: s.Data, Facts: s.Facts}, true
		for _, instr := range block.Phis() {
			phi := instr.(*ir.Phi)
			if is := s.Facts.About(phi); is != paths.Unknown {
				next.Facts = next.Facts.With(phi, paths.Unknown)
				isPossible = isPossible && q.demand(&next, phi.Edges[i], is)
			}
		}
		phi, isChosen := s.Data.value.(*ir.Phi)
		if isChosen = isChosen && phi.Block() == block; isChosen {
			next.Data.value = program.Unwrap(phi.Edges[i])
		}
		if branch, ok := next.At.(*ir.If); ok && isPossible {
			isPossible = q.demand(&next, branch.Cond, paths.ZeronessIf(from.Succs[0] == block))
		}
		if isPossible && isChosen {
			q.follow(next, phi.Edges[i], s.Data.path)
		} else if isPossible {
			q.search.Add(next)
		}
	}
}

// leave goes on from the start of a function.
func (q *query) leave(s state, f *program.Func) {
	root, path := s.Data.holder.Root.Node, s.Data.holder.Path
	if s.Data.value != nil {
		root, path = s.Data.value, s.Data.path
	} else if param, ok := root.(*ir.Parameter); ok && program.IsReference(param.Type()) {
		path = memory.Deref + path
	}
	if param, ok := root.(*ir.Parameter); ok && f.Parent == nil && param.Parent() == f.IR {
		cause := Cause{Reason: given, Param: slices.Index(f.IR.Params, param), Path: path, IsSure: true}
		cause.describe(memory.RootOf(param, 0).Type())
		q.add(s.Data, cause)
		return
	}
	c := f.CallOf(f.Site.At)
	if c == nil || f.Site.Later || f.Contains(root) || c.API.Verb == 0 && c.Body != f && kube.RunnerOf(c.Callee) == 0 {
		q.isSafe = true // what runs before the closure is out of sight
		return
	}
	if s.At = c.Instr; c.API.Verb == kube.CreateOrUpdate && s.Data.value == nil && q.holds(c.Args[c.API.Object], s.Data.holder) {
		q.read(s, q.f.Package.PosOf(c.Instr.Pos()))
		s.Data.isWhole, s.Data.ifNew = true, true
	}
	q.search.Add(s)
}

func (q *query) holds(v ir.Value, holder memory.Location) bool {
	return slices.ContainsFunc(memory.Locations(q.f, v), holder.Within)
}

// passes reports whether the search goes on, as it is, past the instruction of s.
func (q *query) passes(s *state) bool {
	f := q.f.Owner(s.At)
	c := f.CallOf(s.At)
	if entries := storedInto(f, s.At); entries != nil && q.isSubject(*s, entriesOf(f, entries)) || q.isExamined(*s, c) {
		q.isSafe = true
		return false
	}
	switch {
	case s.Data.value != nil && ir.Node(s.At) == s.Data.value:
		q.define(*s, s.Data.value)
		return false
	case s.Data.value == nil && !q.leavesAlone(s, f, c):
		return false
	case c != nil && len(s.Facts) > 0:
		for i := range c.Signature().Results().Len() {
			s.Facts = s.Facts.With(c.Result(i), paths.Unknown)
		}
	}
	return true
}

// define goes on from the instruction that computes the value of the subject.
func (q *query) define(s state, v ir.Value) {
	path := s.Data.path
	switch v := v.(type) {
	case *ir.MakeMap:
		if s.Data.written != nil && q.staysEmpty(v, s.Data.written) {
			q.add(s.Data, Cause{Reason: Emptied, Pos: q.f.Package.PosOf(s.Data.written.Pos())})
		} else {
			q.isSafe, q.isMade = true, q.isMade || !s.Data.isWhole
		}
	case *ir.Load:
		q.follow(s, v.X, memory.Deref+path)
	case *ir.Field:
		q.follow(s, v.X, memory.FieldStep(v.X.Type(), v.Field)+path)
	case *ir.CompositeValue:
		s.Data.isWhole = true
		for i, field := range v.Values {
			if step := memory.FieldStep(v.Type(), i); path.Within(step) {
				q.follow(s, field, path[len(step):])
			}
		}
	case *ir.Extract:
		if c := q.f.CallOf(v.Tuple); c != nil {
			s.At = c.Instr
			q.result(s, c, v.Index, path)
		} else {
			q.isSafe = true
		}
	case *ir.Call:
		q.result(s, q.f.CallOf(v), 0, path)
	default:
		q.isSafe = true
	}
}

// staysEmpty reports whether nothing can have put an entry into a new map when at runs.
func (q *query) staysEmpty(made *ir.MakeMap, at ir.Instruction) bool {
	f := q.f.Owner(at)
	return made.Parent() == f.IR && len(*made.Referrers()) == 1 && !slices.ContainsFunc(f.Calls(), func(c *program.Call) bool {
		return c.Instr != at && c.Effect.Action != kube.Reads && paths.Reaches(made, c.Instr) && paths.Reaches(c.Instr, at)
	}) && !slices.ContainsFunc(memory.Mutations(f), func(m memory.Mutation) bool { return m.InMap && paths.Reaches(m.Instr, at) })
}

// result goes on from a call whose i'th result has the map at path.
func (q *query) result(s state, c *program.Call, i int, path memory.Path) {
	inside := memory.Path(strings.TrimPrefix(string(path), string(memory.Deref)))
	switch action := c.Effect.Action; {
	case hasFailed(s, c):
	case c.Builtin == "append":
		for _, list := range c.Args {
			q.follow(s, list, path)
		}
		return
	case action == kube.DeepCopies, action == kube.Clones && c.Callee.Name() == "Clone":
		q.follow(s, c.Args[0], path)
		return
	case (action == kube.Returns || action == kube.Reads) && memory.FieldPath(c.Effect.Field).In(kube.Labels, kube.Annotations):
		q.followInto(s, memory.Locations(q.f, c.Args[0]), memory.FieldPath(c.Effect.Field))
		return
	case c.API.Store: // its kind is unknown, and so is what the server fills in
	case c.API.Verb == kube.Get, c.API.Verb == kube.List && !selectsByLabel(c, inside):
		s.Data.holder = memory.RootOf(c.Instr, i).Plus(inside)
		q.read(s, q.f.Package.PosOf(c.Instr.Pos()))
		return
	}
	isKnown := false
	for _, r := range q.summaryOf(c).Results {
		switch cause := r.Cause; {
		case r.Index != i || r.Path != path || hasFailed(s, c):
		case cause.Reason != given:
			isKnown = true
			q.add(s.Data, cause)
		case cause.Param < len(c.Args) && c.Args[cause.Param] != nil:
			isKnown, q.isSafe = true, q.isSafe || !cause.IsSure
			q.follow(s, c.Args[cause.Param], cause.Path)
		}
	}
	q.isSafe = q.isSafe || !isKnown
}

func hasFailed(s state, c *program.Call) bool {
	i := program.ErrorIndex(c.Signature())
	return i >= 0 && c.Result(i) != nil && s.Facts.About(c.Result(i)) == paths.NonZero
}

// leavesAlone reports whether the instruction of s leaves the holder as it is. If not, it goes on with what the holder gets.
func (q *query) leavesAlone(s *state, f *program.Func, c *program.Call) bool {
	holder := s.Data.holder
	assigns := func(targets []memory.Location, v ir.Value, behind memory.Path) bool {
		i := slices.IndexFunc(targets, holder.Within)
		if i >= 0 {
			q.follow(*s, v, behind+holder.Path[len(targets[i].Path):])
		}
		return i >= 0
	}
	store, isStore := s.At.(*ir.Store)
	switch _, isDeferred := s.At.(*ir.Defer); {
	case ir.Node(s.At) == holder.Root.Node:
		if _, isNew := s.At.(*ir.Alloc); isNew && !holder.Path.Has(memory.Deref) && !holder.Path.Has(memory.Entry) {
			q.add(s.Data, Cause{Reason: Built, Pos: q.f.Package.PosOf(s.At.Pos()), IsSure: true})
		} else if c != nil && holder.Root.Index >= 0 && holder.Root.Index < c.Signature().Results().Len() {
			path := holder.Path
			if program.IsReference(c.Signature().Results().At(holder.Root.Index).Type()) {
				path = memory.Deref + path
			}
			q.result(*s, c, holder.Root.Index, path)
		}
		return false
	case isStore:
		return !assigns(memory.Locations(f, store.Addr), store.Val, "")
	case c == nil || isDeferred:
		return true
	case c.Effect.Action == kube.Sets:
		return !assigns(memory.Extend(memory.Locations(f, c.Args[0]), memory.FieldPath(c.Effect.Field)), c.Args[1], "")
	case c.Effect.Action == kube.DeepCopiesInto:
		return !assigns(memory.Locations(f, c.Args[1]), c.Args[0], memory.Deref)
	case c.API.Style == kube.Runtime && c.API.Verb != kube.CreateOrUpdate && q.holds(c.Args[c.API.Object], holder):
		if c.API.Verb != kube.Get && c.API.Verb != kube.List && c.API.Verb != kube.Delete {
			s.Data.written = c.Instr
		} else if c.API.Verb == kube.Get && !hasFailed(*s, c) || c.API.Verb == kube.List {
			if c.API.Verb == kube.Get || !selectsByLabel(c, holder.Path) {
				q.read(*s, q.f.Package.PosOf(c.Instr.Pos()))
			}
			return false
		}
		return true
	case decodesRequest(c) && slices.ContainsFunc(c.Operands(), func(v ir.Value) bool { return q.holds(v, holder) }):
		q.add(s.Data, inObject(Cause{Reason: Admitted, Pos: q.f.Package.PosOf(c.Instr.Pos())}, holder))
		return false
	}
	return q.calleeLeavesAlone(*s, f, c)
}

// calleeLeavesAlone is leavesAlone for a helper, a closure or unknown code.
func (q *query) calleeLeavesAlone(s state, f *program.Func, c *program.Call) bool {
	obj, field, isInObject := s.Data.holder.Split()
	isGiven := c.Builtin == "" && slices.ContainsFunc(c.Operands(), func(v ir.Value) bool { return program.IsReference(v.Type()) && q.holds(v, s.Data.holder) })
	if !isInObject {
		onlyReads := c.Effect.Action == kube.Reads || c.Effect.Action == kube.Returns || c.Effect.Action == kube.DeepCopies
		mayMake := isGiven && !onlyReads || c.RunsClosure() || c.Passed() != nil
		q.isMade = q.isMade || mayMake
		return !mayMake
	}
	var read *object.Event
	var isWritten, isAltered bool
	for _, e := range eventsAt(f, obj, c.Instr) {
		switch {
		case e.Alters(field):
			isAltered, q.isMade = true, q.isMade || field.Within(e.Field)
		case e.Kind == object.Read:
			read = e
		case e.Kind == object.Write:
			isWritten = true
		}
	}
	// An object that the function does nothing else with has no events.
	mayEscape := c.Opaque() || c.CalleeSummary() != nil && object.Events(f, obj) == nil && object.Escapes(f, obj)
	if isAltered || mayEscape && isGiven || read != nil && (isWritten || hasFailed(s, c)) {
		q.isSafe = true
		return false
	} else if read != nil {
		q.read(s, read.Pos)
	}
	return read == nil
}

// eventsAt returns what one instruction of f does to an object.
func eventsAt(f *program.Func, obj memory.Location, instr ir.Instruction) []*object.Event {
	type index map[memory.Location]map[ir.Instruction][]*object.Event
	all := program.Memo[index](&f.Memos)
	if *all == nil {
		*all = index{}
	}
	if (*all)[obj] == nil {
		(*all)[obj] = map[ir.Instruction][]*object.Event{}
		for _, e := range object.Events(f, obj) {
			(*all)[obj][e.Instr] = append((*all)[obj][e.Instr], e)
		}
	}
	return (*all)[obj][instr]
}
