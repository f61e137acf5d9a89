// Package statusloop finds a status that differs on every pass, and so runs its own reconciler again.
package statusloop

import (
	"fmt"
	"slices"

	"golang.org/x/tools/go/analysis"
	"honnef.co/go/tools/go/ir"

	"github.com/ctrlvet/ctrlvet/internal/engine"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/model/controller"
	"github.com/ctrlvet/ctrlvet/internal/rewrite"
)

// Rule is the statusloop rule.
var Rule = &finding.Rule{
	Name:      "statusloop",
	Requires:  []*analysis.Analyzer{engine.Analyzer},
	FactTypes: []analysis.Fact{new(digest)},
	Check:     func(pass *finding.Pass) { engine.Check(pass, func(pkg *program.Package) { check(pass, pkg) }) },
}

// A digest is what a function does on every pass over an object that has settled.
type digest struct {
	Result []variation // of its first result
	Stamps []stamp
	Writes []finding.SourcePos // of a status
	Loops  []loop
}

func (*digest) AFact()         {}
func (*digest) String() string { return "status changes" }

// A stamp is a change whose value may differ from the stored one each time.
type stamp struct {
	Value  variation
	Change finding.SourcePos
	at     ir.Instruction // in the function that is being digested
}

// A loop is a stamp on a status, and the write that stores it.
type loop struct {
	Kind, Field string // Kind is empty if the function takes any
	Grain       grain
	Write       finding.SourcePos
	Trace       object.Evidence
	at          ir.Instruction
}

type checker struct{ digests *engine.Digests[*digest] }

func check(pass *finding.Pass, pkg *program.Package) {
	k := new(checker)
	k.digests = engine.NewDigests(pass.Pass, func(f *program.Func) *digest { return k.analyse(f).portable() })
	pkg.Each(func(f *program.Func) {
		setup, ok := controller.SetupOf(f)
		if !ok || !controller.IsController(f) || setup.Kind == nil || setup.Filter != controller.PassesAll {
			return
		}
		loops := slices.DeleteFunc(k.analyse(f).Loops, func(l loop) bool { return l.Kind != kube.Name(setup.Kind) })
		if len(loops) > 0 {
			report(pass, f, setup, slices.MaxFunc(loops, func(a, b loop) int { return int(a.Grain) - int(b.Grain) }))
		}
	})
	k.digests.Export(pkg)
}

func report(pass *finding.Pass, f *program.Func, setup controller.Setup, l loop) {
	const advice = "; set it only when something else has changed, or filter the watch with predicate.GenerationChangedPredicate"
	level, message := finding.Error, "the reconciler never rests, because each pass writes %s, and the watch at %s runs it again for that write"+advice
	value := map[grain]string{
		seconds: "the current time to ", instant: "a time with parts of a second to ", count: "a value that grows to ", alternation: "two different values in turn to ",
	}[l.Grain]
	if l.Grain == seconds {
		level, message = finding.Warning, "each pass writes %s, and the watch at %s runs the reconciler again for that write, without end if a pass takes a second or more"+advice
	}
	trace := slices.Clone(l.Trace)
	trace.AddAt(f, setup.For.Instr, "this watch has no filter, so the write runs the reconciler again")
	pass.Add(finding.Finding{
		At: program.SiteSyntax(l.at), Level: max(level, f.Package.Level(l.at.Pos())), Trace: trace,
		Message: fmt.Sprintf(message, value+l.Field, f.Where(f.Package.PosOf(setup.For.Syntax().Lparen), l.at)),
		Fix:     rewrite.None("a filter would also hide changes of labels and annotations, and only the author knows when the value is news"),
	})
}

// pair returns the loops in which f, with its helpers, stamps the status of an object and writes it.
func pair(f *program.Func, obj memory.Location, stamps []stamp, isSteadyWrite func(change, write *object.Event) bool) (loops []loop) {
	stampOf := func(e *object.Event) (s stamp, ok bool) {
		i := slices.IndexFunc(stamps, func(s stamp) bool { return s.at == e.Instr && s.Change == e.Pos && s.Value.Param == 0 })
		if i < 0 || e.Kind != object.Change || e.Unsure || !e.Field.In(kube.Status) {
			return stamp{}, false
		}
		return stamps[i], true
	}
	type written struct {
		change, write *object.Event
		value         string
	}
	var constants []written
	for _, change := range object.Events(f, obj) {
		s, ok := stampOf(change)
		if !ok || s.Value.Grain == count && len(object.Select(f, obj, func(e *object.Event) bool { return e.Alters(change.Field) })) > 1 {
			continue
		}
		undoes := func(e *object.Event) bool { return e.Refills() || e.Alters(change.Field) }
		// Whatever may come first decides, since a change that is sometimes undone is not made on every pass.
		next := object.Next(f, []*object.Event{change}, func(e *object.Event) bool { return isSteadyWrite(change, e) || undoes(e) && e.Kind != object.Write }, func(*object.Event) bool { return false })
		if len(next) == 0 || slices.ContainsFunc(next, func(e *object.Event) bool { return e.Kind != object.Write }) {
			continue
		}
		l := loop{Field: change.Field.String(), Grain: s.Value.Grain, Write: next[0].Pos, at: next[0].Here()}
		if t := obj.Type(); t != nil && kube.IsObject(t) {
			l.Kind = kube.Name(kube.Named(t))
		}
		if s.Value.Grain == fixed {
			i := slices.IndexFunc(constants, func(w written) bool {
				return w.change.Field == change.Field && !change.Field.Has(memory.Entry) && w.value != s.Value.Constant && w.write != next[0]
			})
			if constants = append(constants, written{change, next[0], s.Value.Constant}); i < 0 {
				continue
			}
			l.Grain = alternation
			l.Trace.AddEvent(constants[i].change, "every pass sets one value here")
			l.Trace.AddEvent(constants[i].write, "and writes it")
		}
		l.Trace.Add(s.Value.Source, "this differs each time")
		l.Trace.AddEvent(change, "every pass sets "+l.Field+" here")
		l.Trace.AddEvent(next[0], "the status is written here")
		loops = append(loops, l)
	}
	return loops
}
