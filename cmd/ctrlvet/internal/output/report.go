// Package output prints the outcome of a run.
package output

import (
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/analyzers"
	"github.com/ctrlvet/ctrlvet/cmd/ctrlvet/internal/fix"
	"github.com/ctrlvet/ctrlvet/internal/check"
)

// A Report is everything that a run has to say. Its Result describes the files as they are on disk.
type Report struct {
	*check.Result
	Dir     string // paths are shown relative to it
	Rules   []*analysis.Analyzer
	Version string
	Skipped []string  // named files that are no part of the build
	Plan    *fix.Plan // nil without -fix and -diff
	Written bool      // the plan was carried out
}

// Formats holds the printers of findings by name.
var Formats = map[string]func(io.Writer, *Report) error{
	"text": text, "json": vetJSON, "sarif": sarif, "github": githubAnnotations,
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

// lineAround returns the text of a line before and from an offset, without byte order mark or line ending.
func lineAround(content []byte, offset int) (before, after string) {
	start, end := offset, offset
	for start > 0 && content[start-1] != '\n' {
		start--
	}
	for end < len(content) && content[end] != '\n' {
		end++
	}
	return strings.TrimPrefix(string(content[start:offset]), "\uFEFF"), strings.TrimSuffix(string(content[offset:end]), "\r")
}

// characterColumns returns where a finding starts and ends, in characters where Go counts bytes.
func characterColumns(f check.Finding) (start, end int) {
	if f.File == nil {
		return f.Start.Column, f.End.Column
	}
	return characterColumn(f.File.Content, f.Start.Offset), characterColumn(f.File.Content, f.End.Offset)
}

func characterColumn(content []byte, offset int) int {
	before, _ := lineAround(content, offset)
	return utf8.RuneCountInString(before) + 1
}
