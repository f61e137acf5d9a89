package baseline

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/paths"
)

// A Match is an entry and the finding that it records.
type Match struct {
	Was, Is Entry
	Wanted  bool // but for the entry, the finding would be reported
}

// A Run is what one run of the command has seen.
type Run struct {
	Matches []Match
	// Checked holds the Go files that were checked and reported on.
	Checked map[string]bool
	// Troubled holds the folders in which findings may have been missed.
	Troubled map[string]bool
	// Tree is a folder below which everything was asked for, tests too, or "".
	Tree string
	// Asks reports whether a rule's findings in a file were looked for.
	Asks func(file, rule string) bool
}

// A Review is a baseline in the light of a run.
type Review struct {
	File   *File
	Hidden int     // how many findings it keeps out of the report
	Stale  []Entry // those whose findings are shown to be gone
	Added  []Entry // for the caller to fill

	current map[Entry]Entry // the findings of the other entries, where they were seen
}

// Review sorts the entries into those that are in use, those that are stale and those of which the run says nothing.
func (f *File) Review(run Run) *Review {
	matches, checkedDirs := map[Entry]Match{}, map[string]bool{}
	for _, m := range run.Matches {
		matches[m.Was] = m
	}
	for file := range run.Checked {
		checkedDirs[filepath.Dir(file)] = true
	}
	review := &Review{File: f, current: map[Entry]Entry{}}
	for _, e := range f.Entries {
		dir := filepath.Dir(e.File)
		switch m, matched := matches[e]; {
		case matched && run.Checked[m.Is.File]:
			if review.current[e] = m.Is; m.Wanted {
				review.Hidden++
			}
		case matched, run.Troubled[dir], !run.Asks(e.File, e.Rule):
		case run.Checked[e.File],
			// The function of a deleted file may have moved to any other in the folder.
			run.Tree != "" && paths.Contains(run.Tree, dir) && isGone(e.File) && (checkedDirs[dir] || lacksGoFiles(dir)):
			review.Stale = append(review.Stale, e)
		}
	}
	return review
}

func lacksGoFiles(dir string) bool {
	files, err := os.ReadDir(dir)
	return isGone(dir) || err == nil && !slices.ContainsFunc(files, func(f os.DirEntry) bool { return strings.HasSuffix(f.Name(), ".go") })
}

// Text returns the file without the stale entries and with the added ones.
// With refresh, each entry in use takes the file and the context that its finding now has.
func (r *Review) Text(refresh bool) []byte {
	stale := map[Entry]bool{}
	for _, e := range r.Stale {
		stale[e] = true
	}
	var lines []notedEntry
	for _, e := range r.File.Entries {
		line := notedEntry{e, r.File.notes[e]}
		if now, seen := r.current[e]; seen && refresh {
			line.Entry = now
		}
		if !stale[e] {
			lines = append(lines, line)
		}
	}
	for _, e := range r.Added {
		lines = append(lines, notedEntry{Entry: e})
	}
	return r.File.text(lines)
}
