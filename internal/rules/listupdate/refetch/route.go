package refetch

import (
	"go/ast"
	"go/token"
	"slices"
)

// A route is the way from the top of the loop's body to the write.
type route struct {
	loop   ast.Stmt
	body   *ast.BlockStmt
	levels []level // from the loop's body inwards
	steps  []*step // the last one is the write
}

// A level is a block or a case that holds the write.
type level struct {
	list        []ast.Stmt
	at          int       // the statement that holds the write
	open, close token.Pos // just inside its braces
}

func (l level) holder() ast.Stmt { return l.list[l.at] }
func (l level) tail() []ast.Stmt { return l.list[l.at+1:] }

// A step is a statement on the route, or a fork in it.
type step struct {
	stmt  ast.Stmt // for a fork, the if or switch statement that it is part of
	level int
	from  token.Pos // the end of the code before it, if it is the first step of stmt
	fork  *fork
	// guard is set for a statement `if ... { ...; continue }` and its kin, whose body never leads to the write.
	guard *ast.IfStmt
	role  role
	// derived is set if it reads what may differ between the listed item and a fresh one.
	derived bool
}

// A fork is a test, in a statement that holds the write, by which control can miss the write.
type fork struct {
	init    ast.Stmt
	tag     ast.Expr   // of a switch
	cases   []ast.Expr // or the one condition of an if statement
	toWrite bool       // a match leads to the write, not away from it
	// implied is set for a case that the test of the write's own case rules out too.
	implied bool
	// instead is what runs when the write is missed here, with its source from open to close.
	instead     []ast.Stmt
	open, close token.Pos
	// later holds the further cases that decide what runs instead.
	later []ast.Stmt
}

func (f *fork) tangled() bool { return len(f.later) > 0 }

// findRoute finds the innermost loop around the write and the steps from there.
func (r *rewrite) findRoute() bool {
	holder, _ := r.Statement(r.write)
	path := r.Enclosing(r.write)
	for i := slices.Index(path, ast.Node(holder)) + 1; holder != nil && r.loop == nil && i < len(path); i++ {
		switch node := path[i].(type) {
		case *ast.BlockStmt:
			if _, holdsCases := path[i-1].(*ast.CaseClause); !holdsCases {
				r.addLevel(node.List, path[i-1], node.Lbrace+1, node.Rbrace)
			}
		case *ast.CaseClause:
			r.addLevel(node.Body, path[i-1], node.Colon+1, r.EndWithComment(node))
		case *ast.RangeStmt:
			r.loop, r.body = node, node.Body
		case *ast.ForStmt:
			r.loop, r.body = node, node.Body
		case *ast.IfStmt, *ast.SwitchStmt:
		default:
			return false
		}
	}
	if r.loop == nil || !within(r.write, r.body) || r.body.End()-r.body.Pos() > maxLoop || r.jumps() {
		return false
	}
	for depth, l := range r.levels {
		from := l.open
		for _, stmt := range l.list[:l.at] {
			r.steps = append(r.steps, &step{stmt: stmt, level: depth, from: from, guard: r.asGuard(stmt)})
			from = stmt.End()
		}
		forks := []*fork{nil}
		if depth < len(r.levels)-1 {
			if forks = r.forksOf(l.holder()); forks == nil {
				return false
			}
		}
		for _, f := range forks {
			r.steps = append(r.steps, &step{stmt: l.holder(), level: depth, from: from, fork: f})
			from = token.NoPos
		}
	}
	return true
}

func (r *rewrite) addLevel(list []ast.Stmt, holder ast.Node, open, close token.Pos) {
	at := slices.IndexFunc(list, func(s ast.Stmt) bool { return s == holder })
	r.levels = slices.Insert(r.levels, 0, level{list, at, open, close})
}

// jumps reports whether the loop's body has control flow that its nesting does not show.
func (r *rewrite) jumps() bool {
	return contains(r.body, func(b *ast.BranchStmt) bool { return b.Tok == token.GOTO || b.Tok == token.FALLTHROUGH })
}

func (r *rewrite) asGuard(stmt ast.Stmt) *ast.IfStmt {
	if guard, ok := stmt.(*ast.IfStmt); ok && guard.Else == nil && r.leaves(guard.Body.List) {
		return guard
	}
	return nil
}

func (r *rewrite) forksOf(stmt ast.Stmt) []*fork {
	switch stmt := stmt.(type) {
	case *ast.IfStmt:
		return r.forksOfIf(stmt)
	case *ast.SwitchStmt:
		return r.forksOfSwitch(stmt)
	}
	return nil
}

