package output

import (
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/paths"
)

// Status prints what accompanies every format: the omissions, the problems, the caveats of the fixes and the closing count.
func Status(w io.Writer, r *Report) {
	p := painterFor(w)
	list := func(tone style, problems []Problem) {
		for _, problem := range problems {
			fmt.Fprintln(w, p.paint(tone, "ctrlvet:"), printable(problem.Headline))
			for _, detail := range problem.Details {
				fmt.Fprintln(w, " ", printable(detail))
			}
		}
	}
	list(yellow, r.omissionNotes())
	list(yellow, r.staleNotes())
	list(red, r.Problems())
	for _, caveat := range r.caveats() {
		fmt.Fprintln(w, p.paint(yellow, "ctrlvet:"), printable(caveat))
	}
	if advice := r.followUp(); advice != "" && !r.Written {
		fmt.Fprintln(w, "ctrlvet:", advice)
	}
	if len(r.Files)+len(r.Findings) > 0 || r.Plan != nil && len(r.Plan.Changes) > 0 {
		fmt.Fprintln(w, p.paint(bold, r.closingCount()))
	}
}

// caveats returns each caveat of the plan's fixes once, with the files that it is about.
func (r *Report) caveats() (lines []string) {
	if r.Plan == nil {
		return nil
	}
	files := map[string][]string{}
	for _, change := range r.Plan.Changes {
		for _, caveat := range change.Caveats {
			files[caveat] = append(files[caveat], paths.Relative(r.Dir, change.File))
		}
	}
	for _, caveat := range slices.Sorted(maps.Keys(files)) {
		lines = append(lines, fmt.Sprintf("note on the fixes in %s: %s", strings.Join(firstFew(files[caveat], "file"), ", "), caveat))
	}
	return lines
}

func (r *Report) closingCount() string {
	var errors, warnings, fixable, unchecked int
	for _, f := range r.Findings {
		switch {
		case IsUnchecked(f):
			unchecked++
		case f.Level == finding.Error:
			errors++
		default:
			warnings++
		}
		if f.Fix != nil {
			fixable++
		}
	}
	dirs := map[string]bool{}
	for _, file := range r.Files {
		dirs[filepath.Dir(file)] = true
	}
	findings, where := levelCounts(errors, warnings), " in "+count(len(dirs), "package")+" checked"
	if len(dirs) == 0 { // only YAML was named
		where = " in the project"
	}
	found := findings + where

	var parts []string
	switch {
	case r.Plan != nil && r.Written:
		parts = []string{"fixed " + r.planCount(), findings + " left" + where}
	case r.Plan != nil:
		parts = []string{found, "-fix would fix " + r.planCount()}
	case errors+warnings > 0:
		parts = []string{fmt.Sprintf("%s, %d fixable with -fix", found, fixable)}
	default:
		parts = []string{found}
	}
	if unchecked > 0 {
		parts = append(parts, count(unchecked, "function")+" not checked")
	}
	return strings.Join(slices.Concat(parts, r.hiddenCount(), r.failureCounts(), r.omissionCounts()), "; ")
}

func (r *Report) failureCounts() (parts []string) {
	counts := map[string]int{}
	for _, failure := range r.Failures {
		switch {
		case !failure.Unlisted:
			counts["package"]++
		case strings.HasSuffix(failure.Package, ".go"):
			counts["file"]++
		default:
			counts["folder"]++
		}
	}
	for _, noun := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, count(counts[noun], noun)+" not checked")
	}
	return parts
}

// PointToHelp says where the rules of the findings are explained.
func PointToHelp(w io.Writer, r *Report) {
	rules := map[string]bool{}
	for _, f := range r.Findings {
		rules[f.Rule] = true
	}
	switch names := slices.Sorted(maps.Keys(rules)); len(names) {
	case 0:
	case 1:
		fmt.Fprintf(w, "Run \"ctrlvet help %s\" to read about the rule.\n", names[0])
	default:
		fmt.Fprintf(w, "Run \"ctrlvet help RULE\" to read about a rule: %s.\n", strings.Join(names, ", "))
	}
}

func levelCounts(errors, warnings int) string {
	switch {
	case errors > 0 && warnings > 0:
		return count(errors, "error") + " and " + count(warnings, "warning")
	case errors > 0:
		return count(errors, "error")
	case warnings > 0:
		return count(warnings, "warning")
	}
	return "0 findings"
}

func (r *Report) planCount() string {
	fixes := 0
	for _, change := range r.Plan.Changes {
		fixes += change.Fixes
	}
	return count(fixes, "finding") + " in " + count(len(r.Plan.Changes), "file")
}
