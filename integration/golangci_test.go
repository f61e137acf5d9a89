package integration

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/ctrlvet/ctrlvet/internal/testmodule"
)

func TestNolint(t *testing.T) {
	dir := operator(t)
	const call = "&deployment); err != nil {"
	edit(t, filepath.Join(dir, "upgrade", "upgrade.go"), call, call+" //nolint:ctrlvet // nothing else writes these")
	// nolintlint would object to a comment whose finding golangci-lint has not seen.
	stdout, _ := run(t, dir, 0, golangciLint, lintArgs("--enable-only=nolintlint", "./upgrade")...)
	mustContain(t, stdout, "0 issues")
	run(t, dir, 0, ctrlvet, "./upgrade")
	run(t, dir, 0, "go", "vet", "-vettool="+ctrlvet, "./upgrade")
}

func TestMisspeltSettingIsAnError(t *testing.T) {
	dir := operator(t)
	setPlugin(t, dir, "{disable: [listupdat]}")
	_, stderr := run(t, dir, 3, golangciLint, lintArgs()...)
	mustContain(t, stderr, `unknown rule "listupdat"`)
}

func TestNewFromRev(t *testing.T) {
	dir := operator(t)
	added := filepath.Join(dir, "sweep", "across.go")
	content := testmodule.Read(t, added)
	testmodule.Write(t, added, "package sweep\n")
	commitAll(t, dir)
	testmodule.Write(t, added, content)
	got := findings(run(t, dir, 1, golangciLint, lintArgs("--new-from-rev=HEAD", "./sweep")...))
	if len(got) != 1 || !strings.HasPrefix(got[0], "sweep/across.go") {
		t.Errorf("got %q, want only the new finding", got)
	}
}

// TestCustomBuild follows the documented route. "golangci-lint custom" clones
// golangci-lint, so git is pointed at a repository made from the module cache.
func TestCustomBuild(t *testing.T) {
	module, _ := run(t, filepath.Join(checkout, "plugin", "golangci-lint"), 0,
		"go", "list", "-m", "-f", "{{.Version}} {{.Dir}}", "github.com/golangci/golangci-lint/v2")
	version, source, _ := strings.Cut(strings.TrimSpace(module), " ")
	upstream := t.TempDir()
	testmodule.Copy(t, upstream, source)
	commitAll(t, upstream)
	run(t, upstream, 0, "git", "tag", version)
	t.Setenv("GIT_CONFIG_COUNT", "1")
	t.Setenv("GIT_CONFIG_KEY_0", "url.file://"+upstream+".insteadOf")
	t.Setenv("GIT_CONFIG_VALUE_0", "https://github.com/golangci/golangci-lint.git")

	dir := operator(t)
	snapshot(t, filepath.Join(dir, "..", "ctrlvet"))
	run(t, dir, 0, golangciLint, "custom")
	got := findings(run(t, dir, 1, filepath.Join(dir, "custom-gcl"), lintArgs("./upgrade")...))
	mustMatch(t, "custom-gcl", got, findings(run(t, dir, 1, ctrlvet, "./upgrade")))
}
