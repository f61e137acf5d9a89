package main

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ctrlvet/ctrlvet/internal/suite"
	"github.com/ctrlvet/ctrlvet/internal/testmodule"
)

// An adopter is a copy of the example operator, on which the real rules run.
type adopter struct {
	*testing.T
	dir string
}

func adopt(t *testing.T) adopter {
	t.Helper()
	t.Parallel()
	a := adopter{t, t.TempDir()}
	testmodule.Copy(t, a.dir, "../../examples/operator")
	a.remove(testmodule.OperatorMarkers)
	return a
}

// run checks the exit code, and that the output has each of the parts, or lacks those that start with "!".
func (a adopter) run(args string, want exitCode, parts ...string) string {
	a.Helper()
	var out bytes.Buffer
	if code := run(append([]string{"-C", a.dir}, strings.Fields(args)...), suite.Analyzers, &out, &out); code != want {
		a.Fatalf("ctrlvet %s exited with %d, want %d\n%s", args, code, want, &out)
	}
	for _, part := range parts {
		if text, unwanted := strings.CutPrefix(part, "!"); strings.Contains(filepath.ToSlash(out.String()), text) == unwanted {
			a.Errorf("ctrlvet %s: want %q in\n%s", args, part, &out)
		}
	}
	return out.String()
}

func (a adopter) read(file string) string { return testmodule.Read(a, a.dir, file) }

func (a adopter) write(file, content string) {
	testmodule.Write(a, filepath.Join(a.dir, file), content)
}

func (a adopter) replace(file, old, with string) {
	a.Helper()
	if !strings.Contains(a.read(file), old) {
		a.Fatalf("%s lacks %q", file, old)
	}
	a.write(file, strings.ReplaceAll(a.read(file), old, with))
}

func (a adopter) remove(path string) {
	a.Helper()
	if err := os.RemoveAll(filepath.Join(a.dir, path)); err != nil {
		a.Fatal(err)
	}
}

const (
	baselineFile = ".ctrlvet-baseline"
	upgradeFile  = "upgrade/upgrade.go"
	// earlierLoop has a finding of the same kind as the one that Start has.
	earlierLoop = `	var others appsv1.DeploymentList
	if err := p.Client.List(ctx, &others); err != nil {
		return err
	}
	for _, other := range others.Items {
		other.Spec.Paused = true
		if err := p.Client.Update(ctx, &other); err != nil {
			log.FromContext(ctx).Error(err, "cannot pause")
		}
	}
`
)

// TestStoredBaselineStillHides fails if a release moves a finding or spells its entry differently.
func TestStoredBaselineStillHides(t *testing.T) {
	a := adopt(t)
	stored := testmodule.Read(t, "testdata/operator.baseline")
	sarif := a.run("-format=sarif", exitFindings)
	for _, fingerprint := range regexp.MustCompile(`\w{16}:\d+`).FindAllString(stored, -1) {
		if !strings.Contains(sarif, `"ctrlvet/v1": "`+fingerprint+`"`) {
			t.Errorf("SARIF lacks %s", fingerprint)
		}
	}
	a.write(baselineFile, stored)
	a.run("baseline", exitClean, "0 findings", "4 entries: 0 added, 0 removed")
	if a.read(baselineFile) != stored {
		t.Errorf("the entries are now\n%s", a.read(baselineFile))
	}
	// The markers are younger than the baseline, so what they lack is new.
	a.write(testmodule.OperatorMarkers, testmodule.Read(t, "../../examples/operator", testmodule.OperatorMarkers))
	a.run("", exitFindings, "(rbac)", "1 error in", "4 findings hidden", "!stale")
}

