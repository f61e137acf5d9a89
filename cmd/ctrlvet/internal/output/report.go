// Package output prints the outcome of a run.
package output

import (
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/analyzers"
	"github.com/ctrlvet/ctrlvet/cmd/ctrlvet/internal/fix"
	"github.com/ctrlvet/ctrlvet/internal/baseline"
	"github.com/ctrlvet/ctrlvet/internal/check"
)

// A Report is everything that a run has to say. Its Result describes the files as they are on disk.
type Report struct {
	*check.Result
	Dir       string // paths are shown relative to it
	Rules     []*analysis.Analyzer
	Version   string
	Baselines []*baseline.Review
	Plan      *fix.Plan // nil without -fix and -diff
	Written   bool      // the plan was carried out
}

// Formats holds the printers of findings by name.
var Formats = map[string]func(io.Writer, *Report) error{
	"text": text, "json": vetJSON, "sarif": sarif, "github": githubAnnotations, "gitlab": gitlabCodeQuality,
}

// IsUnchecked reports whether the finding says that a function could not be checked.
func IsUnchecked(f check.Finding) bool { return f.Category == analyzers.CategoryUnchecked }

// Summary returns the first paragraph of a rule's page, on one line.
func Summary(rule *analysis.Analyzer) string {
	paragraph, _, _ := strings.Cut(rule.Doc, "\n\n")
	return strings.Join(strings.Fields(paragraph), " ")
}

// bareMessage is for formats that name the rule in a field of its own.
func bareMessage(f check.Finding) string { return strings.TrimSuffix(f.Message, " ("+f.Rule+")") }

// characterColumns returns where a finding starts and ends, in characters where Go counts bytes.
func characterColumns(f check.Finding) (start, end int) {
	return characterColumn(f.File, f.Start.Line, f.Start.Column), characterColumn(f.File, f.End.Line, f.End.Column)
}

// characterColumn leaves a byte column as it is if the source is unknown.
func characterColumn(file *check.File, line, column int) int {
	if before, _, ok := file.SplitLine(line, column); ok {
		return utf8.RuneCountInString(before) + 1
	}
	return column
}
