package finding

import (
	"cmp"
	"fmt"
	"go/token"
	"path/filepath"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/baseline"
	"github.com/ctrlvet/ctrlvet/internal/config"
)

// A claim is a candidate that no comment silences.
type claim struct {
	Finding
	rule     string
	category string
	file     *sourceFile
	level    Level // as the settings have it
	wanted   bool  // by the settings
	entry    baseline.Entry
	doubt    Doubt
}

// An arbiter judges the candidates of one package.
type arbiter struct {
	pass    *analysis.Pass
	project Project
	files   map[*token.File]*sourceFile
	ignores ignores

	claims   []claim
	failures []Failure
	nolinted []claim // for a driver that reads those comments itself
}

// newArbiter also returns what is wrong with the package's ignore comments.
func newArbiter(pass *analysis.Pass, project Project, rules []*Rule) (*arbiter, []complaint, error) {
	files, err := project.sourceFiles(pass)
	ignores, complaints := readIgnores(pass, namesOf(rules, func(*Rule) bool { return true }))
	return &arbiter{pass: pass, project: project, files: files, ignores: ignores}, complaints, err
}

func namesOf(rules []*Rule, chosen func(*Rule) bool) (names []string) {
	for _, rule := range rules {
		if chosen(rule) {
			names = append(names, rule.Name)
		}
	}
	return names
}

// settle decides which candidates become diagnostics and works out the fixes
// of those. It returns them by rule. A rule that has not run is not in found.
func settle(pass *analysis.Pass, project Project, rules []*Rule, found map[*Rule]*candidates) (map[string][]Report, error) {
	a, complaints, err := newArbiter(pass, project, rules)
	if err != nil {
		return nil, err
	}
	for _, rule := range rules {
		if found[rule] != nil {
			a.hear(rule.Name, found[rule])
		}
	}
	a.claims = onePerDefect(a.claims)
	for _, c := range complaints {
		a.complain(c, Error, NoDoubt, func(config.Policy) bool { return true })
	}
	idle := namesOf(rules, func(rule *Rule) bool { return found[rule] == nil })
	joining := namesOf(rules, func(rule *Rule) bool { return rule.Join != nil })
	for _, i := range a.ignores {
		// Under golangci-lint, nolintlint has this job for its comments.
		if i.isUnused() && (!i.isNolint || !project.DriverReadsNolint) {
			certain := len(a.failures) == 0 && !slices.ContainsFunc(idle, i.names)
			a.complain(i.complaint(), Warning, i.doubt(joining), func(p config.Policy) bool { return certain && p.ReportsUnusedIgnores() })
		}
	}
	return a.reports(NewFixes(pass).add)
}

// reported returns the file at pos, unless nothing in it is reported.
func (a *arbiter) reported(pos token.Pos) *sourceFile {
	if file := a.files[a.pass.Fset.File(pos)]; file != nil && !file.quiet {
		return file
	}
	return nil
}

func (a *arbiter) hear(rule string, found *candidates) {
	for _, f := range found.failures {
		file := a.reported(f.Pos)
		if file != nil && a.ignores.silence(rule, f.Pos) == nil && file.policy.Runs(rule) &&
			!slices.ContainsFunc(a.failures, func(g Failure) bool { return g.Pos == f.Pos }) {
			a.failures = append(a.failures, f)
		}
	}
	for _, f := range found.findings {
		file, comment := a.reported(f.At.Pos()), a.ignores.silence(rule, f.At.Pos())
		if file == nil || !file.policy.Runs(rule) {
			continue
		}
		c := claim{Finding: f, rule: rule, file: file}
		c.level, c.wanted = grade(file.policy, rule, f.Level)
		if comment == nil {
			a.claims = append(a.claims, c)
		} else if comment.isNolint && c.wanted && a.project.DriverReadsNolint {
			a.nolinted = append(a.nolinted, c)
		}
	}
}

// grade returns the level that a policy gives to a finding, and whether it wants to see it.
func grade(policy config.Policy, rule string, own Level) (level Level, wanted bool) {
	switch level = own; policy.Level(rule) {
	case config.Error:
		level = Error
	case config.Warning:
		level = max(own, Warning)
	}
	return level, (own != Strict || policy.IsStrict(rule)) && (level == Error || policy.ShowsWarnings())
}

func (a *arbiter) complain(c complaint, level Level, doubt Doubt, wanted func(config.Policy) bool) {
	if file := a.reported(c.comment.Pos()); file != nil {
		f := Finding{At: c.comment, Level: level, Message: c.message}
		a.claims = append(a.claims, claim{Finding: f, rule: SelfName, category: CategoryIgnore, file: file, level: level, wanted: wanted(file.policy), doubt: doubt})
	}
}

