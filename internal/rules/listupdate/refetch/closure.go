package refetch

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/engine/effect"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A closure is the function that the retry runs, as it is being written.
type closure struct {
	*loop
	at       token.Pos // where the retry goes
	code     []ast.Node
	repeated effect.Set
	fresh    *name
	err      string // names the error of the Get and of the write
	updated  string // names the flag that tells the loop of a write, if it needs one

	declaresErr bool
	text        strings.Builder
	pending     []string      // conditions that end the attempt, and can share an if
	filled      []effect.Path // the maps of the fresh object that the tests so far show to have an entry
}

// maxJoined is how long a line of joined tests may get.
const maxJoined = 100

func newClosure(l *loop, repeated effect.Set) *closure {
	c := &closure{loop: l, at: l.steps[l.cut].stmt.Pos(), repeated: repeated, err: "err"}
	c.fresh = &name{text: l.FreshName(c.at, "latest", "fresh"), pointer: true}
	for _, s := range l.steps {
		if s.inside {
			c.code = append(c.code, l.insideCode(s)...)
		}
	}
	if slices.ContainsFunc(c.code, func(n ast.Node) bool {
		return slices.ContainsFunc(edit.Find[*ast.Ident](n), func(id *ast.Ident) bool { return id.Name == c.err })
	}) {
		c.err = l.FreshName(c.at, "apiErr")
	}
	if l.written() != nil {
		c.updated = l.FreshName(c.at, "updated", "written")
	}
	return c
}

func (c *closure) printf(format string, args ...any) {
	if len(c.pending) > 0 {
		fmt.Fprintf(&c.text, "\nif %s {\nreturn nil\n}", strings.Join(c.pending, " || "))
		c.pending = nil
	}
	fmt.Fprintf(&c.text, format, args...)
}

// skipIf adds a test that ends the attempt with nothing written. One with && stands alone, to be easy to read.
func (c *closure) skipIf(format string, args ...any) {
	test := fmt.Sprintf(format, args...)
	if joined := strings.Join(append(c.pending, test), " || "); len(joined) > maxJoined || strings.Contains(joined, "&&") {
		c.printf("")
	}
	c.pending = append(c.pending, test)
}

// source returns the retry, with its closure.
func (c *closure) source() (string, error) {
	if err := cmp.Or(c.checkScopes(), c.addGet()); err != nil {
		return "", err
	}
	c.skipIf("%s != %s", c.field(c.fresh, "UID"), c.field(c.item.source, "UID"))
	if err := c.addSelector(); err != nil {
		return "", err
	}
	for i, s := range c.steps {
		if i == c.cut && c.readsCache() && (c.item.copied == nil || c.repeated.Writing(c.item.source.object.Plus(effect.Deep)) != nil) {
			c.printf("\n%s = %[1]s.DeepCopy()", c.fresh.text)
		}
		if !s.outside && (s != c.writeStep() || i > c.cut) {
			c.addComments(i)
		}
		if s.inside && s != c.writeStep() {
			c.addMaps(s)
			c.addStep(s, i >= c.cut)
		}
	}
	c.addWrite()
	retry := c.Import(c.at, kube.RetryPath, "retry", "clientretry")
	return fmt.Sprintf("%[1]sRetryOnConflict(%[1]sDefaultBackoff, func() error {%s\n})", retry, c.text.String()), nil
}

// checkScopes requires that each name means the same in the closure, where the blocks of the route become one.
func (c *closure) checkScopes() error {
	meanings := map[string]types.Object{}
	if v := c.item.source.object.Var; v != nil {
		meanings[v.Name()] = v
	}
	for _, v := range c.locals {
		if c.isOwned(effect.Location{Var: v}) {
			if meanings[v.Name()] != nil {
				return fmt.Errorf("the loop has two variables called %s", v.Name())
			}
			meanings[v.Name()] = v
		}
	}
	for _, node := range c.code {
		for _, id := range c.FreeNames(node) {
			obj := c.Info.Uses[id]
			isOfGuard := slices.ContainsFunc(c.steps, func(s *step) bool { return s.guard != nil && edit.DeclaredIn(obj, s.guard) })
			if c.nameOf(id) == nil && !isOfGuard && cmp.Or(meanings[id.Name], c.Lookup(id.Name, c.at)) != obj {
				return c.Refuse(id, "would mean something else in the retry")
			}
		}
	}
	if c.Lookup(c.item.source.object.Var.Name(), c.at) != c.item.source.object.Var {
		return fmt.Errorf("another variable hides %s", c.item.source.text)
	}
	return nil
}

