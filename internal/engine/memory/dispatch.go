package memory

import (
	"go/types"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// instantiated returns a path from a generic callee's summary as it is for the types of a call. The
// callee takes a value of a type parameter for a pointer, and where it is a struct there is none to follow.
func instantiated(c *program.Call, t types.Type, path Path) (result Path) {
	if c.Target == nil || c.Target.Signature().TypeParams() == nil && c.Target.Signature().RecvTypeParams() == nil {
		return path
	}
	for t = stepType(t, Deref); path != "" && t != nil; {
		step := path.firstStep()
		if step != Deref || program.IsReference(t) {
			result += step
		}
		t, path = stepType(t, step), path[len(step):]
	}
	return result + path
}

// commonResult returns the part of an object that a getter returns, if that is the same for each kind behind an interface.
func commonResult(f *program.Func, c *program.Call, i int) (locs []Location) {
	for n, getter := range accessorsOf(c) {
		own := resultOf(f, getter, i)
		if n > 0 && !slices.Equal(own, locs) {
			return nil
		}
		locs = own
	}
	return locs
}

// commonMutations returns the mutations that each function makes which c may run: the setter of each kind behind an interface,
// or the implementations in other packages. Those of this package a rule can look at one by one.
func commonMutations(c *program.Call) (common []Mutation) {
	runs := accessorsOf(c)
	if c.HasOnlyAlternatives() && !slices.ContainsFunc(c.Alternatives(), func(run *program.Call) bool { return run.Body != nil }) {
		runs = c.Alternatives()
	}
	for n, run := range runs {
		own := mutationsBy(run, EffectsIn(run.Summary).Changes)
		if n == 0 {
			common = slices.Clone(own)
		}
		kept := common[:0]
		for _, m := range common {
			if i := slices.IndexFunc(own, func(other Mutation) bool { return slices.Equal(m.Locations, other.Locations) }); i >= 0 {
				// Whose line makes the change is unknown.
				kept = append(kept, Mutation{Instr: c.Instr, Site: c.Instr, Call: c, Locations: m.Locations, Traits: m.and(own[i].Traits), when: own[i].when})
			}
		}
		common = kept
	}
	return common
}

func accessorsOf(c *program.Call) []*program.Call {
	if !c.Instr.Common().IsInvoke() || !kube.IsObjectLike(c.Args[0].Type()) {
		return nil
	}
	return c.Alternatives()
}
