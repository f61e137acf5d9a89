package cachemutation

import (
	"go/types"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// culpritOf returns the mutation in a helper where the fault lies, or nil if it lies with f, which reads the object.
// That is not at fault if it does not send the change, and only asks a helper for an answer, which asks another.
// The last one must have no other caller, whose object it may be right to change.
func culpritOf(f *program.Func, l *loan) *memory.Mutation {
	if l.worst.Site == nil || l.sentBy != nil || f.Package.InTestCode(l.from.Pos()) || !l.hasOneChange() {
		return nil
	}
	var answering []memory.Mutation
	var seen program.Set[*program.Func]
	for m := l.worst; m.Call != nil && m.Call.Body != nil && seen.Add(m.Call.Body); {
		helper := m.Call.Body
		i := slices.IndexFunc(memory.Mutations(helper), func(inner memory.Mutation) bool { return inner.Site == m.Site })
		if i < 0 {
			break
		}
		if m = memory.Mutations(helper)[i]; givesAnAnswer(helper) {
			answering = append(answering, m)
		}
	}
	if n := len(answering); n > 1 && len(f.Owner(answering[n-1].Instr).Callers()) == 1 {
		return &answering[n-1]
	}
	return nil
}

func givesAnAnswer(f *program.Func) bool {
	return slices.ContainsFunc(slices.Collect(f.IR.Signature.Results().Variables()), func(result *types.Var) bool { return !kube.IsError(result.Type()) })
}
