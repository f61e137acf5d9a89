package proof

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	faultyPackage = "faulty"
	soundPackage  = "sound"
	exitFindings  = 1
)

// ctrlvet is the path of the command, built from this checkout.
type ctrlvet string

func buildCtrlvet(t *testing.T) ctrlvet {
	path := filepath.Join(t.TempDir(), "ctrlvet")
	output(t, exec.CommandContext(t.Context(), "go", "-C", "..", "build", "-ldflags=-s", "-o", path, "./cmd/ctrlvet"))
	return ctrlvet(path)
}

var ruleRow = regexp.MustCompile(`(?m)^  (\w+) `)

// rules returns the names that "ctrlvet help" lists.
func (c ctrlvet) rules(t *testing.T) []string {
	help := string(output(t, exec.CommandContext(t.Context(), string(c), "help")))
	_, table, _ := strings.Cut(help, "\nRules:\n")
	var names []string
	for _, row := range ruleRow.FindAllStringSubmatch(table, -1) {
		names = append(names, row[1])
	}
	return names
}

// check runs every rule. It leaves out the scenarios, whose
// retries and dropped errors would count as callers of the code under proof.
func (c ctrlvet) check(t *testing.T, module string, flags ...string) findings {
	packages := []string{"./proofs/.../" + faultyPackage, "./proofs/.../" + soundPackage}
	cmd := exec.CommandContext(t.Context(), string(c), slices.Concat([]string{"-C", module, "-json"}, flags, packages)...)
	return parseFindings(t, output(t, cmd, exitFindings))
}

// output runs cmd, which must succeed or exit with one of the accepted codes.
func output(t testing.TB, cmd *exec.Cmd, accepted ...int) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil && (cmd.ProcessState == nil || !slices.Contains(accepted, cmd.ProcessState.ExitCode())) {
		t.Fatalf("%s: %v\n%s%s", cmd, err, stdout, &stderr)
	}
	return stdout
}
