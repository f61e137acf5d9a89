package patchlock

import (
	"go/types"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A replacement is a patch without a lock that sends a whole list, with what the code shows of the list's other writers.
type replacement struct {
	f       *program.Func
	at      ir.Instruction
	kind    types.Type        // nil if unknown
	objects []memory.Location // none for a typed client, which is given only a name
	list    memory.Path

	onlyRemoves bool // entries are taken out, and none is added
	onlyIfLast  bool // the list is replaced only when its last entry goes
	literal     bool // the new list owes nothing to the old one
	justCreated bool
	kindsOwn    bool          // the finalizer is one that the package of the kind declares
	computed    bool          // the finalizer's name differs from call to call, on an object that the function looks up
	rival       *object.Event // the change of the list by another reconciler, with another finalizer
}

// What goes wrong, for each row of the table.
const (
	erases    = "the entries of all other writers are erased"
	undoes    = "an entry that another writer adds or removes meanwhile is undone"
	mayUndo   = "if another writer adds or removes an entry meanwhile, that is undone"
	orRejects = ", or the server rejects the patch if the object is terminating"
	mayReject = "if another controller removes its finalizer from the terminating object meanwhile, the server rejects the patch"
)

func (r replacement) grade() (level finding.Level, harm string) {
	level, harm = r.row()
	// Finalizers mostly leave terminating objects, also where no test in sight says so, and then nothing is undone.
	if (harm == undoes || harm == mayUndo) && r.list.In(kube.Finalizers) && r.onlyRemoves && !r.is(object.Live) {
		harm += orRejects
	}
	return level, harm
}

// row is the table under "Levels" in the rule's page. The first row that fits counts.
func (r replacement) row() (level finding.Level, harm string) {
	finalizers, isShared := r.list.In(kube.Finalizers), object.SharedListAt(r.kind, r.list) != nil
	switch {
	case finalizers && r.is(object.Terminating):
		return finding.Warning, mayReject
	case r.justCreated, r.onlyIfLast, finalizers && r.isAboutToGo(), r.literal && r.list.In(kube.Conditions) && isShared:
		return finding.Warning, mayUndo
	case finalizers && r.literal:
		return finding.Error, erases
	case finalizers && (r.rival != nil || r.computed || r.hasItsOwnController() || r.expectsConflicts()):
		return finding.Error, undoes
	case finalizers, r.list.In(kube.OwnerReferences):
		return finding.Warning, mayUndo
	case isShared:
		return finding.Error, undoes
	case r.rival != nil:
		return finding.Warning, mayUndo
	}
	return finding.Strict, mayUndo
}
