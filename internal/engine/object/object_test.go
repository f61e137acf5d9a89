package object_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/ctrlvet/ctrlvet/internal/engine/enginetest"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
)

const declarations = `import "k8s.io/apimachinery/pkg/apis/meta/v1"
type W struct { v1.TypeMeta; v1.ObjectMeta; From, To, End int }
func from(w *W) { w.From = 1 }
func tryFrom(w *W, x bool) bool { if x { return false }; w.From = 1; return true }
func fromThenEnd(w *W) { w.From = 1; w.End = 1 }
func maybeEnd(w *W, x bool) { if x { w.End = 1 } }
func endThenTo(w *W) { w.End = 1; w.To = 1 }
func all(w *W) { from(w); w.To = 1 }
`

var libraries = map[string]string{"k8s.io/apimachinery/pkg/apis/meta/v1": "package v1; type TypeMeta struct{}; type ObjectMeta struct{}"}

// Next goes forwards and Leading backwards. Both must say whether a change of To can follow one of From with none of End between.
func TestOrderOfEvents(t *testing.T) {
	sets := func(field string) func(*object.Event) bool {
		return func(e *object.Event) bool { return e.Kind == object.Change && e.Field.In(field) }
	}
	for body, want := range map[string]bool{
		"w.From = 1; w.To = 1":                 true,
		"w.To = 1; w.From = 1":                 false,
		"for x { w.To = 1; w.From = 1 }":       true,
		"from(w); maybeEnd(w, x); w.To = 1":    true,
		"fromThenEnd(w); w.To = 1":             false,
		"from(w); endThenTo(w)":                false,
		"all(w)":                               true,
		"if tryFrom(w, x) { w.To = 1 }":        true,
		"if !tryFrom(w, x) { w.To = 1 }":       false,
		"defer func() { w.To = 1 }(); from(w)": true,
		"if x { from(w) }; if !x { w.To = 1 }": false,
		"from(w); " + strings.Repeat("maybeEnd(w, x); ", 200) + "w.To = 1": true,
	} {
		// The same must hold in the summary of the function, as a caller sees it.
		for _, code := range []string{"func f(w *W, x bool) {" + body + "}", "func f(w *W, x bool) { g(w, x) }; func g(w *W, x bool) {" + body + "}"} {
			f := enginetest.Load(t, declarations+code, libraries)
			w := object.Objects(f)[0]
			from, to := object.Select(f, w, sets("From")), object.Select(f, w, sets("To"))
			next := object.Next(f, from, sets("To"), sets("End")) != nil
			leading := object.Leading(f, from, to[0], func(_, e *object.Event) bool { return sets("End")(e) }) != nil
			if next != want || leading != want {
				t.Errorf("%.100s: Next says %v and Leading %v, want %v", code, next, leading, want)
			}
		}
	}
}

// A chain of calls must not grow the summaries on it, and a change in its middle must keep its neighbours.
func TestSummariesLeaveOutFarRepeats(t *testing.T) {
	const calls = 300
	code := fmt.Sprintf("func f(w *W) { g0(w) }; func g%d(w *W) {}\n", calls)
	for i := range calls {
		between := ""
		if i == calls/2 {
			between = "w.End = 1;"
		}
		code += fmt.Sprintf("func g%d(w *W) { w.From = 1; %s w.To = 1; g%d(w) }\n", i, between, i+1)
	}
	f := enginetest.Load(t, declarations+code, libraries)
	w, order := object.Objects(f)[0], ""
	always := func(*object.Event) bool { return true }
	for next := object.First(f, w, always, always); next != nil; next = object.Next(f, next, always, always) {
		order += next[0].Field.String()[:1]
	}
	if len(order) > calls/5 || len(order) != len(object.Events(f, w)) || !regexp.MustCompile(`^(FT){4,}FET(FT){4,}$`).MatchString(order) {
		t.Errorf("got %s of %d events", order, len(object.Events(f, w)))
	}
}
