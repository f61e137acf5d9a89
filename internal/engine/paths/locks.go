package paths

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// HoldsLock reports whether f has always locked a mutex when instr runs, and cannot have unlocked one since.
func HoldsLock(f *program.Func, instr ir.Instruction) bool {
	return slices.ContainsFunc(f.Calls(), func(lock *program.Call) bool {
		return kube.Locks(lock.Callee) && Precedes(f, lock.Instr, instr) && !slices.ContainsFunc(f.Calls(), func(unlock *program.Call) bool {
			_, isDeferred := unlock.Instr.(*ir.Defer)
			return kube.Unlocks(unlock.Callee) && !isDeferred && Reaches(lock.Instr, unlock.Instr) && MayPrecede(f, unlock.Instr, instr, lock.Instr)
		})
	})
}
