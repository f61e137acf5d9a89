package integration

import (
	"path/filepath"
	"runtime"
	"testing"
)

func checkInstalled(t *testing.T, binary string) {
	t.Helper()
	dir := operator(t)
	mustMatch(t, binary, findings(run(t, dir, 1, binary)), findings(run(t, dir, 1, ctrlvet)))
	help, _ := run(t, dir, 0, binary, "help", "listupdate")
	mustContain(t, help, "# listupdate")
}

func head(t *testing.T, repo string) string {
	t.Helper()
	commit, _ := run(t, repo, 0, "git", "rev-parse", "HEAD")
	return commit[:12]
}

func TestInstallFromDist(t *testing.T) {
	dir := t.TempDir()
	run(t, checkout, 0, "make", "dist", "DIST="+dir, "VERSION=v1.2.3", "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH)
	name := "ctrlvet_v1.2.3_" + runtime.GOOS + "_" + runtime.GOARCH
	run(t, dir, 0, "tar", "-xzf", name+".tar.gz")
	binary := filepath.Join(dir, name, "ctrlvet")
	version, _ := run(t, dir, 0, binary, "-version")
	mustContain(t, version, "ctrlvet v1.2.3 ", " commit "+head(t, checkout))
	checkInstalled(t, binary)
}

func TestInstallFromClone(t *testing.T) {
	origin, clone, bin := t.TempDir(), t.TempDir(), t.TempDir()
	snapshot(t, origin)
	run(t, clone, 0, "git", "clone", "--quiet", origin, ".")
	t.Setenv("GOBIN", bin)
	run(t, clone, 0, "go", "install", "-buildvcs=true", "./cmd/ctrlvet")
	version, _ := run(t, bin, 0, filepath.Join(bin, "ctrlvet"), "-version")
	mustContain(t, version, " commit "+head(t, clone)+"\n")
	run(t, bin, 0, "rm", "-rf", origin, clone)
	checkInstalled(t, filepath.Join(bin, "ctrlvet"))
}
