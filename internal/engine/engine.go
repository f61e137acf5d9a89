package engine

import (
	"reflect"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/engine/errflow"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/paths"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// Analyzer computes a [program.Package] and exports the summaries of its functions.
var Analyzer = &analysis.Analyzer{
	Name:       "ctrlvetengine",
	Doc:        "follow Kubernetes objects and errors through first-party code",
	Run:        run,
	ResultType: reflect.TypeFor[*program.Package](),
	FactTypes:  append(program.FactTypes(), new(Summary)),
}

// Check calls check once with the package of the pass, if it has any functions.
// It is the only way in, because a Package serves one rule at a time. Findings in unreachable code, in
// a function that is named as not checked, and about calls on a fake client are withdrawn afterwards.
func Check(pass *finding.Pass, check func(*program.Package)) {
	pkg := pass.ResultOf[Analyzer].(*program.Package)
	pass.Fail(pkg.Use(func() {
		check(pkg)
		pass.Withdraw(func(found finding.Finding) bool { return isMoot(pkg, found) })
	})...)
}

// EachFunc makes a rule's Check from the check of one function or closure.
func EachFunc(check func(*finding.Pass, *program.Func)) func(*finding.Pass) {
	return func(pass *finding.Pass) {
		Check(pass, func(pkg *program.Package) { pkg.Each(func(f *program.Func) { check(pass, f) }) })
	}
}

func run(pass *analysis.Pass) (any, error) {
	return program.Load(pass, program.Hooks{
		Scan: memory.Scan, Definition: memory.Definition, DeadBlocks: paths.DeadBlocks, Confirms: confirms,
		Summarise: summarise, NewSummary: func() program.Summary { return new(Summary) },
	}), nil
}

// A Summary is what a function does, as far as its callers can tell. Each package of the engine
// computes one part and reads no other. The exported fields are its encoding as a fact.
type Summary struct {
	program.Behaviour
	memory.Effects
	errflow.Handling
	object.History
}

func summarise(f *program.Func) program.Summary {
	s := &Summary{Effects: memory.Summarise(f), History: object.Summarise(f), Handling: errflow.Summarise(f)}
	s.Behaviour = program.Behaviour{Runs: summariseRunner(f), CallsBack: object.CallsBack(f), FalseForNil: paths.IsFalseForNil(f)}
	return s
}

// AFact marks a Summary as a fact.
func (*Summary) AFact() {}

func (*Summary) String() string { return "summary" }

// Portable returns a copy of s without what only its own package can use. Some
// drivers encode facts and some share them, and all must give the same findings.
func (s *Summary) Portable() program.Summary {
	return &Summary{s.Behaviour, s.Effects.Portable(), s.Handling, s.History.Portable()}
}

// Overrides reports whether the body of a method with a client's signature shows what it really does.
func (s *Summary) Overrides(api kube.Call) bool {
	if api.Style == kube.Cache {
		return len(s.Transfers) > 0
	}
	return slices.ContainsFunc(s.Graphs, func(t object.EventGraph) bool {
		return slices.ContainsFunc(t.Steps, func(step object.Step) bool { return step.Kind == object.Read || step.Kind == object.Write })
	})
}
