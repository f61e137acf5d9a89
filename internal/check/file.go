package check

import (
	"sort"
	"strings"
	"sync"
)

// A File is a source file as it was when it was checked.
type File struct {
	Name        string
	Content     []byte            `cbor:"-"` // the cache has it under a key that stands for the content
	ImportNames map[string]string // the names of the packages that it imports, by path

	index      sync.Once
	lineStarts []int
}

// Position returns the line and the byte column of an offset.
func (f *File) Position(offset int) (line, column int) {
	starts := f.lines()
	line = sort.SearchInts(starts, offset+1)
	return line, offset - starts[line-1] + 1
}

// SplitLine returns the text of a line before and from a byte column, without byte
// order mark or line ending. It fails if f is nil or has no such line.
func (f *File) SplitLine(line, column int) (before, after string, ok bool) {
	if f == nil || line < 1 || line > len(f.lines()) {
		return "", "", false
	}
	starts, end := f.lines(), len(f.Content)
	if line < len(starts) {
		end = starts[line] - 1
	}
	text := strings.TrimSuffix(string(f.Content[starts[line-1]:end]), "\r")
	if rest, marked := strings.CutPrefix(text, byteOrderMark); marked {
		text, column = rest, column-len(byteOrderMark)
	}
	split := min(max(column-1, 0), len(text)) // a line directive can name any column, or none
	return text[:split], text[split:], true
}

const byteOrderMark = "\uFEFF"

func (f *File) lines() []int {
	f.index.Do(func() {
		f.lineStarts = []int{0}
		for i, b := range f.Content {
			if b == '\n' {
				f.lineStarts = append(f.lineStarts, i+1)
			}
		}
	})
	return f.lineStarts
}
