package baseline_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ctrlvet/ctrlvet/internal/baseline"
	"github.com/ctrlvet/ctrlvet/internal/testmodule"
)

// TestMatch spells an entry or a finding of one kind as "file level context".
func TestMatch(t *testing.T) {
	dir := testmodule.Extract(t, "-- a.go --\n-- b.go --\n-- a_windows.go --\n")
	pkg := baseline.Package{ImportPath: "p", Files: []string{filepath.Join(dir, "a.go"), filepath.Join(dir, "b.go")}}
	kind := baseline.Kind{Function: "F", Rule: "listupdate", Subject: "Update(Pod)"}
	for name, c := range map[string]struct{ entries, findings, want string }{
		"edited":                        {"a error 1", "a error 2", "hidden:1"},
		"graded anew":                   {"a warning 1", "a error 1", "hidden:1"},
		"edited and graded anew":        {"a warning 1", "a error 2", "new:2"},
		"a second comes after":          {"a error 1", "a error 1, a error 2", "hidden:1 new:2"},
		"a second comes before":         {"a error 1", "a error 2, a error 1", "new:2 hidden:1"},
		"a copy":                        {"a error 1", "a error 1, a error 1", "hidden:1 new:2"},
		"the first of two is mended":    {"a error 1, a error 2", "a error 2", "hidden:2"},
		"edited, behind a warning":      {"a error 1", "a warning 2, a error 3", "new:2 hidden:1"},
		"moved to another file":         {"a error 1", "b error 1", "hidden:1"},
		"its file is renamed":           {"old error 1", "b error 1", "hidden:1"},
		"a namesake outside this build": {"a_windows error 1", "a error 1", "new:2"},
	} {
		spelt := func(list string) (entries []*baseline.Entry) {
			for item := range strings.SplitSeq(list, ",") {
				words := strings.Fields(item)
				entries = append(entries, &baseline.Entry{File: filepath.Join(dir, words[0]+".go"), Kind: kind, Level: words[1], Context: "00000" + words[2]})
			}
			return entries
		}
		review, old := (&baseline.File{Path: filepath.Join(dir, ".ctrlvet-baseline")}).Review(blind), spelt(c.entries)
		review.File.Match(pkg, old)
		for _, e := range old {
			review.Added = append(review.Added, *e)
		}
		f, err := read(t, dir, string(review.Text(true)))
		if err != nil {
			t.Fatal(err)
		}
		findings := spelt(c.findings)
		matches := f.Match(pkg, findings)
		var got []string
		for _, finding := range findings {
			_, hidden := matches[finding]
			got = append(got, fmt.Sprint(map[bool]string{true: "hidden", false: "new"}[hidden], finding.Fingerprint[16:]))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
