package admission

import (
	"slices"

	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// An Answer is what a function makes of a response that is one of its inputs.
type Answer struct {
	Input   int
	Verdict Value
	Always  bool // nothing remains of the verdict that the response came with
}

// A ruling holds the verdicts that a function puts in a response, apart from the one that it came with.
type ruling struct {
	cell
	settled *ir.BasicBlock // that one is gone in the blocks that this dominates
}

// answer puts a verdict in the response at root. Unless it always does, the one before may remain.
func (e *evaluation) answer(root ir.Value, verdict Value, always bool) {
	if always {
		e.write(root, verdict)
	} else {
		e.write(root, e.content(root).or(verdict))
	}
	r := e.rulings[root]
	if r == nil {
		r = new(ruling)
		e.rulings[root] = r
	}
	verdict = reasonsOf(verdict)
	if !always {
		verdict = verdict.or(r.at(e.block))
	} else if !r.isSettledIn(e.block) {
		r.settled = e.block
	}
	r.set(verdict, e.block)
}

func (r *ruling) isSettledIn(block *ir.BasicBlock) bool {
	return r.settled != nil && r.settled.Dominates(block)
}

// answers returns what the function has made of each response among its inputs, as of the current block.
func (e *evaluation) answers() (answers []Answer) {
	for i, input := range e.inputs {
		if !kube.IsResponse(typeOfInput(input)) && input != e.writer {
			continue
		}
		a := Answer{Input: i}
		if r := e.rulings[input]; r != nil {
			a.Verdict, a.Always = r.at(e.block), r.isSettledIn(e.block)
		}
		a.Verdict.Conflict, a.Verdict.OtherReason = e.content(input).Conflict, e.content(input).OtherReason
		answers = append(answers, a)
	}
	return answers
}

// allAnswers merges the answers of all returns, for the responses that the function writes to.
func (e *evaluation) allAnswers() (all []Answer) {
	for ret := range e.Returns() {
		for i, a := range e.answered[ret] {
			if i == len(all) {
				all = append(all, a)
			}
			all[i].Verdict, all[i].Always = all[i].Verdict.or(a.Verdict), all[i].Always && a.Always
		}
	}
	return slices.DeleteFunc(all, func(a Answer) bool { return e.memory[e.inputs[a.Input]] == nil })
}

// inheritAnswer gives the response or the writer at addr the answer of a call, which is already in the caller's terms.
func (e *evaluation) inheritAnswer(at ir.Instruction, addr ir.Value, a Answer) {
	root, _ := rootOf(addr)
	if a.Verdict.When != (When{}) { // else it only fills in other fields
		a.Verdict = e.here().decides(a.Verdict)
	}
	if root != e.writer {
		a.Verdict.Conflict = a.Verdict.Conflict || e.content(root).Conflict
	} else if compares := a.Verdict.Deps.Contents != nil; a.Verdict.When.Set.Has(updates) && a.Verdict.Reason != failedCall && (compares || !e.compared) {
		e.written, e.compared = at, compares
	}
	e.answer(root, a.Verdict, a.Always)
}
