package finding

import (
	"fmt"
	"go/ast"
	"go/token"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/spelling"
)

// An ignore switches the rules that match a pattern off in a range of source.
type ignore struct {
	comment  *ast.Comment
	pattern  string
	from, to token.Pos
	isNolint bool
	used     bool
}

func (i *ignore) names(rule string) bool { return matches(i.pattern, rule) }

// isUnused spares "*", which other tools read too.
func (i *ignore) isUnused() bool { return !i.used && i.pattern != "*" }

func (i *ignore) doubt(projectRules []string) Doubt {
	switch {
	case !slices.ContainsFunc(projectRules, i.names):
		return NoDoubt
	case i.pattern == SelfName:
		return ForAnyRule
	}
	return ForProjectRule
}

func (i *ignore) complaint() complaint {
	return complaint{i.comment, fmt.Sprintf("%q in this ignore comment silences nothing; remove it", i.pattern)}
}

// A complaint says what is wrong with a comment.
type complaint struct {
	comment *ast.Comment
	message string
}

type ignores []*ignore

// silence marks the ignores that cover a finding as used. It returns one of them, a nolint if it can, or nil.
func (list ignores) silence(rule string, pos token.Pos) (by *ignore) {
	for _, i := range list {
		if i.from <= pos && pos <= i.to && i.names(rule) {
			if i.used = true; by == nil || i.isNolint {
				by = i
			}
		}
	}
	return by
}

func matches(pattern, rule string) bool {
	ok, _ := path.Match(pattern, rule) // a malformed pattern matches nothing
	return ok || pattern == SelfName
}

var directive = regexp.MustCompile(`^//lint:(ignore|file-ignore)\s+(\S+)\s*(.*)$`)

// readIgnores returns the package's valid ignore comments, and a complaint
// about each one that is meant for ctrlvet and cannot work.
func readIgnores(pass *analysis.Pass, rules []string) (valid ignores, complaints []complaint) {
	for _, file := range pass.Files {
		var lines *lineIndex
		for _, group := range file.Comments {
			for _, comment := range group.List {
				if isNolint(comment) {
					from, to := nolintExtent(pass.Fset, file, group)
					valid = append(valid, &ignore{comment: comment, pattern: SelfName, from: from, to: to, isNolint: true})
				}
				parts := directive.FindStringSubmatch(strings.TrimSpace(comment.Text))
				if parts == nil {
					continue
				}
				patterns, problems := checkDirective(strings.Split(parts[2], ","), parts[3], rules)
				for _, problem := range problems {
					complaints = append(complaints, complaint{comment, "this ignore comment has no effect: " + problem})
				}
				from, to := file.FileStart, file.FileEnd
				if parts[1] == "ignore" && len(patterns) > 0 {
					if lines == nil {
						lines = indexLines(pass.Fset, file)
					}
					from, to = lines.extent(group, comment)
				}
				for _, pattern := range patterns {
					valid = append(valid, &ignore{comment: comment, pattern: pattern, from: from, to: to})
				}
			}
		}
	}
	return valid, complaints
}

// checkDirective returns the names in a directive that select ctrlvet's rules,
// and what is wrong with it. Other tools share the syntax, so a name is ours
// only if it is a rule, is close to one, or starts with "ctrlvet".
func checkDirective(names []string, reason string, rules []string) (patterns, problems []string) {
	for _, name := range names {
		if slices.ContainsFunc(rules, func(rule string) bool { return matches(name, rule) }) {
			patterns = append(patterns, name)
		} else if rule := resembles(name, rules); rule != "" {
			problems = append(problems, fmt.Sprintf("there is no rule %q; did you mean %s?", name, rule))
		} else if strings.HasPrefix(strings.ToLower(name), SelfName) {
			problems = append(problems, fmt.Sprintf("there is no rule %q; \"ctrlvet help\" lists them", name))
		}
	}
	if reason == "" && len(patterns) > 0 {
		return nil, append(problems, "give a reason after "+strings.Join(names, ","))
	}
	return patterns, problems
}

// resembles returns the rule that name is probably a misspelling of, or "".
func resembles(name string, rules []string) string {
	name = strings.TrimLeft(strings.TrimPrefix(strings.ToLower(name), SelfName), ":/.-")
	// Three slips keep clear of the names of staticcheck's checks and golangci-lint's linters.
	if rule, slips := spelling.Nearest(name, rules); slips <= 3 {
		return rule
	}
	return ""
}

// A lineIndex knows what code stands on each line of a file.
type lineIndex struct {
	file *token.File
	// reach is the end of the longest statement or declaration that starts on a
	// line. It has an entry for every line with code.
	reach map[int]token.Pos
}

func indexLines(fset *token.FileSet, file *ast.File) *lineIndex {
	index := &lineIndex{fset.File(file.FileStart), map[int]token.Pos{}}
	for node := range ast.Preorder(file) {
		start, end := node.Pos(), node.Pos()
		switch node.(type) {
		case *ast.CommentGroup, *ast.Comment:
			continue
		case ast.Stmt, ast.Decl:
			end = node.End()
		}
		index.reach[index.line(start)] = max(index.reach[index.line(start)], end)
		index.reach[index.line(node.End())] = max(index.reach[index.line(node.End())], node.End())
	}
	return index
}

func (x *lineIndex) line(pos token.Pos) int { return x.file.PositionFor(pos, false).Line }

// extent returns the source that a comment governs: the line that it trails or
// else the next one, with the whole of any statement that starts there. The
// comments in between belong to it, since a finding may be about a marker.
func (x *lineIndex) extent(group *ast.CommentGroup, comment *ast.Comment) (from, to token.Pos) {
	line := x.line(comment.Pos())
	if end, trailing := x.reach[line]; trailing {
		return x.file.LineStart(line), end
	}
	return comment.Pos(), max(group.End(), x.reach[min(x.line(group.End())+1, x.file.LineCount())])
}
