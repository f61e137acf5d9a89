package output

import (
	"bufio"
	"io"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/ctrlvet/ctrlvet/internal/paths"
)

// Diff prints the report's plan in the form that "git apply" and "patch -p1" read.
func Diff(w io.Writer, r *Report) error {
	p := painterFor(w)
	styles := map[byte]style{'-': red, '+': green, '@': faint}
	out := bufio.NewWriter(w)
	for _, change := range r.Plan.Changes {
		path := filepath.ToSlash(paths.Relative(r.Dir, change.File))
		if strings.Contains(path, " ") {
			path += "\t" // marks the end of the name
		}
		for line := range strings.Lines(udiff.Unified("a/"+path, "b/"+path, string(change.Old), string(change.New))) {
			if s, ok := styles[line[0]]; ok {
				line = p.paint(s, strings.TrimSuffix(line, "\n")) + "\n"
			}
			_, _ = out.WriteString(line) // Flush reports it
		}
	}
	return out.Flush()
}
