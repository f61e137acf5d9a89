package check

import (
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/edit"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/patch"
	"github.com/ctrlvet/ctrlvet/internal/project"
)

// join adds what the projects show as wholes to the result, and their manifests to the loaded files.
func (w *wholeRun) join(result *Result, loaded map[string]bool, memory *memory) error {
	if w == nil {
		return nil
	}
	if w.Joiner != nil {
		h := newHearing(w, result.Findings)
		if !memory.recallHearing(h) {
			if err := h.judge(); err != nil {
				return err
			}
			memory.rememberHearing(h)
		}
		result.Add(h.result)
	}
	for _, root := range slices.Sorted(maps.Keys(w.manifests)) {
		manifests := w.manifestsBelow(root).Set
		for _, name := range manifests.Files {
			loaded[name] = true
		}
		for _, file := range manifests.Unparsed {
			if file.Refused {
				result.Omissions = append(result.Omissions, Omission{Path: file.File, Reason: RefusedManifest, Cause: file.Reason})
			}
		}
	}
	return nil
}

func (w *wholeRun) projects() (projects []*project.Project) {
	all, byRoot := map[string]*project.Package{}, map[string][]*project.Package{}
	var decoders sync.WaitGroup
	for path, m := range w.members {
		if m.unit.Primary {
			decoders.Go(func() { m.Surveys = m.outcome.surveysOf(w.surveys) })
			all[path], byRoot[w.RootOf(m.Dir)] = m.Package, append(byRoot[w.RootOf(m.Dir)], m.Package)
		}
	}
	decoders.Wait()
	for _, root := range slices.Sorted(maps.Keys(byRoot)) {
		p := project.New(root, byRoot[root], all, w.manifestsBelow(root).Set)
		p.Source, projects = w.program.Source, append(projects, p)
	}
	return projects
}

// A hearing takes conclusions back to the syntax of their packages, for ignore comments, baselines and fixes.
type hearing struct {
	*wholeRun
	edits  map[string][]patch.Edit // of the fixes so far, by file
	result *Result
	byFile map[string]*member
	// everywhere says that the whole project was asked about, so also the code that it takes from other modules.
	everywhere bool
}

// A reopened package has its syntax and types again.
type reopened struct {
	*unitRun
	pass  *analysis.Pass
	fixes *finding.Fixes // nil until one is needed
}

func newHearing(w *wholeRun, earlier []Finding) *hearing {
	h := &hearing{wholeRun: w, edits: map[string][]patch.Edit{}, result: new(Result), byFile: map[string]*member{}, everywhere: true}
	for _, f := range earlier {
		if f.Fix != nil {
			h.edits[f.Fix.File.Name] = append(h.edits[f.Fix.File.Name], f.Fix.Edits...)
		}
	}
	for _, m := range h.members {
		h.everywhere = h.Everywhere || h.everywhere && !m.unit.Context
		for name := range m.unit.Sources {
			h.byFile[name] = m
		}
	}
	return h
}

func (h *hearing) judge() error {
	byMember, inBinary, complete := map[*member][]*finding.Conclusion{}, map[*project.Package]bool{}, true
	for _, p := range h.projects() {
		if h.KeepProjects {
			h.result.Projects = append(h.result.Projects, p)
		}
		conclusions, err := h.Joiner.Join(p)
		if err != nil {
			h.result.Failures = append(h.result.Failures, Failure{Package: p.Root, Dir: p.Root, Errors: []Error{{Message: err.Error()}}})
		}
		for _, c := range conclusions {
			m := h.byFile[c.At.File]
			byMember[m], complete = append(byMember[m], c), complete && !c.Unchecked()
			if c.Unchecked() && m != nil && !h.reportsOn(m) {
				h.result.Omissions = append(h.result.Omissions, Omission{Path: m.Dir, Reason: SkippedBinary, Cause: c.Message})
			}
		}
		for _, binary := range p.Binaries {
			for _, pkg := range binary.Packages {
				inBinary[pkg] = true
			}
		}
		complete = complete && err == nil && len(p.Broken) == 0
		h.noteBroken(p)
	}
	var loaders sync.WaitGroup
	for m := range byMember {
		if m != nil && h.reportsOn(m) {
			loaders.Go(func() { h.reopen(m) })
		}
	}
	loaders.Wait()
	for _, path := range slices.Sorted(maps.Keys(h.members)) {
		m := h.members[path]
		if len(byMember[m]) > 0 && h.reportsOn(m) {
			if err := h.settle(m, byMember[m]); err != nil {
				return err
			}
		}
		for _, d := range m.doubts {
			// A library's ignore comment may be for the binary of another module.
			if complete && (inBinary[m.Package] || d.Kind == finding.ForAnyRule) {
				h.result.Findings = append(h.result.Findings, d.Finding)
			}
		}
	}
	return nil
}

