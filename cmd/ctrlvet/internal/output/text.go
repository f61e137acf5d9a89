package output

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/ctrlvet/ctrlvet/internal/check"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/paths"
)

func text(w io.Writer, r *Report) error { return paintedText(w, r, painterFor(w)) }

func paintedText(w io.Writer, r *Report, p painter) error {
	out := bufio.NewWriter(w)
	for _, f := range r.Findings {
		printFinding(out, f, r.Dir, p)
	}
	return out.Flush()
}

// printFinding indents every line but the first, which alone has the form "file:line:column: ".
func printFinding(w io.Writer, f check.Finding, dir string, p painter) {
	tone := yellow
	if f.Level == finding.Error {
		tone = red
	}
	place := f.Start
	place.Filename = paths.Relative(dir, place.Filename)
	fmt.Fprintln(w, p.paint(bold, printable(place.String())+":"), p.paint(tone, f.Level.Severity()+":"),
		printable(bareMessage(f)), p.paint(faint, "("+f.Rule+")"))

	marks := marksOf(f)
	width := 1
	for _, m := range marks {
		width = max(width, len(strconv.Itoa(m.Pos.Line)))
	}
	row := func(number, rule, text string) {
		fmt.Fprintf(w, "  %s %s\n", p.paint(faint, fmt.Sprintf("%*s %s", width, number, rule)), text)
	}
	last := finding.SourcePos{File: f.Start.Filename}
	for _, m := range marks {
		before, after, hasSource := m.File.SplitLine(m.Pos.Line, m.Pos.Column)
		if m.Pos.File != last.File || !hasSource {
			row("", "-->", printable(fmt.Sprintf("%s:%d", paths.Relative(dir, m.Pos.File), m.Pos.Line)))
		}
		before = strings.TrimLeft(before, " \t")
		if hasSource && !sameLine(m.Pos, last) {
			row(strconv.Itoa(m.Pos.Line), "|", printable(strings.TrimLeft(before+after, " \t")))
		}
		sign, colour := "-", blue
		if m.isFinding {
			sign, colour = "^", tone
		}
		row("", "|", blank(printable(before))+p.paint(colour, strings.TrimSpace(sign+" "+printable(m.Note))))
		last = m.Pos
	}
	switch {
	case f.Fix != nil:
		row("", "=", p.paint(green, "fix:")+" "+printable(f.Fix.Message))
	case f.NoFix != "":
		row("", "=", p.paint(bold, "no fix:")+" "+printable(f.NoFix))
	}
	fmt.Fprintln(w)
}

// A mark points at a place under its source line.
type mark struct {
	check.Step
	isFinding bool
}

// marksOf returns the steps of the trace and the finding's own place. A step
// there gives that place its note and its turn.
func marksOf(f check.Finding) []mark {
	own := finding.SourcePos{File: f.Start.Filename, Line: f.Start.Line, Column: f.Start.Column}
	var marks []mark
	for _, step := range f.Trace {
		marks = append(marks, mark{step, step.Pos == own})
	}
	if slices.ContainsFunc(marks, func(m mark) bool { return m.isFinding }) {
		return marks
	}
	// The position of a call may be that of its parenthesis.
	if i := slices.IndexFunc(marks, func(m mark) bool {
		return sameLine(m.Pos, own) && m.Pos.Column > own.Column && (f.End.Line > own.Line || m.Pos.Column < f.End.Column)
	}); i >= 0 {
		marks[i].Pos, marks[i].isFinding = own, true
		return marks
	}
	if f.File == nil {
		return marks
	}
	turn := max(0, slices.IndexFunc(marks, func(m mark) bool { return sameLine(m.Pos, own) }))
	return slices.Insert(marks, turn, mark{check.Step{Step: finding.Step{Pos: own}, File: f.File}, true})
}

func sameLine(a, b finding.SourcePos) bool { return a.File == b.File && a.Line == b.Line }

// blank returns white space that a terminal shows as wide as text.
func blank(text string) string {
	var b strings.Builder
	for _, r := range text {
		switch {
		case r == '\t':
			b.WriteByte('\t')
		case unicode.In(r, unicode.Han, unicode.Hangul, unicode.Hiragana, unicode.Katakana):
			b.WriteString("  ")
		case !unicode.Is(unicode.Mn, r):
			b.WriteByte(' ')
		}
	}
	return b.String()
}
