package finding

import (
	"reflect"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/docs/rules"
	"github.com/ctrlvet/ctrlvet/internal/baseline"
)

// The analyzer that reports on the run itself, and the categories of its diagnostics.
const (
	SelfName          = "ctrlvet"
	CategoryUnchecked = "unchecked"
	CategoryIgnore    = "ignore"
)

// PageURL returns the address of the page that explains the findings of a rule, or of SelfName.
func PageURL(rule string) string {
	const manual = "https://github.com/ctrlvet/ctrlvet/blob/main/docs/"
	if rule == SelfName {
		return manual + "usage.md"
	}
	return manual + "rules/" + rule + ".md"
}

// A Report is a diagnostic with what go/analysis has no field for. Each named analyzer returns
// its reports as its result, in the order in which it gave their diagnostics to the driver.
// Those that a baseline records come last, and are not given to the driver.
type Report struct {
	analysis.Diagnostic
	Level Level
	Trace []Step
	NoFix string // why a rule's finding has no fix
	// Entry identifies the finding. It is zero for a function that was not checked.
	Entry baseline.Entry
	// Recorded is set if a baseline records the finding.
	Recorded *baseline.Match
	// Doubt is set for an unused ignore comment that a rule's Join may still use. It is not given to the driver either.
	Doubt Doubt
	// Conclusion is the candidate, if it comes from a rule's Join.
	Conclusion *Conclusion
}

// A Doubt says what an unused ignore comment may be meant for.
type Doubt int

// The doubts.
const (
	NoDoubt        Doubt = iota
	ForAnyRule           // it names them all
	ForProjectRule       // it names one that has a Join
)

// A verdict is the arbiter's result for a package.
type verdict struct {
	reports map[string][]Report // by analyzer name
	err     error               // as the arbiter's own, drivers would print only that a prerequisite failed
}

// Analyzers returns an analyzer for each rule that the given settings leave on, then the one named SelfName.
//
// Sibling analyzers cannot see each other's diagnostics. So each rule runs as a
// hidden analyzer that only returns candidates, one arbiter judges them all,
// and the named analyzers report their share of its verdict. A rule that a file
// switches off still runs: its facts may be needed where another switches it on.
func Analyzers(rules []*Rule, project Project) []*analysis.Analyzer {
	finders := map[*Rule]*analysis.Analyzer{}
	arbiter := &analysis.Analyzer{
		Name:       "ctrlvetarbiter",
		Doc:        "settle levels, suppression, duplicates and fixes",
		Requires:   []*analysis.Analyzer{FixesRequire},
		ResultType: reflect.TypeFor[verdict](),
		Run: func(pass *analysis.Pass) (any, error) {
			found := map[*Rule]*candidates{}
			for rule, finder := range finders {
				found[rule] = pass.ResultOf[finder].(*candidates)
			}
			reports, err := settle(pass, project, rules, found)
			return verdict{reports, err}, nil
		},
	}
	var named []*analysis.Analyzer
	for _, rule := range rules {
		if project.Config.Given.Switches(rule.Name, true) {
			finders[rule] = finder(rule)
			arbiter.Requires = append(arbiter.Requires, finders[rule])
			named = append(named, reporter(arbiter, rule.Name, page(rule.Name)))
		}
	}
	const selfDoc = "Reports faulty or unused ignore comments and functions that could not be checked."
	return append(named, reporter(arbiter, SelfName, selfDoc))
}

func finder(rule *Rule) *analysis.Analyzer {
	return &analysis.Analyzer{
		Name:       "ctrlvetfind" + rule.Name,
		Doc:        "find the candidates of " + rule.Name,
		Requires:   rule.Requires,
		FactTypes:  rule.FactTypes,
		ResultType: reflect.TypeFor[*candidates](),
		Run: func(pass *analysis.Pass) (any, error) {
			p := &Pass{Pass: pass}
			if rule.Check != nil {
				rule.Check(p)
			}
			return &p.found, nil
		},
	}
}

func reporter(arbiter *analysis.Analyzer, name, doc string) *analysis.Analyzer {
	return &analysis.Analyzer{
		Name:       name,
		Doc:        doc,
		URL:        PageURL(name),
		Requires:   []*analysis.Analyzer{arbiter},
		ResultType: reflect.TypeFor[[]Report](),
		Run: func(pass *analysis.Pass) (any, error) {
			settled := pass.ResultOf[arbiter].(verdict)
			if settled.err != nil && name == SelfName {
				return nil, settled.err
			}
			reports := settled.reports[name]
			for _, r := range reports {
				if r.Recorded == nil && r.Doubt == NoDoubt {
					// go vet and golangci-lint know no levels, so the message tells.
					r.Message = r.Level.Severity() + ": " + r.Message
					pass.Report(r.Diagnostic)
				}
			}
			return reports, nil
		},
	}
}

// page returns a rule's page of the manual without its title.
func page(rule string) string {
	text, err := rules.Pages.ReadFile(rule + ".md")
	if err != nil {
		panic("rule " + rule + " has no page in docs/rules")
	}
	_, body, _ := strings.Cut(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n")
	return strings.TrimSpace(body)
}
