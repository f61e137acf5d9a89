package analyzers_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ctrlvet/ctrlvet/internal/check"
	"github.com/ctrlvet/ctrlvet/internal/finding"
)

var levelNames = map[finding.Level]string{finding.Error: "error", finding.Warning: "warning", finding.Strict: "strict"}

// checkEvidence compares the traces of each fixture folder with its traces.txt,
// and the reasons why findings have no fix with its nofix.txt.
func checkEvidence(t *testing.T, result *check.Result) {
	t.Helper()
	byDir := map[string][]check.Finding{}
	for _, file := range result.Files {
		byDir[filepath.Dir(file)] = nil
	}
	for _, f := range result.Findings {
		dir := filepath.Dir(f.Start.Filename)
		byDir[dir] = append(byDir[dir], f)
	}
	for dir, findings := range byDir {
		var traces, reasons strings.Builder
		for _, f := range findings {
			heading := fmt.Sprintf("%s:%d %s", filepath.Base(f.Start.Filename), f.Start.Line, f.Rule)
			if len(f.Trace) > 0 {
				fmt.Fprintln(&traces, heading, levelNames[f.Level])
			}
			for _, step := range f.Trace {
				file, err := filepath.Rel(dir, step.Pos.File)
				if err != nil || step.Pos.Line == 0 || step.Note == "" {
					t.Errorf("%s: the step %+v lacks a position or a note", f.Start, step)
				}
				fmt.Fprintf(&traces, "\t%s:%d %s\n", filepath.ToSlash(file), step.Pos.Line, step.Note)
			}
			if strings.Contains(f.NoFix, "internal error") {
				t.Errorf("%s: %s", f.Start, f.NoFix)
			}
			if f.NoFix != "" {
				fmt.Fprintf(&reasons, "%s: %s\n", heading, f.NoFix)
			}
		}
		checkGolden(t, filepath.Join(dir, "traces.txt"), traces.String())
		checkGolden(t, filepath.Join(dir, "nofix.txt"), reasons.String())
	}
}

// checkGolden compares text with a golden file, which is absent if it would be empty.
func checkGolden(t *testing.T, name, got string) {
	t.Helper()
	content, err := os.ReadFile(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fatal(err)
	}
	want := string(content)
	switch {
	case got == want:
		return
	case !*update:
		t.Errorf("%s is out of date; run with -update and read the diff", name)
		return
	case got == "":
		err = os.Remove(name)
	default:
		err = os.WriteFile(name, []byte(got), 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
}
