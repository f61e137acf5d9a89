package refetch

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/analyzers/internal/kube"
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

// copiesInPlace reports whether stmt is item = item.DeepCopy(), which a fresh object has no need of.
func (c *closure) copiesInPlace(stmt ast.Stmt) bool {
	assign, ok := stmt.(*ast.AssignStmt)
	if !ok || len(assign.Lhs) != 1 || c.refreshed != nil && !c.repoints || c.viewOf(assign.Lhs[0]) != last(c.item.views) {
		return false
	}
	source, _ := c.sourceOf(assign.Rhs[0])
	return c.viewOf(source) == last(c.item.views)
}

// patches returns what makes code of the loop fit for the closure.
func (c *closure) patches(s *step, nodes ...ast.Node) []patch {
	patches := c.renamings(c.subject, nodes...)
	for _, node := range nodes {
		for _, exit := range c.exits(node) {
			patches = append(patches, replacing(exit, c.exit(exit, s)))
		}
		for n := range ast.Preorder(node) {
			if id, ok := n.(*ast.Ident); ok && c.isUnused(id) {
				patches = append(patches, replacing(id, "_"))
			}
		}
	}
	return patches
}

// isUnused reports whether id declares a variable that only code outside the retry reads.
func (c *closure) isUnused(id *ast.Ident) bool {
	v, ok := c.Info.Defs[id].(*types.Var)
	if !ok || v.Kind() != types.LocalVar {
		return false
	}
	if slices.ContainsFunc(c.code, func(n ast.Node) bool { return len(c.reads(v, n)) > 0 }) {
		return false
	}
	c.failed = c.failed || c.mentions(v, c.code...) // which would then assign the variable outside
	return true
}

// exit returns what the closure does in the place of a statement that leaves the loop's round.
func (c *closure) exit(stmt ast.Stmt, s *step) string {
	if c.continues(stmt) {
		return c.skip("nil")
	}
	// The listed item got past a repeated step, so without the fix this one would have ended in a conflict.
	if ret, ok := stmt.(*ast.ReturnStmt); ok && c.returnsError(ret) && (s.role == repeated || c.returnsLike(ret)) {
		err := last(ret.Results)
		return "return " + c.patched(err.Pos(), err.End(), c.renamings(c.subject, err))
	}
	c.failed = true
	return ""
}

// returnsError reports whether the last result of ret is an error that is not nil.
func (c *closure) returnsError(ret *ast.ReturnStmt) bool {
	if len(ret.Results) == 0 || !kube.IsError(c.Info.TypeOf(last(ret.Results))) {
		return false
	}
	if _, fn, _ := c.callee(last(ret.Results)); kube.MakesError(fn) {
		return true
	}
	check, ok := c.Enclosing(ret)[2].(*ast.IfStmt)
	return ok && within(ret, check.Body) && c.mentions(c.testedError(check.Cond), last(ret.Results))
}

// testedError returns err if cond is err != nil.
func (c *closure) testedError(cond ast.Expr) *types.Var {
	if test, ok := cond.(*ast.BinaryExpr); ok && test.Op == token.NEQ && kube.IsError(c.Info.TypeOf(test.X)) && c.Info.Types[test.Y].IsNil() {
		return c.local(test.X)
	}
	return nil
}

// addStatement adds a statement to the closure's outermost block, into which the blocks on the route are flattened.
func (c *closure) addStatement(stmt ast.Stmt, s *step) {
	patches := c.patches(s, stmt)
	declares := func(id *ast.Ident) (isNew bool) {
		v := c.local(id)
		if v == nil || c.isUnused(id) {
			return false
		}
		earlier := c.declared[id.Name]
		c.failed = c.failed || earlier != nil && !types.Identical(earlier, v.Type()) || c.item.viewNamed(v) != nil
		c.declared[id.Name] = v.Type()
		return earlier == nil
	}
	switch stmt := stmt.(type) {
	case *ast.AssignStmt:
		anyNew := stmt.Tok != token.DEFINE
		for _, target := range stmt.Lhs {
			anyNew = stmt.Tok == token.DEFINE && declares(target.(*ast.Ident)) || anyNew
		}
		if !anyNew {
			patches = append(patches, patch{stmt.TokPos, stmt.TokPos + 2, "="})
		}
	case *ast.DeclStmt:
		c.failed = c.failed || contains(stmt, func(spec ast.Spec) bool {
			value, ok := spec.(*ast.ValueSpec)
			return !ok || slices.ContainsFunc(value.Names, func(id *ast.Ident) bool { return c.local(id) != nil && !c.isUnused(id) && !declares(id) })
		})
	}
	c.printf("\n%s", c.patched(stmt.Pos(), stmt.End(), patches))
	if s.role == moved && slices.Index(c.steps, s) < c.cut {
		c.printf("%s", c.Between(stmt.End(), c.EndWithComment(stmt)))
	}
}

