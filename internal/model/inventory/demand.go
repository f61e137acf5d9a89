package inventory

import "github.com/ctrlvet/ctrlvet/internal/kube"

// A linked program is the code of all packages, less the operations whose values lead to nothing of interest.
// That keeps most strings and options out of the arguments by which the runs of a function differ.
type linked struct {
	functions map[string]*function
	types     map[string]*namedType
	slices    map[*function]*slice
	variables map[string]*callee
}

// A slice is the part of a function that matters.
type slice struct {
	*function
	kept    []*op
	needed  []bool // by register
	writers [][]*op
	links   []string // the names by which calls may reach it
}

// A want is a reason to keep registers: loads of a class, or a parameter or a result of the functions with a link.
type want struct {
	name  string
	index int // 0 for a class, up from 1 for results, down from -1 for parameters, which a method value shifts at the front
}

type slot struct {
	in *slice
	at register
}

type demand struct {
	*linked
	waiting map[want][]slot
	wanted  map[want]bool
	todo    []slot
}

// anyFunction is the link of all that are used as values.
const anyFunction = "func"

func link(surveys []*survey) *linked {
	l := &linked{map[string]*function{}, map[string]*namedType{}, map[*function]*slice{}, map[string]*callee{}}
	values := map[string]bool{"": true}
	for _, s := range surveys {
		for name, t := range s.types {
			if known := l.types[name]; known == nil || known.methods == nil {
				l.types[name] = t
			}
		}
		for _, fn := range s.functions {
			if fn.name != "" {
				l.functions[fn.name] = fn
			}
			l.slices[fn] = &slice{function: fn, needed: make([]bool, fn.registers), writers: make([][]*op, fn.registers)}
			for _, o := range fn.ops {
				if o.code == opFunction {
					values[o.callee.link()] = true
				}
			}
		}
	}
	d := &demand{linked: l, waiting: map[want][]slot{}, wanted: map[want]bool{{name: wiring}: true, {name: anyClass}: true}}
	for _, s := range l.slices {
		if s.links = []string{s.name, s.short}; values[s.name] || values[s.short] {
			s.links = append(s.links, anyFunction)
		}
		d.index(s)
	}
	for len(d.todo) > 0 {
		next := d.todo[len(d.todo)-1]
		d.todo = d.todo[:len(d.todo)-1]
		d.follow(next.in, next.at)
	}
	for _, s := range l.slices {
		for _, o := range s.ops {
			if o.site != nil || s.needed[o.to] && o.to != nothing || o.code == opStore && d.wanted[want{name: o.class}] {
				s.kept = append(s.kept, o)
			}
		}
		s.writers = nil
	}
	return l
}

func (c *callee) link() string {
	switch {
	case c == nil:
		return anyFunction
	case c.dynamic:
		return c.short
	}
	return c.name
}

func (d *demand) need(s *slice, registers ...register) {
	for _, r := range registers {
		if r >= firstRegister && !s.needed[r] {
			s.needed[r] = true
			d.todo = append(d.todo, slot{s, r})
		}
	}
}

func (d *demand) needIf(w want, s *slice, registers ...register) {
	if d.wanted[w] {
		d.need(s, registers...)
		return
	}
	for _, r := range registers {
		if r >= firstRegister {
			d.waiting[w] = append(d.waiting[w], slot{s, r})
		}
	}
}

func (d *demand) raise(w want) {
	if !d.wanted[w] && w.name != "" {
		d.wanted[w] = true
		for _, waiting := range d.waiting[w] {
			d.need(waiting.in, waiting.at)
		}
	}
}

// index notes what each operation of a function needs, and when.
func (d *demand) index(s *slice) {
	d.need(s, s.boxes...)
	for i, returned := range s.results {
		for _, link := range s.links {
			d.needIf(want{link, i + 1}, s, returned...)
		}
	}
	for _, o := range s.ops {
		switch o.code {
		case opStore:
			d.needIf(want{name: o.class}, s, o.args[0], o.args[1], o.when)
			if o.class == wiring { // queries also look into the lists among the options
				d.raise(want{name: o.name})
			}
		case opEscape:
			d.need(s, o.args[0], o.when)
		case opCall:
			d.indexCall(s, o)
		default:
			s.writers[o.to] = append(s.writers[o.to], o)
		}
	}
}

func (d *demand) indexCall(s *slice, o *op) {
	to := o.callee
	d.need(s, o.when)
	for _, r := range o.site.results {
		if r >= firstRegister {
			s.writers[r] = append(s.writers[r], o)
		}
	}
	if to == nil || to.dynamic {
		d.need(s, o.args[0])
	}
	mayBeLibrary := to == nil || d.functions[to.name] == nil
	for i, arg := range o.args {
		d.needIf(want{to.link(), i - len(o.args)}, s, arg)
		if hand := o.site.hands[i]; mayBeLibrary {
			if hand.calls || hand.each || !hand.basic && (to == nil || to.isNoted()) || to != nil && (to.making.Product == kube.SetsField || to.making.Product == kube.FeedsItems) {
				d.need(s, arg)
				d.raise(want{name: hand.class})
			}
		}
	}
}

// follow needs what a register is computed from.
func (d *demand) follow(s *slice, r register) {
	for i, param := range s.params {
		if param == r {
			for _, link := range s.links {
				d.raise(want{link, i - len(s.params)})
			}
		}
	}
	for _, o := range s.writers[r] {
		if o.code != opCall {
			d.need(s, o.when)
			d.need(s, o.args...)
			d.raise(want{name: o.class})
			continue
		}
		for i, result := range o.site.results {
			if result == r {
				d.raise(want{o.callee.link(), i + 1})
			}
		}
		if to := o.callee; to != nil && to.making.Product != 0 && d.functions[to.name] == nil {
			for i, arg := range o.args {
				if !o.site.hands[i].basic || takesNames(to.making.Product) {
					d.need(s, arg)
				}
			}
		}
	}
}

func takesNames(product kube.Product) bool {
	return product == kube.NamedKind || product == kube.NamedResource || product == kube.ParsedKind || product == kube.SubresourceClient
}
