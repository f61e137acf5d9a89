package grammar

import (
	"regexp"
	"slices"
	"strings"
)

// A draft is a program that still has its marks.
type draft struct {
	kind  string
	lines []string
}

func newDraft(core string) *draft {
	d := &draft{kind: "Widget"}
	for _, line := range splitLines(strings.TrimSpace(core)) {
		if kind, ok := strings.CutPrefix(line, "@kind "); ok {
			d.kind = kind
		} else {
			d.lines = append(d.lines, line)
		}
	}
	return d
}

func splitLines(text string) []string {
	lines := strings.Split(text, "\n")
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	return lines
}

func (d *draft) insert(before int, text string) {
	d.lines = slices.Insert(d.lines, before, splitLines(text)...)
}

// A version is named by the mark of the lines that only it has.
type version string

const (
	original version = "-"
	intended version = "+"
)

// unmark splits a line into its version, which is empty for both, and its code.
func unmark(line string) (only version, code string) {
	for _, v := range []version{original, intended} {
		if code, ok := strings.CutPrefix(line, string(v)); ok {
			return v, strings.TrimSpace(code)
		}
	}
	return "", line
}

var alternatives = regexp.MustCompile(`«(.*?)→(.*?)»`)

func (d *draft) version(v version, number string) string {
	var text strings.Builder
	for _, line := range d.lines {
		if only, code := unmark(line); (only == "" || only == v) && !strings.HasPrefix(code, "@") {
			text.WriteString(code + "\n")
		}
	}
	choice := map[version]string{original: "$1", intended: "$2"}[v]
	return strings.ReplaceAll(alternatives.ReplaceAllString(text.String(), choice), "_N", number)
}

// A block is what a pair of braces on different lines encloses.
type block struct {
	parent         *block
	isFunc, isLoop bool
	exit           string
}

// within reports whether b is outer or nested in it.
func (b *block) within(outer *block) bool {
	return b != nil && (b == outer || b.parent.within(outer))
}

// function returns the body of the innermost function.
func (b *block) function() *block {
	if b == nil || b.isFunc {
		return b
	}
	return b.parent.function()
}

// loop returns the body of the innermost loop in the same function.
func (b *block) loop() *block {
	switch {
	case b == nil || b.isFunc:
		return nil
	case b.isLoop:
		return b
	}
	return b.parent.loop()
}

var opensFunc = regexp.MustCompile(`\bfunc ?\(|^func `)

// blocks returns the block of each line.
func (d *draft) blocks() []*block {
	blocks := make([]*block, len(d.lines))
	current := &block{}
	for i, line := range d.lines {
		_, code := unmark(line)
		if strings.HasPrefix(code, "}") {
			current = current.parent
		}
		blocks[i] = current
		if exit, ok := strings.CutPrefix(code, "@exit "); ok {
			current.exit = exit
		}
		if strings.HasSuffix(code, "{") {
			current = &block{parent: current, isFunc: opensFunc.MatchString(code), isLoop: strings.HasPrefix(code, "for "), exit: current.exit}
		}
	}
	return blocks
}

// A gap is a place for added statements.
type gap struct {
	line               int
	block              *block
	object             string
	mayChange, isAfter bool
}

func isGap(line string) bool {
	mark, _, _ := strings.Cut(line, " ")
	return mark == "@gap" || mark == "@look" || mark == "@after"
}

func (d *draft) gaps() []gap {
	var gaps []gap
	for i, b := range d.blocks() {
		if isGap(d.lines[i]) {
			mark, object, _ := strings.Cut(d.lines[i], " ")
			gaps = append(gaps, gap{line: i, block: b, object: object, mayChange: mark == "@gap", isAfter: mark == "@after"})
		}
	}
	return gaps
}

// The lines between these marks run with something held. Both are followed by the statement that releases it.
const (
	holdMark = "@hold "
	freeMark = "@free "
)

// releaseBeforeExits keeps the original from leaking, which would excuse a fix that does.
func (d *draft) releaseBeforeExits() {
	type hold struct {
		release string
		block   *block
	}
	var holds []hold
	var lines []string
	for i, b := range d.blocks() {
		only, code := unmark(d.lines[i])
		if release, ok := strings.CutPrefix(code, holdMark); ok {
			holds = append(holds, hold{release, b})
		}
		holds = slices.DeleteFunc(holds, func(h hold) bool { return code == freeMark+h.release })
		keyword, _, _ := strings.Cut(code, " ")
		for _, h := range slices.Backward(holds) {
			if b.function() == h.block.function() && (keyword == "return" || (keyword == "continue" || keyword == "break") && b.loop() == h.block.loop()) {
				lines = append(lines, string(only)+h.release)
			}
		}
		lines = append(lines, d.lines[i])
	}
	d.lines = lines
}
