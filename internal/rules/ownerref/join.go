package ownerref

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/manifest"
	"github.com/ctrlvet/ctrlvet/internal/model/inventory"
	"github.com/ctrlvet/ctrlvet/internal/project"
)

func join(p *project.Project) (found []finding.Conclusion) {
	var binaries []*ownership
	for _, b := range inventory.Binaries(p) {
		o := ownershipOf(b)
		binaries, found = append(binaries, o), append(found, o.acrossScopes(p.Manifests)...)
		for _, c := range o.controllers() {
			found = slices.Concat(found, c.plainReferences(), c.unwatched(p.Manifests))
		}
	}
	return append(found, emptyKinds(binaries)...)
}

// scopeOf says whether a kind is cluster-scoped. For a custom kind, all copies of its CRD must agree.
func scopeOf(kind inventory.Kind, manifests *manifest.Set) (cluster, known bool) {
	if kind.BuiltIn {
		return kube.IsClusterScoped(kind.Name), kind.Name != ""
	}
	crds := manifests.CRDsOf(kind.Group, kind.Name)
	if !kind.HasGroup || len(crds) == 0 {
		return false, false
	}
	return !crds[0].Namespaced, !slices.ContainsFunc(crds, func(crd *manifest.CRD) bool { return crd.Namespaced != crds[0].Namespaced })
}

func (b bond) crossesScopes(manifests *manifest.Set) bool {
	ownerIsGlobal, known := scopeOf(b.owner, manifests)
	childIsGlobal, alsoKnown := scopeOf(b.child, manifests)
	return known && alsoKnown && childIsGlobal && !ownerIsGlobal
}

func (b bond) trace(note string) (steps []finding.Step) {
	if b.call != nil {
		steps = b.call.Route()
	}
	return append(steps, finding.StepAt(b.at, note))
}

// acrossScopes reports a namespaced owner on a cluster-scoped object that the binary stores.
func (o *ownership) acrossScopes(manifests *manifest.Set) (found []finding.Conclusion) {
	for _, b := range o.bonds {
		if b.unsure || b.steered || !b.crossesScopes(manifests) || slices.ContainsFunc(o.bonds, func(other bond) bool {
			return other.at == b.at && other.call == b.call && other.child.Is(b.child) && !other.crossesScopes(manifests)
		}) {
			continue
		}
		trace := b.trace("the " + b.owner.Name + " is made the owner here")
		for _, kind := range []inventory.Kind{b.owner, b.child} {
			if crds := manifests.CRDsOf(kind.Group, kind.Name); len(crds) > 0 && !kind.BuiltIn {
				trace = append(trace, finding.Step{Pos: finding.SourcePos(crds[0].Position), Note: "this CRD gives the scope of a " + kind.Name})
			}
		}
		found = append(found, finding.Conclusion{At: b.at, Message: fmt.Sprintf(crossScopes, b.child.Name, b.owner.Name), Trace: trace, NoFix: needsDesign})
	}
	return found
}

// emptyKinds reports the references that copy an owner's TypeMeta, where no binary has a way to read it that fills that in.
func emptyKinds(binaries []*ownership) (found []finding.Conclusion) {
	filled := map[project.Span]bool{}
	for _, o := range binaries {
		for _, r := range o.References {
			if kind, isUsed := o.kinds[r.Owner]; r.CopiesTypeMeta && isUsed {
				read, fills := o.readsOf(kind)
				if filled[r.Span] = filled[r.Span] || fills || o.setsKindOf(r.Owner); read != nil {
					trace := append(read.Route(), finding.StepAt(read.Span, "this leaves the TypeMeta of the "+kind.Name+" empty"), finding.StepAt(r.Span, "the reference copies it"))
					found = append(found, finding.Conclusion{At: r.Span, Message: fmt.Sprintf(mayBeEmpty, kind.Name), Trace: trace, NoFix: needsGroup})
				}
			}
		}
	}
	return slices.DeleteFunc(found, func(c finding.Conclusion) bool { return filled[c.At] })
}

// readsOf returns a read of a kind that leaves its TypeMeta empty, and whether another may fill it, as controller-runtime's cache does.
func (o *ownership) readsOf(kind inventory.Kind) (empty *inventory.Call, fills bool) {
	for _, use := range o.Uses {
		switch {
		case !use.Kind.Is(kind) || use.Verb != "get" && use.Verb != "list" || use.Subresource != "":
		case use.Kind.Type != "" && use.Cause == inventory.Request && (use.Verb == "get" || kind.BuiltIn),
			use.Kind.Type != "" && use.Cause == inventory.Watching && !kube.InControllerRuntime(use.Call.Name):
			if empty == nil {
				empty = use.Call
			}
		default:
			fills = true
		}
	}
	return empty, fills
}

// A controller reconciles one kind, and all its watches are in sight.
type controller struct {
	*ownership
	watches    []inventory.Watch
	reconciler inventory.Values
	own        inventory.Watch // its call of For
	kind       inventory.Kind
}

func (o *ownership) controllers() (controllers []controller) {
	var added []inventory.Watch // after the builder has finished, to any controller that it has returned
	for _, c := range o.Calls {
		if c.Method() == "Watch" && len(c.Arg(0)) > 0 && strings.Contains(c.Name, "Controller") && kube.InControllerRuntime(c.Name) {
			kinds, all := c.Arg(1).Kinds()
			added = append(added, inventory.Watch{How: kube.Watches, Call: c, Kinds: kinds, AllKnown: all})
		}
	}
	for _, c := range o.Controllers {
		watches := c.Watches
		if c.Call.Method() == "Build" {
			watches = slices.Concat(watches, added)
		}
		own := slices.DeleteFunc(slices.Clone(watches), func(w inventory.Watch) bool { return w.How != kube.For })
		if len(own) == 1 && len(own[0].Kinds) == 1 && !c.Call.IsGuessed() && !o.lends(c.Call.Arg(0)) &&
			!slices.ContainsFunc(watches, func(w inventory.Watch) bool { return !w.AllKnown }) {
			controllers = append(controllers, controller{o, watches, c.Reconciler, own[0], own[0].Kinds[0]})
		}
	}
	return controllers
}

