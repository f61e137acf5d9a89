package projectfile

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

// Digest returns a hash of every file of the formats that can govern code
// which the go command would build from dir, or "" if there is none. A driver
// that caches findings fixes its key before it names a package, so all count.
func Digest(dir string, formats ...Format) string {
	var lines []string
	roots := ownModules(dir)
	for _, root := range roots {
		add := func(path string, format Format) {
			content, err := format.read(path)
			// A relative path lets two checkouts share their cached findings.
			relative, _ := filepath.Rel(roots[0], path)
			lines = append(lines, fmt.Sprintf("%q %x %v\n", relative, sha256.Sum256(content), err))
		}
		for _, format := range formats {
			if path, err := format.Find(root); err != nil {
				lines = append(lines, err.Error())
			} else if path != "" {
				add(path, format)
			}
		}
		// The driver cannot check a folder that cannot be read either, so errors do not matter.
		_ = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
			if err != nil {
				return nil
			}
			if entry.IsDir() && entry.Name() == ".git" {
				return fs.SkipDir
			}
			for _, format := range formats {
				if entry.Name() == format.Name || entry.Name() == format.Misnomer {
					add(filepath.Join(root, path), format)
				}
			}
			return nil
		})
	}
	if len(lines) == 0 {
		return ""
	}
	slices.Sort(lines)
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(strings.Join(slices.Compact(lines), ""))))
}

// ownModules returns the folders of the main modules and of those that they replace
// by a local folder. Where the go command fails, so will the driver, which then says why.
func ownModules(dir string) (roots []string) {
	goCommand := func(args ...string) []string {
		cmd := exec.Command("go", args...)
		cmd.Dir = dir
		out, _ := cmd.Output()
		return strings.FieldsFunc(string(out), func(r rune) bool { return r == '\n' || r == '\r' })
	}
	for _, path := range append(goCommand("list", "-m", "-f", "{{.GoMod}}"), goCommand("env", "GOWORK")...) {
		content, err := os.ReadFile(path)
		if err != nil { // as with GOWORK=off
			continue
		}
		var replacements []*modfile.Replace
		if module, err := modfile.Parse(path, content, nil); err == nil && module.Module != nil {
			roots, replacements = append(roots, filepath.Dir(path)), module.Replace
		} else if work, err := modfile.ParseWork(path, content, nil); err == nil {
			replacements = work.Replace
		} else { // it is written for a newer Go
			roots = append(roots, filepath.Dir(path))
		}
		for _, r := range replacements {
			if filepath.IsAbs(r.New.Path) {
				roots = append(roots, r.New.Path)
			} else if modfile.IsDirectoryPath(r.New.Path) {
				roots = append(roots, filepath.Join(filepath.Dir(path), r.New.Path))
			}
		}
	}
	slices.Sort(roots)
	return slices.Compact(roots)
}
