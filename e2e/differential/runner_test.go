package differential

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ctrlvet/ctrlvet/e2e/differential/internal/verdict"
)

const importRoot = "github.com/ctrlvet/ctrlvet/e2e/differential/"

// runVersions has the harness judge every fix that compiles, and returns the number of runs.
func runVersions(t *testing.T, w workspace, trials []*trial) int {
	if len(filter(trials, (*trial).runnable)) == 0 {
		return 0
	}
	reportFile := w.path("report.json")
	cmd := exec.CommandContext(t.Context(), buildRunner(t, w, trials), "-test.timeout=20m")
	cmd.Env = append(os.Environ(), verdict.FileVariable+"="+reportFile)
	if output, err := cmd.CombinedOutput(); err != nil {
		const tail = 8000 // The rest is what the programs have logged.
		t.Fatalf("running the programs: %v\n%s", err, output[max(0, len(output)-tail):])
	}
	var report verdict.Report
	must(t, json.Unmarshal([]byte(readFile(t, reportFile)), &report))
	for _, tr := range trials {
		tr.harms = append(tr.harms, report.Harms[tr.Name]...)
	}
	return report.Runs
}

// buildRunner links all programs into one binary. It blames each fix that the compiler rejects, and goes on without it.
func buildRunner(t *testing.T, w workspace, trials []*trial) string {
	runner := filepath.Join(t.TempDir(), "runner")
	for {
		runnable := filter(trials, (*trial).runnable)
		overlay := writeRunner(t, w, runnable)
		// Optimizing would take longer than it saves.
		cmd := exec.CommandContext(t.Context(), "go", "test", "-c", "-vet=off", "-ldflags=-s", "-gcflags="+importRoot+"runner/...=-N -l -e", "-overlay", overlay, "-o", runner, "./runner")
		output, err := cmd.CombinedOutput()
		if err == nil {
			return runner
		}
		inFixed := regexp.MustCompile(`\bfixed[/\\].*`).FindAll(output, -1)
		for _, tr := range runnable {
			if complaint := lineAbout(tr, string(bytes.Join(inFixed, []byte("\n")))); complaint != "" {
				tr.blame(verdict.Compiles, complaint)
			}
		}
		if len(filter(trials, (*trial).runnable)) == len(runnable) {
			t.Fatalf("seed %d: building the programs: %v\n%s", *seed, err, output)
		}
	}
}

// writeRunner puts each version of all programs into one package, and returns an overlay that shows those
// packages inside this module. Built in the workspace, the harness would never be found in the build cache.
func writeRunner(t *testing.T, w workspace, trials []*trial) (overlay string) {
	replace := map[string]string{}
	add := func(file, code string) {
		replace[filepath.Join("runner", file)] = w.path("runner", file)
		writeFile(t, w.path("runner", file), code)
	}
	var subjects strings.Builder
	for _, tr := range trials {
		entry := func(version, code string) string {
			add(filepath.Join(version, tr.Name+".go"), strings.NewReplacer(
				"package "+tr.Name, "package "+version,
				`"sync"`, `sync "`+importRoot+`internal/tracedsync"`,
			).Replace(code))
			return fmt.Sprintf(tr.Entry, version)
		}
		fmt.Fprintf(&subjects, "\t\t{Name: %q, Rule: %q, Kind: %q, Original: %s, Intended: %s, Fixed: %s},\n",
			tr.Name, tr.Rule, tr.Kind, entry("original", tr.Original), entry("intended", tr.Intended), entry("fixed", tr.fixed))
	}
	add("runner_test.go", fmt.Sprintf(runnerSource, importRoot, &subjects))

	encoded, err := json.Marshal(struct{ Replace map[string]string }{replace})
	must(t, err)
	overlay = w.path("overlay.json")
	writeFile(t, overlay, string(encoded))
	return overlay
}

const runnerSource = `package runner

import (
	"testing"

	"%[1]sinternal/harness"
	"%[1]srunner/fixed"
	"%[1]srunner/intended"
	"%[1]srunner/original"
)

func TestPrograms(t *testing.T) {
	harness.Main(t, []harness.Subject{
%[2]s	})
}
`
