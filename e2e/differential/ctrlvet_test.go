package differential

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"testing"
)

// ctrlvet is the path of the binary under test.
type ctrlvet string

func findCtrlvet(t *testing.T) ctrlvet {
	if *binary != "" {
		return ctrlvet(*binary)
	}
	built := filepath.Join(t.TempDir(), "ctrlvet")
	output, err := exec.CommandContext(t.Context(), "go", "-C", filepath.Join(moduleRoot, ".."), "build", "-ldflags=-s", "-o", built, "./cmd/ctrlvet").CombinedOutput()
	if err != nil {
		t.Fatalf("building ctrlvet: %v\n%s", err, output)
	}
	return ctrlvet(built)
}

type finding struct {
	Message string
	Fixes   []struct{ Edits []edit } `json:"suggested_fixes"`
}

type edit struct {
	Start, End int
	New        string
}

func (f finding) hasFix() bool { return len(f.Fixes) > 0 }

// A checkup is the output of one run.
type checkup struct {
	byProgram map[string]map[string]json.RawMessage // then by rule
	stderr    string
}

// check accepts every exit code that comes with findings, since a fix that is refused gives 2.
func (c ctrlvet) check(t *testing.T, w workspace, flags ...string) checkup {
	arguments := slices.Concat([]string{"-C", w.path(), "-strict", "-json"}, flags, []string{"./" + programsFolder + "/..."})
	cmd := exec.CommandContext(t.Context(), string(c), arguments...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, exitErr := cmd.Output()
	var byPackage map[string]map[string]json.RawMessage
	if err := json.Unmarshal(stdout, &byPackage); err != nil {
		t.Fatalf("%s: %v, and its output: %v\n%s", cmd, exitErr, err, &stderr)
	}
	result := checkup{map[string]map[string]json.RawMessage{}, stderr.String()}
	for importPath, byRule := range byPackage {
		result.byProgram[path.Base(importPath)] = byRule
	}
	return result
}

func (c checkup) findings(t *testing.T, tr *trial) []finding {
	byRule := c.byProgram[tr.Name]
	if problem := byRule["ctrlvet"]; bytes.HasPrefix(problem, []byte("{")) {
		t.Fatalf("seed %d: ctrlvet cannot check %s (%s): %s\n%s", *seed, tr.Name, tr.Core, problem, tr.Original)
	}
	var findings []finding
	if encoded, ok := byRule[tr.Rule]; ok {
		must(t, json.Unmarshal(encoded, &findings))
	}
	return findings
}
