package nilness

import (
	"go/types"
	"slices"
	"strings"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// read ends a search at a request that fills the holder.
func (q *query) read(s state, pos finding.SourcePos) {
	cause := inObject(Cause{Reason: Read, Pos: pos}, s.Data.holder)
	obj, _, _ := s.Data.holder.Split()
	mayBeAnyKind := obj.Type() != nil && kube.IsMetadataOnly(obj.Type())
	if cause.Path == "" || mayBeAnyKind || cause.IsBuiltIn && kube.IsAlwaysFilled(cause.Kind, string(cause.Path[1:])) || q.hasSeenKey(s.At, cause) {
		q.isSafe = true
	} else {
		q.add(s.Data, cause)
	}
}

// inObject fills in which map of which kind a cause is about.
func inObject(cause Cause, holder memory.Location) Cause {
	obj, field, _ := holder.Split()
	cause.Path = field
	cause.describe(obj.Type())
	return cause
}

func (c *Cause) describe(kind types.Type) {
	if kind != nil {
		c.Kind, c.IsBuiltIn = kube.KindName(kind), kube.IsBuiltIn(kind)
	}
}

// hasSeenKey reports whether a read runs only if an object of its kind has the map. It is then mostly that object, read again.
func (q *query) hasSeenKey(read ir.Instruction, cause Cause) bool {
	for f := q.f.Owner(read); read != nil; f, read = f.Parent, f.Site.At {
		for cond, holds := range paths.Conditions(read) {
			if q.f.Spend(1) && slices.ContainsFunc(provenBy(f, cond, holds), func(entries memory.Location) bool {
				seen := inObject(Cause{}, holderOf(entries))
				return seen.Path == cause.Path && seen.Kind == cause.Kind
			}) {
				return true
			}
		}
	}
	return false
}

// selectsByLabel reports whether path leads to the labels of the items of a List that may demand one.
func selectsByLabel(c *program.Call, path memory.Path) bool {
	return strings.HasSuffix(string(path), string(memory.FieldPath(kube.Labels))) && slices.ContainsFunc(c.Operands()[1:], func(option ir.Value) bool {
		option = program.Unwrap(option)
		if maker := c.In.CallOf(option); maker != nil && kube.SelectsEverything(maker.Callee) {
			return false
		}
		_, isBlank := option.(ir.Constant)
		_, isSpread := option.Type().Underlying().(*types.Slice)
		return !isBlank && (isSpread || kube.ListOptionOf(option.Type()) > kube.Timeless || types.IsInterface(option.Type()) && kube.Method(option.Type(), "ApplyToList") != nil)
	})
}

// decodesRequest reports whether c fills an object from the new one of an admission request.
func decodesRequest(c *program.Call) bool {
	return c.Effect.Coding == kube.Decoder && slices.ContainsFunc(c.Operands(), func(v ir.Value) bool {
		return kube.IsRequest(v.Type()) || slices.ContainsFunc(memory.Locations(c.In, v), func(loc memory.Location) bool {
			request, _, isPart := strings.Cut(string(loc.Path), ".Object")
			t := memory.Location{Root: loc.Root, Path: memory.Path(request)}.Type()
			return isPart && t != nil && kube.IsRawRequest(t)
		})
	})
}
