package errflow_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ctrlvet/ctrlvet/internal/engine/enginetest"
	"github.com/ctrlvet/ctrlvet/internal/engine/errflow"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
)

func load(t *testing.T, body string) (*program.Func, *program.Call) {
	t.Helper()
	f := enginetest.Load(t, `import "fmt"
func write() error
func other() error
func explain(err error) error { return fmt.Errorf("failed: %v", err) }
func f(x bool, out chan error) error {`+body+"}", map[string]string{"fmt": "package fmt; func Errorf(string, ...any) error"})
	return f, enginetest.Call(t, f, "write")
}

func TestUsesOf(t *testing.T) {
	for body, want := range map[string]errflow.Uses{
		"return write()":                   errflow.Returned,
		`return fmt.Errorf("%w", write())`: errflow.Returned,
		`return fmt.Errorf("%v", write())`: errflow.CauseLost,
		"return explain(write())":          errflow.CauseLost,
		"out <- write(); return nil":       errflow.Escaped,
		"_ = write(); return nil":          0,
		"err := write(); " + strings.Repeat(`err = fmt.Errorf("%w", err); `, 100) + "return err": errflow.Returned,
	} {
		if got := errflow.UsesOf(load(t, body)); got != want {
			t.Errorf("%.60s: got %b, want %b", body, got, want)
		}
	}
}

func TestReturnedOnConflict(t *testing.T) {
	for body, want := range map[string][]string{
		"err := write(); if err != nil { return err }; return other()":                {"write"},
		"err := write(); if err != nil { err = other() }; return err":                 {"other"},
		"_ = write(); if err := other(); err != nil { return err }; return nil":       nil,
		"_ = write(); " + strings.Repeat("if x { print() }; ", 40) + "return other()": {"other"},
	} {
		f, write := load(t, body)
		var got []string
		for _, loc := range errflow.ReturnedOnConflict(f, write) {
			got = append(got, f.CallOf(loc.Root.Node).Callee.Name())
		}
		if !slices.Equal(got, want) {
			t.Errorf("%.60s: got %v, want %v", body, got, want)
		}
	}
}
