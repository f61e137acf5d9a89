package errflow_test

import (
	"fmt"
	"testing"

	"github.com/ctrlvet/ctrlvet/internal/engine/errflow"
)

// A spy notes the verb that fmt gives it.
type spy struct{ verb *rune }

func (s spy) Format(_ fmt.State, verb rune) { *s.verb = verb }

// FuzzFormatVerbs compares the verb found for each operand with the one that fmt uses.
func FuzzFormatVerbs(f *testing.F) {
	for _, format := range []string{"", "%v", "100%% of %s: %+v", "%-8.2f %q", "%[2]s", "%*d", "%", "%1+v", "%.1.v", "ä%s"} {
		f.Add(format)
	}
	f.Fuzz(func(t *testing.T, format string) {
		offsets, ok := errflow.FormatVerbs(format)
		if !ok {
			return
		}
		verbs, operands := make([]rune, len(offsets)), make([]any, len(offsets))
		for i := range operands {
			operands[i] = spy{&verbs[i]}
		}
		_ = fmt.Sprintf(format, operands...)
		for i, offset := range offsets {
			// fmt handles these three without asking the operand.
			if found := rune(format[offset]); found != verbs[i] && found != 'T' && found != 'p' && found != 'w' {
				t.Errorf("%q: operand %d gets %%%c, not %%%c", format, i, verbs[i], found)
			}
		}
	})
}
