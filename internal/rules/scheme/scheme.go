// Package scheme finds a kind that is used with a scheme that lacks it.
package scheme

import (
	"fmt"
	"path/filepath"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/model/inventory"
	"github.com/ctrlvet/ctrlvet/internal/project"
)

// Rule is the scheme rule.
var Rule = &finding.Rule{Name: "scheme", Surveys: []*analysis.Analyzer{inventory.Analyzer, registrations}, Join: join}

// A need is a call that looks a Go type up in a scheme.
type need struct {
	call    *inventory.Call
	kind    inventory.Kind // with List set if the type is the kind's list
	schemes []scheme       // the call has one of them
	atStart bool
}

func (n need) typeName() string {
	if n.kind.List {
		return n.kind.Name + "List"
	}
	return n.kind.Name
}

// join reports a missing type once in each package that uses it, so that a run on some packages shows it too.
func join(p *project.Project) (found []finding.Conclusion) {
	type defect struct {
		kind   string
		scheme scheme
	}
	sources := dependencies{p.Source, map[string]*dependency{}}
	for _, b := range inventory.Binaries(p) {
		registry, folders := newRegistry(b, sources), map[defect][]string{}
		for _, n := range needsOf(b) {
			d, folder := defect{n.kind.Type, n.schemes[0]}, filepath.Dir(n.call.Span.File)
			if slices.Contains(folders[d], folder) || slices.ContainsFunc(n.schemes, func(s scheme) bool { return registry.mayHave(s, n.kind) }) {
				continue
			}
			c := registry.report(n)
			if folders[d] = append(folders[d], folder); len(folders[d]) > 1 && c.CodeFix != nil {
				c.CodeFix, c.NoFix = nil, "it comes with the finding for this kind in package "+filepath.Base(folders[d][0])
			}
			found = append(found, c)
		}
	}
	return found
}

// needsOf lists the needs whose kind and scheme are certain, those that fail first at the front.
func needsOf(b *inventory.Binary) []need {
	var early, late []need
	prepared := map[string]bool{} // the files that reckon with a missing kind
	// A shared helper has a use for each kind and client, so the schemes of a call are gathered once, without repeats.
	schemesAt, unknownAt := map[*inventory.Call][]scheme{}, map[*inventory.Call]bool{}
	for _, c := range b.Calls {
		prepared[c.Span.File] = prepared[c.Span.File] || kube.ProbesScheme(c.Name)
	}
	for _, use := range b.Uses {
		if unknownAt[use.Call] {
			continue
		}
		schemes, known := schemesOfClients([]inventory.Client{use.Client})
		unknownAt[use.Call] = !known
		for _, s := range schemes {
			if !slices.Contains(schemesAt[use.Call], s) {
				schemesAt[use.Call] = append(schemesAt[use.Call], s)
			}
		}
	}
	add := func(n need, known bool, lists ...bool) {
		if !known || n.kind.Type == "" || n.kind.Applied || n.call.IsGuessed() || prepared[n.call.Span.File] {
			return
		}
		for _, n.kind.List = range lists {
			if n.atStart {
				early = append(early, n)
			} else {
				late = append(late, n)
			}
		}
	}
	for _, use := range b.Uses {
		if use.Unsure || use.Steered {
			continue
		}
		schemes, known := schemesAt[use.Call], !unknownAt[use.Call]
		switch n := (need{use.Call, use.Kind, schemes, use.Cause == inventory.Watching}); use.Cause {
		case inventory.Watching, inventory.CachedRead:
			add(n, known, false, true)
		case inventory.Request, inventory.LiveIfNot:
			add(n, known, use.Kind.List)
		}
	}
	for _, c := range b.Calls {
		lookup, ok := kube.Lookups[c.Name]
		if !ok || c.IsSteered(lookup.Object) {
			continue
		}
		schemes, known := schemesOf(c.Arg(lookup.Scheme))
		if lookup.ByManager {
			schemes, known = schemesOfClients(c.Arg(lookup.Scheme).Clients())
		}
		kinds, _ := c.Arg(lookup.Object).Kinds()
		for _, kind := range kinds {
			add(need{c, kind, schemes, lookup.Object > 0}, known, false)
		}
	}
	return append(early, late...)
}

func (r *registry) report(n need) finding.Conclusion {
	harm := `this call fails with "no kind is registered"`
	if n.atStart {
		harm = "the manager cannot start"
	}
	which, trace := "client-go's default scheme", n.call.Route()
	if made := n.schemes[0]; made != global {
		which, trace = "its scheme", slices.Insert(trace, 0, finding.StepAt(project.Span(made), "the scheme is made here"))
	}
	c := finding.Conclusion{At: n.call.Span, Level: finding.Error}
	advice := "register the type with the scheme"
	switch offer := r.offerOf(n.kind); {
	case offer != nil:
		advice = "add package " + shortName(n.kind.Package()) + " to the scheme"
		trace = append(trace, finding.StepAt(offer.Span, "this would register "+n.typeName()+", but is never applied to that scheme"))
		c.CodeFix, c.NoFix = r.install(n)
	case r.own[n.kind.Package()] == nil:
		advice = "add package " + shortName(n.kind.Package()) + " to the scheme"
		c.CodeFix, c.NoFix = r.install(n)
	default:
		c.CodeFix, c.NoFix = r.register(n)
	}
	c.Message = fmt.Sprintf("%s, because %s lacks %s; %s", harm, which, n.typeName(), advice)
	c.Trace = append(trace, finding.StepAt(n.call.Span, "this looks "+n.typeName()+" up in the scheme"))
	return c
}

// shortName returns as much of an import path as tells one version of a group from another.
func shortName(path string) string {
	return filepath.Base(filepath.Dir(path)) + "/" + filepath.Base(path)
}
