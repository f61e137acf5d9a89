// Package rbac finds a call that the binary's role does not allow, and a marker that grants nothing.
package rbac

import (
	"cmp"
	"fmt"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/model/inventory"
	"github.com/ctrlvet/ctrlvet/internal/project"
)

// Rule is the rbac rule.
var Rule = &finding.Rule{
	Name: "rbac", Check: checkMarkers,
	Surveys: []*analysis.Analyzer{inventory.Analyzer, markerSurvey, codeSurvey}, Join: join,
}

// A lack is some verbs on one resource that a call needs, and its binary's role does not have.
type lack struct {
	inventory.Use
	verdict
	verbs []string
	role  *role
}

func join(p *project.Project) (found []finding.Conclusion) {
	var all []lack
	for _, r := range rolesOf(p) {
		all = append(all, r.lacks()...)
	}
	// Each grant is reported once, at the call that is surest to need it.
	slices.SortStableFunc(all, func(a, b lack) int {
		return cmp.Or(cmp.Compare(a.level, b.level), cmp.Compare(min(a.Cause, inventory.Electing), min(b.Cause, inventory.Electing)), a.Call.Span.Compare(b.Call.Span))
	})
	type grantKey struct{ role, group, resource, verb string }
	type callKey struct {
		grantKey
		at project.Span
		verdict
	}
	reported, byCall := map[grantKey]bool{}, map[callKey]*lack{}
	var lacks []*lack
	for _, l := range all {
		key := grantKey{l.role.identity, l.Kind.Group, l.Resource(), l.Verb}
		if l.fault == flawed {
			key = grantKey{resource: fmt.Sprint(l.flaw.At)}
		}
		if reported[key] {
			continue
		}
		reported[key], key.verb = true, ""
		call := callKey{key, l.Call.Span, l.verdict}
		if byCall[call] == nil {
			byCall[call], lacks = &l, append(lacks, &l)
		}
		byCall[call].verbs = append(byCall[call].verbs, l.Verb)
	}
	for _, l := range lacks {
		c := finding.Conclusion{At: l.Call.Span, Level: l.level, Message: l.message(), Trace: l.trace()}
		if l.fault == flawed { // in place of the warning about the marker alone
			c.At, c.CommentFix, c.NoFix = l.flaw.At, l.flaw.Fix, l.flaw.NoFix
		} else {
			c.CommentFix, c.NoFix = l.fix()
		}
		found = append(found, c)
	}
	return found
}

func (r *role) lacks() (lacks []lack) {
	for _, use := range r.uses {
		if use.Unsure || use.Cause == inventory.CachedIfSo || use.Cause == inventory.StatusChange || kube.EveryoneMay(use.Resource()) || kube.PlatformLetsRead(use.Kind.Group, use.Verb) {
			continue
		}
		if use.Cause == inventory.LiveIfNot && r.allowsInformer(use) {
			continue
		}
		if v, lacking := r.judge(use); lacking {
			lacks = append(lacks, lack{Use: use, verdict: v, role: r})
		}
	}
	return lacks
}

func (r *role) allowsInformer(use inventory.Use) bool {
	return !slices.ContainsFunc([]string{"list", "watch"}, func(verb string) bool {
		use.Verb = verb
		return r.granting(use) == nil
	})
}
