package listupdate

import (
	"slices"

	"honnef.co/go/tools/go/ir"
	"honnef.co/go/tools/go/types/typeutil"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/model/controller"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// checkReread checks a write of a listed item that the loop has read again.
func checkReread(pass *finding.Pass, send object.VersionedWrite) {
	c := send.Call
	if send.API.Verb != kube.Update || send.Looped || !paths.InCycle(c.Instr.Block()) || len(send.Versions) != 1 {
		return
	}
	get := send.Versions[0]
	if !get.Is(kube.Get) || get.Via.In != c.In || get.Via.Instr.Block().SCC != c.Instr.Block().SCC {
		return
	}
	list := listBehind(c)
	if list == nil {
		return
	}
	journey := controller.Follow(c, controller.Failure{Passage: send.Passage}, get.Via)
	if !isLostAfterRereading(journey.Courses) {
		return
	}
	engine.Report(pass, c.In, c.Instr, finding.Finding{
		Defect: loopOf(c, list.Via).Pos(),
		Fix:    rewrite.None("the loop has a Get of its own, and only the author knows which of its errors a retry should pass on"),
		Trace: controller.Merge(controller.ReadSteps(*list, "the items are listed here"), controller.ReadSteps(get, "each is read again here"),
			controller.WriteSteps(send, "it is updated here, once"), journey.Courses[0].Steps),
	}, "updating %s conflicts if the Get at %s is out of date by then, and the error is not passed on to a retry in code that runs once, "+
		"so the change is lost; put the Get and the update inside retry.RetryOnConflict", c.ObjectName(), get.Read.Pos)
}

// listBehind returns the List whose items the loop around a write goes through, if they are of the kind that is written.
func listBehind(write *program.Call) *memory.Provenance {
	f, kind := write.In, controller.KindOf(write)
	for _, block := range write.Instr.Block().SCC.Blocks {
		for _, instr := range block.Instrs {
			entry, ok := instr.(*ir.IndexAddr)
			if !ok {
				continue
			}
			item, t := memory.Locations(f, entry), entry.Type()
			if !kube.IsObject(t) { // a lister's slice holds pointers
				item, t = memory.Follow(f, item, memory.Deref, entry), typeutil.Dereference(t)
			}
			sources := memory.Versions(f, item, entry)
			i := slices.IndexFunc(sources, func(s memory.Provenance) bool { return s.Is(kube.List) })
			if name := kube.Named(t); i >= 0 && name != nil && kube.Name(name) == kind {
				return &sources[i]
			}
		}
	}
	return nil
}
