package stalewrite

import (
	"go/types"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/errflow"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/model/controller"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// checkReadBack checks a write whose answer is dropped, where the code at once asks the
// lister for the object again and writes that. The cache has hardly seen the first write yet.
func checkReadBack(pass *finding.Pass, f *program.Func, first *object.Event) {
	c := f.CallOf(first.Instr)
	// A helper with other results may tell its caller to stop after the write.
	if first.Result != object.ResultDropped || first.Unsure || first.Depth > 1 || !first.Direct() && c.Signature().Results().Len() != 1 {
		return
	}
	versions := memory.Versions(f, []memory.Location{first.Object}, first.Instr)
	if len(versions) != 1 || !isListerGet(versions[0]) || errflow.PassageOf(c).Uses != errflow.Returned || waits(f) || waits(f.Owner(first.Site)) {
		return
	}
	for _, second := range object.VersionedWrites(f) {
		if len(second.Versions) != 1 || !isListerGet(second.Versions[0]) {
			continue
		}
		again := second.Versions[0].Via
		if again.In != f || !paths.Dominates(first.Instr, again.Instr) || types.ExprString(again.Syntax()) != types.ExprString(versions[0].Via.Syntax()) {
			continue
		}
		course := controller.Worst(controller.Follow(second.Call, controller.Failure{Passage: second.Passage}, nil).Courses)
		engine.Report(pass, f, first.Site, finding.Finding{
			Level: readBack, Fix: rewrite.None("the code after the second read may count on what others have changed"),
			Trace: controller.Merge(writeSteps(f, first, "this write raises the version, and its answer is dropped"),
				controller.ReadSteps(second.Versions[0], "the object is read back from the cache at once"),
				controller.WriteSteps(second, "this write sends the cache's version"), course.Steps),
		}, "the result of this write is not kept, and the lister at %s has the old resourceVersion until its cache catches up, "+
			"so the write at %s conflicts if it comes first; go on with the returned object", again, second.Pos)
		return
	}
}

func isListerGet(s memory.Provenance) bool {
	return s.Is(kube.Get) && s.Via.API.Style == kube.Cache && s.Via.Syntax() != nil
}

func waits(f *program.Func) bool {
	return slices.ContainsFunc(f.Calls(), func(c *program.Call) bool { return kube.Waits(c.Callee) || c.Runner() == kube.Polls })
}
