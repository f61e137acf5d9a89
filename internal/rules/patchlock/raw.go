package patchlock

import (
	"go/ast"
	"slices"
	"strings"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// checkRaw checks a merge patch whose body the code writes itself.
func (p checker) checkRaw(body *object.Body) {
	c, maker := body.Call, body.Maker
	f, kind := c.In, object.TypeIn(c)
	for _, list := range kube.SharedLists {
		_, value, found := strings.Cut(strings.Join(strings.Fields(body.Text), ""), `"`+list.Key+`":`)
		if !found || !list.In(kind) || body.Type == kube.StrategicPatch && list.Keyed {
			continue
		}
		if strings.HasPrefix(value, "null") || strings.HasPrefix(value, "[]") {
			continue // emptying the list is meant to take everybody's entries
		}
		r := replacement{f: f, at: c.Instr, kind: kind, list: memory.FieldPath(list.Field)}
		if c.API.Style == kube.Runtime {
			r.objects = memory.Locations(f, c.Args[c.API.Object])
		}
		r.literal = spellsOutEntries(value) && !r.isFoundEmpty()
		var trace object.Evidence
		if name, ok := maker.ArgSyntax(body.Arg).(*ast.Ident); ok {
			trace.Add(f.Package.PosOf(f.Package.Info.ObjectOf(name).Pos()), "the body is made here")
		} else if maker.Instr.Pos() < c.Instr.Pos() {
			trace.AddAt(f, maker.Instr, "the body is made here")
		}
		trace.AddAt(f, c.Instr, "it is sent here with the whole list, and no resourceVersion")
		level, harm := r.grade()
		engine.Report(p.pass, f, c.Instr, finding.Finding{Level: level, Trace: trace, Fix: rewrite.None("the patch is written by hand")},
			"this merge patch replaces all %s of %s and has no resourceVersion, so %s; send the whole list with metadata.resourceVersion, or use a JSON patch with a test",
			list.Key, c.ObjectName(), harm)
		return
	}
}

// isFoundEmpty reports whether the patch is sent only if the old list is empty.
// A typed client is given only a name, so there a test of any object of the kind may be about this one.
func (r replacement) isFoundEmpty() bool {
	return slices.ContainsFunc(memory.EmptyAt(r.f, r.at), func(empty memory.Location) bool {
		obj, field, _ := empty.Split()
		return field == r.list && (slices.Contains(r.objects, obj) || r.objects == nil && kube.Named(obj.Type()) == kube.Named(r.kind))
	})
}

// spellsOutEntries reports whether the text of a list starts with an entry of its own. After a bare bracket may come the old entries, joined.
func spellsOutEntries(list string) bool {
	return strings.HasPrefix(list, `["`) && !strings.HasPrefix(list, `["?`) && !strings.HasPrefix(list, `["%`) || strings.HasPrefix(list, "[{")
}

// checkDifference checks a patch that a library works out from two encoded objects.
func (p checker) checkDifference(body *object.Body) {
	if base, goal := body.Difference(); base != nil {
		f := body.Call.In
		write := body.WriteOf(memory.Locations(f, goal.Args[0])[0])
		write.Other = memory.Locations(f, base.Args[0])
		p.checkBetween(f, write, base.Instr, goal.Instr)
	}
}

// checkBetween checks the changes that set an object apart from its base, which are encoded at until and at since.
// The callers of a helper that is given both make those changes.
func (p checker) checkBetween(f *program.Func, write *object.Event, since, until ir.Instruction) {
	goal, base := write.Object, write.Other[0]
	if object.Touches(f, goal, kube.ResourceVersion) || object.Touches(f, base, kube.ResourceVersion) {
		return
	}
	goalSlot, isGoalGiven := memory.AsParameter(f, goal)
	baseSlot, isBaseGiven := memory.AsParameter(f, base)
	switch copies := append(object.Copies(f, goal, base), object.Copies(f, base, goal)...); {
	case len(copies) == 1:
		since = copies[0].Instr
	case goal != base && isGoalGiven && isBaseGiven:
		for _, c := range f.Callers() {
			if goals, bases := memory.Locate(c, goalSlot), memory.Locate(c, baseSlot); len(goals) == 1 && len(bases) == 1 && !isOnTheWay(c, write) {
				outer := *write
				outer.Object, outer.Other, outer.Instr, outer.Via = goals[0], bases, c.Instr, c.Before(write.Via)
				p.checkBetween(c.In, &outer, c.Instr, c.Instr)
			}
		}
		return
	case goal != base || since == until:
		return
	}
	between := object.Select(f, goal, func(e *object.Event) bool { return paths.Reaches(since, e.Instr) && paths.Reaches(e.Instr, until) })
	if !slices.ContainsFunc(between, (*object.Event).Refills) {
		p.report(f, write, slices.DeleteFunc(between, func(e *object.Event) bool { return !replacesList(e, write) || isKeptFromBase(f, e, write) }),
			"clear the resourceVersion of the base, so that the patch carries it,", rewrite.None("a library makes the patch"))
	}
}

// isOnTheWay reports whether a call already leads to the write, as a recursive one does.
func isOnTheWay(c *program.Call, write *object.Event) bool {
	for via := write.Via; via != nil; via = via.Rest {
		if via.Call == c.In.Package.PosOf(c.Instr.Pos()) {
			return true
		}
	}
	return c.RunsClosure() || !c.In.Spend(1)
}
