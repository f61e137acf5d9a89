// Package patch applies the edits of suggested fixes to the bytes of a file.
package patch

import (
	"bytes"
	"cmp"
	"fmt"
	"go/format"
	"slices"
	"strings"
)

// An Edit replaces the bytes from Start up to End.
type Edit struct {
	Start, End int
	New        string
}

// Apply returns src after the edits, whose new text ends its lines with "\n"
// and gets the line endings of src. Identical edits count once. Insertions at
// one offset keep their order, and come before a replacement that starts there.
// It fails if two edits overlap.
func Apply(src []byte, edits []Edit) ([]byte, error) {
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b Edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	crlf := usesCRLF(src)
	var out []byte
	done := 0
	seen := map[Edit]bool{}
	for _, e := range edits {
		switch {
		case seen[e]:
			continue
		case e.Start < 0 || e.End < e.Start || e.End > len(src):
			return nil, fmt.Errorf("edit of bytes %d to %d lies outside the file", e.Start, e.End)
		case e.Start < done:
			return nil, fmt.Errorf("edits overlap at byte %d", e.Start)
		}
		seen[e] = true
		out = append(out, src[done:e.Start]...)
		out = append(out, e.New...)
		done = e.End
	}
	out = append(out, src[done:]...)
	if crlf {
		out = toCRLF(out)
	}
	return out, nil
}

// Source is like [Apply] for a Go file, and tidies the result: it drops the
// imports that the edits left unused, and formats the file if src was formatted.
// importNames gives the names of imported packages by path; an import whose
// name it lacks is kept. Source fails if the result does not parse.
func Source(src []byte, edits []Edit, importNames map[string]string) ([]byte, error) {
	out, err := Apply(src, edits)
	if err != nil {
		return nil, err
	}
	if out, err = dropUnusedImports(out, importNames); err != nil {
		return nil, err
	}
	if formatted, err := gofmt(src); err != nil || !bytes.Equal(formatted, src) {
		return out, nil
	}
	return gofmt(out)
}

const byteOrderMark = "\uFEFF"

// gofmt formats src, but keeps its byte order mark and line endings.
func gofmt(src []byte) ([]byte, error) {
	out, err := format.Source(src)
	if err != nil {
		return nil, err
	}
	if usesCRLF(src) {
		out = toCRLF(out)
	}
	if bytes.HasPrefix(src, []byte(byteOrderMark)) {
		out = append([]byte(byteOrderMark), out...)
	}
	return out, nil
}

// usesCRLF reports whether every line of src ends in CRLF. A file with mixed
// endings keeps them, and its new lines end in LF.
func usesCRLF(src []byte) bool {
	n := bytes.Count(src, []byte("\r\n"))
	return n > 0 && n == bytes.Count(src, []byte("\n"))
}

// toCRLF also mends an ending that an edit has split.
func toCRLF(text []byte) []byte {
	lines := strings.Split(string(text), "\n")
	for i := range lines[:len(lines)-1] {
		lines[i] = strings.TrimRight(lines[i], "\r")
	}
	return []byte(strings.Join(lines, "\r\n"))
}
