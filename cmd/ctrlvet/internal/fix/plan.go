// Package fix works out what the suggested fixes change, and writes it.
package fix

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/check"
	"github.com/ctrlvet/ctrlvet/internal/patch"
)

// A Plan is the outcome of applying fixes in memory until none is left.
type Plan struct {
	Changes  []Change      // by file name
	Refusals []Refusal     // files whose fixes were not, or not all, applied
	After    *check.Result // what the changed code gives
}

// A Change is the new content of a file.
type Change struct {
	File     string
	Old, New []byte
	Fixes    int
	Caveats  []string // of its fixes, sorted
}

// A Refusal says why a file keeps its fixable findings.
type Refusal struct{ File, Reason string }

// A Checker checks the code again with some files replaced.
type Checker func(overlay map[string][]byte) (*check.Result, error)

// maxRounds stops fixes that would go on forever. A real file needs one round
// for each fix that overlaps an earlier one.
const maxRounds = 20

// NewPlan applies the fixes of result. A finding whose fix overlaps another's
// has none until the other is applied, so it works in rounds, and each round's
// check also proves that the fixed code compiles.
func NewPlan(result *check.Result, recheck Checker) (*Plan, error) {
	plan := &Plan{After: result}
	changes := map[string]Change{}
	for round := 1; ; round++ {
		next := maps.Clone(changes)
		touched := plan.applyFixes(next)
		if len(touched) == 0 {
			break
		}
		if round > maxRounds {
			return nil, fmt.Errorf("nothing was fixed, because the fixes in %s keep calling for more; this is a bug in ctrlvet", touched[0])
		}
		overlay := map[string][]byte{}
		for file, change := range next {
			overlay[file] = change.New
		}
		after, err := recheck(overlay)
		if err != nil {
			return nil, err
		}
		if !plan.refuseBroken(touched, after) {
			changes, plan.After = next, after
		}
	}
	for _, file := range slices.Sorted(maps.Keys(changes)) {
		plan.Changes = append(plan.Changes, changes[file])
	}
	return plan, nil
}

// applyFixes adds the fixes of p.After to changes, and returns the files that they alter.
func (p *Plan) applyFixes(changes map[string]Change) (touched []string) {
	byFile := map[string][]*check.Fix{}
	for _, finding := range p.After.Findings {
		if fix := finding.Fix; fix != nil && !p.refused(fix.File.Name) {
			byFile[fix.File.Name] = append(byFile[fix.File.Name], fix)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		var edits []patch.Edit
		for _, fix := range byFile[name] {
			edits = append(edits, fix.Edits...)
		}
		file := byFile[name][0].File
		fixed, err := patch.Source(file.Content, edits, file.ImportNames)
		if err != nil {
			p.refuse(name, fmt.Sprintf("a fix is faulty, which is a bug in ctrlvet: %v", err))
			continue
		}
		if bytes.Equal(fixed, file.Content) {
			continue
		}
		change, ok := changes[name]
		if !ok {
			change = Change{File: name, Old: file.Content}
		}
		change.New = fixed
		change.Fixes += len(byFile[name])
		change.Caveats = addCaveats(change.Caveats, byFile[name])
		changes[name] = change
		touched = append(touched, name)
	}
	return touched
}

// addCaveats leaves its argument as it is, since a round may be taken back.
func addCaveats(caveats []string, fixes []*check.Fix) []string {
	caveats = slices.Clone(caveats)
	for _, fix := range fixes {
		if caveat := fix.Caveat(); caveat != "" {
			caveats = append(caveats, caveat)
		}
	}
	slices.Sort(caveats)
	return slices.Compact(caveats)
}

// refuseBroken refuses the touched files of each package that compiled before
// and does not now, and reports whether there were any. A new import that has
// yet to be vendored or downloaded is no fault of the fix.
func (p *Plan) refuseBroken(touched []string, after *check.Result) (found bool) {
	for _, failure := range after.Failures {
		failedBefore := slices.ContainsFunc(p.After.Failures, func(f check.Failure) bool { return f.Package == failure.Package })
		if failedBefore || failure.OnlyLacksImports() {
			continue
		}
		for _, file := range touched {
			if slices.Contains(failure.Files, file) && !p.refused(file) {
				p.refuse(file, "its package would not compile after the fixes: "+failure.Errors[0].Message)
				found = true
			}
		}
	}
	return found
}

func (p *Plan) refuse(file, reason string) { p.Refusals = append(p.Refusals, Refusal{file, reason}) }

func (p *Plan) refused(file string) bool {
	return slices.ContainsFunc(p.Refusals, func(r Refusal) bool { return r.File == file })
}
