package output

import (
	"bytes"
	"encoding/json"
	"errors"
	"go/token"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/check"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/patch"
	"github.com/ctrlvet/ctrlvet/internal/workspace"
)

// awkwardReport has a finding whose path, source and message hold what the formats treat as syntax.
func awkwardReport(t *testing.T) *Report {
	root := t.TempDir()
	if err := os.Mkdir(filepath.Join(root, ".git"), 0o777); err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(root, "module")
	file := &check.File{Name: filepath.Join(dir, "a b,é#.go"), Content: []byte("\uFEFFé; f() // \x1b[2J\r\n")}
	at := func(offset int) token.Position {
		return token.Position{Filename: file.Name, Offset: offset, Line: 1, Column: offset + 1}
	}
	return &Report{Dir: dir, Rules: []*analysis.Analyzer{{Name: "rule", Doc: "One\ntwo.\n\nMore."}}, Result: &check.Result{
		Findings: []check.Finding{{
			Rule: "rule", Message: "l[i](1) T{0} 5%\n::warning::x\a (rule)", Start: at(7), End: at(10), File: file,
			Fix:   &check.Fix{Message: "Call g", File: file, Edits: []patch.Edit{{Start: 7, End: 8, New: "g"}}},
			Level: finding.Warning, Trace: []check.Step{{Step: finding.Step{Pos: finding.SourcePos{File: file.Name, Line: 1, Column: 12}, Note: "m[k]\u202e\n"}, File: file}},
		}},
	}}
}

func TestText(t *testing.T) {
	var out bytes.Buffer
	if err := paintedText(&out, awkwardReport(t), true); err != nil {
		t.Fatal(err)
	}
	want := "\x1b[1ma b,é#.go:1:8:\x1b[0m \x1b[33mwarning:\x1b[0m l[i](1) T{0} 5%\uFFFD::warning::x\uFFFD \x1b[2m(rule)\x1b[0m\n" +
		"  \x1b[2m1 |\x1b[0m é; f() // \uFFFD[2J\n" +
		"  \x1b[2m  |\x1b[0m    \x1b[33m^\x1b[0m\n" +
		"  \x1b[2m  |\x1b[0m        \x1b[34m- m[k]\uFFFD\uFFFD\x1b[0m\n" +
		"  \x1b[2m  =\x1b[0m \x1b[32mfix:\x1b[0m Call g\n\n"
	if out.String() != want {
		t.Errorf("got  %q\nwant %q", &out, want)
	}
}

func TestGitHubAnnotations(t *testing.T) {
	var out bytes.Buffer
	if err := githubAnnotations(&out, awkwardReport(t)); err != nil {
		t.Fatal(err)
	}
	want := "::warning file=module/a b%2Cé#.go,line=1,col=4,endColumn=7,title=ctrlvet rule::module/a b,é#.go:1: l[i](1) T{0} 5%25%0A::warning::x\uFFFD (rule)\n"
	if out.String() != want {
		t.Errorf("got  %q\nwant %q", &out, want)
	}
}

func TestSARIF(t *testing.T) {
	report := awkwardReport(t)
	report.Findings = append(report.Findings, check.Finding{Rule: "rule", Level: finding.Error, NoFix: "it is unsafe"})
	report.Failures = []check.Failure{{Package: "p", Files: []string{"p.go"}, Errors: []check.Error{{Message: "broken"}}}}
	var out bytes.Buffer
	if err := sarif(&out, report); err != nil {
		t.Fatal(err)
	}
	var log sarifLog
	if err := json.Unmarshal(out.Bytes(), &log); err != nil {
		t.Fatal(err)
	}
	run := log.Runs[0]
	result := run.Results[0]
	step := result.CodeFlows[0].Threads[0].Steps[0].Location
	for _, c := range []struct{ got, want any }{
		{run.Tool.Driver.Rules[0].Short.Text, "One two."},
		{result.Message.Text, `l\[i\](1) T{{0}} 5%` + "\n::warning::x\a"},
		{result.Level, "warning"},
		{step.Message.Text, "m[k]\u202e\n"},
		{step.Physical.Artifact, result.Locations[0].Physical.Artifact},
		{step.Physical.Region, sarifRegion{1, 8, 1, 0}},
		{run.Results[1].Level, "error"},
		{run.Results[1].Properties.NoFix, "it is unsafe"},
		{result.Locations[0].Physical.Artifact, sarifArtifact{"module/a%20b,%C3%A9%23.go", sourceRoot}},
		{result.Locations[0].Physical.Region, sarifRegion{1, 4, 1, 7}},
		{result.Fixes[0].Changes[0].Replacements, []sarifReplacement{{sarifRegion{1, 4, 1, 5}, sarifText{Text: "g"}}}},
		{run.Invocations[0].Successful, false},
		{run.Invocations[0].Notifications[0].Message.Text, "package p could not be checked:\n  broken"},
	} {
		if !reflect.DeepEqual(c.got, c.want) {
			t.Errorf("got %#v, want %#v", c.got, c.want)
		}
	}
}

