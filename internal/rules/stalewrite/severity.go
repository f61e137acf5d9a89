package stalewrite

import (
	"go/token"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/model/controller"
)

type grade struct {
	level       finding.Level
	consequence string
}

const ifChanged = "whenever this one changed something, "

// grades goes by what comes of the second write's conflict. On a second run the first write mostly has nothing left to change.
var grades = map[controller.Outcome]grade{
	controller.Dropped:  {finding.Error, ifChanged + "and its error is dropped"},
	controller.Fatal:    {finding.Error, ifChanged + "which is fatal"},
	controller.Final:    {finding.Error, ifChanged + "in code that does not run again"},
	controller.Released: {finding.Error, ifChanged + "in a run that removes a finalizer"},
	controller.Requeued: {finding.Warning, ifChanged + "which costs a requeue"},
	controller.Rerun:    {finding.Warning, ifChanged + "and waits for the next run"},
	controller.Handled:  {finding.Warning, ifChanged + "with no other writer involved"},
	controller.Unseen:   {finding.Warning, ifChanged + "and is lost unless a caller runs it again"},
}

var onEveryRun = grade{finding.Error, "on every run, because this one always stores a new count"}

// readBack is the level for an object that is read back from a cache, which may have caught up.
const readBack = finding.Warning

// gradeOf returns the grade, and the steps that show it before the writes and after them.
func gradeOf(f *program.Func, first, second *object.Event) (g grade, before, after []finding.Step) {
	if count := countStoredBy(f, first); count != nil && first.Direct() && paths.Dominates(first.Instr, second.Instr) {
		return onEveryRun, []finding.Step{{Pos: count.Pos, Note: "this field differs on every run"}}, nil
	}
	c := f.CallOf(second.Instr)
	i := slices.IndexFunc(object.VersionedWrites(f), func(send object.VersionedWrite) bool {
		return send.Call.Instr == second.Instr && send.Pos == second.Pos
	})
	if i < 0 {
		return grades[controller.Unseen], nil, nil
	}
	course := controller.Worst(controller.Follow(c, controller.Failure{Passage: object.VersionedWrites(f)[i].Passage, Kind: controller.KindOf(c)}, nil).Courses)
	return grades[course.Outcome], nil, course.Steps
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
