package harness

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/ctrlvet/ctrlvet/e2e/differential/internal/verdict"
)

// judgeWithRivals lets each rival act at each point of the fixed program.
//
// A fix adds requests, so its points do not match those of the other versions. It is therefore
// measured against all that they do with the same rival at any point, including first and last.
func (j *judge) judgeWithRivals() {
	for _, r := range rivals {
		intended := j.atEachPoint(j.Intended, r)
		original := sync.OnceValue(func() []outcome { return j.atEachPoint(j.Original, r) })
		for point, fixed := range j.atEachPoint(j.Fixed, r) {
			// The original can only excuse a harm, so it need not run unless there is one.
			if j.harmBy(r, fixed, intended, nil) != "" {
				j.blame(verdict.SafeWithRival, scenario{rival: r, point: point}, j.harmBy(r, fixed, intended, original()))
			}
		}
	}
}

func (j *judge) harmBy(r *rival, fixed outcome, intended, original []outcome) string {
	both := slices.Concat(intended, original)
	var precedents []conduct
	for _, o := range both {
		precedents = append(precedents, o.conduct)
	}
	if harm := cmp.Or(fixed.excess(precedents), fixed.unearnedEffect(precedents)); harm != "" || fixed.crash != "" {
		return harm
	}
	switch {
	case r == joiner && j.Rule == "patchlock":
		return j.lostChange(fixed, intended) // What the original does to this rival is the defect.
	case r == bystander:
		return cmp.Or(j.lostChange(fixed, both), j.abandonedWrite(fixed, intended[0]))
	}
	return j.lostChange(fixed, both)
}

// atEachPoint returns the outcomes by point. In the last, the rival comes after the program.
func (j *judge) atEachPoint(entry Entry, r *rival) []outcome {
	var outcomes []outcome
	for point := 0; ; point++ {
		o := j.run(entry, scenario{cluster: usualCluster, rival: r, point: point})
		outcomes = append(outcomes, o)
		if point > o.points {
			return outcomes
		}
	}
}

// lostChange reports a target that ends as in none of the right runs: somebody's change was overwritten, or made on old data.
func (j *judge) lostChange(fixed outcome, right []outcome) string {
	end := func(o outcome) string { return content(o.stored[j.target()]) }
	got := end(fixed)
	if slices.ContainsFunc(right, func(o outcome) bool { return end(o) == got }) {
		return ""
	}
	return "stores what no order of the two writers gives; had the rival come first: " + contrast(got, end(right[0]))
}

// rulesAboutConflicts have fixes that are to get a write past a rival.
var rulesAboutConflicts = []string{"listupdate", "brokenretry", "patchlock"}

// abandonedWrite reports a write that is given up after a conflict, with no requeue to make up for it.
func (j *judge) abandonedWrite(fixed, undisturbed outcome) string {
	if !slices.Contains(rulesAboutConflicts, j.Rule) || fixed.requeues {
		return ""
	}
	for _, e := range undisturbed.effects {
		if isWrite(e) && fixed.count(e.Action) == 0 {
			return "gives up: " + e.Action
		}
	}
	return ""
}

// excess describes a crash, a leak or a number of effects that has no precedent.
func (c conduct) excess(precedents []conduct) string {
	if c.crash != "" && !slices.ContainsFunc(precedents, func(p conduct) bool { return p.crash == c.crash }) {
		return c.crash
	}
	for _, resource := range c.held {
		if !slices.ContainsFunc(precedents, func(p conduct) bool { return slices.Contains(p.held, resource) }) {
			return "never releases the " + resource
		}
	}
	for _, e := range c.effects {
		most := 0
		for _, p := range precedents {
			most = max(most, p.count(e.Action))
		}
		if n := c.count(e.Action); n > most {
			return fmt.Sprintf("has the effect %q %d times, want at most %d", e.Action, n, most)
		}
	}
	return ""
}

// unearnedEffect describes an effect that tells of a write which did not happen, such as an event for a skipped item.
func (c conduct) unearnedEffect(precedents []conduct) string {
	for _, e := range c.effects {
		outruns := func(c conduct) bool { return c.outrunsWrites(e.Action) }
		if outruns(c) && !slices.ContainsFunc(precedents, outruns) {
			return fmt.Sprintf("has the effect %q without the write that it used to follow", e.Action)
		}
	}
	return ""
}

// outrunsWrites reports whether at some time the action has happened more often than a write.
func (c conduct) outrunsWrites(action string) bool {
	lead := 0
	for _, e := range c.effects {
		if isWrite(e) {
			lead--
		} else if e.Action == action {
			if lead++; lead > 0 {
				return true
			}
		}
	}
	return false
}

func (c conduct) count(action string) int {
	n := 0
	for _, e := range c.effects {
		if e.Action == action {
			n++
		}
	}
	return n
}
