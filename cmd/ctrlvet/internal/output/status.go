package output

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/ctrlvet/ctrlvet/cmd/ctrlvet/internal/paths"
)

// Status prints what accompanies every format: the problems and the closing count.
func Status(w io.Writer, r *Report) {
	p := painterFor(w)
	for _, problem := range r.Problems() {
		fmt.Fprintln(w, p.paint(red, "ctrlvet:"), printable(problem.Headline))
		for _, detail := range problem.Details {
			fmt.Fprintln(w, " ", printable(detail))
		}
	}
	for _, file := range r.Skipped {
		fmt.Fprintf(w, "ctrlvet: skipped %s, which is no part of this build; see -tags and -test\n", printable(paths.Relative(r.Dir, file)))
	}
	if advice := r.followUp(); advice != "" && !r.Written {
		fmt.Fprintln(w, "ctrlvet:", advice)
	}
	if len(r.Files) > 0 || r.Plan != nil && len(r.Plan.Changes) > 0 {
		fmt.Fprintln(w, p.paint(bold, r.closingCount()))
	}
}

func (r *Report) closingCount() string {
	var findings, fixable, unchecked int
	for _, f := range r.Findings {
		if IsUnchecked(f) {
			unchecked++
		} else {
			findings++
		}
		if f.Fix != nil {
			fixable++
		}
	}
	dirs := map[string]bool{}
	for _, file := range r.Files {
		dirs[filepath.Dir(file)] = true
	}
	found := fmt.Sprintf("%s in %s checked", count(findings, "finding"), count(len(dirs), "package"))

	var parts []string
	switch {
	case r.Plan != nil && r.Written:
		parts = []string{"fixed " + r.planCount(), fmt.Sprintf("%d left in %s checked", findings, count(len(dirs), "package"))}
	case r.Plan != nil:
		parts = []string{found, "-fix would fix " + r.planCount()}
	case findings > 0:
		parts = []string{fmt.Sprintf("%s, %d fixable with -fix", found, fixable)}
	default:
		parts = []string{found}
	}
	if unchecked > 0 {
		parts = append(parts, count(unchecked, "function")+" not checked")
	}
	if len(r.Failures) > 0 {
		parts = append(parts, count(len(r.Failures), "package")+" not checked")
	}
	return strings.Join(parts, "; ")
}

func (r *Report) planCount() string {
	fixes := 0
	for _, change := range r.Plan.Changes {
		fixes += change.Fixes
	}
	return count(fixes, "finding") + " in " + count(len(r.Plan.Changes), "file")
}
