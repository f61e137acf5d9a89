package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"text/template"
	"time"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/txtar"

	"github.com/ctrlvet/ctrlvet/internal/cache"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/suite"
	"github.com/ctrlvet/ctrlvet/internal/testmodule"
)

var (
	editSeed  = flag.Uint64("seed", 1, "the seed of the random edits")
	editCount = flag.Int("edits", 40, "the `number` of random edits in each project")
)

// A switchedProject is testdata/cache/project.txtar on disk.
type switchedProject struct {
	*testing.T
	dir, cache string
	vendored   bool
	switches   map[string]bool
	checks     atomic.Int64 // of packages
}

func newSwitchedProject(t *testing.T, vendored bool) *switchedProject {
	t.Setenv("GOFLAGS", "-buildvcs=false")
	t.Setenv("GOPROXY", "off")
	p := &switchedProject{T: t, dir: t.TempDir(), cache: t.TempDir(), vendored: vendored, switches: map[string]bool{}}
	t.Setenv(cache.Variable, p.cache)
	p.write()
	return p
}

// write gives every file the same time, so no edit shows in that. Many keep the size too.
func (p *switchedProject) write() {
	var text bytes.Buffer
	p.must(template.Must(template.New("").Funcs(template.FuncMap{
		"vendored": func() bool { return p.vendored },
		"on": func(name string) bool {
			on := p.switches[name]
			p.switches[name] = on
			return on
		},
	}).Parse(testmodule.Read(p, "testdata/cache/project.txtar"))).Execute(&text, nil))
	for _, file := range txtar.Parse(text.Bytes()).Files {
		if path := filepath.Join(p.dir, file.Name); len(bytes.TrimSpace(file.Data)) > 0 {
			testmodule.Write(p, path, string(file.Data))
		} else {
			p.must(os.RemoveAll(path))
		}
	}
	p.must(filepath.WalkDir(p.dir, func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Chtimes(path, time.Unix(1e9, 0), time.Unix(1e9, 0)))
	}))
}

func (p *switchedProject) flip(name string) {
	p.switches[name] = !p.switches[name]
	p.write()
}

func (p *switchedProject) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

// run returns all that the command says.
func (p *switchedProject) run(args ...string) string {
	counting := func(project finding.Project) []*analysis.Analyzer {
		return append(suite.Analyzers(project), &analysis.Analyzer{Name: "count", Doc: "count", Run: func(*analysis.Pass) (any, error) {
			p.checks.Add(1)
			return nil, nil
		}})
	}
	var stdout, stderr bytes.Buffer
	code := run(append([]string{"-C", p.dir, "-strict", "-unused-ignores"}, args...), counting, &stdout, &stderr)
	return fmt.Sprintf("%s%sexit %d", &stdout, &stderr, code)
}

func (p *switchedProject) compare(after string, args ...string) (output string) {
	p.Helper()
	got, want := p.run(args...), p.run(append([]string{"-cache=false"}, args...)...)
	if got != want {
		p.Fatalf("ctrlvet %q after %s, with %v:\n%s\n\nwithout the cache:\n%s", args, after, p.switches, got, want)
	}
	return want
}

// newEditor returns what a language server finds in the project. It lives through all edits, with all that it holds in memory.
func (p *switchedProject) newEditor(flags ...string) (check func(unsaved bool) string) {
	opts, err := parseOptions(append([]string{"lsp", "-strict", "-unused-ignores"}, flags...))
	p.must(err)
	checker, err := newEditorChecker(opts, suite.Analyzers)
	p.must(err)
	return func(unsaved bool) string {
		overlay := map[string][]byte{}
		if name := filepath.Join(p.dir, "deep", "deep.go"); unsaved {
			overlay[name] = []byte("\n" + testmodule.Read(p, name))
		}
		defer checker.Done()
		result, err := checker.Check(p.Context(), p.dir, overlay)
		if err != nil {
			return err.Error()
		}
		text, err := json.MarshalIndent([]any{result.Findings, result.Failures}, "", " ")
		p.must(err)
		return string(text)
	}
}

