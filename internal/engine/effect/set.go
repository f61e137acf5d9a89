package effect

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A mode is the way in which code uses memory.
type mode uint8

const (
	reads   mode = iota + 1
	gives        // to unknown code, which may keep it
	stores       // any other change
	adds         // puts an entry into a map or at the end of a list
	removes      // takes one out
	fills        // decodes an object or an answer into it
)

// An access is a use of memory, or a side effect, by one node.
type access struct {
	Location
	node      ast.Node
	mode      mode
	byAddress bool // of gives: the variable itself can be assigned
	side      kube.Side
	kind      string // of the object that it sends; "" if that can be any
}

func (a access) writes() bool { return a.mode >= stores }

// A Func holds the accesses of one top-level declaration, closures included.
type Func struct {
	pkg      *Package
	decl     ast.Node
	accesses []access // by position
	aliases  map[*types.Var][]alias
	resolved map[Location][]Location
	tangled  bool // it has too many aliases to follow
}

// Of returns what the nodes do. A function literal among them counts as called.
func (f *Func) Of(nodes ...ast.Node) Set {
	s := Set{f: f}
	for _, node := range nodes {
		if node != nil {
			s = s.Plus(f.Between(node.Pos(), node.End()))
		}
	}
	return s
}

// Between returns what the code between two positions does.
func (f *Func) Between(from, to token.Pos) Set {
	first, _ := slices.BinarySearchFunc(f.accesses, from, func(a access, pos token.Pos) int { return int(a.node.Pos() - pos) })
	s := Set{f: f}
	for _, a := range f.accesses[first:] {
		if a.node.Pos() >= to {
			break
		} else if a.node.End() <= to {
			s.accesses = append(s.accesses, a)
		}
	}
	return s
}

// Object returns the memory of the struct that expr is or points to, if expr names it in one way.
func (f *Func) Object(expr ast.Expr) (Location, bool) {
	scratch := &walker{Func: &Func{pkg: f.pkg, aliases: map[*types.Var][]alias{}}, info: f.pkg.info}
	if places := scratch.pointee(expr); len(places) == 1 && !places[0].Path.endsWith(Deep) {
		return places[0], true
	}
	return Location{}, false
}

// A Set is what some code may do. Each question returns the first node for which the answer is yes, or nil.
type Set struct {
	f        *Func
	accesses []access
}

// Plus returns what the code of both sets does.
func (s Set) Plus(other Set) Set { return Set{s.f, slices.Concat(s.accesses, other.accesses)} }

// Without leaves out what the nodes do.
func (s Set) Without(nodes ...ast.Node) Set {
	return s.dropping(func(a access) bool {
		return slices.ContainsFunc(nodes, func(n ast.Node) bool { return n.Pos() <= a.node.Pos() && a.node.End() <= n.End() })
	})
}

// Besides leaves out what a call does, but not what its operands do.
func (s Set) Besides(call *ast.CallExpr) Set {
	return s.dropping(func(a access) bool { return a.node == ast.Node(call) })
}

// Except leaves out the uses of l under that very name.
func (s Set) Except(l Location) Set {
	return s.dropping(func(a access) bool { return a.mode != 0 && a.Within(l) })
}

// Visibly leaves out what unknown code does to memory that it is not given here.
func (s Set) Visibly() Set {
	return s.dropping(func(a access) bool { return a.side&kube.Unknown != 0 })
}

func (s Set) dropping(drop func(access) bool) Set {
	return Set{s.f, slices.DeleteFunc(slices.Clone(s.accesses), drop)}
}

func (s Set) first(match func(access) bool) ast.Node {
	if i := slices.IndexFunc(s.accesses, match); i >= 0 {
		return s.accesses[i].node
	} else if s.f.tangled {
		return s.f.decl
	}
	return nil
}

// Doing asks for one of the side effects.
func (s Set) Doing(sides kube.Side) ast.Node {
	return s.first(func(a access) bool { return a.side&sides != 0 })
}

// Sending asks for a write to the API server of an object of type t.
func (s Set) Sending(t types.Type) ast.Node {
	kind := kindOf(t)
	return s.first(func(a access) bool {
		return a.side&kube.Unknown != 0 || a.side&kube.Sends != 0 && (kind == "" || a.kind == "" || a.kind == kind)
	})
}

// Writing asks for a change of l, under any name or by unknown code.
func (s Set) Writing(l Location) ast.Node { return s.touching(l, access.writes) }

// Using asks for a read or a change of l, under any name or by unknown code.
func (s Set) Using(l Location) ast.Node {
	return s.touching(l, func(a access) bool { return a.mode != 0 })
}

func (s Set) touching(l Location, counts func(access) bool) ast.Node {
	sources, isExposed := s.f.sources(l), s.Doing(kube.Unknown) != nil && s.f.isExposed(l)
	// Two fields of one object are apart, even if nothing is known of where it comes from.
	named := slices.DeleteFunc(slices.Clone(sources), Location.isElsewhere)
	return s.first(func(a access) bool {
		if a.Var == l.Var && !a.overlaps(l) {
			return counts(a) && anyOverlap(named, s.f.sources(a.Location))
		}
		return isExposed && a.side&kube.Unknown != 0 || counts(a) && a.mayTouch(l) && anyOverlap(sources, s.f.sources(a.Location))
	})
}

