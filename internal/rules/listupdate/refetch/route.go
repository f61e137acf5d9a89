package refetch

import (
	"errors"
	"fmt"
	"go/ast"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/edit"
)

// maxBody bounds the bytes of a loop's body, whose statements and variables are compared in pairs.
const maxBody = 10_000

// A route is the way from the top of the loop's body to the write.
type route struct {
	stmt  ast.Stmt
	body  *ast.BlockStmt
	steps []*step // the last one is the write
}

// A step is a statement on the route.
type step struct {
	stmt  ast.Stmt
	code  []ast.Node  // what runs of it on the way to the write
	opens *ast.IfStmt // the statement, if the write is in its body
	guard *ast.IfStmt // the statement, if it is `if ... { ...; continue }`
	block *ast.BlockStmt

	derived bool // it depends on what may differ between the listed item and a fresh one
	// It runs on the listed item, before the retry, or on the fresh one, in each attempt, or both.
	outside, inside bool
}

func (l *loop) findRoute() error {
	for holder, _ := l.Statement(l.write); l.stmt == nil; {
		block, ok := l.Parent(holder).(*ast.BlockStmt)
		if !ok {
			return errors.New("the write is in a case of a switch or a select")
		}
		var steps []*step
		for _, stmt := range block.List[:slices.Index(block.List, holder)] {
			s := &step{stmt: stmt, code: []ast.Node{stmt}, block: block}
			if guard, ok := stmt.(*ast.IfStmt); ok && guard.Else == nil && l.Leaves(guard.Body.List) {
				s.guard, s.code = guard, header(guard)
			}
			steps = append(steps, s)
		}
		own := &step{stmt: holder, code: []ast.Node{l.write}, block: block}
		if l.steps != nil {
			own.opens = holder.(*ast.IfStmt)
			own.code = header(own.opens)
		}
		l.steps = slices.Concat(steps, []*step{own}, l.steps)
		switch outer := l.Parent(block).(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			l.stmt, l.body = outer.(ast.Stmt), block
		case *ast.IfStmt:
			if holder, _ = l.Statement(outer); holder != ast.Stmt(outer) || block != outer.Body {
				return errors.New("the write is in an else branch")
			}
		default:
			return errors.New("the write is in a closure or a block of its own")
		}
	}
	if l.body.End()-l.body.Pos() > maxBody {
		return fmt.Errorf("the loop is longer than %d bytes", maxBody)
	}
	return nil
}

func header(test *ast.IfStmt) []ast.Node {
	if test.Init == nil {
		return []ast.Node{test.Cond}
	}
	return []ast.Node{test.Init, test.Cond}
}

func (r *route) writeStep() *step { return r.steps[len(r.steps)-1] }

// otherwise returns the code of a step that runs in place of the write.
func (s *step) otherwise() []ast.Stmt {
	switch {
	case s.guard != nil:
		return s.guard.Body.List
	case s.opens == nil || s.opens.Else == nil:
		return nil
	}
	if block, ok := s.opens.Else.(*ast.BlockStmt); ok {
		return block.List
	}
	return []ast.Stmt{s.opens.Else}
}

// all returns the code of a step, with that which leads away from the write.
func (s *step) all() []ast.Node { return slices.Concat(s.code, edit.Nodes(s.otherwise())) }

// isFilter reports whether a step can keep an item from the write.
func (l *loop) isFilter(s *step) bool {
	return s.opens != nil || s.guard != nil || l.Exits(s.code...) != nil
}
