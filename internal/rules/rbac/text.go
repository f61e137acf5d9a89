package rbac

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/manifest"
	"github.com/ctrlvet/ctrlvet/internal/model/inventory"
	"github.com/ctrlvet/ctrlvet/internal/paths"
)

var harms = map[inventory.Cause]string{
	inventory.Request:     "this request is refused",
	inventory.LiveIfNot:   "this read fails, with or without a cache",
	inventory.CachedRead:  "this read goes through the cache, which never fills",
	inventory.Watching:    "the cache for this watch never fills",
	inventory.Recording:   "events are dropped",
	inventory.Applying:    "this apply is refused when the object is absent",
	inventory.Electing:    "the manager never becomes the leader",
	inventory.MayElect:    "with leader election on, the manager never becomes the leader",
	inventory.Authorising: "with this filter on, every request for metrics fails",
	inventory.Blocking:    "where owner references are enforced, the child of this owner is refused",
}

func (l *lack) harm() string {
	switch {
	case (l.Cause == inventory.CachedRead || l.Cause == inventory.Watching) && len(l.verbs) == 1:
		return l.cacheHarm()
	case l.Kind.Name == "Event" && (l.Cause == inventory.Electing || l.Cause == inventory.MayElect):
		return "the events of leader election are dropped"
	case l.Cause == inventory.Request && l.fault == tooNarrow:
		return "this request is refused for objects in other namespaces"
	case l.Cause == inventory.Recording && l.fault == tooNarrow:
		return "events about objects in other namespaces are dropped"
	case l.Cause == inventory.Recording && !slices.Contains(l.verbs, "create"):
		return "repeated events are dropped"
	}
	return harms[l.Cause]
}

// cacheHarm says what becomes of an informer that lacks one of its two verbs. Another finding may be about the other.
func (l *lack) cacheHarm() string {
	other, harm := l.Use, "lags and logs errors"
	if other.Verb = "list"; l.Verb == "list" {
		other.Verb, harm = "watch", "fills only where the server streams lists"
	}
	switch v, lacking := l.role.judge(other); {
	case v.unless != "" || v.fault == lagging:
		harm = "at best " + harm
	case lacking:
		return harms[l.Cause]
	}
	return "the cache behind this call " + harm
}

func (l *lack) verbList() string {
	last := len(l.verbs) - 1
	return strings.TrimPrefix(strings.Join(l.verbs[:last], ", ")+" and "+l.verbs[last], " and ")
}

func (l *lack) subject() string {
	return l.verbList() + " on " + strings.TrimSuffix(l.Kind.Plurals[0]+"."+l.Kind.Group, ".") + strings.TrimSuffix("/"+l.Subresource, "/")
}

func (l *lack) message() string {
	harm, name := l.harm(), l.role.Name()
	if l.Steered {
		harm = "if " + cmp.Or(l.Kind.Name, l.Resource()) + " objects get here, " + harm
	}
	if l.fault == lagging {
		return fmt.Sprintf("%s under %s, which lacks %s although a marker grants it; generate the role again",
			harm, filepath.ToSlash(paths.Relative(l.role.project.Root, l.role.mirror.File)), l.subject())
	}
	cause, advice := "lacks "+l.subject(), "grant it"
	if l.fault == tooNarrow {
		cause, advice = "has "+l.subject()+" only in one namespace or for some names", "grant it in the whole cluster"
	}
	if l.fault == flawed {
		cause, advice, harm = cause+": "+l.flaw.What, l.flaw.Advice, "a call at "+finding.StepAt(l.Call.Span, "").Pos.From(finding.StepAt(l.flaw.At, "").Pos)+" is not allowed"
	}
	if l.unless != "" {
		return fmt.Sprintf("unless %s grants it, the role of %s %s, and %s; %s", l.unless, name, cause, harm, advice)
	}
	return fmt.Sprintf("%s, because the role of %s %s; %s", harm, name, cause, advice)
}

func (l *lack) trace() []finding.Step {
	steps := l.Call.Route()
	if made := l.Client.Made; made != nil && made != l.Call && l.Cause == inventory.CachedRead {
		steps = append(steps, finding.StepAt(made.Span, "this client reads from an informer, which lists and watches"))
	}
	steps = append(steps, finding.StepAt(l.Call.Span, "this needs "+l.subject()))
	if g, note := l.nearest(); g != nil {
		steps = append(steps, stepAt(g.Position, note))
	}
	if l.fault == lagging {
		steps = append(steps, stepAt(l.role.mirror.Position, "this role has most of the markers, but not that one"))
	}
	return steps
}

func stepAt(at manifest.Position, note string) finding.Step {
	return finding.Step{Pos: finding.SourcePos{File: at.File, Line: at.Line, Column: at.Column}, Note: note}
}

// nearest returns the grant that comes closest to what is lacking. People will edit it, so it passes over those that may be another binary's.
func (l *lack) nearest() (*grant, string) {
	base := l.Use
	base.Subresource = ""
	for _, near := range []struct {
		test func(grant) bool
		note string
	}{
		{func(g grant) bool { return g.allows(l.Use) }, map[fault]string{tooNarrow: "this grant is too narrow", lagging: "this marker grants it", flawed: "this marker is meant to grant it"}[l.fault]},
		{func(g grant) bool { return g.covers(l.Use) }, "the nearest grant has other verbs"},
		{func(g grant) bool { return l.singularIn(g) != "" }, "the nearest grant names the resource in the singular"},
		{func(g grant) bool { return g.covers(base) }, "the nearest grant does not cover the subresource"},
		{func(g grant) bool { return slices.Contains(g.Resources, l.Resource()) }, "the nearest grant is for another group"},
		{func(g grant) bool { return slices.Contains(g.Groups, l.Kind.Group) }, "the nearest grant is for other resources of the group"},
		{func(g grant) bool { return len(g.Resources) > 0 }, "the role has this grant, and none for the group"},
	} {
		if i := slices.IndexFunc(l.role.grants, func(g grant) bool { return !g.doubtful && near.test(g) }); i >= 0 {
			return &l.role.grants[i], near.note
		}
	}
	return nil, ""
}

// singularIn returns the item of a grant that names the resource by its kind, or "".
func (l *lack) singularIn(g grant) string {
	if singular := strings.TrimSuffix(strings.ToLower(l.Kind.Name)+"/"+l.Subresource, "/"); slices.Contains(g.Groups, l.Kind.Group) && slices.Contains(g.Resources, singular) {
		return singular
	}
	return ""
}
