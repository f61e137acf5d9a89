package memory

import (
	"go/types"
	"slices"
	"strings"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A Path leads from one location in memory to another. Its steps are ".Field",
// "[]" for any entry of a map or slice, and "*" for following a pointer, map,
// slice or interface. A field of a Kubernetes object is spelt ":Field", so a
// path shows where the object starts: ".instance*:Status.Conditions*[]".
type Path string

// Steps of a path.
const (
	Deref Path = "*"
	Entry Path = "[]"
)

const stepStarts = ".:*["

// A path follows at most maxHops pointers, which ends those through recursive types. All that lies further on is one
// location, whose path ends in beyond. It counts as one of many entries, so that a change of it is still a change
// of all that holds it. An object out there cannot be told from others, see [Location.IsTooDeep].
const (
	maxHops      = 10
	beyond  Path = Entry + "…"
	// Untyped maps and the nodes of trees hold each other without end, so a path also ends after five entries in a row.
	nestedEntries = "[]*[]*[]*[]*[]"
)

// folded returns p, cut off after maxHops.
func (p Path) folded() Path {
	hops := 0
	for i := range len(p) {
		if p[i] == Deref[0] {
			hops++
		}
		if hops > maxHops || p[i] == Deref[0] && strings.HasSuffix(string(p[:i]), nestedEntries) || p[i] == Entry[0] && strings.HasPrefix(string(p[i:]), string(beyond)) {
			if p[i:].Has(":") {
				return p[:i] + beyond + ":…"
			}
			return p[:i] + beyond
		}
	}
	return p
}

// IsTooDeep reports whether r stands for all that lies behind more pointers than a path can follow.
func (r Location) IsTooDeep() bool { return r.Path.Has(beyond) }

// FieldPath returns the path from an object to one of kube's fields.
func FieldPath(selector string) Path { return Path(":" + selector) }

// Within reports whether p leads to prefix or further on from there.
func (p Path) Within(prefix Path) bool {
	return strings.HasPrefix(string(p), string(prefix)) &&
		(len(p) == len(prefix) || strings.IndexByte(stepStarts, p[len(prefix)]) >= 0)
}

// In reports whether p leads from an object into one of the given fields.
func (p Path) In(selectors ...string) bool {
	return slices.ContainsFunc(selectors, func(s string) bool { return p.Within(FieldPath(s)) })
}

// Overlaps reports whether one of the two locations contains the other.
func (p Path) Overlaps(q Path) bool { return p.Within(q) || q.Within(p) }

// Has reports whether p takes the given step.
func (p Path) Has(step Path) bool { return strings.Contains(string(p), string(step)) }

// Fields returns the names of the fields on p, up to its first entry.
func (p Path) Fields() []string {
	head, _, _ := strings.Cut(string(p), string(Entry))
	return strings.FieldsFunc(head, func(r rune) bool { return strings.ContainsRune(stepStarts, r) })
}

// String spells p as a programmer would, without ObjectMeta: "Status.Conditions".
func (p Path) String() string {
	return strings.TrimPrefix(strings.Join(p.Fields(), "."), kube.Metadata+".")
}

// A Root is memory that a function starts from: a variable, a parameter, or a result of a call.
type Root struct {
	Node ir.Node
	// Index picks a call's result. Negative numbers name memory that the callee made and kept.
	Index int
}

// A Location is a piece of memory. A pointer, map, slice or interface denotes the
// location that it points to; any other value, the location it was read from.
type Location struct {
	Root Root
	Path Path
}

// RootOf returns the location of a whole root.
func RootOf(node ir.Node, index int) Location { return Location{Root: Root{node, index}} }

// ResultOf returns the location of the object that a call returns as its first result.
func ResultOf(c *program.Call) Location { return RootOf(c.Instr, 0) }

// IsLocal reports whether r was made by its function or by a call in it, and so is unknown to callers until then.
func (r Location) IsLocal() bool {
	_, ok := r.Root.Node.(ir.Instruction)
	return ok
}

// Plus returns the location that path leads to from r, without looking at what was stored on the way.
func (r Location) Plus(path Path) Location {
	// An accessor may be called on the object or on its ObjectMeta.
	if metadata := FieldPath(kube.Metadata); path.Within(metadata) && strings.HasSuffix(string(r.Path), kube.Metadata) {
		path = path[len(metadata):]
	}
	return Location{r.Root, (r.Path + path).folded()}
}

// Within reports whether r is the location outer, or is reached through it.
func (r Location) Within(outer Location) bool {
	return r.Root == outer.Root && r.Path.Within(outer.Path)
}

// Split returns the Kubernetes object that r lies in, and the path from there to r.
func (r Location) Split() (object Location, field Path, ok bool) {
	i := strings.IndexByte(string(r.Path), ':')
	if i < 0 {
		return r, "", false
	}
	return Location{r.Root, r.Path[:i]}, r.Path[i:], true
}

// Type returns the type of the memory at r, or nil if it is unknown.
func (r Location) Type() types.Type {
	value, ok := r.Root.Node.(ir.Value)
	if !ok || r.Root.Index < 0 {
		return nil
	}
	t := value.Type()
	if tuple, ok := t.(*types.Tuple); ok {
		if r.Root.Index >= tuple.Len() {
			return nil
		}
		t = tuple.At(r.Root.Index).Type()
	}
	for path := Deref + r.Path; path != "" && t != nil; {
		step := path.firstStep()
		t, path = stepType(t, step), path[len(step):]
	}
	return t
}

func (p Path) firstStep() Path { return p[:1+strings.IndexAny(string(p[1:])+".", stepStarts)] }

func stepType(t types.Type, step Path) types.Type {
	switch core := program.CoreType(t).(type) {
	case *types.Pointer:
		return core.Elem()
	case *types.Struct:
		for field := range core.Fields() {
			if field.Name() == string(step[1:]) {
				return field.Type()
			}
		}
	case interface{ Elem() types.Type }:
		if step == Entry {
			return core.Elem()
		}
	}
	if step == Deref {
		return t
	}
	return nil
}

// FieldStep returns the step to the i'th field of a struct, or of the struct that t points to.
func FieldStep(t types.Type, i int) Path {
	if p, ok := program.CoreType(t).(*types.Pointer); ok {
		t = p.Elem()
	}
	switch core := program.CoreType(t).(type) {
	case *types.Struct:
		if kube.IsObject(t) {
			return FieldPath(core.Field(i).Name())
		}
		if isRecursive(t, core.Field(i).Type()) {
			return Entry // the nodes of a tree would have a path for each way through it
		}
		return Path("." + core.Field(i).Name())
	default: // an array
		return Entry
	}
}

// Union returns the locations of both lists, each once.
func Union(set []Location, more ...Location) []Location {
	var all program.Set[Location]
	all.Add(set...)
	all.Add(more...)
	return all.List
}

// Extend returns the locations that path leads to from each of locs, without looking at what was stored on the way.
func Extend(locs []Location, path Path) []Location {
	var all program.Set[Location]
	for _, r := range locs {
		all.Add(r.Plus(path))
	}
	return all.List
}

// isRecursive reports whether a field of a struct leads to more such structs, through pointers, slices and maps alone.
func isRecursive(outer, field types.Type) bool {
	for {
		if types.Identical(outer, field) {
			return true
		}
		switch container := field.(type) {
		case *types.Pointer, *types.Slice, *types.Map:
			field = container.(interface{ Elem() types.Type }).Elem()
		default:
			return false
		}
	}
}
