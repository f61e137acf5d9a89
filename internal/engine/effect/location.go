package effect

import (
	"go/token"
	"go/types"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A Path leads from a variable to other memory. Its steps are ".Field" and "*", which follows a pointer or goes to
// the entries of a map or slice. ObjectMeta is no step, because code reaches its fields both with and without it.
type Path string

const (
	// Deref is the step from a pointer, map or slice to what it refers to.
	Deref Path = "*"
	// Deep ends a path that stands for all that can be reached from there.
	Deep Path = "~"
	// address ends the path of a value that points to the memory, and is not stored in it.
	address Path = "&"

	steps = ".*~&"
	// maxSteps ends the paths through recursive types. A longer one stands for all below it.
	maxSteps = 10
)

// FieldPath returns the path from an object to a field that is spelt as in package kube.
func FieldPath(selector string) (path Path) {
	for name := range strings.SplitSeq(selector, ".") {
		if name != "" && name != kube.Metadata {
			path += Path("." + name)
		}
	}
	return path
}

func (p Path) endsWith(step Path) bool { return strings.HasSuffix(string(p), string(step)) }

func (p Path) stem() Path { return Path(strings.TrimRight(string(p), string(Deep+address))) }

// leavesVariable reports whether p may lead to memory that other variables can refer to.
func (p Path) leavesVariable() bool { return strings.ContainsAny(string(p), string(Deref+Deep)) }

// after returns the rest of p, if p starts with prefix.
func (p Path) after(prefix Path) (rest Path, ok bool) {
	tail, ok := strings.CutPrefix(string(p), string(prefix))
	return Path(tail), ok && (tail == "" || strings.IndexByte(steps, tail[0]) >= 0)
}

// A Location is a piece of memory.
type Location struct {
	Var  *types.Var
	Path Path
}

// ObjectIn returns the struct that a variable is or points to.
func ObjectIn(v *types.Var) Location { return pointeeOf([]Location{{Var: v}}, v.Type())[0] }

// Plus returns the location that path leads to from l.
func (l Location) Plus(path Path) Location {
	switch rest, derefs := path.after(Deref); {
	case path == "" || l.Path.endsWith(Deep):
	case l.Path.endsWith(address) && derefs:
		l.Path = l.Path.stem() + rest
	case l.Path.endsWith(address), strings.Count(string(l.Path+path), ".")+strings.Count(string(l.Path+path), string(Deref)) > maxSteps:
		l.Path = l.Path.stem() + Deep
	default:
		l.Path += path
	}
	return l
}

// Within reports whether l is outer, or is reached through it.
func (l Location) Within(outer Location) bool {
	_, ok := l.Path.stem().after(outer.Path.stem())
	return ok && l.Var == outer.Var
}

func (l Location) overlaps(other Location) bool { return l.Within(other) || other.Within(l) }

// IsOwn reports whether the function made the memory, so that no caller knows it.
func (l Location) IsOwn() bool {
	switch l.Var.Kind() {
	case types.LocalVar, types.ResultVar:
		return true
	case types.ParamVar, types.RecvVar:
		return !l.Path.leavesVariable()
	}
	return false
}

// elsewhere returns a variable for memory that comes from out of sight at pos, such as an object of a cache.
func elsewhere(pos token.Pos) Location {
	return Location{types.NewVar(pos, nil, "", types.Typ[types.Invalid]), Deep}
}

func (l Location) isElsewhere() bool { return l.Var.Kind() == types.PackageVar && l.Var.Name() == "" }

func plus(locations []Location, path Path) []Location {
	result := make([]Location, len(locations))
	for i, l := range locations {
		result[i] = l.Plus(path)
	}
	return result
}

// canShare reports whether memory can be changed through a copy of a value of type t.
func canShare(t types.Type) bool {
	if t == nil {
		return false
	}
	switch u := t.Underlying().(type) {
	case *types.Basic:
		return u.Kind() == types.UnsafePointer
	case *types.Array:
		return canShare(u.Elem())
	case *types.Tuple:
		for v := range u.Variables() {
			if canShare(v.Type()) {
				return true
			}
		}
		return false
	case *types.Struct:
		for field := range u.Fields() {
			if canShare(field.Type()) {
				return !kube.Is(t, "time", "Time")
			}
		}
		return false
	}
	return !kube.IsError(t) && !kube.IsContext(t)
}

// mayPointInto reports whether a value of type part can refer to memory inside a value of type whole.
func mayPointInto(part, whole types.Type, seen map[types.Type]bool) bool {
	if seen[whole] {
		return false
	}
	seen[whole] = true
	if pointer, ok := part.Underlying().(*types.Pointer); ok && types.Identical(pointer.Elem(), whole) || types.Identical(part.Underlying(), whole.Underlying()) {
		return true
	}
	switch u := whole.Underlying().(type) {
	case *types.Struct:
		for field := range u.Fields() {
			if mayPointInto(part, field.Type(), seen) {
				return true
			}
		}
	case interface{ Elem() types.Type }:
		return mayPointInto(part, u.Elem(), seen)
	}
	return false
}
