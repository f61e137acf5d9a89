package inventory

import (
	"slices"
)

// A Value is one thing that an expression may be. Equal values are the same scheme, manager, builder or struct.
type Value struct {
	run *run
	id  id
}

// Values is all that an expression may be. It is empty for nil and for zero values.
type Values []Value

func (r *run) public(ids set) (values Values) {
	if slices.Equal(ids, set{unset}) { // only a library has set it, as it does a flag
		ids = onlyUnknown
	}
	for _, v := range ids {
		if v != unset && v != none {
			values = append(values, Value{r, v})
		}
	}
	return values
}

func (v Value) described() value { return v.run.values[v.run.unboxed(v.id)] }

// Maker returns the library call that has returned v, or nil.
func (v Value) Maker() *Call { return v.described().call }

// Global returns the name of the dependency's variable that v comes from, or "".
func (v Value) Global() string {
	if d := v.described(); d.sort == isGlobal && d.foreign {
		return d.name
	}
	return ""
}

// Function returns the name of the declared function or the method that v is, or "".
func (v Value) Function() string {
	if d := v.described(); d.sort == isFunction {
		return d.op.callee.Name
	}
	return ""
}

// IsUnknown reports whether nothing is known of v: a library has passed it, or it lies inside a library's value.
func (v Value) IsUnknown() bool {
	d := v.described()
	return d.sort == isUnknown || d.sort == isPart && d.foreign
}

// Field returns what a field may hold. With several names it goes on from field to field, through pointers too.
func (vs Values) Field(names ...string) Values {
	if len(vs) == 0 {
		return nil
	}
	r := vs[0].run
	var held, addrs set
	for _, v := range vs {
		held = held.with(v.id)
	}
	for _, name := range names {
		addrs = r.parts(held.union(addrs), name) // a struct inside another is its own address
		held = r.load(addrs, nil)
	}
	return r.public(held)
}

// Elements returns what slices, arrays or maps may hold.
func (vs Values) Elements() Values { return vs.Field(elements) }

// Strings returns the constants among the values, a bool as "true" or "false", and whether there is nothing else.
func (vs Values) Strings() (texts []string, all bool) {
	for _, v := range vs {
		if d := v.described(); d.sort == isText {
			texts = append(texts, d.name)
		}
	}
	all = len(texts) == len(vs)
	slices.Sort(texts)
	return slices.Compact(texts), all
}

// Calls returns the calls that a library reaches by calling a method of the values, or for "" the functions that they are.
func (vs Values) Calls(method string) []*Call {
	if len(vs) == 0 {
		return nil
	}
	r, asker := vs[0].run, &frame{}
	for _, v := range vs {
		r.escape(edge{from: asker, op: &op{Site: &site{}}}, set{v.id}, slices.DeleteFunc([]string{method}, func(name string) bool { return name == "" }))
	}
	r.settle()
	reached, seen := []*frame{asker}, map[*frame]bool{}
	for i := 0; i < len(reached); i++ {
		for _, e := range reached[i].edges {
			if !seen[e.to] {
				seen[e.to], reached = true, append(reached, e.to)
			}
		}
	}
	return callsOf(reached[1:])
}

// madeFrom returns what the makers of the values have derived them from.
func (vs Values) madeFrom() (sources Values) {
	for _, v := range vs {
		if maker := v.Maker(); maker != nil {
			sources = append(sources, maker.Arg(maker.to.Making.Operand)...)
		}
	}
	return sources
}

// originals returns the structs that have been copied over v.
func (v Value) originals() Values {
	return slices.DeleteFunc(v.run.public(v.run.load(set{v.id}, nil)), func(other Value) bool { return other == v })
}

// assigned returns what the code itself has stored in a field of v, or of a struct that is a field of v.
func (v Value) assigned(names ...string) Values {
	addr := v.id
	for _, name := range names {
		addr = v.run.part(addr, name)
	}
	return v.run.public(v.run.cell(addr).held)
}
