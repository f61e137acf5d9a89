package effect

import (
	"go/token"
	"go/types"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// An alias says that the pointers, maps and slices in holder may be those of value.
type alias struct {
	holder, value Location
	made          token.Pos
}

// maxSources bounds the memory that one location may stand for. Past it, nothing is known of the declaration.
const maxSources = 512

func (f *Func) addAliases(holders, values []Location, made token.Pos) {
	for _, holder := range holders {
		for _, value := range values {
			a := alias{holder, value, made}
			if holder != value && !slices.Contains(f.aliases[holder.Var], a) {
				f.aliases[holder.Var] = append(f.aliases[holder.Var], a)
			}
		}
	}
}

// aliasParameters allows for a caller that passes an object along with a part of it.
func (f *Func) aliasParameters(sig *types.Signature) {
	for object := range sig.Params().Variables() {
		if _, isPointer := object.Type().Underlying().(*types.Pointer); !isPointer || !kube.IsObject(object.Type()) {
			continue
		}
		for part := range sig.Params().Variables() {
			if canShare(part.Type()) && !kube.IsObject(part.Type()) && mayPointInto(part.Type(), object.Type(), map[types.Type]bool{}) {
				f.addAliases([]Location{{part, ""}}, []Location{{object, Deref + Deep}}, part.Pos())
			}
		}
	}
}

// closeAliases makes what is stored through a pointer known to the other names of that memory.
func (f *Func) closeAliases() {
	var indirect []alias
	for _, list := range f.aliases {
		indirect = append(indirect, slices.DeleteFunc(slices.Clone(list), func(a alias) bool { return !a.holder.Path.leavesVariable() })...)
	}
	count := func() (n int) {
		for _, list := range f.aliases {
			n += len(list)
		}
		return n
	}
	for before := -1; before != count() && !f.tangled; {
		before = count()
		for _, a := range indirect {
			f.addAliases(f.follow(a.holder, nil), []Location{a.value}, a.made)
		}
	}
}

// sources returns l and all other memory that it may be.
func (f *Func) sources(l Location) []Location {
	if _, known := f.resolved[l]; !known {
		f.resolved[l] = f.follow(l, nil)
	}
	return f.resolved[l]
}

// follow is like sources, with only the aliases that are made where counts says. Nil stands for all.
func (f *Func) follow(l Location, counts func(token.Pos) bool) []Location {
	all := []Location{l}
	for i := 0; i < len(all) && !f.tangled; i++ {
		for _, a := range f.aliases[all[i].Var] {
			if source, ok := a.leadsFrom(all[i]); ok && (counts == nil || counts(a.made)) && !isCovered(source, all) {
				all = append(all, source)
			}
		}
		f.tangled = len(all) > maxSources
	}
	return all
}

func (a alias) leadsFrom(l Location) (Location, bool) {
	rest, isBelow := l.Path.after(a.holder.Path.stem())
	switch {
	case isBelow && !a.holder.Path.endsWith(Deep):
		return a.value.Plus(rest), rest.leavesVariable()
	case isBelow:
		return a.value.Plus(Deep), rest.leavesVariable()
	}
	return a.value.Plus(Deep), l.Path.endsWith(Deep) && a.holder.Within(l)
}

func isCovered(l Location, by []Location) bool {
	return slices.ContainsFunc(by, func(known Location) bool { return known == l || known.Path.endsWith(Deep) && l.Within(known) })
}

func anyOverlap(a, b []Location) bool {
	return slices.ContainsFunc(a, func(l Location) bool { return slices.ContainsFunc(b, l.overlaps) })
}

// isExposed reports whether unknown code may reach l.
func (f *Func) isExposed(l Location) bool {
	sources := f.sources(l)
	return slices.ContainsFunc(sources, func(s Location) bool { return !s.IsOwn() }) ||
		slices.ContainsFunc(f.accesses, func(a access) bool {
			return a.mode == gives && anyOverlap(sources, f.sources(a.Location)) && a.canReach(l)
		}) || f.isKeptOutside(l)
}

// isKeptOutside reports whether the function may store a reference to l in memory that is not its own.
func (f *Func) isKeptOutside(l Location) bool {
	for _, list := range f.aliases {
		for _, a := range list {
			reaches := l.Path.leavesVariable() || l.Var != a.value.Var || a.value.Path.endsWith(address)
			if !a.holder.IsOwn() && reaches && anyOverlap(f.sources(l), f.sources(a.value.Plus(Deep))) {
				return true
			}
		}
	}
	return false
}

// canReach is false for a variable itself, if unknown code is only given its value.
func (a access) canReach(l Location) bool {
	return l.Path.leavesVariable() || l.Var != a.Var || a.byAddress
}
