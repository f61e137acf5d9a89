package output

import (
	"bufio"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/paths"
)

// The escapes of GitHub Actions' workflow commands.
var (
	escapeData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// escapeText also takes care of the control characters that have no escape, as the log shows them.
func escapeText(escapes *strings.Replacer, text string) string {
	return printable(escapes.Replace(text))
}

func githubAnnotations(w io.Writer, r *Report) error {
	root := repositoryRoot(r.Dir)
	out := bufio.NewWriter(w)
	for _, f := range r.Findings {
		path := filepath.ToSlash(paths.Relative(root, f.Start.Filename))
		fmt.Fprintf(out, "::%s file=%s,line=%d", f.Level.Severity(), escapeText(escapeProperty, path), f.Start.Line)
		// GitHub takes columns only within one line.
		if start, end := characterColumns(f); f.End.Line > f.Start.Line {
			fmt.Fprintf(out, ",endLine=%d", f.End.Line)
		} else if start > 0 {
			fmt.Fprintf(out, ",col=%d,endColumn=%d", start, end)
		}
		// GitHub annotates ten findings of each level. Of the others it only logs the message.
		message := fmt.Sprintf("%s:%d: %s", path, f.Start.Line, f.Message)
		fmt.Fprintf(out, ",title=ctrlvet %s::%s\n", f.Rule, escapeText(escapeData, message))
	}
	for _, problem := range r.Problems() {
		fmt.Fprintf(out, "::error title=ctrlvet::%s\n", escapeText(escapeData, problem.String()))
	}
	return out.Flush()
}

// repositoryRoot returns the top of the git checkout around start, or else start.
// Code hosts resolve paths from there, wherever the module lies.
func repositoryRoot(start string) string { return paths.Enclosing(start, ".git") }
