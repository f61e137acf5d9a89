package errflow_test

import (
	"testing"

	"github.com/ctrlvet/ctrlvet/internal/engine/enginetest"
	"github.com/ctrlvet/ctrlvet/internal/engine/errflow"
)

func TestRetryLoopAround(t *testing.T) {
	for body, want := range map[string]string{
		"for { if write() == nil { return nil } }":                           "endless",
		"for range 3 { if write() == nil { break } }; return nil":            "retry",
		"for x { for range 3 { if write() == nil { break } } }; return nil":  "retry",
		"for x { if err := write(); err != nil { return err } }; return nil": "none",
		"for x { if write() != nil { continue } }; return nil":               "none",
		"return write()": "none",
	} {
		_, write := load(t, body)
		got := "none"
		if loop := errflow.RetryLoopAround(write); loop != nil && loop.Endless {
			got = "endless"
		} else if loop != nil {
			got = "retry"
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", body, got, want)
		}
	}
}

func TestConflictsBefore(t *testing.T) {
	for body, want := range map[string]int{
		"if write() != nil { return other() }; return nil":             1,
		"if write() == nil { return nil }; return other()":             1,
		"if err := write(); err != nil { return err }; return other()": 0,
		"_ = write(); return other()":                                  0,
	} {
		f, _ := load(t, body)
		if got := errflow.ConflictsBefore(f, enginetest.Call(t, f, "other").Instr); len(got) != want {
			t.Errorf("%s: got %d calls, want %d", body, len(got), want)
		}
	}
}