// mayTouch is false for a change of what a variable refers to, which leaves the variable as it is.
func (a access) mayTouch(l Location) bool {
	rest, isBelow := a.Path.after(l.Path)
	return a.Var != l.Var || !a.writes() || !isBelow || !rest.leavesVariable() || rest.endsWith(Deep) && !rest.stem().leavesVariable()
}

// UsingContent asks for a use of more of an object than what no update can change.
func (s Set) UsingContent(object Location) ast.Node {
	return s.dropping(func(a access) bool {
		return a.mode == reads && !slices.ContainsFunc(s.f.sources(a.Location), func(l Location) bool { return !isIdentity(l.Path) })
	}).Using(object.Plus(Deep))
}

// identity holds the fields that tell which object one is.
var identity = []Path{".Name", ".Namespace", ".UID"}

func isIdentity(p Path) bool { return slices.ContainsFunc(identity, p.endsWith) }

// Renaming asks for a change that may make an object another one, or another version of itself.
func (s Set) Renaming(object Location) ast.Node {
	for _, field := range append(identity, versionPath) {
		if node := s.Writing(object.Plus(field)); node != nil {
			return node
		}
	}
	return nil
}

var versionPath = FieldPath(kube.ResourceVersion)

// SettingVersion asks for an assignment to the version of any object, also one that a helper makes and returns.
func (s Set) SettingVersion() ast.Node { return s.Doing(setsVersion | kube.Unknown) }

// setsVersion is noted like a side effect, but is none.
const setsVersion = kube.AnySide + 1

// WritingOutside asks for a change of memory that may not be owned.
func (s Set) WritingOutside(owned func(Location) bool) ast.Node {
	return s.first(func(a access) bool {
		return a.side&kube.Unknown != 0 || a.writes() && slices.ContainsFunc(s.f.sources(a.Location), func(l Location) bool { return !owned(l) })
	})
}

// Interfering asks for a change of something that the other code uses.
func (s Set) Interfering(with Set) ast.Node {
	for _, a := range with.accesses {
		if a.mode == 0 {
			continue
		}
		if node := s.Writing(a.Location); node != nil {
			return node
		}
	}
	return nil
}

// Assigning is like Interfering, but takes a service that the other code only names, such as a client, to stay what it is.
func (s Set) Assigning(with Set) ast.Node {
	return cmp.Or(s.Visibly().Interfering(with), s.Interfering(with.dropping(func(a access) bool {
		expr, ok := a.node.(ast.Expr)
		return !ok || a.mode == 0 || !kube.IsData(s.f.pkg.info.TypeOf(expr))
	})))
}

// Giving asks for code that hands l to unknown code.
func (s Set) Giving(l Location) ast.Node {
	return s.first(func(a access) bool { return a.mode == gives && anyOverlap(s.f.sources(l), s.f.sources(a.Location)) })
}

// Leaking asks for code that leaves a reference to a part of l in memory that outlasts the function.
func (s Set) Leaking(l Location) ast.Node {
	sources := s.f.sources(l.Plus(Deep))
	return s.first(func(a access) bool {
		isMadeHere := func(made token.Pos) bool { return a.node.Pos() <= made && made < a.node.End() }
		return a.writes() && a.Var != l.Var && slices.ContainsFunc(s.f.sources(a.Location), func(l Location) bool { return !l.IsOwn() }) &&
			slices.ContainsFunc(s.f.follow(a.Plus(Deep), isMadeHere)[1:], func(held Location) bool { return anyOverlap(sources, s.f.sources(held)) })
	})
}

// UsingAlias asks for a use of l under another name, one that it got between two positions.
func (s Set) UsingAlias(l Location, from, to token.Pos) ast.Node {
	counts := func(made token.Pos) bool { return from <= made && made < to }
	sources := s.f.follow(l.Plus(Deep), counts)
	return s.first(func(a access) bool {
		return a.mode != 0 && a.Var != l.Var && anyOverlap(sources, s.f.follow(a.Location, counts))
	})
}

// GrownList returns the one list that the code changes, if all that it does is add to that list.
func (s Set) GrownList() (list Location, ok bool) {
	for _, a := range s.accesses {
		if !a.writes() {
			continue
		}
		grown := Location{a.Var, a.Path.stem()}
		if grown.Path.endsWith(Deref) {
			grown.Path = grown.Path[:len(grown.Path)-len(Deref)]
		}
		if a.mode != adds || ok && grown != list {
			return Location{}, false
		}
		list, ok = grown, true
	}
	return list, ok && s.Doing(kube.AnySide) == nil
}

// FilledMaps returns the paths to the fields of an object that the code puts entries into, and never assigns.
func (s Set) FilledMaps(object Location) (fields []Path) {
	paths := func(m mode) (found []Path) {
		for _, a := range s.accesses {
			if a.mode != m {
				continue
			}
			for _, l := range s.f.sources(a.Location) {
				if path, ok := l.Path.after(object.Path); ok && l.Var == object.Var {
					found = append(found, path)
				}
			}
		}
		return found
	}
	assigned := paths(stores)
	for _, path := range paths(adds) {
		if !path.endsWith(Deref) {
			continue
		}
		field := path[:len(path)-len(Deref)]
		if !field.leavesVariable() && !slices.Contains(assigned, field) && !slices.Contains(fields, field) {
			fields = append(fields, field)
		}
	}
	return fields
}
