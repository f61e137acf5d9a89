package output

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/check"
	"github.com/ctrlvet/ctrlvet/internal/paths"
)

// omissionNotes names the code that was left out, in one note for each reason.
func (r *Report) omissionNotes() (notes []Problem) {
	byCause := map[check.Omission][]string{}
	for _, omission := range r.Omissions {
		path := paths.Relative(r.Dir, omission.Path)
		omission.Path = ""
		byCause[omission] = append(byCause[omission], path)
	}
	for _, cause := range slices.SortedFunc(maps.Keys(byCause), func(a, b check.Omission) int {
		return cmp.Or(cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Constraint, b.Constraint), cmp.Compare(a.Cause, b.Cause))
	}) {
		omitted := byCause[cause]
		switch cause.Reason {
		case check.SkippedBinary:
			notes = append(notes, Problem{Headline: "the project rules skipped " + count(len(omitted), "program") + ", because " + cause.Cause + ":", Details: omitted})
		case check.OtherModule:
			notes = append(notes, Problem{Headline: "skipped " + count(len(omitted), "other module") + "; run ctrlvet with no arguments to check every module:", Details: omitted})
		default:
			notes = append(notes, Problem{Headline: "skipped " + count(len(omitted), "file") + " " + explain(cause) + ":", Details: byFolder(omitted)})
		}
	}
	return notes
}

func explain(cause check.Omission) string {
	switch cause.Reason {
	case check.Constrained:
		return `with "//go:build ` + cause.Constraint + `"; see -tags, GOOS and GOARCH`
	case check.OtherPlatform:
		return "for another platform; see GOOS and GOARCH"
	case check.NeedsCgo:
		if cause.Constraint != "" {
			return `with import "C" and "//go:build ` + cause.Constraint + `"; see CGO_ENABLED, -tags, GOOS and GOARCH`
		}
		return `with import "C"; see CGO_ENABLED, GOOS and GOARCH`
	case check.TestFile:
		return "because of -test=false"
	case check.RefusedManifest:
		return "of YAML, because " + cause.Cause
	case check.NoModule:
		return "outside any module"
	}
	return `that "./..." passes over`
}

// byFolder gives each folder one line, so that a suite of tagged tests does not bury the findings.
func byFolder(files []string) (lines []string) {
	const maxNames = 10
	names := map[string][]string{}
	for _, file := range files {
		dir, name := filepath.Split(file)
		names[dir] = append(names[dir], name)
	}
	for _, dir := range slices.Sorted(maps.Keys(names)) {
		lines = append(lines, dir+strings.Join(first(maxNames, names[dir], "file"), ", "))
	}
	return lines
}

// omissionCounts is the omissions' part of the closing count.
func (r *Report) omissionCounts() (parts []string) {
	counts := map[string]int{}
	for _, omission := range r.Omissions {
		counts[cmp.Or(map[check.Reason]string{check.OtherModule: "module", check.SkippedBinary: "program"}[omission.Reason], "file")]++
	}
	for _, unit := range []string{"module", "program", "file"} {
		if counts[unit] > 0 {
			parts = append(parts, count(counts[unit], unit)+" skipped")
		}
	}
	return parts
}