func TestCacheNeverChangesAResult(t *testing.T) {
	breaking := []string{"breaking signature", "type error in a body", "library lacks a field"}
	calls := [][]string{{"./..."}, {"./..."}, {"./..."}, {"-json", "./..."}, {"-diff", "./..."}, {"./save"}, {"-test=false", "./..."}, {"-hook", "deep/deep.go"}}
	var all strings.Builder
	for name, vendored := range map[string]bool{"replaced": false, "vendored": true} {
		t.Run(name, func(t *testing.T) {
			p, random := newSwitchedProject(t, vendored), rand.New(rand.NewPCG(*editSeed, uint64(len(name))+uint64(name[0])))
			editor, uncachedEditor := p.newEditor(), p.newEditor("-cache=false")
			for range *editCount {
				names := slices.Sorted(maps.Keys(p.switches))
				edit := names[random.IntN(len(names))]
				p.flip(edit)
				if random.IntN(20) == 0 {
					p.run("baseline", "./...")
				} else if random.IntN(5) == 0 {
					p.must(os.RemoveAll(filepath.Join(p.dir, ".ctrlvet-baseline")))
				}
				if unsaved := random.IntN(2) == 0; random.IntN(2) == 0 {
					if got, want := editor(unsaved), uncachedEditor(unsaved); got != want {
						t.Fatalf("the editor after %s, with %v:\n%s", edit, p.switches, udiff.Unified("without the cache", "with it", want, got))
					}
				}
				all.WriteString(p.compare(edit, calls[random.IntN(len(calls))]...))
				if slices.Contains(breaking, edit) { // else most runs would check little
					p.flip(edit)
					p.compare("undoing "+edit, "./...")
				}
			}
		})
	}
	for _, sign := range []string{"(lostwrite)", "(rbac)", "could not be checked"} {
		if !strings.Contains(all.String(), sign) {
			t.Errorf("no run has said %q, so the edits show too little", sign)
		}
	}
}

// The go command's own index of a folder goes by sizes and times, and would miss the last edit.
func TestCachedRunSeesANewConstraintOfTheSameSize(t *testing.T) {
	p := newSwitchedProject(t, false)
	for _, edit := range []string{"nothing", "file", "constraint"} {
		p.flip(edit)
		p.compare(edit, "./...")
	}
}

func TestCacheChecksOnlyWhatAnEditReaches(t *testing.T) {
	p := newSwitchedProject(t, true)
	for _, step := range []struct {
		edit   string
		checks int64
	}{{"nothing, at first", 4}, {"nothing", 0}, {"marker", 1}, {"call", 2}, {"lines", 4}, {"statement in a body", 1}, {"role", 0}, {"signature", 4}} {
		p.flip(step.edit)
		p.checks.Store(0)
		if output := p.run("./..."); p.checks.Load() != step.checks {
			t.Errorf("after the edit of %s, %d packages were checked, want %d:\n%s", step.edit, p.checks.Load(), step.checks, output)
		}
	}
}

func TestDamagedCacheCostsOnlyTime(t *testing.T) {
	p := newSwitchedProject(t, true)
	var last []byte
	for name, damage := range map[string]func(path string, content []byte) error{
		"truncation":  func(path string, content []byte) error { return os.WriteFile(path, content[:len(content)/2], 0o600) },
		"empty files": func(path string, _ []byte) error { return os.WriteFile(path, nil, 0o600) },
		"a killed run": func(path string, _ []byte) error {
			return os.Rename(path, filepath.Join(filepath.Dir(path), "123.entry"))
		},
		"a flipped bit": func(path string, content []byte) error {
			content[len(content)/3] ^= 1
			return os.WriteFile(path, content, 0o600)
		},
		"a mix-up": func(path string, content []byte) error {
			content, last = last, content
			return os.WriteFile(path, content, 0o600)
		},
		"folders in their place": func(path string, _ []byte) error { return errors.Join(os.Remove(path), os.Mkdir(path, 0o700)) },
	} {
		p.must(os.RemoveAll(p.cache))
		p.run("./...")
		p.flip("body")
		p.run("./...")
		entries, err := filepath.Glob(filepath.Join(p.cache, "*", "*"))
		if err != nil || len(entries) == 0 {
			t.Fatalf("no entries: %v", err)
		}
		for _, path := range entries {
			p.must(damage(path, []byte(testmodule.Read(t, path))))
		}
		p.compare(name, "./...")
	}

	// Root may write anywhere, but not below a file.
	t.Setenv(cache.Variable, filepath.Join(p.dir, "go.mod", "cache"))
	p.compare("a move to where nothing can be written", "./...")
}

func TestParallelRunsShareACache(t *testing.T) {
	p := newSwitchedProject(t, true)
	for _, edit := range []string{"file", "body"} {
		p.flip(edit)
		want := p.run("-cache=false", "./...")
		var runs sync.WaitGroup
		for range 4 {
			runs.Go(func() {
				if got := p.run("./..."); got != want {
					t.Errorf("got:\n%s\n\nwant:\n%s", got, want)
				}
			})
		}
		runs.Wait()
	}
}

func TestCleanEmptiesTheCache(t *testing.T) {
	p := newSwitchedProject(t, true)
	p.run("./...")
	testmodule.Write(t, filepath.Join(p.cache, "aa", "notes.txt"), "mine")
	var out bytes.Buffer
	if code := run([]string{"clean"}, suite.Analyzers, &out, &out); code != exitClean {
		t.Fatal(&out)
	}
	if left, _ := filepath.Glob(filepath.Join(p.cache, "*", "*")); !slices.Equal(left, []string{filepath.Join(p.cache, "aa", "notes.txt")}) {
		t.Errorf("left: %q", left)
	}
}
