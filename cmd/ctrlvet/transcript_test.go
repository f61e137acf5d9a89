package main

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/ctrlvet/ctrlvet/internal/testmodule"
)

// TestTranscripts replays the terminal session at the head of each archive, on
// the archive's files and with the toy suite. A line that starts with "$ " is a
// command, and the lines up to the next are its output, in which "…" stands for
// any text within a line. Lines that start with "#" are comments. "env NAME=VALUE"
// sets a variable for the rest of the session.
func TestTranscripts(t *testing.T) {
	t.Setenv("PRE_COMMIT", "")
	t.Setenv("GOPROXY", "off")
	t.Setenv("GOFLAGS", "-buildvcs=false")
	names, err := filepath.Glob("testdata/transcripts/*.txtar")
	if err != nil || len(names) == 0 {
		t.Fatalf("no transcripts: %v", err)
	}
	for _, name := range names {
		t.Run(strings.TrimSuffix(filepath.Base(name), ".txtar"), func(t *testing.T) {
			archive := testmodule.Read(t, name)
			dir := testmodule.Extract(t, archive)
			session := regexp.MustCompile(`(?m)^#.*\n`).ReplaceAllString(string(txtar.Parse([]byte(archive)).Comment), "")
			for _, step := range strings.Split("\n"+session, "\n$ ")[1:] {
				command, want, _ := strings.Cut(step, "\n")
				got := strings.TrimSpace(strings.ReplaceAll(execute(t, dir, strings.Fields(command)), dir, "$DIR"))
				pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(want)), "…", ".*")
				if !regexp.MustCompile("^" + pattern + "$").MatchString(got) {
					t.Errorf("$ %s\n%s\n\nwant:\n%s", command, got, want)
				}
			}
		})
	}
}

// execute returns what a command prints, and its exit code unless that is 0.
func execute(t *testing.T, dir string, words []string) string {
	t.Helper()
	t.Chdir(dir)
	var out bytes.Buffer
	if i := slices.Index(words, `""`); i >= 0 {
		words[i] = ""
	}
	switch words[0] {
	case "ctrlvet":
		if code := run(words[1:], toySuite, &out, &out); code != exitClean {
			fmt.Fprintf(&out, "exit %d", code)
		}
	case "env":
		name, value, _ := strings.Cut(words[1], "=")
		t.Setenv(name, value)
	case "cat":
		return testmodule.Read(t, words[1])
	default:
		cmd := exec.Command(words[0], words[1:]...)
		cmd.Stdout, cmd.Stderr = &out, &out
		if err := cmd.Run(); err != nil {
			t.Fatalf("%s: %v\n%s", words, err, &out)
		}
	}
	return out.String()
}
