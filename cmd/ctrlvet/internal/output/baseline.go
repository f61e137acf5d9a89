package output

import (
	"fmt"
	"io"

	"github.com/ctrlvet/ctrlvet/internal/baseline"
	"github.com/ctrlvet/ctrlvet/internal/paths"
)

// staleNotes names the entries whose findings are gone.
func (r *Report) staleNotes() (notes []Problem) {
	for _, review := range r.Baselines {
		var details []string
		for _, e := range review.Stale {
			details = append(details, fmt.Sprintf("%s: %s (%s)", paths.Relative(r.Dir, e.File), e.Function, e.Rule))
		}
		if len(details) > 0 {
			notes = append(notes, Problem{Details: firstFew(details, "line"), Headline: fmt.Sprintf(
				`%s has %s; "ctrlvet baseline -prune" removes those whose findings are gone:`,
				paths.Relative(r.Dir, review.File.Path), entries(len(details), "stale "))})
		}
	}
	return notes
}

// hiddenCount is the baselines' part of the closing count.
func (r *Report) hiddenCount() (parts []string) {
	hidden := 0
	for _, review := range r.Baselines {
		hidden += review.Hidden
	}
	if hidden > 0 {
		parts = append(parts, count(hidden, "finding")+" hidden by the baseline")
	}
	return parts
}

// Recorded says what "ctrlvet baseline" has made of a file.
func Recorded(w io.Writer, r *Report, review *baseline.Review) {
	added, removed := len(review.Added), len(review.Stale)
	fmt.Fprintf(w, "%s has %s: %d added, %d removed\n",
		printable(paths.Relative(r.Dir, review.File.Path)), entries(len(review.File.Entries)+added-removed, ""), added, removed)
}

func entries(n int, adjective string) string {
	if n == 1 {
		return "1 " + adjective + "entry"
	}
	return fmt.Sprintf("%d %sentries", n, adjective)
}
