package integration

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ctrlvet/ctrlvet/internal/testmodule"
)

const preCommitConfig = `repos:
  - repo: file://%s
    rev: %s
    hooks:
      - id: ctrlvet
      - id: ctrlvet-fix
`

// operatorRole grants the update that the example operator's markers forget.
const operatorRole = `apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: manager-role
rules:
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list, watch, patch, update]
`

func TestPreCommit(t *testing.T) {
	hooks := t.TempDir()
	snapshot(t, hooks)
	rev, _ := run(t, hooks, 0, "git", "rev-parse", "HEAD")
	t.Setenv("PRE_COMMIT_HOME", t.TempDir())
	// pre-commit sets a GOPATH of its own, where it would download everything again.
	modules, _ := run(t, hooks, 0, "go", "env", "GOMODCACHE")
	t.Setenv("GOMODCACHE", strings.TrimSpace(modules))

	// No module lies at the top.
	repo := t.TempDir()
	testmodule.Copy(t, filepath.Join(repo, "operator"), operator(t))
	testmodule.Copy(t, filepath.Join(repo, "operator", "nested module"), filepath.Join(checkout, "examples", "operator"))
	role := filepath.Join(repo, "operator", "nested module", "config", "role.yaml")
	testmodule.Write(t, role, operatorRole)
	testmodule.Write(t, filepath.Join(repo, ".pre-commit-config.yaml"), fmt.Sprintf(preCommitConfig, hooks, strings.TrimSpace(rev)))
	commitAll(t, repo)
	before := testmodule.GoFiles(t, repo)
	staged := []string{"operator/sweep/sweep.go", "operator/nested module/upgrade/upgrade.go"}
	for _, file := range staged {
		before[file] += "\n// Edited.\n"
		testmodule.Write(t, filepath.Join(repo, file), before[file])
	}
	for _, file := range []string{"stray.go", "operator/_old/broken.go", "operator/testdata/broken.go"} {
		testmodule.Write(t, filepath.Join(repo, file), "not Go")
	}
	run(t, repo, 0, "git", "add", "--all")

	stdout, _ := run(t, repo, 1, "pre-commit", "run", "ctrlvet")
	mustContain(t, stdout, "sweep/sweep.go:23:", "nested module/upgrade/upgrade.go:31:", " in 2 packages checked, 3 fixable")

	stdout, _ = run(t, repo, 1, "pre-commit", "run", "ctrlvet-fix")
	mustContain(t, stdout, "files were modified by this hook", "fixed 3 findings in 2 files")
	after := testmodule.GoFiles(t, repo)
	for file, content := range before {
		if changed := after[file] != content; changed != (file == staged[0] || file == staged[1]) {
			t.Errorf("%s changed: %t", file, changed)
		}
	}

	run(t, repo, 0, "git", "add", "--all")
	run(t, repo, 0, "pre-commit", "run")

	// A YAML file alone wakes the hook, which then reports on code that is not staged.
	commitAll(t, repo)
	edit(t, role, ", update]", "]")
	run(t, repo, 0, "git", "add", "--all")
	stdout, _ = run(t, repo, 1, "pre-commit", "run", "ctrlvet")
	mustContain(t, stdout, "nested module/controller/reconciler.go:27:", "lacks update on deployments.apps", "(rbac)")
}
