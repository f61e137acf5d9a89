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
		s.connect()
		for _, t := range s.Types {
			if l.types[t.Name] == nil { // the package that declares it comes first
				l.types[t.Name] = t
			}
		}
		for _, fn := range s.Functions {
			if fn.Name != "" {
				l.functions[fn.Name] = fn
			}
			l.slices[fn] = &slice{function: fn, needed: make([]bool, fn.Registers), writers: make([][]*op, fn.Registers)}
			for _, o := range fn.Ops {
				if o.Code == opFunction {
					values[o.callee.link()] = true
				}
			}
		}
	}
	d := &demand{linked: l, waiting: map[want][]slot{}, wanted: map[want]bool{{name: wiring}: true, {name: anyClass}: true}}
	for _, s := range l.slices {
		if s.links = []string{s.Name, s.Short}; values[s.Name] || values[s.Short] {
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
		for _, o := range s.Ops {
			if o.Site != nil || s.needed[o.To] && o.To != nothing || o.Code == opStore && d.wanted[want{name: o.Class}] {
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
	case c.Dynamic:
		return c.Short
	}
	return c.Name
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
	d.need(s, s.Boxes...)
	for i, returned := range s.Results {
		for _, link := range s.links {
			d.needIf(want{link, i + 1}, s, returned...)
		}
	}
	for _, o := range s.Ops {
		switch o.Code {
		case opStore:
			d.needIf(want{name: o.Class}, s, o.Args[0], o.Args[1], o.When)
			if o.Class == wiring { // queries also look into the lists among the options
				d.raise(want{name: o.Name})
			}
		case opEscape:
			d.need(s, o.Args[0], o.When)
		case opCall:
			d.indexCall(s, o)
		default:
			s.writers[o.To] = append(s.writers[o.To], o)
		}
	}
}

func (d *demand) indexCall(s *slice, o *op) {
	to := o.callee
	d.need(s, o.When)
	for _, r := range o.Site.Results {
		if r >= firstRegister {
			s.writers[r] = append(s.writers[r], o)
		}
	}
	if to == nil || to.Dynamic {
		d.need(s, o.Args[0])
	}
	mayBeLibrary := to == nil || d.functions[to.Name] == nil
	for i, arg := range o.Args {
		d.needIf(want{to.link(), i - len(o.Args)}, s, arg)
		if hand := o.Site.Hands[i]; mayBeLibrary {
			if hand.Calls || hand.Each || !hand.Basic && (to == nil || to.isNoted()) || to != nil && (to.Making.Product == kube.SetsField || to.Making.Product == kube.FeedsItems) {
				d.need(s, arg)
				d.raise(want{name: hand.Class})
			}
		}
	}
}

// follow needs what a register is computed from.
func (d *demand) follow(s *slice, r register) {
	for i, param := range s.Params {
		if param == r {
			for _, link := range s.links {
				d.raise(want{link, i - len(s.Params)})
			}
		}
	}
	for _, o := range s.writers[r] {
		if o.Code != opCall {
			d.need(s, o.When)
			d.need(s, o.Args...)
			d.raise(want{name: o.Class})
			continue
		}
		for i, result := range o.Site.Results {
			if result == r {
				d.raise(want{o.callee.link(), i + 1})
			}
		}
		if to := o.callee; to != nil && to.Making.Product != 0 && d.functions[to.Name] == nil {
			for i, arg := range o.Args {
				if !o.Site.Hands[i].Basic || takesNames(to.Making.Product) {
					d.need(s, arg)
				}
			}
		}
	}
}

func takesNames(product kube.Product) bool {
	return product == kube.NamedKind || product == kube.NamedResource || product == kube.ParsedKind || product == kube.SubresourceClient
}
