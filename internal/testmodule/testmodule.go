// Package testmodule puts small modules on disk for tests.
package testmodule

import (
	_ "embed"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/tools/txtar"
)

// Extract writes the files of a txtar archive to a temporary directory, and returns it.
func Extract(tb testing.TB, archive string) string {
	tb.Helper()
	dir, err := filepath.EvalSymlinks(tb.TempDir())
	if err != nil {
		tb.Fatal(err)
	}
	files, err := txtar.FS(txtar.Parse([]byte(archive)))
	if err != nil {
		tb.Fatal(err)
	}
	if err := os.CopyFS(dir, files); err != nil {
		tb.Fatal(err)
	}
	return dir
}

//go:embed operator.txtar
var operatorAdditions string

// OperatorMarkers is the file that gives the example operator a finding which only the standalone command reports.
const OperatorMarkers = "controller/rbac.go"

// Operator returns a copy of the example operator of a checkout, with the additions in operator.txtar and without [OperatorMarkers].
func Operator(tb testing.TB, checkout string) string {
	tb.Helper()
	dir := Extract(tb, operatorAdditions)
	Copy(tb, dir, filepath.Join(checkout, "examples", "operator"))
	if err := os.Remove(filepath.Join(dir, OperatorMarkers)); err != nil {
		tb.Fatal(err)
	}
	return dir
}

// Read returns the content of a file.
func Read(tb testing.TB, path ...string) string {
	tb.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		tb.Fatal(err)
	}
	return string(content)
}

// Write creates or replaces a file.
func Write(tb testing.TB, path, content string) {
	tb.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		tb.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
		tb.Fatal(err)
	}
}

// Copy copies a tree into dir.
func Copy(tb testing.TB, dir, from string) {
	tb.Helper()
	if err := os.CopyFS(dir, os.DirFS(from)); err != nil {
		tb.Fatal(err)
	}
}

// GoFiles returns the contents of the Go files below dir, by relative path.
func GoFiles(tb testing.TB, dir string) map[string]string {
	tb.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".go" {
			files[path] = Read(tb, dir, path)
		}
		return err
	})
	if err != nil {
		tb.Fatal(err)
	}
	return files
}
