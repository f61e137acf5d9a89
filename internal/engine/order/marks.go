package order

import (
	"go/types"
	"slices"
	"strings"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A Source is a sort of code that yields entries in an order of its own.
type Source uint8

// The sources.
const (
	MapRange   Source = iota + 1
	MapListing        // a call such as maps.Keys or UnsortedList
	CachedList
	ClientList // a List through a client that may, or may not, read from a cache
)

// An Origin is a place where an order arises.
type Origin struct {
	Source Source
	Pos    finding.SourcePos
	Param  int // the parameter of its function that is the map, from 1; or 0
	// Claim is the first package that has seen the order overwrite an object, or leave in one.
	Claim string

	site ir.Instruction
}

// Site returns the origin itself if it is in the package at hand, and else the call that leads to it.
func (o *Origin) Site() ir.Instruction { return o.site }

// A Form says how a value shows an order.
type Form uint8

// The forms.
const (
	Same   Form = iota // it is an input, and so shows whatever that does
	Listed             // in the order of its entries
	Text               // in the content of a string or a hash
)

// An Input is a part of a parameter, or of an object that was read.
type Input struct {
	Param int // from 1, or fromServer
	Path  memory.Path
}

// fromServer stands for any read. The path then starts with the kind.
const fromServer = -1

// A Mark says that a part of a value depends on an order: that of its Origin, or else any that the input has.
// Its paths leave out the steps through pointers.
type Mark struct {
	At     memory.Path
	Form   Form
	Origin *Origin
	From   Input
	Deep   bool // all parts of the input count, and not only the order of its entries
	Grows  bool // the value is the input with more added, which shows an order if the caller is in a loop
	Gated  bool // it is stored or sent only after a comparison, and none that sees its order is known

	birth birth
}

// A birth identifies a list under all its names, so that one sort counts for them all.
type birth struct {
	instr ir.Instruction
	slot  int // tells the results and arguments of a call apart
	at    memory.Path
}

// marks are those of one value. They are never changed in place.
type marks []Mark

func union(all ...marks) marks {
	if all = slices.DeleteFunc(all, func(ms marks) bool { return len(ms) == 0 }); len(all) == 1 {
		return all[0]
	}
	var set program.Set[Mark]
	for _, ms := range all {
		set.Add(ms...)
	}
	return set.List
}

// mapped returns the marks for which change is true, as it leaves them.
func (ms marks) mapped(change func(*Mark) bool) marks {
	var set program.Set[Mark]
	for _, m := range ms {
		if change(&m) {
			set.Add(m)
		}
	}
	return set.List
}

// part returns the marks of a part of the value.
func (ms marks) part(path memory.Path) marks {
	if path == "" {
		return ms
	}
	return ms.mapped(func(m *Mark) bool {
		if m.At.Within(path) {
			m.At = m.At[len(path):]
			return true
		} else if m.Form == Same && path.Within(m.At) {
			m.At, m.From.Path = "", m.From.Path+path[len(m.At):]
			return !isCyclic(m.From.Path)
		}
		return false
	})
}

// under returns the marks of a value that holds this one at path.
func (ms marks) under(path memory.Path) marks {
	if path == "" {
		return ms
	}
	return ms.mapped(func(m *Mark) bool { m.At = path + m.At; return !isCyclic(m.At) })
}

// isCyclic reports whether a path goes round a recursive type, where it would have no end.
// Objects are not recursive, and repeat only the field that holds the spec of each template.
func isCyclic(path memory.Path) bool {
	var fields program.Set[string]
	for step := range strings.FieldsFuncSeq(string(path), func(r rune) bool { return strings.ContainsRune(".:[]", r) }) {
		if step != kube.Spec && !fields.Add(step) {
			return true
		}
	}
	return path.Has(memory.Entry + memory.Entry + memory.Entry)
}

// spelt returns the marks of a text that is made from the whole value.
func (ms marks) spelt() marks {
	return ms.mapped(func(m *Mark) bool {
		m.At, m.Form, m.Deep = "", Text, m.Deep || m.Form == Same
		return !m.Grows && m.From.Param != fromServer
	})
}

// sequence returns the marks of a list or a text that follows the order of this list's entries.
func (ms marks) sequence(form Form) marks {
	return ms.mapped(func(m *Mark) bool {
		isOrder := m.At == "" && m.Form != Text && !m.Grows && m.From.Param != fromServer
		m.Form = form
		return isOrder
	})
}

// grown returns the marks of this list or text with something added, as far as callers need to know of that.
func (ms marks) grown(form Form) marks {
	return ms.mapped(func(m *Mark) bool {
		isInput := m.At == "" && m.Form == Same && m.From.Param > 0
		m.Form, m.Grows = form, true
		return isInput
	})
}

// through returns what a mark of a summary makes of these, which are the marks of its input.
func (ms marks) through(link Mark) marks {
	if link.Deep {
		ms = ms.spelt()
	} else if link.Form != Same {
		ms = ms.sequence(link.Form)
	}
	return ms.under(link.At).gated(link.Gated)
}

func (ms marks) gated(is bool) marks {
	if !is {
		return ms
	}
	return ms.mapped(func(m *Mark) bool { m.Gated = true; return true })
}

// shares reports whether one of the marks is of the origin of m.
func (ms marks) shares(m Mark) bool {
	return m.Origin != nil && slices.ContainsFunc(ms, func(other Mark) bool { return other.Origin == m.Origin })
}

// typed leaves out the inputs that cannot show an order in a value of type t. They would be most of a summary.
func (ms marks) typed(t types.Type) marks {
	basic, isBasic := t.Underlying().(*types.Basic)
	if !isBasic && !kube.IsError(t) && !kube.IsContext(t) {
		return ms
	}
	return ms.mapped(func(m *Mark) bool {
		isSetting := m.From.Path.Has(":") && !strings.HasSuffix(string(m.From.Path), string(memory.Entry))
		return isBasic && (m.Form != Same || basic.Info()&types.IsString != 0 && m.From.Param > 0 && !isSetting)
	})
}

// replaced leaves out the marks of an object's lists that keep what the object had. Code that
// adds the missing entries to a stored list does so once, and later runs leave it as it is.
func (ms marks) replaced() marks {
	kept := map[memory.Path]bool{}
	for _, whole := range ms {
		if whole.Form != Same || whole.At != "" {
			continue
		}
		for _, m := range ms {
			if m.Form == Same && m.At != "" && m.From == (Input{whole.From.Param, whole.From.Path + m.At}) {
				kept[m.At] = true
			}
		}
	}
	return ms.mapped(func(m *Mark) bool { return !kept[m.At] && !m.Grows && m.From.Param != fromServer })
}

// plain returns a path of package memory as marks spell it.
func plain(path memory.Path) memory.Path {
	return memory.Path(strings.ReplaceAll(string(path), string(memory.Deref), ""))
}
