package refetch

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A closure is the function that the retry runs, as it is being written.
type closure struct {
	*rewrite
	fresh   *view  // what the Get fills
	subject *view  // what the steps work on
	err     string // names the error of the Get and of the write
	// skipped and updated name the flags that tell the loop how the retry ended, if it needs them.
	skipped, updated string

	code []ast.Node // what it takes from the loop

	text     strings.Builder
	pending  []condition // tests that end the attempt with the same statements, and can share an if
	ending   string
	declared map[string]types.Type // in the closure's outermost block
	failed   bool
}

// maxJoined is how long a line of joined tests may get.
const maxJoined = 100

func newClosure(r *rewrite) *closure {
	c := &closure{rewrite: r, err: "err", declared: map[string]types.Type{}}
	c.fresh = &view{text: r.FreshName(r.start(), "latest", "fresh"), pointer: true}
	for _, s := range r.steps {
		if s.role != stays && r.item.definedBy(s) == nil {
			c.code = append(c.code, r.insideNodes(s)...)
		}
	}
	if c.captures(func(id *ast.Ident) bool { return id.Name == c.err && !r.derived[r.local(id)] }) {
		c.err = r.FreshName(r.start(), "apiErr")
	}
	return c
}

func (c *closure) printf(format string, args ...any) {
	c.flush()
	fmt.Fprintf(&c.text, format, args...)
}

// endIf adds a test that ends the attempt.
func (c *closure) endIf(test condition, ending string) {
	if ending != c.ending || len(joined(token.LOR, append(c.pending, test)...).text) > maxJoined || test.precedence == token.LAND.Precedence() {
		c.flush()
	}
	c.pending, c.ending = append(c.pending, test), ending
	if test.precedence == token.LAND.Precedence() {
		c.flush()
	}
}

func (c *closure) flush() {
	if len(c.pending) > 0 {
		fmt.Fprintf(&c.text, "\nif %s {\n%s\n}", joined(token.LOR, c.pending...).text, c.ending)
		c.pending = nil
	}
}

// skip returns the statements that end the attempt and the loop's round.
func (c *closure) skip(err string) string {
	if c.skipped != "" {
		return c.skipped + " = true\nreturn " + err
	}
	return "return " + err
}

// source returns the retry, with its closure.
func (c *closure) source() (string, bool) {
	if !c.addGet() {
		return "", false
	}
	c.endIf(comparison(c.field(c.fresh, "UID")+" != "+c.field(c.listed, "UID")), c.skip("nil"))
	if !c.addSelectors() {
		return "", false
	}
	if c.readsCache() {
		c.printf("\n%s = %[1]s.DeepCopy()", c.fresh.text)
		c.failed = c.failed || kube.Method(types.NewPointer(c.item.object), "DeepCopy") == nil
	}
	if c.subject = c.fresh; c.refreshed != nil {
		c.subject = c.refreshed
		c.printf("\n%s", c.store(c.fresh.text))
	}
	for i, s := range c.steps {
		if s.role == moved && s.from.IsValid() {
			c.addComments(s, i <= c.cut)
		}
		switch {
		case s == c.writeStep():
			c.addWrite()
		case s.role == stays, c.item.definedBy(s) != nil, c.copiesInPlace(s.stmt):
		case s.fork != nil:
			c.addFork(s)
		case s.guard != nil && (s.role == repeated || len(s.guard.Body.List) == 1 && !c.HasComments(s.stmt.Pos(), s.stmt.End())):
			c.addGuard(s)
		default:
			c.addStatement(s.stmt, s)
		}
	}
	retry := c.Import(c.start(), kube.RetryPath, "retry", "clientretry")
	return fmt.Sprintf("%[1]sRetryOnConflict(%[1]sDefaultBackoff, func() error {%s\n})", retry, c.text.String()), !c.failed && c.namesAreVisible()
}

// store returns the statement that puts the object that a variable points to in the refreshed view.
func (c *closure) store(variable string) string {
	if c.repoints {
		return c.refreshed.text + " = " + variable
	}
	return c.refreshed.value() + " = *" + variable
}

func (c *closure) field(v *view, name string) string {
	if kube.IsUnstructured(c.item.object) {
		return v.text + ".Get" + name + "()"
	}
	return v.text + "." + name
}

// addComments adds the comments and blank lines before a moved step.
func (c *closure) addComments(s *step, first bool) {
	from := s.from
	if first {
		if s == c.writeStep() {
			return // that comment stays above the retry
		}
		from = c.StartWithComments(s.stmt)
	}
	gap := c.Between(from, s.stmt.Pos())
	if first {
		gap = "\n" + gap
	}
	if i := strings.LastIndexByte(gap, '\n'); i > 0 {
		c.printf("%s", gap[:i])
	}
}

// namesAreVisible reports whether each name that the closure takes from outside means the same where the retry stands.
func (c *closure) namesAreVisible() bool {
	root, _, _ := strings.Cut(c.listed.text, ".")
	return !c.captures(c.isHidden) && c.declared[root] == nil && c.listedIsVisible(c.start())
}

func (c *closure) isHidden(id *ast.Ident) bool {
	return c.Lookup(id.Name, c.start()) != c.Info.Uses[id]
}

// captures reports whether the closure takes a name from outside for which match is true.
func (c *closure) captures(match func(*ast.Ident) bool) bool {
	return slices.ContainsFunc(c.code, func(node ast.Node) bool {
		return contains(node, func(id *ast.Ident) bool { return c.isCaptured(id) && match(id) })
	})
}

// isCaptured reports whether id refers to something that is declared outside the closure, other than the item.
func (c *closure) isCaptured(id *ast.Ident) bool {
	obj := c.Info.Uses[id]
	if _, isLabel := obj.(*types.Label); isLabel || obj == nil || obj.Parent() == nil || c.viewOf(id) != nil {
		return false
	}
	if selector, ok := c.Enclosing(id)[1].(*ast.SelectorExpr); ok && selector.Sel == id {
		return false
	}
	return !slices.ContainsFunc(c.code, func(node ast.Node) bool { return declaredIn(obj, node) })
}
