package listupdate

import (
	"go/ast"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/model/controller"
)

// loopOf returns the outermost loop around a write that does not repeat the List. For a loop in another package it returns the call.
func loopOf(site, list *program.Call) ast.Node {
	for _, loop := range controller.LoopsAround(site) {
		if list.Instr.Pos() < loop.Pos() || loop.End() <= list.Instr.Pos() {
			return loop
		}
	}
	return program.SiteSyntax(site.Instr)
}

// groups holds the writes of each loop, in the order in which they were found. One loop gives one finding.
type groups struct {
	all   [][]write
	index map[finding.SourcePos]int
}

func (g *groups) add(loop finding.SourcePos, w write) {
	if g.index == nil {
		g.index = map[finding.SourcePos]int{}
	}
	if _, known := g.index[loop]; !known {
		g.index[loop] = len(g.all)
		g.all = append(g.all, nil)
	}
	g.all[g.index[loop]] = append(g.all[g.index[loop]], w)
}

// worstOf returns the worst course of the writes of one loop, and the first write that takes it.
func worstOf(writes []write) (write, controller.Course) {
	var courses []controller.Course
	for _, w := range writes {
		courses = append(courses, w.journey.Courses...)
	}
	worst := controller.Worst(courses)
	return writes[slices.IndexFunc(writes, func(w write) bool {
		return slices.ContainsFunc(w.journey.Courses, func(c controller.Course) bool {
			return c.Outcome == worst.Outcome && slices.Equal(c.Steps, worst.Steps)
		})
	})], worst
}
