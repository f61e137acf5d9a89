package analyzers_test

import (
	"fmt"
	"maps"
	"math/bits"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/tools/go/analysis/checker"

	"github.com/ctrlvet/ctrlvet/analyzers"
	"github.com/ctrlvet/ctrlvet/internal/check"
	"github.com/ctrlvet/ctrlvet/internal/engine/object"
	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/load"
)

const (
	signature  = "(ctx context.Context, c client.Client, w *api.Widget) (err error) {\n"
	emptyPatch = "return c.Patch(ctx, w, client.MergeFrom(w))\n}\n"
)

func repeat(n int, format string) string {
	var code strings.Builder
	for i := range n {
		fmt.Fprintf(&code, format, i)
	}
	return code.String()
}

// shapes generates code of size n, in statements or in tenths of a call, with one patchbase bug at its end.
var shapes = map[string]func(n int) string{
	"stores": func(n int) string {
		return "func f" + signature + repeat(n, "w.Spec.Size = %d\n") + emptyPatch
	},
	"branches": func(n int) string {
		return "func f" + signature + repeat(n/3, "if w.Spec.Size == %d { w.Spec.Size++ }\n") + emptyPatch
	},
	"helper": func(n int) string {
		return "func g(w *api.Widget) {\n" + repeat(n/3, "if w.Spec.Size == %d { w.Spec.Size++ }\n") + "}\nfunc f" + signature + "g(w)\n" + emptyPatch
	},
	"writes": func(n int) string {
		return "func f" + signature + "defer func() { log.Print(err, w.Name) }()\n" +
			repeat(n/5, "w.Status.Ready = %d\nif err = c.Status().Update(ctx, w); err != nil { return err }\n") + emptyPatch
	},
	"objects": func(n int) string {
		return "func f" + signature + repeat(n/7, "o%d := w.DeepCopy()\no%[1]d.Spec.Size++\n_ = c.Get(ctx, client.ObjectKey{}, o%[1]d)\n"+
			"if err := c.Update(ctx, o%[1]d); err != nil { return err }\n") + emptyPatch
	},
	"cached": func(n int) string {
		// These changes get only a warning, after a search for a write of the node.
		return "func g(lister listers.NodeLister) {\nnode, _ := lister.Get(\"a\")\n" + repeat(n, "node.Generation = %d\n") + "}\nfunc f" + signature + emptyPatch
	},
	"retries": func(n int) string {
		return "func f" + signature + repeat(n/5, "if err := retry.RetryOnConflict(retry.DefaultRetry, func() error {\n"+
			"if err := c.Get(ctx, client.ObjectKeyFromObject(w), w); err != nil { return err }\nw.Spec.Size = %d\nreturn c.Update(ctx, w)\n}); err != nil { return err }\n") + emptyPatch
	},
	"flags": func(n int) string {
		// Each flag is tested twice, so a search that kept all cases apart would never end.
		const flags = 40
		return "func f" + signature + repeat(flags, "on%d := w.Name > \"%[1]d\"\n") + "w.Spec.Size++\n" +
			strings.Repeat(repeat(flags, "if on%d { print() }\n"), n/flags/3) + emptyPatch
	},
	"chain": func(n int) string {
		var code strings.Builder
		for i := range n / 10 {
			fmt.Fprintf(&code, "func f%d%sw.Spec.Size++\nif err := c.Update(ctx, w); err != nil { return err }\nreturn f%d(ctx, c, w)\n}\n", i, signature, i+1)
		}
		return fmt.Sprintf("%sfunc f%d%s%s", &code, n/10, signature, emptyPatch)
	},
}

func TestLargeCodeIsChecked(t *testing.T) {
	t.Parallel()
	dir, overlay := currentFixtures(t), map[string][]byte{}
	for name, generate := range shapes {
		overlay[filepath.Join(dir, "large", name, "large.go")] = withImports(generate(10_000))
	}
	var found []string
	for _, f := range lintPackages(t, dir, "./large/...", analyzers.Options{Severity: analyzers.SeverityError}, overlay).Findings {
		if found = append(found, filepath.Base(filepath.Dir(f.Start.Filename))); f.Rule != "patchbase" {
			t.Errorf("%s: %s", f.Start, f.Message)
		}
	}
	if want := slices.Sorted(maps.Keys(shapes)); !slices.Equal(found, want) {
		t.Errorf("found the bug in %v, want %v", found, want)
	}
}

// A helper that moves the parts of a tree about gives each of them endlessly many possible sources.
func TestRearrangedTreesAreChecked(t *testing.T) {
	t.Parallel()
	dir := currentFixtures(t)
	code := "type tree struct{ a, b, c *tree }\n" +
		"func rotate(t *tree) { t.a, t.b.a, t.c.c, t.a.b.c = t.b.c, t.c.a.b, t.a.a, t.b.b.b }\n" +
		"func sub(m map[string]any) map[string]any { return m[\"k\"].(map[string]any) }\n" +
		"func lift0(m map[string]any) { m[\"a\"], sub(m)[\"b\"] = sub(sub(m)), m[\"c\"] }\n"
	for i := range 4 {
		code += fmt.Sprintf("func lift%d(m map[string]any) { lift%d(m); lift%[2]d(sub(m)); sub(sub(m))[\"d\"] = sub(m) }\n", i+1, i)
	}
	code += "func g(m map[string]any, t *tree) {\n" +
		"for range 2 { lift4(m); rotate(t); rotate(t.a); rotate(t.b.c) }\nlog.Print(sub(sub(m)), t.a.b.c)\n}\nfunc f" + signature + emptyPatch
	findings := lintPackages(t, dir, "./trees", analyzers.Options{}, map[string][]byte{filepath.Join(dir, "trees", "trees.go"): withImports(code)}).Findings
	if len(findings) != 1 || findings[0].Rule != "patchbase" {
		t.Errorf("want the empty patch, got %+v", findings)
	}
}

