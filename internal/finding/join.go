package finding

import (
	"errors"
	"go/ast"
	"path/filepath"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/astutil"

	"github.com/ctrlvet/ctrlvet/internal/project"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// A Conclusion is a candidate that a rule draws from a whole project. It is a [Finding] without syntax,
// and takes the place of one that the rule's Check has at the same spot.
type Conclusion struct {
	At      project.Span // a node or a comment of a first-party Go file
	Level   Level
	Message string
	Trace   []Step // steps may lie in manifests

	// One of these three is set. The fix may be in another file or package than the finding.
	NoFix      string
	CommentFix *rewrite.CommentFix
	CodeFix    *CodeFix

	rule      *Rule
	unchecked string // what has passed a bound, for the cause in Message
}

// Unchecked reports whether c is no finding, but comes from [GiveUp].
func (c *Conclusion) Unchecked() bool { return c.unchecked != "" }

// GiveUp notes that some code has passed a bound while the results of a survey were joined.
// It is named as not checked if any rule that lists the survey is on there.
func GiveUp(p *project.Project, survey *analysis.Analyzer, at project.Span, code, cause string) {
	all := givenUpIn(p)
	all[survey] = append(all[survey], Conclusion{At: at, Message: cause, unchecked: code})
}

type givenUp map[*analysis.Analyzer][]Conclusion

func givenUpIn(p *project.Project) givenUp {
	return project.Shared(p, func(*project.Project) givenUp { return givenUp{} })
}

// A CodeFix gets the syntax back: Fixer is given the node at a span, and works on the declaration that holds it.
type CodeFix struct {
	At    project.Span
	Fixer func(w *rewrite.Rewriter, at ast.Node) (description string, err error)
}

// StepAt returns the step of a trace that lies at a span.
func StepAt(at project.Span, note string) Step {
	return Step{SourcePos{at.File, at.Line, at.Column}, note}
}

// FixedFile returns the file that the fix changes, or "".
func (c *Conclusion) FixedFile() string {
	switch {
	case c.CommentFix != nil:
		return c.CommentFix.File
	case c.CodeFix != nil:
		return c.CodeFix.At.File
	}
	return ""
}

// A Joiner runs the rules that judge a whole project, which only the standalone command can give them.
type Joiner struct {
	rules   []*Rule // all of them, since ignore comments may name any
	joining []*Rule
	project Project
}

// NewJoiner returns nil if the given settings leave no such rule on.
func NewJoiner(rules []*Rule, project Project) *Joiner {
	joining := slices.DeleteFunc(slices.Clone(rules), func(rule *Rule) bool {
		return rule.Join == nil || !project.Config.Given.Switches(rule.Name, true)
	})
	if len(joining) == 0 {
		return nil
	}
	return &Joiner{rules, joining, project}
}

// Surveys returns the analyzers whose results [Joiner.Join] needs of each package.
func (j *Joiner) Surveys() (surveys []*analysis.Analyzer) {
	for _, rule := range j.joining {
		for _, survey := range rule.Surveys {
			if !slices.Contains(surveys, survey) {
				surveys = append(surveys, survey)
			}
		}
	}
	return surveys
}

// Join returns the conclusions of the rules. A panic costs only the rule, which is named in the error.
func (j *Joiner) Join(p *project.Project) (conclusions []*Conclusion, err error) {
	for _, rule := range j.joining {
		for _, failure := range Protect(0, "", func() {
			for _, c := range rule.Join(p) {
				c.rule, conclusions = rule, append(conclusions, &c)
			}
		}) {
			err = errors.Join(err, errors.New(rule.Name+": "+failure.Cause))
		}
	}
	for _, rule := range j.joining {
		for _, survey := range rule.Surveys {
			for _, c := range givenUpIn(p)[survey] {
				c.rule, conclusions = rule, append(conclusions, &c)
			}
		}
	}
	return conclusions, err
}

// A Ruling is the arbiter's result for the conclusions in one package.
type Ruling struct {
	Reports map[string][]Report // by rule, and with no fixes yet
	// Used lists the ignore comments that have silenced one, as they would be reported if they had not.
	Used []analysis.Diagnostic
}

// Settle treats the conclusions that lie in the files of a pass as the arbiter treats all candidates.
func (j *Joiner) Settle(pass *analysis.Pass, conclusions []*Conclusion) (ruling Ruling, err error) {
	a, _, err := newArbiter(pass, j.project, j.rules)
	if err != nil {
		return ruling, err
	}
	for _, c := range conclusions {
		switch at := nodeAt(pass, c.At); {
		case at == nil:
		case c.Unchecked():
			a.hear(c.rule.Name, &candidates{failures: []Failure{{Pos: at.Pos(), Function: c.unchecked, Cause: c.Message}}})
		default:
			a.hear(c.rule.Name, &candidates{findings: []Finding{{At: at, Level: c.Level, Message: c.Message, Trace: c.Trace, conclusion: c}}})
		}
	}
	// One call can lack several grants, so only equal messages are one defect.
	a.claims = inSourceOrder(a.claims)
	a.claims = slices.CompactFunc(a.claims, func(c, d claim) bool { return c.At == d.At && c.Message == d.Message })
	for _, i := range a.ignores {
		if c := i.complaint(); i.used {
			ruling.Used = append(ruling.Used, claim{Finding: Finding{At: c.comment, Message: c.message}, rule: SelfName}.report().Diagnostic)
		}
	}
	ruling.Reports, err = a.reports(func(r *Report, f Finding) { r.NoFix = f.conclusion.NoFix })
	for i := range ruling.Reports[SelfName] {
		ruling.Reports[SelfName][i].Conclusion = new(Conclusion) // it is the project's, and has no fix
	}
	return ruling, err
}

// AddFix works out the fix of a report's conclusion, with the fixes of the package that holds [Conclusion.FixedFile].
func (j *Joiner) AddFix(f *Fixes, r *Report) {
	c := r.Conclusion
	files, _ := j.project.sourceFiles(f.pass) // Project.Err keeps the error
	for parsed, file := range files {
		if parsed.Name() == c.FixedFile() && file.quiet {
			r.NoFix = "it would change " + filepath.Base(file.path) + ", which is generated or excluded"
			return
		}
	}
	switch {
	case c.CommentFix != nil:
		f.add(r, Finding{CommentFix: c.CommentFix})
	case c.CodeFix != nil:
		at := nodeAt(f.pass, c.CodeFix.At)
		f.add(r, Finding{At: at, Fix: func(w *rewrite.Rewriter) (string, error) { return c.CodeFix.Fixer(w, at) }})
	}
}

// nodeAt returns the comment or the innermost node that holds a span, or nil if the pass lacks its file.
func nodeAt(pass *analysis.Pass, at project.Span) ast.Node {
	for _, syntax := range pass.Files {
		file := pass.Fset.File(syntax.FileStart)
		if file.Name() != at.File {
			continue
		}
		start := file.Pos(at.Start)
		for _, group := range syntax.Comments {
			for _, comment := range group.List {
				if comment.Pos() <= start && start < comment.End() {
					return comment
				}
			}
		}
		path, _ := astutil.PathEnclosingInterval(syntax, start, file.Pos(at.End))
		return path[0]
	}
	return nil
}
