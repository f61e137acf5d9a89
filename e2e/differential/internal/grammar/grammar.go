// Package grammar generates programs that each have one defect, amid statements that a fix must respect.
//
// A program starts as a core: a template in the folder cores, named "rule: shape". Its text is Go, and these marks:
//
//	-line, +line  a line of the original version only, or of the intended version only
//	«a→b»         a in the original version, and b in the intended one
//	_N            the program's number, which makes a top-level name unique
//	@kind Pod     the kind that the program works on, if it is not Widget
//	@exit STMT    how an added statement leaves this block early
//	@gap OBJ      a place for added statements. OBJ is a pointer to the object at hand, if there is one
//	@look OBJ     the same, but they leave the object alone, because the intent of a change here would be unclear
//	@after OBJ    the same as @look, after the write
//
// The entry is the function Run_N or the type Subject_N.
package grammar

import (
	"embed"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"text/template"
)

// A Program is one file of Go, in two versions.
type Program struct {
	Name       string // also that of its package
	Rule, Core string
	Kind       string
	Plain      bool   // nothing was added to the core
	Entry      string // an expression for harness.Entry, with %s for the package

	Original string
	Intended string // what the author meant, as long as nobody else writes
}

//go:embed cores
var coreFiles embed.FS

var cores = template.Must(template.New("").Funcs(dice{}.funcs()).ParseFS(coreFiles, "cores/*.tmpl"))

// coresByRule returns the names of the cores, in order.
func coresByRule() map[string][]string {
	byRule := map[string][]string{}
	for _, t := range cores.Templates() {
		if rule, _, ok := strings.Cut(t.Name(), ": "); ok {
			byRule[rule] = append(byRule[rule], t.Name())
			slices.Sort(byRule[rule])
		}
	}
	return byRule
}

// Generate returns perRule programs for each rule. The cores take turns, and are plain in their first turn.
// A program depends only on the seed and its number, so a larger run includes every smaller one.
func Generate(seed uint64, perRule int) ([]Program, error) {
	coresOf := coresByRule()
	rules := slices.Sorted(maps.Keys(coresOf))
	var programs []Program
	for r, rule := range rules {
		for i := range perRule {
			number, shapes := i*len(rules)+r, coresOf[rule]
			p := Program{Name: "p" + strconv.Itoa(number), Rule: rule, Core: shapes[i%len(shapes)], Plain: i < len(shapes)}
			if err := p.write(dice{rand.New(rand.NewPCG(seed, uint64(number)))}, strconv.Itoa(number), rules); err != nil {
				return nil, fmt.Errorf("%s (%s): %w", p.Name, p.Core, err)
			}
			programs = append(programs, p)
		}
	}
	return programs, nil
}

func (p *Program) write(d dice, number string, rules []string) error {
	var core strings.Builder
	if err := template.Must(cores.Clone()).Funcs(d.funcs()).ExecuteTemplate(&core, p.Core, nil); err != nil {
		return err
	}
	text := newDraft(core.String())
	if !p.Plain {
		text.embellish(d)
	}
	text.releaseBeforeExits()

	p.Kind, p.Entry = text.kind, "%s.Run"+number
	if strings.Contains(core.String(), "type Subject_N ") {
		p.Entry = "new(%s.Subject" + number + ")"
	}
	// An added statement may be a defect by another rule, whose fix would blur the comparison.
	others := slices.DeleteFunc(slices.Clone(rules), func(rule string) bool { return rule == p.Rule })
	header := fmt.Sprintf("//lint:file-ignore %s only %s is on trial\n\npackage %s\n", strings.Join(others, ","), p.Rule, p.Name)
	var err error
	if p.Original, err = goFile(header, text.version(original, number)); err != nil {
		return err
	}
	p.Intended, err = goFile(header, text.version(intended, number))
	return err
}

type dice struct{ *rand.Rand }

func (d dice) funcs() template.FuncMap {
	return template.FuncMap{
		"pick": func(choices ...string) string { return pick(d, choices) },
		"coin": func() bool { return d.IntN(2) == 0 },
	}
}

func pick[T any](d dice, choices []T) T { return choices[d.IntN(len(choices))] }
