package analyzers_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"

	"github.com/ctrlvet/ctrlvet/internal/cache"
	"github.com/ctrlvet/ctrlvet/internal/check"
	"github.com/ctrlvet/ctrlvet/internal/load"
)

// TestFixturesThroughTheCache shows that every rule says the same when facts and surveys have been
// encoded, when the types of imports come from export data, when whole outcomes are recalled, and when runs share them in memory.
func TestFixturesThroughTheCache(t *testing.T) {
	t.Setenv(cache.Variable, t.TempDir())
	store, err := cache.Open()
	if err != nil || store == nil {
		t.Fatalf("no cache: %v", err)
	}
	dir := currentFixtures(t)
	describeWith := func(store *cache.Store, settings string, judgeAgain bool) string {
		rules, phase := projectSuite(t, dir, strict.Strict)
		phase.Settings, phase.KeepProjects = func([]string) string { return settings }, judgeAgain
		cfg := load.Config{Dir: dir, Patterns: []string{*only}, Tests: true, Cache: store, MaxAlone: math.MaxInt}
		return describe(runPhase(t, cfg, rules, phase))
	}
	want := describeWith(nil, "", false)
	store = store.Resident()
	// The first visit to some code writes no export data. Other settings have every package checked again.
	for _, step := range []struct {
		name, settings string
		judgeAgain     bool
	}{
		{"filling", "1", false}, {"writing export data", "2", false}, {"reading export data", "3", false}, {"recalling", "3", false},
		{"judging what is held", "3", true}, {"judging it again", "3", true},
	} {
		if got := describeWith(store, step.settings, step.judgeAgain); got != want {
			t.Fatal(udiff.Unified("without a cache", step.name, want, got))
		}
	}
}

func describe(result *check.Result) string {
	var text strings.Builder
	for _, f := range result.Findings {
		fmt.Fprintln(&text, f.Start, f.End, f.Level, f.Message, f.NoFix, f.Entry, len(f.File.Content))
		for _, step := range f.Trace {
			fmt.Fprintln(&text, "\t", step.Step)
		}
		if fix := f.Fix; fix != nil {
			fmt.Fprintln(&text, "\t", fix.Message, fix.File.Name, len(fix.File.Content), fix.File.ImportNames, fix.Edits)
		}
	}
	return text.String()
}
