package finding

import (
	"reflect"
	"strings"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/docs/rules"
	"github.com/ctrlvet/ctrlvet/internal/baseline"
	"github.com/ctrlvet/ctrlvet/internal/engine/effect"
)

// The analyzer that reports on the run itself, and the categories of its diagnostics.
const (
	SelfName          = "ctrlvet"
	CategoryUnchecked = "unchecked"
	CategoryIgnore    = "ignore"
)

const manual = "https://github.com/ctrlvet/ctrlvet/blob/main/docs/"

// A Choice is a rule and how the user wants it run.
type Choice struct {
	Rule    *Rule
	Enabled bool
	Level   Level
}

// A Report is a diagnostic with what go/analysis has no field for. Each named analyzer returns
// its reports as its result, in the order in which it gave their diagnostics to the driver.
type Report struct {
	analysis.Diagnostic
	Level Level
	Trace []Step
	NoFix string // why a rule's finding has no fix
	// Entry identifies the finding. It is zero for a function that was not checked.
	Entry baseline.Entry
}

// verdicts holds the reports of a package by analyzer name.
type verdicts map[string][]Report

// Analyzers returns an analyzer for each enabled rule, then the one named SelfName.
//
// Sibling analyzers cannot see each other's diagnostics. So each rule runs as a
// hidden analyzer that only returns candidates, one arbiter judges them all,
// and the named analyzers report their share of its verdict.
func Analyzers(choices []Choice) []*analysis.Analyzer {
	finders := map[*Rule]*analysis.Analyzer{}
	arbiter := &analysis.Analyzer{
		Name:       "ctrlvetarbiter",
		Doc:        "settle levels, suppression, duplicates and fixes",
		Requires:   []*analysis.Analyzer{effect.Analyzer},
		ResultType: reflect.TypeFor[verdicts](),
		Run: func(pass *analysis.Pass) (any, error) {
			return settle(pass, choices, func(r *Rule) *candidates {
				return pass.ResultOf[finders[r]].(*candidates)
			}), nil
		},
	}
	var named []*analysis.Analyzer
	for _, c := range choices {
		if c.Enabled {
			finders[c.Rule] = finder(c.Rule)
			arbiter.Requires = append(arbiter.Requires, finders[c.Rule])
			named = append(named, reporter(arbiter, c.Rule.Name, page(c.Rule.Name), "rules/"+c.Rule.Name+".md"))
		}
	}
	const selfDoc = "Reports faulty ignore comments and functions that could not be checked."
	return append(named, reporter(arbiter, SelfName, selfDoc, "usage.md"))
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
			rule.Check(p)
			return &p.found, nil
		},
	}
}

func reporter(arbiter *analysis.Analyzer, name, doc, manualPage string) *analysis.Analyzer {
	return &analysis.Analyzer{
		Name:       name,
		Doc:        doc,
		URL:        manual + manualPage,
		Requires:   []*analysis.Analyzer{arbiter},
		ResultType: reflect.TypeFor[[]Report](),
		Run: func(pass *analysis.Pass) (any, error) {
			reports := pass.ResultOf[arbiter].(verdicts)[name]
			for _, r := range reports {
				// go vet and golangci-lint know no levels, so the message tells.
				r.Message = r.Level.Severity() + ": " + r.Message
				pass.Report(r.Diagnostic)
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