// addGuard adds the test of a guard without its logging and counting, which the listed item was there for.
func (c *closure) addGuard(s *step) {
	exit := last(s.guard.Body.List)
	var ending string
	switch err := c.testedError(s.guard.Cond); {
	case err != nil && s.role == repeated:
		ending = "return " + err.Name() // to drop it would hide a failure that the first run did not have
	case len(c.exits(s.guard.Body)) == 1 && len(c.exits(exit)) == 1:
		ending = c.exit(exit, s)
		if ret, ok := exit.(*ast.ReturnStmt); ok && s.role == repeated {
			c.failed = c.failed || slices.ContainsFunc(c.locals(ret), func(v *types.Var) bool { return declaredIn(v, s.stmt) || c.derived[v] }) || !c.isPure(ret)
		}
	case s.role == moved:
		c.addStatement(s.stmt, s)
		return
	default:
		c.failed = true
	}
	c.addTest(s, s.guard.Init, c.condition(s.guard.Cond, c.patches(s, s.guard.Cond)), ending)
}

func (c *closure) addFork(s *step) {
	f := s.fork
	ending, skips := "return nil", c.continues(last(f.instead))
	if skips {
		ending = c.skip("nil")
	}
	if s.role == moved && f.open.IsValid() {
		patches := c.patches(s, asNodes(f.instead)...)
		if instead := strings.TrimSpace(c.patched(f.open, f.close, patches)); c.leaves(f.instead) {
			ending = instead
		} else if instead != "" {
			ending = instead + "\n" + ending
		}
	}
	if f.implied && ending == "return nil" && !c.forkEndsOtherwise(s) {
		return
	}
	init := f.init
	if init != nil && slices.ContainsFunc(c.steps, func(later *step) bool {
		return later.role != stays && later != s && slices.ContainsFunc(c.locals(c.insideNodes(later)...), func(v *types.Var) bool { return declaredIn(v, f.init) })
	}) {
		c.addStatement(init, s)
		init = nil
	}
	c.addTest(s, init, c.missing(f, c.patches(s, c.nodes(s)...)), ending)
}

// forkEndsOtherwise reports whether the default case of a switch does more than miss the write.
func (c *closure) forkEndsOtherwise(s *step) bool {
	return slices.ContainsFunc(c.steps, func(own *step) bool {
		return own.stmt == s.stmt && own.fork.toWrite && len(own.fork.instead) > 0 && (s.role == moved || c.skipped != "")
	})
}

func (c *closure) addTest(s *step, init ast.Stmt, test condition, ending string) {
	if init == nil {
		c.endIf(test, ending)
		return
	}
	if assign, ok := init.(*ast.AssignStmt); ok && assign.Tok == token.DEFINE && all(assign.Lhs, func(target ast.Expr) bool {
		return isBlank(target) || c.isUnused(target.(*ast.Ident))
	}) && c.isPure(asNodes(assign.Rhs)...) {
		c.endIf(test, ending)
		return
	}
	c.printf("\nif %s; %s {\n%s\n}", c.patched(init.Pos(), init.End(), c.patches(s, init)), test.text, ending)
}

// addWrite adds the write, and hands its results to the loop.
func (c *closure) addWrite() {
	patches := c.renamings(c.subject, c.write)
	if source, deep := c.sourceOf(c.request.object); deep && c.viewOf(source) != nil && c.refreshed == nil {
		patches = append(patches, replacing(c.request.object, c.subject.address())) // a fresh object needs no copy
	}
	write := c.patched(c.write.Pos(), c.write.End(), patches)
	var onSuccess []string
	results := c.err
	if c.request.typed {
		result := "_"
		if c.outcome.result != nil || c.refreshed != nil {
			result = c.FreshName(c.start(), "result", "written")
		}
		if kept := c.outcome.result; kept != nil {
			onSuccess = append(onSuccess, kept.Name()+" = "+result)
			c.failed = c.failed || c.declared[kept.Name()] != nil
		} else if c.refreshed != nil {
			onSuccess = append(onSuccess, c.store(result))
		}
		results = result + ", " + c.err
	}
	if c.updated != "" {
		onSuccess = append(onSuccess, c.updated+" = true")
	}
	earlier := c.declared[c.err]
	c.failed = c.failed || earlier != nil && !kube.IsError(earlier)
	switch {
	case onSuccess == nil && results == c.err:
		c.printf("\nreturn %s", write)
	case onSuccess == nil:
		c.printf("\n%s = %s\nreturn %s", results, write, c.err)
	case results == c.err || results[0] == '_':
		c.printf("\nif %s := %s; %s != nil {\nreturn %[3]s\n}\n%s\nreturn nil", results, write, c.err, strings.Join(onSuccess, "\n"))
	default:
		c.printf("\n%s := %s\nif %s != nil {\nreturn %[3]s\n}\n%s\nreturn nil", results, write, c.err, strings.Join(onSuccess, "\n"))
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