func TestBaselineHidesOnlyWhatItRecords(t *testing.T) {
	a := adopt(t)
	a.run("baseline", exitClean, "4 entries: 4 added, 0 removed")
	a.replace(upgradeFile, "deployment", "each")
	a.replace(upgradeFile, "(ctx, &each)", "(\n\t\t\tctx,\n\t\t\t&each,\n\t\t)")
	a.write("upgrade/moved.go", "// A new line.\n\n"+a.read(upgradeFile))
	a.remove(upgradeFile)
	before := testmodule.GoFiles(t, a.dir)
	a.run("-fix", exitClean, "4 findings hidden by the baseline", "!stale")
	if !maps.Equal(testmodule.GoFiles(t, a.dir), before) {
		t.Error("-fix changed the code of a hidden finding")
	}

	a.replace("upgrade/moved.go", "\tvar eachs", earlierLoop+"\tvar eachs")
	a.run("./upgrade", exitFindings, "updating other", "!updating each", "1 finding hidden")
	a.run("baseline -prune ./upgrade", exitClean, "0 added, 0 removed")
	a.run("-fix ./upgrade", exitClean, "fixed 1 finding", "1 finding hidden")
	a.run("-baseline=false -fix ./upgrade", exitClean, "fixed 1 finding", "!hidden")
	a.run("", exitClean, "1 stale entry", "upgrade/upgrade.go: Proxies.Start (listupdate)", "3 findings hidden")
	a.run("baseline -prune", exitClean, "3 entries: 0 added, 1 removed")
}

func TestPartialRunsKeepEntries(t *testing.T) {
	a := adopt(t)
	// None of these has a finding, so a whole run would call each stale.
	const rest = " Update(Pod) error 00000000000000aa:1 0000aa\n"
	a.write("upgrade/tagged.go", "//go:build never\n\npackage upgrade\n")
	a.write("upgrade/other.go", "package upgrade\n")
	a.write("upgrade/a_test.go", "package upgrade\n")
	a.write("broken/broken.go", "package broken\n\nvar _ = undefined\n")
	a.write(baselineFile, "version 1\nupgrade/other.go F listupdate"+rest+"upgrade/a_test.go F listupdate"+rest+"gone/gone.go F listupdate"+rest+
		"upgrade/tagged.go F listupdate"+rest+"broken/broken.go F listupdate"+rest+"upgrade/other.go F ofalaterrelease"+rest)
	for _, args := range []string{upgradeFile, "-disable=listupdate ./upgrade", "-test=false -exclude=other|broken"} {
		a.run("baseline -prune "+args, exitClean, "6 entries: 0 added, 0 removed")
	}
	a.run("baseline", exitTrouble, "7 entries: 4 added, 3 removed", "some code was not checked")
	for _, kept := range []string{"tagged.go", "broken.go", "ofalaterrelease"} {
		if !strings.Contains(a.read(baselineFile), kept) {
			t.Errorf("the entry with %s is lost", kept)
		}
	}
}

func TestEachFindingGoesToItsBaseline(t *testing.T) {
	a := adopt(t)
	a.write("webhook/"+baselineFile, "")
	a.run("baseline", exitClean, "\n.ctrlvet-baseline has 2 entries", "\nwebhook/.ctrlvet-baseline has 2 entries")
	a.run("-C "+filepath.Join(a.dir, "upgrade"), exitClean, "1 finding hidden", "!stale")
}

func TestConfigurationReachesTheCommand(t *testing.T) {
	a := adopt(t)
	a.replace(upgradeFile, "// Package upgrade", "//go:build proxies\n\n// Package upgrade")
	a.write("broken/broken.go", "package broken\n\nvar _ = undefined\n")
	a.write(".ctrlvet.yaml", `
tags: [proxies]
exclude: [^broken/, mutator]
rules: {listupdate: warning}
overrides:
  - {paths: [^controller/], disable: [patchbase]}
`)
	a.run("", exitFindings, "upgrade.go:33:13: warning:", "(defaulterfinalizer)", "!(webhookconflict)", "!(patchbase)")
	a.run("-enable=patchbase ./controller", exitFindings, "(patchbase)")
}

func TestFaultyProjectFilesStopTheRun(t *testing.T) {
	a := adopt(t)
	a.run("-prune", exitTrouble, `-prune belongs to "ctrlvet baseline"`)
	a.run("baseline -fix", exitTrouble, "does not go with -fix")
	a.write("upgrade/.ctrlvet.yaml", "\nstrikt: true\n")
	a.run("./upgrade", exitTrouble, `upgrade/.ctrlvet.yaml:2: unknown key "strikt"; did you mean strict?`, "!checked")
	a.remove("upgrade/.ctrlvet.yaml")

	const conflict = "version 1\n<<<<<<< HEAD\n=======\n>>>>>>> other\n"
	a.write(baselineFile, conflict)
	a.run("baseline", exitTrouble, ".ctrlvet-baseline:2: this is the marker of a merge conflict")
	if a.read(baselineFile) != conflict {
		t.Error("the faulty baseline was overwritten")
	}
}