func (r *rewrite) forksOfIf(stmt *ast.IfStmt) []*fork {
	f := &fork{init: stmt.Init, cases: []ast.Expr{stmt.Cond}, toWrite: within(r.write, stmt.Body)}
	var other ast.Stmt = stmt.Body
	if f.toWrite {
		other = stmt.Else
	}
	switch other := other.(type) {
	case *ast.BlockStmt:
		f.instead, f.open, f.close = other.List, other.Lbrace+1, other.Rbrace
	case *ast.IfStmt:
		f.instead, f.open, f.close = []ast.Stmt{other}, other.Pos(), other.End()
	}
	next, isChain := stmt.Else.(*ast.IfStmt)
	switch {
	case !f.toWrite && (stmt.Else == nil || !within(r.write, stmt.Else)):
		return nil // the write is in the header of an else-if
	case f.toWrite || !isChain:
		return []*fork{f}
	}
	if rest := r.forksOfIf(next); rest != nil {
		return append([]*fork{f}, rest...)
	}
	return nil
}

func (r *rewrite) forksOfSwitch(stmt *ast.SwitchStmt) []*fork {
	var own *fork
	var others []*fork
	var fallback *fork
	var later []ast.Stmt
	ownAt, constant := 0, stmt.Tag != nil
	for _, clause := range stmt.Body.List {
		clause := clause.(*ast.CaseClause)
		f := &fork{tag: stmt.Tag, cases: clause.List, instead: clause.Body, open: clause.Colon + 1, close: r.EndWithComment(clause)}
		constant = constant && !slices.ContainsFunc(clause.List, func(e ast.Expr) bool { return r.Info.Types[e].Value == nil })
		switch {
		case within(r.write, clause):
			own, ownAt = &fork{tag: stmt.Tag, cases: clause.List, toWrite: true}, len(others)
		case clause.List == nil:
			fallback = f
		default:
			others = append(others, f)
			if own != nil {
				later = append(later, clause)
			}
		}
	}
	forks := others
	if own.cases != nil {
		if fallback != nil {
			own.instead, own.open, own.close = fallback.instead, fallback.open, fallback.close
		}
		for _, f := range others {
			f.implied = constant
		}
		if !constant && later != nil { // the order of the cases matters
			forks, own.later = others[:ownAt:ownAt], later
		}
		forks = append(forks, own)
	}
	if len(forks) == 0 || stmt.Init != nil {
		return nil
	}
	return forks
}

// nodes returns the code of a step that runs on the way to the write.
func (r *rewrite) nodes(s *step) []ast.Node {
	var nodes []ast.Node
	switch {
	case s.fork != nil:
		nodes = append([]ast.Node{s.fork.init, s.fork.tag}, asNodes(s.fork.cases)...)
	case s.guard != nil:
		nodes = []ast.Node{s.guard.Init, s.guard.Cond}
	case s == r.writeStep():
		nodes = append([]ast.Node{r.write.Fun}, asNodes(r.write.Args)...)
	default:
		nodes = []ast.Node{s.stmt}
	}
	return slices.DeleteFunc(nodes, func(n ast.Node) bool { return n == nil })
}

// allNodes returns the code of a step, with that which leads away from the write.
func (r *rewrite) allNodes(s *step) []ast.Node {
	switch {
	case s.fork != nil:
		return append(r.nodes(s), asNodes(s.fork.instead)...)
	case s.guard != nil:
		return []ast.Node{s.stmt}
	}
	return r.nodes(s)
}

func (r *route) writeStep() *step { return r.steps[len(r.steps)-1] }
func (r *route) innermost() level { return r.levels[len(r.levels)-1] }

// exits returns the statements under node that end the loop's round, or that a closure would change the meaning of.
func (r *rewrite) exits(node ast.Node) []ast.Stmt {
	var exits []ast.Stmt
	ast.Inspect(node, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			return false
		case *ast.ReturnStmt, *ast.DeferStmt:
			exits = append(exits, n.(ast.Stmt))
		case *ast.BranchStmt:
			if target := r.target(n); target == nil || !within(target, node) {
				exits = append(exits, n)
			}
		}
		return true
	})
	return exits
}

// target returns the statement that a break or continue refers to.
func (r *rewrite) target(branch *ast.BranchStmt) ast.Node {
	for _, node := range r.Enclosing(branch) {
		switch node := node.(type) {
		case *ast.LabeledStmt:
			if branch.Label != nil && node.Label.Name == branch.Label.Name {
				return node.Stmt
			}
		case *ast.ForStmt, *ast.RangeStmt:
			if branch.Label == nil {
				return node
			}
		case *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
			if branch.Label == nil && branch.Tok == token.BREAK {
				return node
			}
		}
	}
	return nil
}

// continues reports whether stmt goes on to the next item.
func (r *rewrite) continues(stmt ast.Stmt) bool {
	branch, ok := stmt.(*ast.BranchStmt)
	return ok && branch.Tok == token.CONTINUE && r.target(branch) == r.loop
}
