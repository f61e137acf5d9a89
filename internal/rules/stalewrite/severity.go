package stalewrite

import (
	"go/token"
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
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
func gradeOf(f *flow.Func, first, second *flow.Event) (g grade, before, after []finding.Step) {
	if count := countStoredBy(f, first); count != nil && first.Direct() && flow.Dominates(first.Instr, second.Instr) {
		return onEveryRun, []finding.Step{{Pos: count.Place, Note: "this field differs on every run"}}, nil
	}
	c := f.CallOf(second.Instr)
	i := slices.IndexFunc(f.Sends(), func(send flow.Send) bool { return send.Call.Instr == second.Instr && send.Place == second.Place })
	if i < 0 {
		return grades[controller.Unseen], nil, nil
	}
	course := controller.Worst(controller.Follow(c, controller.Failure{Passage: f.Sends()[i].Passage, Kind: controller.KindOf(c)}, nil).Courses)
	return grades[course.Outcome], nil, course.Steps
}

// countStoredBy returns an increment that always comes before a write, in the part of the object that it stores.
func countStoredBy(f *flow.Func, write *flow.Event) *flow.Event {
	for _, e := range f.Events(write.Object) {
		store, ok := e.Instr.(*ir.Store)
		if !ok || e.Field.In(kube.Status) != write.API.Status || !flow.Dominates(store, write.Instr) {
			continue
		}
		if sum, ok := store.Val.(*ir.BinOp); ok && sum.Op == token.ADD {
			old, isLoad := sum.X.(*ir.Load)
			if _, isConstant := sum.Y.(*ir.Const); isLoad && isConstant && slices.Equal(f.Refs(old.X), f.Refs(store.Addr)) {
				return e
			}
		}
	}
	return nil
}
