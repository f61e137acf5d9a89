package harness

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ctrlvet/ctrlvet/e2e/differential/internal/verdict"
)

var scenariosAlone = []scenario{
	{name: "no rival", cluster: usualCluster},
	{name: "no rival, and e.Skip is set", cluster: usualCluster, skip: true},
	{name: "no rival, and the first write is refused", cluster: usualCluster, refusedWrite: 1},
	{name: "no rival, and the second write is refused", cluster: usualCluster, refusedWrite: 2},
	{name: "no rival, and the objects have no labels or annotations", cluster: bareCluster},
	{name: "no rival, and no object exists", cluster: emptyCluster},
}

// judgeAlone checks that with no rival the fixed program does what the intended one does.
func (j *judge) judgeAlone() {
	for _, s := range scenariosAlone {
		original, intended := j.run(j.Original, s), j.run(j.Intended, s)
		if intended.crash != "" {
			continue // The program has a second bug, which no fix is asked to keep or to mend.
		}
		fixed := j.run(j.Fixed, s)
		j.blame(verdict.SameAlone, s, cmp.Or(
			fixed.departure(original.conduct, intended.conduct),
			storeDifference(fixed, intended),
			difference("returns", fixed.results, intended.results),
			difference("changes the cached objects", fixed.corrupted, intended.corrupted),
			argumentDifference(fixed, original, intended),
		))
	}
}

// departure describes the first way in which c is not the intended conduct.
// The data of an effect may be the original's, since a fix is free to mend the object a few statements later.
func (c conduct) departure(original, intended conduct) string {
	if c.crash != "" {
		return c.crash
	}
	for i, want := range intended.effects {
		if i == len(c.effects) {
			return fmt.Sprintf("leaves out effect %d: %s", i+1, want.Action)
		}
		got := c.effects[i]
		if got.Action != want.Action {
			return fmt.Sprintf("has %q as effect %d, want %q", got.Action, i+1, want.Action)
		}
		if got != want && (isWrite(got) || !slices.Contains(original.effects, got)) {
			return fmt.Sprintf("%s has %s", got.Action, contrast(got.Detail, want.Detail))
		}
	}
	if n := len(intended.effects); len(c.effects) > n {
		return fmt.Sprintf("has an extra effect: %s", c.effects[n].Action)
	}
	return difference("ends holding", c.held, intended.held)
}

func storeDifference(fixed, intended outcome) string {
	for key, want := range intended.stored {
		if got := fixed.stored[key]; got != want && content(got) != content(want) {
			return fmt.Sprintf("leaves %s with %s", key, contrast(content(got), content(want)))
		}
	}
	return ""
}

func argumentDifference(fixed, original, intended outcome) string {
	if slices.Equal(fixed.arguments, original.arguments) {
		return ""
	}
	return difference("leaves its caller's object as", fixed.arguments, intended.arguments)
}
