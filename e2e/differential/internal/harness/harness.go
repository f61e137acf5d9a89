// Package harness runs the versions of a program side by side, and judges the fixed one.
// It is linked with the generated code into a test binary of its own.
package harness

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime/debug"
	"testing"

	"github.com/go-logr/logr"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/ctrlvet/ctrlvet/e2e/differential/internal/apiserver"
	"github.com/ctrlvet/ctrlvet/e2e/differential/internal/verdict"
)

// An Entry is a program's function, or a pointer to its reconciler, handler, defaulter or validator.
// Parameters and fields are filled in by their types.
type Entry any

// A Subject is a program that got a fix.
type Subject struct {
	Name, Rule string
	Kind       apiserver.Kind // of the objects that it works on

	// Intended is the original with its defect mended by the generator.
	// The two are the same where the defect takes a rival to show.
	Original, Intended, Fixed Entry
}

// Main judges the subjects, and writes a [verdict.Report] to the file that [verdict.FileVariable] names.
func Main(t *testing.T, subjects []Subject) {
	logf.SetLogger(logr.Discard())
	debug.SetGCPercent(800) // The runs make much garbage and keep none.
	b := newBench(t)
	report := verdict.Report{Harms: map[string][]verdict.Harm{}}
	for _, s := range subjects {
		j := &judge{bench: b, Subject: s}
		if webhookOf(s.Original) != nil {
			j.judgeWebhook()
		} else {
			j.judgeAlone()
			j.judgeWithRivals()
		}
		report.Harms[s.Name] = j.harms
	}
	report.Runs = b.runs
	encoded, err := json.Marshal(report)
	if err == nil {
		err = os.WriteFile(os.Getenv(verdict.FileVariable), encoded, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// A judge collects the harm that one fix does.
type judge struct {
	*bench
	Subject
	harms []verdict.Harm
}

// blame keeps the first scenario that breaks each property.
func (j *judge) blame(property verdict.Property, scenario fmt.Stringer, difference string) {
	if difference != "" && !verdict.Breaks(j.harms, property) {
		j.harms = append(j.harms, verdict.Harm{Property: property, Scenario: scenario.String(), Difference: difference})
	}
}
