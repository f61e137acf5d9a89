package inventory

import (
	"slices"
	"strings"
)

// A run finds the values of one binary.
type run struct {
	*linked
	heap
	frames    map[frameKey]*frame
	counts    map[*function]int
	crowded   map[*function]bool // it has passed maxFrames, and lost an argument by that
	revisions map[frameKey]int   // by [growingKey]
	stale     []*frame           // to run again
	callbacks []*frame           // to run once the others are at rest, when the structs that they use are filled
	boxes     map[string]*cell   // by method: the values of the project's types that have been put in an interface
	guessing  cell               // holds something once no more is to be learnt without guesses
	kinds     *catalogue
	loadsOwn  map[*Call]bool // whether a configuration from a file or a library is that of the process
}

// A frame is a function with one set of arguments.
type frame struct {
	*slice
	env     *typeArgs
	regs    []set
	returns []cell
	creator *frame
	queued  bool

	noted map[callKey]*Call
	calls []*Call // of its latest run, as are the edges
	edges []edge

	arrival *edge // the last step of the shortest route to it
	guessed bool  // every route has a guess
	steered steering
}

type edge struct {
	from, to *frame
	op       *op
	on       id   // the receiver or function value, of the several that the op may call
	callback bool // a library makes the call
	guess    bool // the receiver is unknown, and this is one of the types that it might have
}

func (r *run) settle() {
	for !r.isSpent() {
		queue := &r.stale
		if len(*queue) == 0 {
			queue = &r.callbacks
		}
		if len(*queue) == 0 {
			return
		}
		f := (*queue)[0]
		*queue, f.queued = (*queue)[1:], false
		r.execute(f)
	}
}

func (r *run) requeue(f *frame) {
	if !f.queued && f.slice != nil {
		f.queued = true
		r.stale = append(r.stale, f)
	}
}

func (r *run) add(c *cell, values set) {
	if grown := c.held.union(values); len(grown) > len(c.held) {
		c.held = grown
		for _, reader := range c.readers {
			r.requeue(reader)
		}
	}
}

func (r *run) store(addrs, values set) {
	for _, addr := range addrs {
		if addr = r.unboxed(addr); r.values[addr].sort > isTyped {
			r.add(r.cell(addr), values)
		}
	}
}

func (r *run) execute(f *frame) {
	for size := -1; !r.isSpent(); {
		f.calls, f.edges = f.calls[:0], f.edges[:0]
		r.steps += len(f.kept)
		for _, o := range f.kept {
			if o.When == nothing || len(f.regs[o.When]) > 0 {
				r.step(f, o)
				r.steps += len(f.regs[o.To])
			}
		}
		before := size
		if size = f.size(); !f.Loops || size == before {
			break
		}
	}
	for i, returned := range f.Results {
		for _, reg := range returned {
			r.add(&f.returns[i], f.regs[reg])
		}
	}
}

func (f *frame) size() (n int) {
	for _, held := range f.regs {
		n += len(held)
	}
	return n
}

func (f *frame) put(to register, values set) {
	if to >= firstRegister {
		f.regs[to] = f.regs[to].union(values)
	}
}

func (r *run) step(f *frame, o *op) {
	var x set
	if len(o.Args) > 0 {
		x = f.regs[o.Args[0]]
	}
	switch o.Code {
	case opCopy:
		for _, arg := range o.Args {
			f.put(o.To, f.regs[arg])
		}
	case opText:
		f.put(o.To, set{r.intern(value{sort: isText, name: o.Name})})
	case opJoin:
		f.put(o.To, r.joined(x, f.regs[o.Args[1]]))
	case opGlobal:
		f.put(o.To, set{r.intern(value{sort: isGlobal, name: o.Name, foreign: o.Foreign})})
	case opNew:
		f.put(o.To, set{r.intern(value{sort: isNew, frame: f, op: o, name: o.Name})})
	case opFunction:
		f.put(o.To, set{r.intern(value{sort: isFunction, frame: f, op: o})})
	case opPart:
		f.put(o.To, r.parts(x, o.Name))
	case opLoad:
		if f.put(o.To, r.load(x, f)); o.Basic {
			f.put(o.To, set{unset})
		}
	case opStore:
		r.store(x, f.regs[o.Args[1]])
	case opTyped:
		f.put(o.To, r.typed(x, r.resolve(o.Typ, f.env), o.OnlyKinds))
	case opAssert:
		f.put(o.To, slices.DeleteFunc(slices.Clone(x), func(v id) bool {
			passes, certain := r.passes(v, o, f.env)
			return certain && passes == o.Negated
		}))
	case opEquals:
		f.put(o.To, slices.DeleteFunc(slices.Clone(x), func(v id) bool {
			text := r.values[r.unboxed(v)]
			return text.sort == isText && (text.name == o.Name) == o.Negated
		}))
	case opMissing:
		if len(x) == 0 {
			f.put(o.To, onlyUnknown)
		}
	case opCall:
		r.call(f, o)
	case opEscape:
		r.escape(edge{from: f, op: o}, x, o.Methods)
	}
}

