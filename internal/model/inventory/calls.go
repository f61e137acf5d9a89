package inventory

import (
	"cmp"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

func (r *run) call(f *frame, o *op) {
	args := make([]set, len(o.Args))
	for i, arg := range o.Args {
		args[i] = f.regs[arg]
	}
	e := edge{from: f, op: o}
	if o.callee != nil {
		r.apply(e, o.callee, f.env, args)
		return
	}
	for _, fn := range args[0] {
		r.callValue(e, fn, args[1:])
	}
}

func (r *run) callValue(e edge, fn id, args []set) {
	fn = r.unboxed(fn)
	e.on = fn
	switch v := r.values[fn]; {
	case v.sort == isFunction && v.op.callee.body != nil:
		r.enter(e, v.op.callee.body, fn, v.frame.env, args)
	case v.sort == isFunction && v.op.callee.Bound:
		r.apply(e, v.op.callee, v.frame.env, append([]set{r.load(set{r.part(fn, "0")}, e.from)}, args...))
	case v.sort == isFunction:
		r.apply(e, v.op.callee, v.frame.env, args)
	case v.sort == isGlobal: // such as a dependency's AddToScheme
		r.library(e, r.variable(v.name), args)
	default:
		r.library(e, r.variable(""), args)
	}
}

// variable describes a function of which nothing is known but the variable that holds it.
func (l *linked) variable(name string) *callee {
	if l.variables[name] == nil {
		l.variables[name] = &callee{Name: name, Wires: name != ""}
	}
	return l.variables[name]
}

// apply calls a named function. env is that of the code that names it.
func (r *run) apply(e edge, to *callee, env *typeArgs, args []set) {
	if fn := r.functions[to.Name]; fn != nil {
		r.enter(e, fn, none, r.resolveAll(to.TypeArgs, env), args)
		return
	}
	if !to.Dynamic || len(args) == 0 {
		r.library(e, to, args)
		return
	}
	var foreign set
	for _, recv := range args[0] {
		foreign = foreign.union(r.dispatch(e, recv, to.Short, args[1:], 0))
	}
	if len(foreign) == 0 && len(args[0]) > 0 {
		return
	}
	if to.Siblings != nil && to.Request.Channel == 0 && !slices.ContainsFunc(foreign, r.isObject) && len(r.read(&r.guessing, e.from)) > 0 {
		guess := e
		guess.guess = true
		for _, recv := range r.read(r.boxesWith(to.Short), e.from) {
			if hasMethods(r.types[r.values[recv].name].methods, to.Siblings) {
				r.dispatch(guess, recv, to.Short, args[1:], 0)
			}
		}
	}
	if len(foreign) > 0 || to.isNoted() {
		r.library(e, to, append([]set{foreign}, args[1:]...))
	}
}

func (r *run) isObject(v id) bool { return r.values[v].sort == isKind }

// dispatch runs a method of a value, and returns the receivers for which that is a library's.
func (r *run) dispatch(e edge, recv id, name string, args []set, depth int) (foreign set) {
	if r.steps++; r.isSpent() {
		return nil
	}
	v := r.values[recv]
	if v.sort != isKind && v.sort != isTyped || r.types[v.name].methods == nil {
		return set{recv}
	}
	m, ok := r.types[v.name].methods[name]
	fn := r.functions[m.Name]
	if v.sort == isKind && fn == nil {
		return set{recv}
	} else if !ok || depth > maxDepth { // a wrapper that wraps itself adds no receiver
		return nil
	}
	receivers := set{r.unboxed(recv)}
	for _, step := range m.Via {
		if receivers = r.parts(receivers, step.Field); step.Indirect {
			receivers = r.load(receivers, e.from)
		}
	}
	switch {
	case fn != nil:
		e.on = recv
		r.enter(e, fn, none, r.resolveAll(m.TypeArgs, v.env), append([]set{receivers}, args...))
		return nil
	case m.Name != "":
		return receivers
	case len(receivers) == 0:
		return set{unset}
	}
	for _, inner := range receivers {
		if inner != recv {
			foreign = foreign.union(r.dispatch(e, inner, name, args, depth+1))
		}
	}
	return foreign
}

// escape lets a library call functions, or the given methods of other values.
func (r *run) escape(e edge, values set, methods []string) {
	e.callback = true
	for _, v := range values {
		for _, name := range methods {
			r.dispatch(e, v, name, nil, 0)
		}
		if r.values[r.unboxed(v)].sort == isFunction {
			r.callValue(e, v, nil)
		}
	}
}

type frameKey struct {
	fn      *function
	closure id
	env     *typeArgs
	args    string
	caller  *frame // of a factory, as is op
	op      *op
	on      id   // see edge.on
	growing bool // see [growingKey]
}

// maxRevisions is how many frames one call gets while its arguments grow, before it keeps to one.
const maxRevisions = 3

// growingKey names the frame that takes all further arguments of one call. A function that is given what it has returned, as in
// x = extend(x), would otherwise make a new value in each new frame, without end. Since the arguments of a call only
// grow, no callers are mixed. Only an argument that was missing needs a fresh start, as it has let all branches run.
func growingKey(e edge, key frameKey, args []set) frameKey {
	sizes := make([]byte, len(args))
	for i, arg := range args {
		sizes[i] = byte(min(len(arg), 1))
	}
	key.args, key.caller, key.op, key.on, key.growing = string(sizes), e.from, e.op, e.on, true
	return key
}

// maxFrames bounds the sets of arguments that one function runs with. Further ones are taken as unknown, and the function is named.
// Only tests change it.
var maxFrames = 2000

// stepsToEnter is what it costs to find a frame, in operations.
const stepsToEnter = 5

// enter runs a function. Arguments that are left out are unknown.
func (r *run) enter(e edge, fn *function, closure id, env *typeArgs, args []set) {
	code := r.slices[fn]
	given := make([]set, len(fn.Params))
	var spelt []byte
	for i, param := range fn.Params {
		switch given[i] = onlyUnknown; {
		case i >= len(args) || !code.needed[param]:
		case r.counts[fn] < maxFrames:
			given[i] = args[i]
		default:
			r.crowded[fn] = true
		}
		spelt = appendKey(spelt, given[i])
	}
	if r.steps += stepsToEnter + len(spelt); r.isSpent() {
		return
	}
	key := frameKey{fn: fn, closure: closure, env: env, args: string(spelt)}
	if r.counts[fn] >= maxFrames {
		if key.env != nil {
			key.env, r.crowded[fn] = nil, true
		}
	} else if fn.Factory && !e.callback && e.from != nil && e.op.Code == opCall && slices.ContainsFunc(e.op.Site.Results, func(to register) bool { return e.from.needed[to] }) {
		key.caller, key.op = e.from, e.op
	}
	f, isNew := r.frames[key], false
	if f == nil {
		growing := growingKey(e, key, given)
		if r.revisions[growing]++; r.revisions[growing] > maxRevisions {
			key, f = growing, r.frames[growing]
		}
	}
	if f == nil {
		f = cmp.Or(e.from.recursion(fn), r.rewrapping(fn, given))
	}
	if f == nil {
		f, isNew = &frame{slice: code, env: key.env, regs: make([]set, fn.Registers), returns: make([]cell, len(fn.Results)), creator: e.from}, true
		f.regs[anything] = onlyUnknown
		r.counts[fn]++
	}
	r.frames[key] = f
	size := f.inputs()
	for i, param := range fn.Params {
		f.put(param, given[i])
	}
	if closure != none {
		f.regs[ownClosure] = f.regs[ownClosure].with(closure)
	}
	switch {
	case isNew && e.callback:
		f.queued, r.callbacks = true, append(r.callbacks, f)
	case isNew:
		r.execute(f)
	case f.inputs() > size:
		r.requeue(f)
	}
	e.to = f
	e.from.edges = append(e.from.edges, e)
	if e.callback || e.op.Site == nil {
		return
	}
	for i, to := range e.op.Site.Results {
		if e.from.needed[to] && i < len(f.returns) && !e.guess {
			e.from.put(to, r.read(&f.returns[i], e.from))
		}
	}
}

// inputs counts the values that a frame has been given.
func (f *frame) inputs() int {
	n := len(f.regs[ownClosure])
	for _, param := range f.Params {
		n += len(f.regs[param])
	}
	return n
}

// recursion returns the frame that is to take the arguments of a call of fn too, if fn has led to f several times over.
// Once or twice is no sign of recursion: a helper that runs callbacks may well be used inside one.
func (f *frame) recursion(fn *function) *frame {
	var nearest *frame
	for times := 0; f != nil; f = f.creator {
		if f.slice == nil || f.function != fn {
			continue
		}
		if times++; times == 1 {
			nearest = f
		} else if times == 3 {
			return nearest
		}
	}
	return nil
}

// manyFrames is more than a chain of calls in the source gives.
const manyFrames = 30

// rewrapping returns the frame that is to take some arguments too, if fn keeps getting what it has made itself, as when it wraps a shared value.
func (r *run) rewrapping(fn *function, args []set) *frame {
	for _, arg := range args {
		for _, v := range arg {
			if maker := r.values[r.unboxed(v)].frame; maker != nil && maker.function == fn && r.counts[fn] > manyFrames {
				return maker
			}
		}
	}
	return nil
}

type callKey struct {
	op *op
	to *callee
}

// library does what is known of a function without a body.
func (r *run) library(e edge, to *callee, args []set) {
	f, at := e.from, e.op.Site
	if e.callback && to.Request.Channel == 0 {
		return
	}
	arg := func(i int) set {
		if i < len(args) {
			return args[i]
		}
		return onlyUnknown
	}
	// A method value has one more argument at the front than its call, and any function value one less.
	for i := 1; i <= min(len(args), len(at.Hands)) && to.Making.Product != kube.FeedsItems; i++ {
		if hand, given := at.Hands[len(at.Hands)-i], args[len(args)-i]; hand.Calls && !(to.Dynamic && i == len(args)) {
			r.escape(e, given, hand.Methods)
		} else if hand.Each {
			r.escape(e, r.load(r.parts(given, elements), f), hand.Methods)
		}
	}
	if to.Admits != nil {
		r.escape(e, arg(1), to.Admits)
	}

	var made set
	switch making := to.Making; making.Product {
	case kube.SameValue:
		made = arg(making.Operand)
	case kube.SetsField:
		made = arg(0)
		r.store(r.parts(made, making.Field), arg(making.Operand))
	case kube.FeedsItems:
		fed := e
		fed.callback = true
		for _, fn := range arg(1) {
			r.callValue(fed, fn, []set{arg(0)})
		}
	}
	wanted := len(at.Results) > 0 && f.needed[at.Results[0]] && !e.callback
	if !to.isNoted() && to.Making.Product == 0 {
		made = onlyUnknown
	} else if to.isNoted() || wanted && made == nil {
		c := r.note(f, callKey{e.op, to}, args)
		if to.Making.Product != kube.SameValue && to.Making.Product != kube.SetsField {
			made = set{c.result}
		}
	}
	for i, to := range at.Results {
		if i > 0 {
			made = onlyUnknown
		}
		if f.needed[to] && !e.callback {
			f.put(to, made)
		}
	}
}

func (r *run) note(f *frame, key callKey, args []set) *Call {
	c := f.noted[key]
	if c == nil {
		c = &Call{Name: key.to.Name, Span: key.op.Site.Span, run: r, frame: f, callKey: key, args: make([]set, len(args))}
		c.result = r.intern(value{sort: isResult, call: c, foreign: true})
		if f.noted == nil {
			f.noted = map[callKey]*Call{}
		}
		f.noted[key] = c
	}
	for i := range min(len(args), len(c.args)) {
		c.args[i] = c.args[i].union(args[i])
	}
	if key.to.isNoted() {
		f.calls = append(f.calls, c)
	}
	return c
}
