package patchlock

import (
	"go/ast"
	"slices"
	"strings"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// checkRaw checks a merge patch whose body the code writes itself.
func checkRaw(pass *finding.Pass, c *program.Call) {
	if c.API.Verb != kube.Patch {
		return
	}
	f, maker, kind := c.In, c, object.TypeIn(c)
	if c.API.Style == kube.Runtime {
		patches := memory.Locations(f, c.Args[c.API.Object+1])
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
	patchType, body := kube.PatchTypeOf(program.StringOf(maker.Args[i])), textOf(f, maker.Args[i+1])
	if patchType == 0 || strings.Contains(body, "resourceVersion") {
		return
	}
	for _, list := range kube.SharedLists {
		_, value, found := strings.Cut(strings.Join(strings.Fields(body), ""), `"`+list.Key+`":`)
		if !found || !list.In(kind) || patchType == kube.StrategicPatch && list.Keyed {
			continue
		}
		if strings.HasPrefix(value, "null") || strings.HasPrefix(value, "[]") {
			continue // emptying the list is meant to take everybody's entries
		}
		r := replacement{f: f, at: c.Instr, kind: kind, list: memory.FieldPath(list.Field)}
		if c.API.Style == kube.Runtime {
			r.objects = memory.Locations(f, c.Args[c.API.Object])
		}
		r.literal = spellsOutEntries(value) &&
			!slices.ContainsFunc(r.objects, func(obj memory.Location) bool { return memory.IsEmptyAt(f, c.Instr, obj, r.list) })
		var trace object.Evidence
		if name, ok := maker.ArgSyntax(i + 1).(*ast.Ident); ok {
			trace.Add(f.Package.PosOf(f.Package.Info.ObjectOf(name).Pos()), "the body is made here")
		} else if maker.Instr.Pos() < c.Instr.Pos() {
			trace.AddAt(f, maker.Instr, "the body is made here")
		}
		trace.AddAt(f, c.Instr, "it is sent here with the whole list, and no resourceVersion")
		level, harm := r.grade()
		engine.Report(pass, f, c.Instr, finding.Finding{Level: level, Trace: trace, Fix: rewrite.None("the patch is written by hand")},
			"this merge patch replaces all %s of %s and has no resourceVersion, so %s; send the whole list with metadata.resourceVersion, or use a JSON patch with a test",
			list.Key, c.ObjectName(), harm)
		return
	}
}

// spellsOutEntries reports whether the text of a list starts with an entry of its own. After a bare bracket may come the old entries, joined.
func spellsOutEntries(list string) bool {
	return strings.HasPrefix(list, `["`) && !strings.HasPrefix(list, `["?`) && !strings.HasPrefix(list, `["%`) || strings.HasPrefix(list, "[{")
}