func TestOversizedFunctionIsNamed(t *testing.T) {
	t.Parallel()
	dir := currentFixtures(t)
	code := shapes["stores"](program.MaxStatements) + "func small" + signature + emptyPatch
	findings := lintPackages(t, dir, "./huge", analyzers.Options{}, map[string][]byte{filepath.Join(dir, "huge", "huge.go"): withImports(code)}).Findings
	if len(findings) != 2 || findings[0].Category != analyzers.CategoryUnchecked || !strings.HasPrefix(findings[0].Message, "f was not checked") || findings[1].Rule != "patchbase" {
		t.Errorf("want f skipped and small reported, got %+v", findings)
	}
}

func TestFarChangesAreFollowed(t *testing.T) {
	t.Parallel()
	wipe := func(between string) string {
		return "func f" + signature + "w.Status.Ready = 1\n" + between +
			"if err := c.Update(ctx, w); err != nil { return err }\nreturn c.Status().Update(ctx, w)\n}\n"
	}
	dir, overlay := currentFixtures(t), map[string][]byte{}
	for name, code := range map[string]string{
		"changes": wipe(repeat(40, "label%d(w)\n")) + repeat(40, "func label%d(w *api.Widget) {\n"+repeat(8, "w.Labels[\"k%d\"] = \"v\"\n")+"}\n"),
		"calls":   wipe(repeat(3_000, "note(%d)\n")) + "func note(...any) {}\n",
		"helper":  wipe("label(w)\n") + "func label(w *api.Widget) {\n" + repeat(200, "if w.Name == \"%d\" { w.Labels[\"k\"] = \"v\" }\n") + "}\n",
	} {
		overlay[filepath.Join(dir, "far", name, "far.go")] = withImports(code)
	}
	findings := lintPackages(t, dir, "./far/...", analyzers.Options{}, overlay).Findings
	if len(findings) != len(overlay) || slices.ContainsFunc(findings, func(f check.Finding) bool { return f.Rule != "lostwrite" }) {
		t.Errorf("want the wiped status in each of %d packages, got %+v", len(overlay), findings)
	}
}

func TestLimitsNameTheFunction(t *testing.T) {
	t.Parallel()
	// Each helper calls the next twice, and the first has more events than a summary holds.
	doublings := bits.Len(object.MaxEvents)
	events := "func f" + signature + "g0(w)\n" + emptyPatch + fmt.Sprintf("func g%d(w *api.Widget) { if w.Name == \"\" { w.Spec.Size++ } }\n", doublings)
	for i := range doublings {
		events += fmt.Sprintf("func g%d(w *api.Widget) { g%d(w); g%[2]d(w) }\n", i, i+1)
	}
	pointers := "func f(ctx context.Context, c client.Client, p ************api.Widget) error { return c.Update(ctx, ***********p) }\n"
	dir, overlay := currentFixtures(t), map[string][]byte{}
	for name, code := range map[string]string{"events": events, "pointers": pointers} {
		overlay[filepath.Join(dir, "limits", name, "limits.go")] = withImports(code)
	}
	findings := lintPackages(t, dir, "./limits/...", analyzers.Options{}, overlay).Findings
	if len(findings) != len(overlay) || slices.ContainsFunc(findings, func(f check.Finding) bool {
		return f.Category != analyzers.CategoryUnchecked || !strings.HasPrefix(f.Message, "f was not checked")
	}) {
		t.Errorf("want f named in each of %d packages, got %+v", len(overlay), findings)
	}
}

// BenchmarkGrowth reports how much longer the analysis of ten times the code takes. Linear growth gives 10.
func BenchmarkGrowth(b *testing.B) {
	dir := currentFixtures(b)
	for _, name := range slices.Sorted(maps.Keys(shapes)) {
		b.Run(name, func(b *testing.B) {
			analysis := func(n int) func() time.Duration {
				overlay := map[string][]byte{filepath.Join(dir, "large", "large.go"): withImports(shapes[name](n))}
				loaded, err := load.Packages(load.Config{Dir: dir, Patterns: []string{"./large"}, Overlay: overlay})
				if err != nil {
					b.Fatal(err)
				}
				return func() time.Duration {
					start := time.Now()
					if _, err := checker.Analyze(analyzers.All(), loaded, nil); err != nil {
						b.Fatal(err)
					}
					return time.Since(start)
				}
			}
			small, large := analysis(1_000), analysis(10_000)
			var smallTime, largeTime time.Duration
			for b.Loop() {
				smallTime, largeTime = smallTime+small(), largeTime+large()
			}
			b.ReportMetric(float64(largeTime)/float64(smallTime), "growth")
		})
	}
}
