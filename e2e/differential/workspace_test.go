package differential

import (
	"os"
	"path/filepath"
	"testing"
)

// moduleRoot is that of e2e, seen from this package.
const moduleRoot = ".."

// A workspace is a copy of as much of this module as ctrlvet needs to load the programs.
// Each program has a package of its own there, so that one cannot sway what happens to another.
type workspace string

func newWorkspace(t *testing.T, trials []*trial) workspace {
	root := *keep
	if root == "" {
		root = t.TempDir()
	}
	root, err := filepath.Abs(root)
	must(t, err)
	for _, folder := range []string{"api", "differential/internal/env"} {
		must(t, os.CopyFS(filepath.Join(root, folder), os.DirFS(filepath.Join(moduleRoot, folder))))
	}
	w := workspace(root)
	for _, file := range []string{"go.mod", "go.sum"} {
		writeFile(t, w.path(file), readFile(t, filepath.Join(moduleRoot, file)))
	}
	for _, tr := range trials {
		writeFile(t, w.fileOf(tr), tr.Original)
	}
	return w
}

func (w workspace) path(elements ...string) string {
	return filepath.Join(string(w), filepath.Join(elements...))
}

const programsFolder = "differential/programs"

// fileOf returns the file that ctrlvet checks and fixes.
func (w workspace) fileOf(tr *trial) string { return w.path(programsFolder, tr.Name, tr.Name+".go") }

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o750))
	must(t, os.WriteFile(path, []byte(content), 0o600))
}
