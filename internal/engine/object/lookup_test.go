package object_test

import (
	"slices"
	"testing"

	"github.com/ctrlvet/ctrlvet/internal/engine/enginetest"
	"github.com/ctrlvet/ctrlvet/internal/engine/memory"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
)

func TestSinceStopsAtTheNearestStart(t *testing.T) {
	for body, want := range map[string][]string{
		"w.From = 1; w.End = 1; w.To = 1":               {"End", "To"},
		"w.From = 1; maybeEnd(w, x); w.To = 1":          {"End", "To"},
		"w.From = 1; if x { w.End = 1 }; w.To = 1":      {"From", "End", "To"},
		"w.End = 1; w.To = 1; w.From = 1":               {"End", "To"},
		"w.End = 1; for x { w.To = 1; w.From = 1 }":     {"End", "To", "From"},
		"if x { w.From = 1; return }; w.To = 1":         {"To"},
		"defer from(w); w.End = 1; w.To = 1; w.End = 2": {"From", "End", "To"},
	} {
		f := enginetest.Load(t, declarations+"func f(w *W, x bool) {"+body+"}", libraries)
		to := object.Find(f, object.Objects(f)[0], func(e *object.Event) bool { return e.Field.In("To") })
		var got []string
		for _, e := range object.Since(f, to.Object, to.Instr, func(e *object.Event) bool { return e.Field.In("End") }) {
			got = append(got, e.Field.String())
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", body, got, want)
		}
	}
}

func TestLooksAtAField(t *testing.T) {
	for body, want := range map[string]int{"print(w.From)": 1, "print(w.To)": 0, "w.From = 1": 0, "all(w); p := &w.From; print(*p)": 2} {
		f := enginetest.Load(t, declarations+"func f(w *W) {"+body+"}", libraries)
		var looks []memory.Look
		for _, look := range memory.Looks(f, memory.RootOf(f.IR.Params[0], 0).Plus(memory.FieldPath("From"))) {
			if look.Call == nil || look.Call.Builtin == "" {
				looks = append(looks, look)
			}
		}
		if len(looks) != want {
			t.Errorf("%s: got %d looks, want %d", body, len(looks), want)
		}
	}
}

func TestIsKept(t *testing.T) {
	for body, want := range map[string]bool{"from(w)": false, "print(w.From)": false, "m[0] = w": true, "go from(w)": true, "_ = []*int{&w.To}": false} {
		f := enginetest.Load(t, declarations+"func f(w *W, m map[int]*W) {"+body+"}", libraries)
		if got := memory.IsKept(f, memory.RootOf(f.IR.Params[0], 0).Plus(memory.FieldPath("From"))); got != want {
			t.Errorf("%s: got %v, want %v", body, got, want)
		}
	}
}