func (r *run) parts(of set, name string) set {
	parts := make(set, len(of))
	for i, v := range of {
		parts[i] = r.part(v, name)
	}
	slices.Sort(parts)
	return slices.Compact(parts)
}

// maxJoined ends the growth of a string in a loop. Beyond it the string is unknown.
const maxJoined = 16

func (r *run) joined(left, right set) (texts set) {
	for _, x := range left {
		for _, y := range right {
			switch a, b := r.values[x], r.values[y]; {
			case x == unset || y == unset:
				texts = texts.with(unset)
			case a.sort != isText || b.sort != isText || len(left)*len(right) > maxJoined || len(a.name) > 253 || strings.HasSuffix(a.name, b.name):
				texts = texts.with(unknown)
			default:
				texts = texts.with(r.intern(value{sort: isText, name: a.name + b.name}))
			}
		}
	}
	return texts
}

// resolve returns a kind, or a typed value with no content that stands for its type, or none.
func (r *run) resolve(t typeRef, env *typeArgs) id {
	switch {
	case t.Param > 0 && env != nil && t.Param <= len(*env):
		return (*env)[t.Param-1]
	case t.Name == "":
		return none
	case r.types[t.Name].Kind != nil:
		return r.intern(value{sort: isKind, name: t.Name})
	}
	return r.intern(value{sort: isTyped, name: t.Name, env: r.resolveAll(t.Args, env)})
}

func (r *run) resolveAll(refs []typeRef, env *typeArgs) *typeArgs {
	var args []id
	for _, t := range refs {
		args = append(args, r.resolve(t, env))
	}
	return r.envOf(args)
}

func (r *run) typed(values set, typ id, onlyKinds bool) (typed set) {
	box := r.values[typ]
	if box.sort == isKind {
		return set{typ}
	} else if typ == none || onlyKinds {
		return values
	}
	for _, v := range values {
		box.base = r.unboxed(v)
		_, known := r.ids[box]
		boxed := r.intern(box)
		if typed = typed.with(boxed); !known {
			for name := range r.types[box.name].methods {
				r.add(r.boxesWith(name), set{boxed})
			}
		}
	}
	return typed
}

func (r *run) boxesWith(method string) *cell {
	if r.boxes[method] == nil {
		r.boxes[method] = &cell{}
	}
	return r.boxes[method]
}

// passes says whether a value passes a type test.
func (r *run) passes(v id, test *op, env *typeArgs) (passes, certain bool) {
	held := r.values[v]
	hasType := held.sort == isKind || held.sort == isTyped
	switch {
	case !test.ToInterface:
		wanted := r.resolve(test.Typ, env)
		if wanted == none { // a library's type, or any that a type parameter stands for
			return false, hasType && test.Typ.Param == 0
		}
		return hasType && held.name == r.values[wanted].name, hasType || held.sort == isNew
	case !hasType:
		return false, false
	case len(test.Methods) == 0 || held.sort == isKind && test.OfObjects:
		return true, true
	}
	methods := r.types[held.name].methods
	return hasMethods(methods, test.Methods), methods != nil
}

func hasMethods(methods map[string]method, names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool {
		_, has := methods[name]
		return !has
	})
}