func (a *arbiter) reports(addFix func(*Report, Finding)) (map[string][]Report, error) {
	recorded, err := a.matchBaseline()
	if err != nil {
		return nil, err
	}
	shown, hidden := map[string][]Report{}, map[string][]Report{}
	for i, c := range a.claims {
		report := c.report()
		if entry, ok := recorded[&a.claims[i].entry]; ok {
			report.Recorded = &baseline.Match{Was: entry, Is: c.entry, Wanted: c.wanted}
			hidden[c.rule] = append(hidden[c.rule], report)
		} else if c.wanted && c.doubt != NoDoubt {
			hidden[c.rule] = append(hidden[c.rule], report)
		} else if c.wanted {
			if c.rule != SelfName {
				addFix(&report, c.Finding)
			}
			shown[c.rule] = append(shown[c.rule], report)
		}
	}
	for _, c := range a.nolinted {
		shown[c.rule] = append(shown[c.rule], c.report())
	}
	for _, f := range a.failures {
		shown[SelfName] = append(shown[SelfName], Report{Diagnostic: analysis.Diagnostic{
			Pos: f.Pos, Category: CategoryUnchecked,
			Message: fmt.Sprintf("%s was not checked: %s (%s)", f.Function, f.Cause, SelfName),
		}})
	}
	for rule, reports := range hidden {
		shown[rule] = append(shown[rule], reports...)
	}
	return shown, nil
}

func (c claim) report() Report {
	// go vet names no analyzer in its text output, so the message does.
	d := analysis.Diagnostic{Pos: c.At.Pos(), End: c.At.End(), Category: c.category, Message: c.Message + " (" + c.rule + ")"}
	return Report{Diagnostic: d, Level: c.level, Trace: c.Trace, Entry: c.entry, Doubt: c.doubt, Conclusion: c.conclusion}
}

// matchBaseline identifies the claims, and returns the entries that record some of them.
func (a *arbiter) matchBaseline() (map[*baseline.Entry]baseline.Entry, error) {
	pkg := baseline.Package{ImportPath: a.pass.Pkg.Path()}
	var file *baseline.File
	for _, source := range a.files {
		pkg.Files = append(pkg.Files, source.path)
		if source.quiet || !a.project.Config.Given.UsesBaseline() {
			continue
		}
		// It is read even if there is no claim, since its entries may be stale.
		nearest, err := a.project.Baselines.For(filepath.Dir(source.path))
		if err != nil {
			return nil, err
		}
		if len(a.claims) > 0 && source == a.claims[0].file { // cgo adds files from another folder
			file = nearest
		}
	}
	entries := make([]*baseline.Entry, len(a.claims))
	for i := range a.claims {
		c := &a.claims[i]
		c.entry = baseline.Describe(a.pass.TypesInfo, c.file.syntax, c.rule, c.At)
		c.entry.File, c.entry.Level, entries[i] = c.file.path, c.Level.name(), &c.entry
	}
	return file.Match(pkg, entries), nil
}

// onePerDefect keeps one claim for each defect and each place, and returns them
// in source order. A wanted claim wins, then the gravest; after that the order
// of the suite decides.
func onePerDefect(claims []claim) []claim {
	rank := func(c claim) Level {
		if c.wanted {
			return c.level
		}
		return Strict + 1 + c.level
	}
	slices.SortStableFunc(claims, func(a, b claim) int { return cmp.Compare(rank(a), rank(b)) })
	type place struct {
		rule string
		pos  token.Pos
	}
	defects, places := map[token.Pos]bool{}, map[place]bool{}
	var kept []claim
	for _, c := range claims {
		if at := (place{c.rule, c.At.Pos()}); !defects[c.Defect] && !places[at] {
			defects[c.Defect], places[at] = true, true
			kept = append(kept, c)
		}
	}
	return inSourceOrder(kept)
}

// inSourceOrder goes by file names: drivers parse files in any order, so positions alone would not number findings alike.
func inSourceOrder(claims []claim) []claim {
	slices.SortStableFunc(claims, func(a, b claim) int {
		return cmp.Or(cmp.Compare(a.file.path, b.file.path), cmp.Compare(a.At.Pos(), b.At.Pos()), cmp.Compare(a.rule, b.rule), cmp.Compare(a.Message, b.Message))
	})
	return claims
}