// addComments adds the comments and the blank line before a step that moves into the retry.
func (c *closure) addComments(i int) {
	s := c.steps[i]
	from := c.StartWithComments(s.stmt)
	if i > c.cut && c.steps[i-1].opens != nil {
		from = s.block.Lbrace
	} else if i > c.cut {
		if from = c.EndWithComment(c.steps[i-1].stmt); strings.Count(c.Between(from, c.StartWithComments(s.stmt)), "\n") > 1 {
			c.printf("\n")
		}
	}
	for _, comment := range c.Comments(from, s.stmt.Pos()) {
		c.printf("\n%s", comment.Text)
	}
}

// addMaps makes the maps that a step is the first to put entries into.
func (c *closure) addMaps(s *step) {
	name, object := c.fresh.text, c.item.source.object
	if c.item.copied != nil && !edit.DeclaredIn(c.item.copied, s.stmt) && c.item.copied.Pos() < s.stmt.Pos() {
		name, object = c.item.copied.Name(), effect.ObjectIn(c.item.copied)
	}
	inserted := c.effects(s).FilledMaps(object)
	for _, field := range c.repeated.FilledMaps(object) {
		if slices.Contains(inserted, field) && !slices.Contains(c.filled, field) {
			c.filled = append(c.filled, field)
			if text := c.MakeMap(name, c.item.kind, field, c.at); text != "" {
				c.printf("\n%s", text)
			}
		}
	}
}

// spell returns code of the loop as the closure has it.
func (c *closure) spell(from, to token.Pos, nodes ...ast.Node) string {
	splices := c.renamings(c.fresh, nodes...)
	for _, exit := range c.Exits(nodes...) {
		splices = append(splices, edit.Replacing(exit, "return nil"))
	}
	if c.sharedCopy != nil {
		splices = append(splices, edit.Splice{From: c.sharedCopy.TokPos, To: c.sharedCopy.TokPos + 1})
	}
	for _, id := range c.unusedIn(c.code) {
		splices = append(splices, edit.Replacing(id, "_"))
	}
	return c.Spliced(from, to, splices...)
}

func (c *closure) spellNode(node ast.Node) string { return c.spell(node.Pos(), node.End(), node) }

func (c *closure) addStep(s *step, isMoved bool) {
	switch test := cmp.Or(s.guard, s.opens); {
	case test == nil, s.guard != nil && isMoved && (len(s.otherwise()) > 1 || test.Init != nil || c.Comments(test.Pos(), c.EndWithComment(test)) != nil):
		end := s.stmt.End()
		if !s.outside {
			end = c.EndWithComment(s.stmt)
		}
		c.printf("\n%s", c.spell(s.stmt.Pos(), end, s.stmt))
	case s.guard != nil && test.Init != nil:
		c.printf("\nif %s; %s {\nreturn nil\n}", c.spellNode(test.Init), c.spellNode(test.Cond))
	case s.guard != nil:
		c.skipIf("%s", c.spellNode(test.Cond))
		c.notePassed(test.Cond, false)
	default:
		if test.Init != nil {
			c.printf("\n%s", c.spellNode(test.Init))
		}
		if isMoved && test.Else != nil {
			c.printf("\nif %s {%s\nreturn nil\n}", c.negation(test.Cond), c.spellElse(test.Else))
		} else {
			c.skipIf("%s", c.negation(test.Cond))
		}
		c.notePassed(test.Cond, true)
	}
}

func (c *closure) spellElse(branch ast.Stmt) string {
	if block, ok := branch.(*ast.BlockStmt); ok {
		return strings.TrimRight(c.spell(block.Lbrace+1, block.Rbrace, block), " \t\n")
	}
	return "\n" + c.spellNode(branch)
}

// addWrite adds the write, and hands its outcome to the loop.
func (c *closure) addWrite() {
	var after []string
	if c.storesBack && slices.ContainsFunc(c.steps, c.copiesInPlace) {
		after = append(after, c.item.source.text+" = "+c.fresh.text)
	} else if c.storesBack {
		after = append(after, c.item.source.value()+" = "+c.fresh.value())
	}
	if c.updated != "" {
		after = append(after, c.updated+" = "+c.err+" == nil")
	}
	switch write := c.spellNode(c.write); {
	case c.isTyped():
		c.printf("\n_, %s = %s", c.err, write)
	case after == nil:
		c.printf("\nreturn %s", write)
		return
	case c.declaresErr:
		c.printf("\n%s = %s", c.err, write)
	default:
		c.printf("\n%s := %s", c.err, write)
	}
	c.printf("\n%s", strings.Join(append(after, "return "+c.err), "\n"))
}
