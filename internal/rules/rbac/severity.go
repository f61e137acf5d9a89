package rbac

import (
	"path/filepath"
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/manifest"
	"github.com/ctrlvet/ctrlvet/internal/model/inventory"
	"github.com/ctrlvet/ctrlvet/internal/paths"
)

// A verdict says how a role falls short of a use, and how sure that is.
type verdict struct {
	level  finding.Level
	fault  fault
	flaw   *flaw
	unless string // what may grant it out of sight
}

type fault uint8

const (
	missing fault = iota
	tooNarrow
	flawed  // only a marker that grants nothing is meant to grant it
	lagging // a marker grants it, and the role that is generated from the markers does not
)

func (r *role) judge(use inventory.Use) (v verdict, lacking bool) {
	switch grants := r.granting(use); {
	case len(grants) == 0:
	case !slices.ContainsFunc(grants, func(g grant) bool { return g.marker == nil || g.marker.Flaw.What == "" }) && use.Cause != inventory.Blocking:
		v.fault, v.flaw = flawed, &grants[0].marker.Flaw
	case !slices.ContainsFunc(grants, grant.isWide) && (r.needsEveryNamespace(use) || r.isGrantedByChance(use, grants)):
		v.fault = tooNarrow
	case r.mirror != nil && !slices.ContainsFunc(grants, func(g grant) bool { return g.marker == nil || g.marker.Flawed || g.marker.Special || g.namespaced }):
		v.fault, v.level = lagging, finding.Warning
	default:
		return v, false
	}
	if v.fault != lagging {
		v.unless = r.mightGrant(use)
	}
	switch {
	case v.unless != "" && (use.Cause == inventory.MayElect || use.Cause == inventory.Authorising || len(r.Managers) > 1):
		return v, false // options and subcommands usually have roles of their own, as that may be
	case use.Cause == inventory.Blocking:
		v.level = finding.Strict
	case v.unless != "", use.Steered, v.fault == tooNarrow && use.Cause != inventory.CachedRead && use.Cause != inventory.Watching,
		use.Cause == inventory.Applying, use.Cause == inventory.MayElect, use.Cause == inventory.Authorising:
		v.level = finding.Warning
	}
	return v, true
}

func (g grant) isWide() bool { return !g.namespaced && len(g.ResourceNames) == 0 }

// needsEveryNamespace reports whether a use is for a manager that is seen to work in all namespaces.
// If no grant at all is that wide, the manager is more likely narrowed in a way that is out of sight.
func (r *role) needsEveryNamespace(use inventory.Use) bool {
	return (use.Cause == inventory.CachedRead || use.Cause == inventory.Watching || use.Cause == inventory.Recording) && use.Client.WatchesEverywhere() &&
		slices.ContainsFunc(r.uses, func(other inventory.Use) bool {
			return other.Cause == inventory.Watching && slices.ContainsFunc(r.granting(other), grant.isWide)
		})
}

// isGrantedByChance reports whether only the Role for leader election allows a request, on a resource that the binary otherwise handles in all namespaces.
func (r *role) isGrantedByChance(use inventory.Use, grants []grant) bool {
	elects := func(rule manifest.Rule) bool { return rule.Covers(kube.LeaseGroup, "leases") }
	return use.Cause == inventory.Request && use.Kind.Name == "ConfigMap" && use.Client.WatchesEverywhere() &&
		!slices.ContainsFunc(grants, func(g grant) bool { return g.role == nil || !slices.ContainsFunc(g.role.Rules, elects) }) &&
		slices.ContainsFunc(r.grants, func(g grant) bool { return g.isWide() && g.covers(use) })
}

// mightGrant names what may allow a use although it is not seen to, or returns "".
func (r *role) mightGrant(use inventory.Use) string {
	for _, g := range r.granting(use) {
		if g.namespaced && len(g.ResourceNames) == 0 && g.role != nil && g.role.ServiceAccount != "" {
			return "OLM, which widens the permissions in " + filepath.ToSlash(paths.Relative(r.project.Root, g.File)) + " when it installs for all namespaces,"
		}
	}
	if file := r.unparsed(use); file != nil {
		return filepath.ToSlash(paths.Relative(r.project.Root, file.File)) + ", which is not plain YAML,"
	}
	for _, name := range r.absent {
		if kube.DefaultRoleMayAllow(name, use.Verb, use.Kind.Group, use.Resource()) {
			return "the role " + name + ", whose rules are out of sight,"
		}
	}
	if i := slices.IndexFunc(r.foreign, func(g grant) bool { return g.allows(use) }); i >= 0 {
		return "the marker in " + filepath.ToSlash(paths.Relative(r.project.Root, r.foreign[i].File)) + ", which another binary links,"
	}
	return ""
}

func (r *role) unparsed(use inventory.Use) *manifest.Unparsed {
	for _, plural := range use.Kind.Plurals {
		use.Kind.Plurals = []string{plural}
		if file := r.project.Manifests.MightGrant(use.Verb, use.Kind.Group, use.Resource()); file != nil {
			return file
		}
	}
	return nil
}