func TestGitLabCodeQuality(t *testing.T) {
	report := awkwardReport(t)
	report.Findings[0].Fingerprint = "f:1"
	twin := report.Findings[0]
	twin.Level = finding.Error
	report.Findings = append(report.Findings, twin)
	report.Failures = []check.Failure{{Package: "p", Files: []string{filepath.Join(report.Dir, "p.go")}, Errors: []check.Error{{Message: "broken"}}}}
	var out bytes.Buffer
	if err := gitlabCodeQuality(&out, report); err != nil {
		t.Fatal(err)
	}
	const place = `"location": {"path": "module/a b,é#.go", "lines": {"begin": 1}}, "description": "l[i](1) T{0} 5%\n::warning::x\u0007 (rule)"`
	var got, want []map[string]any
	if err := errors.Join(json.Unmarshal(out.Bytes(), &got), json.Unmarshal([]byte(`[
		{"check_name": "rule", "severity": "minor", "fingerprint": "f:1", `+place+`},
		{"check_name": "rule", "severity": "major", "fingerprint": "f:1:2", `+place+`},
		{"check_name": "ctrlvet", "severity": "critical", "fingerprint": "f1eb87c6f9740925",
		 "location": {"path": "module/p.go", "lines": {"begin": 1}}, "description": "package p could not be checked: broken"}
	]`), &want)); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

// Ten times the findings in one file may take some more than ten times as long, but not a hundred times.
func TestFormatsTakeLinearTime(t *testing.T) {
	line := "f() //" + strings.Repeat(" ", 500) + "\n"
	fastest := func(format string, n int) time.Duration {
		file := &check.File{Name: "a.go", Content: []byte(strings.Repeat(line, n))}
		report := &Report{Result: new(check.Result)}
		for i := range n {
			at := token.Position{Filename: file.Name, Offset: i * len(line), Line: i + 1, Column: 1}
			report.Findings = append(report.Findings, check.Finding{
				Start: at, End: at, File: file,
				Trace: []check.Step{{Step: finding.Step{Pos: finding.SourcePos{File: file.Name, Line: n, Column: 1}}, File: file}},
				Fix:   &check.Fix{File: file, Edits: []patch.Edit{{Start: at.Offset, End: at.Offset}}},
			})
		}
		best := time.Hour
		for range 3 {
			start := time.Now()
			if err := Formats[format](io.Discard, report); err != nil {
				t.Fatal(err)
			}
			best = min(best, time.Since(start))
		}
		return best
	}
	const noise = 500 * time.Millisecond
	for format := range Formats {
		if small, large := fastest(format, 1000), fastest(format, 10000); large > 30*small+noise {
			t.Errorf("%s takes %v for 1,000 findings and %v for 10,000", format, small, large)
		}
	}
}

func TestProgressNamesThePhase(t *testing.T) {
	for state, want := range map[workspace.Progress]string{
		{Build: 1, Builds: 1}:                          "listing packages",
		{Build: 1, Builds: 1, Packages: 4}:             "reading the imports of 4 packages",
		{Build: 2, Builds: 3, Checked: 1, Packages: 4}: "[2/3] checked 1 of 4 packages",
	} {
		if got := phase(state); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestProgressShowsOnlyInALongRun(t *testing.T) {
	for duration, want := range map[time.Duration]string{
		900 * time.Millisecond:  "",
		1050 * time.Millisecond: "\r\x1b[Kctrlvet: checked 1 of 2 packages\r\x1b[K",
	} {
		synctest.Test(t, func(t *testing.T) {
			var out strings.Builder
			progress := StartProgress(&out, "")
			progress.wg.Go(progress.show) // as on a terminal
			progress.Update(workspace.Progress{Build: 1, Builds: 1, Checked: 1, Packages: 2})
			time.Sleep(duration) // of a fake clock
			progress.Stop()
			if out.String() != want {
				t.Errorf("after %v: got %q, want %q", duration, &out, want)
			}
		})
	}
}
