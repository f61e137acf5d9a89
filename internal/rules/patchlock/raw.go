package patchlock

import (
	"fmt"
	"go/types"
	"slices"
	"strings"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// checkRaw checks a merge patch whose body the code writes itself.
func checkRaw(pass *finding.Pass, c *flow.Call) {
	if c.API.Verb != kube.Patch {
		return
	}
	f, maker := c.In, c
	var kind types.Type
	if c.API.Style == kube.Typed {
		kind = c.Signature().Results().At(0).Type()
	} else {
		kind = flow.Unwrap(c.Args[c.API.Object]).Type()
		patches := f.Refs(c.Args[c.API.Object+1])
		if len(patches) != 1 {
			return
		}
		if maker = f.CallOf(patches[0].Root.Node); maker == nil || !kube.IsRawPatch(maker.Callee) {
			return
		}
	}
	i := slices.IndexFunc(maker.Args, func(arg ir.Value) bool { return arg != nil && kube.IsPatchType(arg.Type()) })
	if i < 0 || i+1 == len(maker.Args) {
		return
	}
	patchType, body := kube.PatchTypeOf(flow.StringOf(maker.Args[i])), f.Text(maker.Args[i+1])
	if patchType == 0 || strings.Contains(body, "resourceVersion") {
		return
	}
	for _, list := range kube.SharedLists {
		_, value, found := strings.Cut(strings.Join(strings.Fields(body), ""), `"`+list.Key+`":`)
		if !found || !list.In(kind) || patchType == kube.StrategicPatch && list.Keyed {
			continue
		}
		level := f.Package.Level(c.Instr.Pos())
		if strings.HasPrefix(value, "null") || strings.HasPrefix(value, "[]") {
			level = finding.Strict // emptying the list is meant to take everybody's entries
		}
		if list.Field == kube.OwnerReferences {
			level = finding.Strict // spelling out the owners is meant to take the object over
		}
		if list.Field == kube.Finalizers && areFinalizersDoubtful(c, kind, strings.HasPrefix(value, "[")) {
			level = finding.Strict
		}
		pass.Add(finding.Finding{
			At: flow.SiteSyntax(c.Instr), Level: level,
			Message: fmt.Sprintf("this merge patch replaces all %s of %s and has no resourceVersion, so other writers' entries can be lost; "+
				"send the whole list with metadata.resourceVersion, or use a JSON patch with a test", list.Key, c.ObjectName()),
		})
		return
	}
}

// areFinalizersDoubtful is isDoubtful for a patch body with finalizers, which are a literal list or a computed one.
func areFinalizersDoubtful(c *flow.Call, kind types.Type, isLiteral bool) bool {
	f := c.In
	var objects []flow.Ref // a typed client is given only a name
	if c.API.Style == kube.Runtime {
		objects = f.Refs(c.Args[c.API.Object])
	}
	if slices.ContainsFunc(objects, func(object flow.Ref) bool {
		return isGoing(f, object, c.Instr) || isNamedForRemoval(f) && isLetGo(f, object, c.Instr)
	}) {
		return true
	}
	erasesOthers := isLiteral && !slices.ContainsFunc(objects, func(object flow.Ref) bool { return f.IsEmptyAt(c.Instr, object, flow.FieldPath(kube.Finalizers)) })
	return !erasesOthers && !isForeign(f.Package, kind) && !expectsConflicts(f, c.Instr)
}
