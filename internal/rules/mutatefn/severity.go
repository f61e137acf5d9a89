package mutatefn

import (
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// grade is the table under "Levels" in the rule's page. The first row that fits counts.
// A warning comes with the condition on which its advice holds.
func grade(f *program.Func, upsert *object.Event, changes []*object.Event) (level finding.Level, condition string) {
	switch {
	case !isIdle(upsert), hasFixedSpec(upsert), onlyLabelsItsOwn(f, upsert, changes):
		return finding.Warning, "if the value can change, "
	case examines(upsert):
		return finding.Warning, "unless the callback is only to examine an existing object, "
	case joinsTheOwners(f, upsert):
		return finding.Warning, "unless the first of its owners is to decide, "
	case kube.IsCore(upsert.Object.Type(), "Secret"):
		return finding.Warning, "unless the secret is to be made only once, "
	case upsert.Depth > 0:
		return finding.Warning, "unless the helper is only to create what is missing, "
	}
	return finding.Error, ""
}

// onlyLabelsItsOwn reports whether only labels are at stake, on an object that the code owns, which has had them from the start.
func onlyLabelsItsOwn(f *program.Func, upsert *object.Event, changes []*object.Event) bool {
	return !slices.ContainsFunc(changes, func(e *object.Event) bool { return !e.Field.In(kube.Labels) }) && sets(f, upsert.Object, kube.OwnerReferences)
}

// hasFixedSpec reports whether the kind is one such as Job, which is mostly made once because little of its spec can change.
func hasFixedSpec(upsert *object.Event) bool {
	immutable, _ := kube.ImmutableFields(upsert.Object.Type())
	return slices.Contains(immutable, kube.Spec)
}

// joinsTheOwners reports whether the callback makes the caller one owner among several, who would fight over the content if each set it.
func joinsTheOwners(f *program.Func, upsert *object.Event) bool {
	return object.Beside(f, upsert, func(e *object.Event) bool {
		c := f.CallOf(e.Site)
		return c != nil && kube.AddsSharedOwner(c.Callee)
	})
}
