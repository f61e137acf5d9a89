package marker

import (
	"errors"
	"fmt"
	"go/token"
	"strconv"
	"strings"
	"text/scanner"
)

// As parses a marker, wherever it stands, if it has the name of d.
func (m Marker) As(d *Definition) (use Use, ok bool) {
	// The name ends at the first equals sign, or else at the last colon before that.
	head, _, hasValue := strings.Cut(m.Text, "=")
	start, colon := min(len(head)+1, len(m.Text)), strings.LastIndexByte(head, ':')
	if head != d.name && (!hasValue || colon < 0 || head[:colon] != d.name) {
		return Use{}, false
	}
	if hasValue && len(d.arguments) > 0 && d.arguments[""] == 0 {
		start = colon + 1
	}
	r := &reader{source: m.Text[start:], base: m.textPos + token.Pos(start)}
	r.Init(strings.NewReader(r.source))
	r.Mode = scanner.ScanIdents | scanner.ScanStrings | scanner.ScanRawStrings | scanner.SkipComments
	r.Error = func(_ *scanner.Scanner, message string) { r.fail(message) }
	use = Use{Marker: m, Arguments: r.arguments(d)}
	if r.Scan() != scanner.EOF {
		r.fail(fmt.Sprintf("%q is left over", r.source[r.Offset:]))
	}
	for _, name := range d.required {
		if use.Argument(name) == nil {
			r.fail(name + " is missing")
		}
	}
	use.Err = r.err
	return use, true
}

// A reader takes arguments from the tokens of Go, as controller-gen does.
type reader struct {
	scanner.Scanner
	source string
	base   token.Pos
	err    error // the first
}

func (r *reader) fail(message string) {
	if r.err == nil {
		r.err = errors.New(message)
	}
}

func (r *reader) expect(want rune, what string) bool {
	if r.Scan() != want {
		r.fail(fmt.Sprintf("%q stands where %s should", r.TokenText(), what))
	}
	return r.err == nil
}

// peek returns the next character that is no space.
func (r *reader) peek() rune {
	for strings.ContainsRune(" \t\r", r.Peek()) {
		r.Next()
	}
	return r.Peek()
}

func (r *reader) here() token.Pos { return r.base + token.Pos(r.Pos().Offset) }

func (r *reader) arguments(d *Definition) (all []Argument) {
	if r.Peek() == scanner.EOF || len(d.arguments) == 0 {
		return nil
	}
	if kind := d.arguments[""]; kind != 0 {
		return []Argument{r.value("", kind)}
	}
	for r.expect(scanner.Ident, "the name of an argument") {
		name := r.TokenText()
		if !r.expect('=', "an equals sign after "+name) {
			break
		}
		if d.arguments[name] == 0 {
			r.fail("there is no argument " + name)
			break
		}
		all = append(all, r.value(name, d.arguments[name]))
		if r.Peek() == scanner.EOF || !r.expect(',', "a comma") {
			break
		}
	}
	return all
}

func (r *reader) value(name string, kind valueKind) Argument {
	r.peek()
	a := Argument{Name: name, Pos: r.here(), Braced: kind == list && r.Peek() == '{'}
	switch {
	case a.Braced:
		for r.Scan(); r.peek() != '}' && r.Peek() != scanner.EOF; {
			if a.Items = append(a.Items, r.item()); r.peek() != '}' && !r.expect(',', "a comma") {
				break
			}
		}
		r.expect('}', "a closing brace")
	case kind == list:
		for !r.atAny(",}") {
			if a.Items = append(a.Items, r.item()); !r.atAny(",}") && !r.expect(';', "a semicolon") {
				break
			}
		}
	case kind == text:
		a.Items = []Item{r.item()}
	default:
		a.Items = []Item{r.literal(kind)}
	}
	a.End = r.here()
	return a
}

func (r *reader) atAny(delimiters string) bool {
	return r.peek() == scanner.EOF || strings.ContainsRune(delimiters, r.Peek())
}

// item reads a string. A bare one takes its first token, even a delimiter, and all up to the next delimiter.
func (r *reader) item() Item {
	first := r.Scan()
	start, end := r.Offset, r.Pos().Offset
	quoted := first == scanner.String || first == scanner.RawString
	for !quoted && !r.atAny(",;}") {
		r.Scan()
		end = r.Pos().Offset
	}
	item := Item{Text: r.source[start:end], Pos: r.base + token.Pos(start), End: r.base + token.Pos(end)}
	if !quoted && r.Pos().Offset > end { // a space before the delimiter costs controller-gen the last token
		item.Text, item.Uncut, item.End = r.source[start:r.Offset], item.Text, r.here()
	}
	if quoted {
		var err error
		if item.Text, err = strconv.Unquote(item.Text); err != nil {
			r.fail("a string is malformed")
		}
	}
	return item
}

func (r *reader) literal(kind valueKind) Item {
	pos := r.here()
	r.Mode |= scanner.ScanInts | scanner.ScanFloats
	if r.Scan() == '-' && kind == integer {
		r.Scan()
	}
	r.Mode &^= scanner.ScanInts | scanner.ScanFloats
	item := Item{Text: r.source[pos-r.base : r.Pos().Offset], Pos: pos, End: r.here()}
	if _, err := strconv.Atoi(item.Text); kind == integer && err != nil {
		r.fail(fmt.Sprintf("%q is no integer", item.Text))
	} else if kind == boolean && item.Text != "true" && item.Text != "false" {
		r.fail(fmt.Sprintf("%q is neither true nor false", item.Text))
	}
	return item
}
