package inventory

import (
	"encoding/binary"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// An id names a value of one binary.
type id int32

const (
	none    id = iota
	unknown    // anything at all
	unset      // a string or a bool in memory may have been left zero, or filled by a decoder
)

// A set is sorted, and never changed.
type set []id

var onlyUnknown = set{unknown}

func (s set) union(other set) set {
	if len(s) == 0 {
		return other
	}
	var grown set // nil as long as s has all
	copied, i := 0, 0
	for j, v := range other {
		for i < len(s) && s[i] < v {
			i++
		}
		if i < len(s) && s[i] == v {
			continue
		}
		if grown == nil {
			grown = make(set, 0, len(s)+len(other)-j)
		}
		grown, copied = append(append(grown, s[copied:i]...), v), i
	}
	if grown == nil {
		return s
	}
	return append(grown, s[copied:]...)
}

func (s set) with(v id) set { return s.union(set{v}) }

func appendKey(key []byte, ids []id) []byte {
	for _, v := range ids {
		key = binary.AppendUvarint(key, uint64(v)+1)
	}
	return append(key, 0)
}

type sort uint8

const (
	isUnknown  sort = iota
	isText          // name
	isKind          // an object of the type name
	isTyped         // base in an interface, with the dynamic type name and its arguments env
	isNew           // made by op in frame
	isPart          // the field name of base
	isGlobal        // the variable name
	isResult        // of call
	isFunction      // made by op in frame
)

// A value is the description of an id. Equal descriptions have one id.
type value struct {
	sort    sort
	foreign bool // its content is a library's, so it stands for that too
	depth   uint8
	base    id
	env     *typeArgs
	name    string
	frame   *frame
	op      *op
	call    *Call
}

type typeArgs []id

// A cell holds what has been stored at an address, or returned by a frame, and knows who has read it.
type cell struct {
	held    set
	readers []*frame
	query   int // the last that has asked for content
	content set
}

type heap struct {
	values  []value
	ids     map[value]id
	cells   []*cell
	envs    map[string]*typeArgs
	reads   map[reading]bool
	queries int
	steps   int
	giveUp  func() // is called once the steps are spent
}

// maxSteps bounds the operations for one binary, and again those for the queries about it. Only tests change it.
var maxSteps = 20_000_000

func (h *heap) isSpent() bool {
	if h.steps < maxSteps {
		return false
	}
	h.giveUp()
	return true
}

type reading struct {
	*cell
	by *frame
}

func newHeap() heap {
	return heap{values: make([]value, unset+1), cells: make([]*cell, unset+1), ids: map[value]id{}, envs: map[string]*typeArgs{}, reads: map[reading]bool{}}
}

func (h *heap) intern(v value) id {
	known, ok := h.ids[v]
	if !ok {
		known = id(len(h.values))
		h.values, h.cells, h.ids[v] = append(h.values, v), append(h.cells, nil), known
	}
	return known
}

func (h *heap) envOf(args []id) *typeArgs {
	if len(args) == 0 {
		return nil
	}
	key := string(appendKey(nil, args))
	if h.envs[key] == nil {
		h.envs[key] = new(typeArgs(args))
	}
	return h.envs[key]
}

func (h *heap) cell(addr id) *cell {
	if h.cells[addr] == nil {
		h.cells[addr] = &cell{}
	}
	return h.cells[addr]
}

// read returns what a cell holds, and has the frame run again when that grows. A query has no frame.
func (h *heap) read(c *cell, by *frame) set {
	if by != nil && !h.reads[reading{c, by}] {
		h.reads[reading{c, by}] = true
		c.readers = append(c.readers, by)
	}
	return c.held
}

func (h *heap) unboxed(v id) id {
	if h.values[v].sort == isTyped {
		return h.values[v].base
	}
	return v
}

// These end a walk through nested fields, and through those of a library's value, which may be a linked list. What lies beyond is unknown.
const (
	maxDepth        = 8
	maxForeignDepth = 2
)

// part returns the address of a field.
func (h *heap) part(of id, name string) id {
	of = h.unboxed(of)
	switch v := h.values[of]; {
	case v.sort == isKind && (name == kube.TypeMeta || name == elements):
		return of
	case v.sort == isUnknown || v.sort == isText || v.sort == isKind || v.depth == maxDepth || v.foreign && v.depth == maxForeignDepth:
		return unknown
	default:
		return h.intern(value{sort: isPart, base: of, name: name, foreign: v.foreign, depth: v.depth + 1})
	}
}

// load returns what the addresses may hold.
func (h *heap) load(addrs set, by *frame) (loaded set) {
	h.queries++
	for _, addr := range addrs {
		loaded = loaded.union(h.content(h.unboxed(addr), by))
	}
	return loaded
}

// content is what has been stored at addr, or at the same field of a struct that has been copied over the one around it.
func (h *heap) content(addr id, by *frame) set {
	v := h.values[addr]
	if h.isSpent() {
		return onlyUnknown
	}
	if v.sort == isUnknown || v.sort == isKind {
		return set{max(addr, unknown)}
	}
	c := h.cell(addr)
	if c.query == h.queries {
		return c.content
	}
	c.query, c.content = h.queries, h.read(c, by)
	h.steps += 1 + len(c.content)
	if v.foreign {
		c.content = c.content.with(addr)
	}
	if v.sort == isPart {
		for _, original := range h.content(v.base, by) {
			inherited := h.content(h.part(original, v.name), by)
			c.content = c.content.union(inherited)
		}
	}
	return c.content
}
