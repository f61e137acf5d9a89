package marker

import (
	"go/ast"
	"go/token"
	"slices"
	"strings"
)

// A Use is a marker that has the name of a Definition.
type Use struct {
	Marker
	Arguments []Argument
	Skipped   string // why controller-gen passes over it in silence, or ""
	InDoc     bool   // it is skipped for want of a blank line after its block of comments
	Err       error  // with which controller-gen stops, unless it is skipped
}

// An Argument is a name with its value.
type Argument struct {
	Name     string
	Pos, End token.Pos // of the value
	Items    []Item    // exactly one, unless the value is a list
	Braced   bool
}

// An Item is a value, or an element of a list.
type Item struct {
	Text     string    // without quotes
	Pos, End token.Pos // with them
	Uncut    string    // what is written, if controller-gen takes less
}

// Find returns the uses of a marker in a file, also those that controller-gen skips or rejects. It reads no test files, which is left to the caller.
func Find(file *ast.File, d *Definition) (uses []Use) {
	for _, m := range Read(file) {
		if use, ok := m.As(d); ok {
			use.Skipped, use.InDoc = whySkipped(file, m, d)
			uses = append(uses, use)
		}
	}
	return uses
}

func whySkipped(file *ast.File, m Marker, d *Definition) (reason string, inDoc bool) {
	switch decl := endingAfter(file.Decls, m.block); {
	case d.ofType && m.OfType != nil, !d.ofType && m.OfPackage:
		return "", false
	case d.ofType:
		return "it is neither in a type's doc comment nor in the block of comments above that", false
	case decl != nil && m.Pos < decl.Pos():
		return "it is part of a declaration's doc comment", true
	}
	return "it is inside a declaration", false
}

// Counts reports whether controller-gen acts on the marker.
func (u Use) Counts() bool { return u.Skipped == "" && u.Err == nil }

// Argument returns the argument of a name, or nil. Of several, the last counts.
func (u Use) Argument(name string) *Argument {
	for i := range slices.Backward(u.Arguments) {
		if u.Arguments[i].Name == name {
			return &u.Arguments[i]
		}
	}
	return nil
}

// Values returns the items of an argument. Among groups, core is given as "".
func (u Use) Values(name string) (values []string) {
	if argument := u.Argument(name); argument != nil {
		for _, item := range argument.Items {
			if name == "groups" && item.Text == "core" {
				item.Text = ""
			}
			values = append(values, item.Text)
		}
	}
	return values
}

// Value returns the value of an argument that is no list, or "".
func (u Use) Value(name string) string { return strings.Join(u.Values(name), ";") }

// Adding returns the insertion that appends bare items to a list.
func (a Argument) Adding(items ...string) (pos token.Pos, text string) {
	separator := ";"
	if pos = a.Pos; a.Braced {
		pos, separator = pos+1, ","
	}
	if text = strings.Join(items, separator); len(a.Items) == 0 {
		return pos, text
	}
	return a.Items[len(a.Items)-1].End, separator + text
}

// Spelling returns bare items as they are written in place of one item of a list.
func (a Argument) Spelling(items ...string) string {
	items = slices.Clone(items)
	for i, item := range items {
		if item == "" {
			items[i] = `""`
		}
	}
	if a.Braced {
		return strings.Join(items, ",")
	}
	return strings.Join(items, ";")
}
