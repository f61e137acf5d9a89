package output

import (
	"bytes"
	"encoding/json"
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/check"
	"github.com/ctrlvet/ctrlvet/internal/patch"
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
			Rule: "rule", Message: "l[i](1) T{0} 5%\n::warning::x (rule)", Start: at(7), End: at(10), File: file,
			Fix: &check.Fix{Message: "Call g", File: file, Edits: []patch.Edit{{Start: 7, End: 8, New: "g"}}},
		}},
	}}
}

func TestText(t *testing.T) {
	var out bytes.Buffer
	if err := paintedText(&out, awkwardReport(t), true); err != nil {
		t.Fatal(err)
	}
	want := "\x1b[1ma b,é#.go:1:8:\x1b[0m l[i](1) T{0} 5%\uFFFD::warning::x \x1b[33m(rule)\x1b[0m\n" +
		"  \x1b[2m1 |\x1b[0m é; f() // \uFFFD[2J\n" +
		"  \x1b[2m  |\x1b[0m    \x1b[31m^\x1b[0m\n"
	if out.String() != want {
		t.Errorf("got  %q\nwant %q", &out, want)
	}
}

func TestGitHubAnnotations(t *testing.T) {
	var out bytes.Buffer
	if err := githubAnnotations(&out, awkwardReport(t)); err != nil {
		t.Fatal(err)
	}
	want := "::error file=module/a b%2Cé#.go,line=1,col=4,endColumn=7,title=ctrlvet rule::l[i](1) T{0} 5%25%0A::warning::x (rule)\n"
	if out.String() != want {
		t.Errorf("got  %q\nwant %q", &out, want)
	}
}

func TestSARIF(t *testing.T) {
	report := awkwardReport(t)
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
	for _, c := range []struct{ got, want any }{
		{run.Tool.Driver.Rules[0].Short.Text, "One two."},
		{result.Message.Text, `l\[i\](1) T{{0}} 5%` + "\n::warning::x"},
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

func TestProgressShowsOnlyInALongRun(t *testing.T) {
	for duration, want := range map[time.Duration]string{
		900 * time.Millisecond:  "",
		1050 * time.Millisecond: "\r\x1b[Kctrlvet: checked 1 of 2 packages\r\x1b[K",
	} {
		synctest.Test(t, func(t *testing.T) {
			var out strings.Builder
			progress := StartProgress(&out)
			progress.wg.Go(progress.show) // as on a terminal
			progress.Update(1, 2)
			time.Sleep(duration) // of a fake clock
			progress.Stop()
			if out.String() != want {
				t.Errorf("after %v: got %q, want %q", duration, &out, want)
			}
		})
	}
}