func (h *hearing) reportsOn(m *member) bool { return !m.Broken && (m.unit.Root || h.everywhere) }

// noteBroken names the binaries that go unjudged for a fault that is reported nowhere else.
func (h *hearing) noteBroken(p *project.Project) {
	for _, binary := range p.Broken {
		cause := binary.Packages[slices.IndexFunc(binary.Packages, func(pkg *project.Package) bool { return pkg.Broken })]
		if h.members[cause.Path].unit.Context {
			h.result.Omissions = append(h.result.Omissions, Omission{Path: binary.Main.Dir, Reason: SkippedBinary, Cause: cause.Path + " does not compile"})
		}
	}
}

func (h *hearing) reopen(m *member) *reopened {
	if m.reopened == nil {
		run := newUnitRun(m.unit.Reload(), h.facts, nil)
		m.reopened = &reopened{unitRun: run, pass: run.newPass(finding.FixesRequire)}
	}
	return m.reopened
}

func (h *hearing) settle(m *member, conclusions []*finding.Conclusion) error {
	home := h.reopen(m)
	ruling, err := h.Joiner.Settle(home.pass, conclusions)
	if err != nil {
		return err
	}
	m.doubts = slices.DeleteFunc(m.doubts, func(d doubt) bool {
		return slices.ContainsFunc(ruling.Used, func(used analysis.Diagnostic) bool {
			return d.Finding.Start == m.unit.Fset.Position(used.Pos) && d.Finding.Message == used.Message
		})
	})
	for _, rule := range slices.Sorted(maps.Keys(ruling.Reports)) {
		for _, report := range ruling.Reports[rule] {
			if report.Recorded != nil {
				h.result.Matches = append(h.result.Matches, *report.Recorded)
				continue
			}
			found := home.place(diagnostic{report, rule})
			if file := report.Conclusion.FixedFile(); file != "" {
				found.Fix, found.NoFix = h.fix(report, file)
			}
			h.result.Findings = append(h.result.Findings, found)
		}
	}
	return nil
}

// fix works in the package of the file that is to change, which need not be that of the finding.
func (h *hearing) fix(report finding.Report, file string) (fix *Fix, none string) {
	m := h.byFile[file]
	if m == nil || !h.reportsOn(m) {
		return nil, "it would change " + filepath.Base(file) + ", whose package is not among those that are checked"
	}
	there := h.reopen(m)
	if there.fixes == nil {
		if err := there.analyze(finding.FixesRequire); err != nil {
			return nil, err.Error()
		}
		there.pass.ResultOf[finding.FixesRequire] = there.results[finding.FixesRequire]
		there.fixes = finding.NewFixes(there.pass)
	}
	h.Joiner.AddFix(there.fixes, &report)
	if fix, none = there.fixOf(diagnostic{Report: report}); fix == nil {
		return nil, none
	}
	edits := slices.Concat(fix.Edits, h.edits[file])
	if _, err := patch.Apply(fix.File.Content, edits); err != nil {
		return nil, edit.ErrAfterOthers.Error()
	}
	h.edits[file] = append(h.edits[file], fix.Edits...)
	return fix, ""
}
