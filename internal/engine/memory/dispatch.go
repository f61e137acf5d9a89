package memory

import (
	"go/types"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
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

// commonChanges returns the changes of an object that a setter makes for each kind behind an interface.
func commonChanges(c *program.Call) (changes []Changed) {
	for n, setter := range accessorsOf(c) {
		own := EffectsIn(setter.Summary).Changes
		if n == 0 {
			changes = slices.Clone(own)
		}
		changes = slices.DeleteFunc(changes, func(a Changed) bool {
			return a.Location.Index != 0 || !slices.ContainsFunc(own, func(b Changed) bool { return a.Location == b.Location && b.When.Constants == nil })
		})
	}
	for i := range changes {
		changes[i].Pos, changes[i].Via, changes[i].site = finding.SourcePos{}, nil, c.Instr // whose method it is, is unknown
	}
	return changes
}

func accessorsOf(c *program.Call) []*program.Call {
	if !c.Instr.Common().IsInvoke() || !kube.IsObjectLike(c.Args[0].Type()) {
		return nil
	}
	return c.Alternatives()
}
