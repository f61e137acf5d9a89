package output

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"github.com/ctrlvet/ctrlvet/cmd/ctrlvet/internal/paths"
)

func text(w io.Writer, r *Report) error { return paintedText(w, r, painterFor(w)) }

func paintedText(w io.Writer, r *Report, p painter) error {
	out := bufio.NewWriter(w)
	for _, f := range r.Findings {
		place := f.Start
		place.Filename = paths.Relative(r.Dir, place.Filename)
		fmt.Fprintf(out, "%s %s %s\n",
			p.paint(bold, printable(place.String())+":"), printable(bareMessage(f)), p.paint(yellow, "("+f.Rule+")"))
		if f.File == nil {
			continue
		}
		before, after := lineAround(f.File.Content, f.Start.Offset)
		before = strings.TrimLeft(before, " \t")
		number := strconv.Itoa(f.Start.Line)
		fmt.Fprintf(out, "  %s %s\n", p.paint(faint, number+" |"), printable(before+after))
		fmt.Fprintf(out, "  %s %s%s\n", p.paint(faint, blank(number)+" |"), blank(before), p.paint(red, "^"))
	}
	return out.Flush()
}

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