// lends reports whether a builder is handed to a dependency, which may add watches.
func (o *ownership) lends(builders inventory.Values) bool {
	return slices.ContainsFunc(o.Calls, func(c *inventory.Call) bool {
		return !kube.InControllerRuntime(c.Name) && slices.ContainsFunc(slices.Concat(c.Args()...), func(v inventory.Value) bool { return slices.Contains(builders, v) })
	})
}

func watches(w inventory.Watch, kind inventory.Kind) bool {
	return slices.ContainsFunc(w.Kinds, kind.Is)
}

func followsOnlyController(w inventory.Watch) bool {
	return w.How == kube.Owns && !slices.ContainsFunc(w.Call.Arg(2).Elements(), func(option inventory.Value) bool {
		return option.Global() == kube.MatchEveryOwner || option.IsUnknown()
	})
}

// plainReferences reports the references of a kind that the controller watches only with Owns, if none of them names a controller.
func (c controller) plainReferences() (found []finding.Conclusion) {
	for _, b := range c.bondsOf(c.kind, plain) {
		on := slices.DeleteFunc(slices.Clone(c.watches), func(w inventory.Watch) bool { return !watches(w, b.child) || w.How == kube.For })
		if len(on) == 0 || b.steered || c.mayControl(c.kind, b.child) || slices.ContainsFunc(on, func(w inventory.Watch) bool { return !followsOnlyController(w) }) {
			continue
		}
		fix, withheld := c.makeController(b)
		found = append(found, finding.Conclusion{
			At: b.at, Level: finding.Error, CodeFix: fix, NoFix: withheld,
			Message: fmt.Sprintf("a change or deletion of this %s never wakes the controller of its %s, because Owns follows only controller references; "+
				"use SetControllerReference, or give Owns builder.MatchEveryOwner", b.child.Name, c.kind.Name),
			Trace: slices.Insert(b.trace("the reference does not name a controller"), 0, finding.StepAt(c.nameOf(on[0].Call), "this watches the "+b.child.Name+" for its controller")),
		})
	}
	return found
}

// unwatched reports the kinds that the controller creates and owns, and does not watch.
func (c controller) unwatched(manifests *manifest.Set) []finding.Conclusion {
	candidates := slices.DeleteFunc(c.bondsOf(c.kind, controlling), func(b bond) bool {
		return b.crossesScopes(manifests) || slices.ContainsFunc(c.watches, func(w inventory.Watch) bool { return watches(w, b.child) })
	})
	if len(candidates) == 0 {
		return nil
	}
	var uses []inventory.Use
	calls := c.reconciler.Calls("Reconcile")
	for _, call := range calls {
		uses = append(uses, c.uses[call]...)
	}
	var missed []inventory.Use
	var names []string
	trace := []finding.Step{finding.StepAt(c.nameOf(c.own.Call), "the controller is set up here")}
	for _, b := range candidates {
		if made, ok := creation(uses, b.child); ok && !made.Unsure && b.child.Name != "" && !slices.Contains(names, b.child.Name) && (b.call == nil || slices.Contains(calls, b.call)) {
			made.Kind = b.child
			missed, names, trace = append(missed, made), append(names, b.child.Name), append(trace, finding.StepAt(b.at, "it becomes the controller of a "+b.child.Name))
		}
	}
	if len(missed) == 0 {
		return nil
	}
	slices.Sort(names)
	found := finding.Conclusion{At: c.nameOf(c.own.Call), Level: finding.Strict, Trace: trace}
	found.Message = fmt.Sprintf("this controller misses a change or deletion of any %s that it owns; watch it with Owns", anyOf(names))
	if idle, kind, ok := c.idleWatch(calls, uses); ok {
		found.At, found.Level = c.nameOf(idle.Call), finding.Warning
		found.Message = fmt.Sprintf("this controller watches %s, which it never creates, and misses a change or deletion of any %s that it owns; watch that with Owns", kind.Name, anyOf(names))
	}
	found.CodeFix, found.NoFix = c.addOwns(missed)
	return []finding.Conclusion{found}
}

// idleWatch returns a call of Owns for a kind that a reconciler with the given calls and uses cannot create, and that nothing else ties to its kind.
func (c controller) idleWatch(calls []*inventory.Call, uses []inventory.Use) (inventory.Watch, inventory.Kind, bool) {
	hasGaps := slices.ContainsFunc(calls, func(call *inventory.Call) bool {
		_, hasKind := call.Arg(2).Kinds() // a helper's line may be a gap for other callers only
		return (!hasKind || len(c.uses[call]) == 0) && !slices.Contains([]string{"Get", "List", "Update", "Delete", "DeleteAllOf"}, call.Method()) &&
			slices.ContainsFunc(c.Gaps, func(gap inventory.Gap) bool { return gap.Span == call.Span })
	})
	for _, w := range c.watches {
		for _, kind := range w.Kinds {
			if _, made := creation(uses, kind); w.How == kube.Owns && !made && !hasGaps && !slices.ContainsFunc(c.bonds, func(b bond) bool {
				return isKnown(b.child) && b.child.Is(kind) && isKnown(b.owner) && b.owner.Is(c.kind)
			}) {
				return w, kind, true
			}
		}
	}
	return inventory.Watch{}, inventory.Kind{}, false
}

func anyOf(names []string) string {
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " or " + names[last]
	}
	return names[0]
}
