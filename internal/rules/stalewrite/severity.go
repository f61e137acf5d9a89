package stalewrite

import (
	"go/token"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/errflow"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/model/controller"
)

// consequences says what comes of the second write's conflict. On a second run the first write mostly has nothing left to change.
var consequences = map[controller.Outcome]string{
	controller.Dropped: "and its error is dropped", controller.Fatal: "which is fatal",
	controller.Final: "in code that does not run again", controller.Released: "in a run that removes a finalizer",
	controller.Requeued: "which costs a requeue", controller.Rerun: "and waits for the next run",
	controller.Handled: "with no other writer involved", controller.Unseen: "and is lost unless a caller runs it again",
}

// readBack is the level for an object that is read back from a cache, which may have caught up.
const readBack = finding.Warning

// grade returns the level, the end of the message and the trace.
func grade(f *program.Func, first, second *object.Event) (finding.Level, string, []finding.Step) {
	writes := append(writeSteps(f, first, "this write raises the version, but its answer does not reach the object"), writeSteps(f, second, "this write sends the old version")...)
	if count := countStoredBy(f, first); count != nil && first.Direct() && paths.Dominates(first.Instr, second.Instr) {
		return finding.Error, "on every run, because this one always stores a new count",
			controller.Merge([]finding.Step{{Pos: count.Pos, Note: "this field differs on every run"}}, writes)
	}
	c, sends := f.CallOf(second.Instr), object.VersionedWrites(f)
	failure := controller.Failure{Passage: errflow.PassageOf(c), Kind: controller.KindOf(c)}
	i := slices.IndexFunc(sends, func(send object.VersionedWrite) bool {
		return send.Call.Instr == second.Instr && send.Pos == second.Pos
	})
	if i >= 0 {
		failure.Passage = sends[i].Passage
	}
	course := controller.Course{Outcome: controller.Unseen}
	if i >= 0 || c.API.Verb != 0 {
		course = controller.Worst(controller.Follow(c, failure, nil).Courses)
	}
	return course.Outcome.Level(), "whenever this one changed something, " + consequences[course.Outcome], controller.Merge(writes, course.Steps)
}

// countStoredBy returns an increment that always comes before a write, in the part of the object that it stores.
func countStoredBy(f *program.Func, write *object.Event) *object.Event {
	for _, e := range object.Events(f, write.Object) {
		store, ok := e.Instr.(*ir.Store)
		if !ok || e.Field.In(kube.Status) != write.API.Status || !paths.Dominates(store, write.Instr) {
			continue
		}
		if sum, ok := store.Val.(*ir.BinOp); ok && sum.Op == token.ADD {
			old, isLoad := sum.X.(*ir.Load)
			if _, isConstant := sum.Y.(*ir.Const); isLoad && isConstant && slices.Equal(memory.Locations(f, old.X), memory.Locations(f, store.Addr)) {
				return e
			}
		}
	}
	return nil
}
