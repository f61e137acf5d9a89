package ownerref

import (
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/model/inventory"
	"github.com/ctrlvet/ctrlvet/internal/project"
)

// A bond is a place that may make an object of one kind the owner of another.
type bond struct {
	at           project.Span
	call         *inventory.Call // of SetControllerReference or SetOwnerReference; nil for a literal
	owner, child inventory.Kind  // zero if not known
	role         role
	unsure       bool // the place may never get these two together
	steered      bool // a condition may keep this child from it
}

func isKnown(kind inventory.Kind) bool { return len(kind.Plurals) > 0 }

func mayBe(kind, other inventory.Kind) bool { return !isKnown(kind) || kind.Is(other) }

// An ownership is what one binary does with owner references.
type ownership struct {
	*inventory.Binary
	survey // of all its packages
	bonds  []bond
	kinds  map[string]inventory.Kind // by Go type, those that it makes requests for
	uses   map[*inventory.Call][]inventory.Use
}

func ownershipOf(b *inventory.Binary) *ownership {
	o := &ownership{Binary: b, kinds: map[string]inventory.Kind{}, uses: map[*inventory.Call][]inventory.Use{}}
	for _, use := range b.Uses {
		if o.uses[use.Call] = append(o.uses[use.Call], use); use.Kind.Type != "" {
			o.kinds[use.Kind.Type] = use.Kind
		}
	}
	producers := map[string]flow{}
	for _, pkg := range b.Packages {
		if s := project.Noted[*survey](pkg, references); s != nil {
			o.References, o.Attachments, o.Links = append(o.References, s.References...), append(o.Attachments, s.Attachments...), append(o.Links, s.Links...)
			o.SetsKind, o.Amends = append(o.SetsKind, s.SetsKind...), o.Amends || s.Amends
			for _, p := range s.Producers {
				producers[p.Name] = p.Flow
			}
		}
	}
	for _, c := range b.Calls {
		if setsOwner(c.Name) {
			o.addCall(c)
		}
	}
	for _, a := range o.Attachments {
		o.addAttachment(a, producers)
	}
	return o
}

// kindsOf has a zero kind for those that are not known.
func kindsOf(objects inventory.Values) []inventory.Kind {
	kinds, all := objects.Kinds()
	if !all {
		kinds = append(kinds, inventory.Kind{})
	}
	return kinds
}

func (o *ownership) addCall(c *inventory.Call) {
	made := bond{at: c.Span, call: c, role: controlling, steered: c.IsSteered(1)}
	if c.Name == kube.SetOwnerReference {
		if made.role = plain; slices.ContainsFunc(c.Arg(3).Elements(), func(option inventory.Value) bool { return option.Maker() == nil }) && len(c.Args()) > 3 {
			made.role = either // an option of the project's own can set any field
		}
	}
	owners, children := kindsOf(c.Arg(0)), kindsOf(c.Arg(1))
	made.unsure = c.IsGuessed() || len(owners) > 1 && (len(children) > 1 || c.IsSteered(0))
	for _, made.owner = range owners {
		for _, made.child = range children {
			o.bonds = append(o.bonds, made)
		}
	}
}

func (o *ownership) addAttachment(a attachment, producers map[string]flow) {
	child, isUsed := o.kinds[a.Child]
	if a.Child != "" && !isUsed {
		return
	}
	made, calls, unknown := slices.Clone(a.Flow.Made), slices.Clone(a.Flow.Calls), a.Flow.Unknown
	for i := 0; i < len(calls); i++ {
		if f, seen := producers[calls[i]]; !slices.Contains(calls[:i], calls[i]) {
			made, calls, unknown = append(made, f.Made...), append(calls, f.Calls...), unknown || f.Unknown || !seen
		}
	}
	for _, r := range made {
		o.bonds = append(o.bonds, bond{at: a.Span, owner: o.kinds[r.Owner], child: child, role: r.Role})
	}
	switch {
	case unknown && a.Child != "":
		o.bonds = append(o.bonds, bond{at: a.Span, child: child, unsure: true})
	case unknown: // a helper for all kinds, which may be given any reference that the binary spells out
		for _, r := range o.References {
			o.bonds = append(o.bonds, bond{at: a.Span, owner: o.kinds[r.Owner], role: r.Role, unsure: true})
		}
	}
}

// bondsOf returns the places that certainly give a child an owner in the given role.
func (o *ownership) bondsOf(owner inventory.Kind, r role) []bond {
	return slices.DeleteFunc(slices.Clone(o.bonds), func(b bond) bool {
		return b.role != r || b.unsure || !isKnown(b.child) || !isKnown(b.owner) || !b.owner.Is(owner)
	})
}

// mayControl reports whether anything may make an owner the controller of a child.
func (o *ownership) mayControl(owner, child inventory.Kind) bool {
	return o.Amends || slices.ContainsFunc(o.bonds, func(b bond) bool { return b.role != plain && mayBe(b.owner, owner) && mayBe(b.child, child) })
}

// creation returns a request among uses that creates an object of a kind.
func creation(uses []inventory.Use, kind inventory.Kind) (inventory.Use, bool) {
	for _, use := range uses {
		if use.Verb == "create" && use.Subresource == "" && use.Client.Cluster != inventory.Elsewhere && use.Kind.Is(kind) {
			return use, true
		}
	}
	return inventory.Use{}, false
}

// nameOf returns where a call of For or Owns names its method.
func (o *ownership) nameOf(c *inventory.Call) project.Span {
	if i := slices.IndexFunc(o.Links, func(l link) bool { return l.Call == c.Span }); i >= 0 {
		return o.Links[i].Name
	}
	return c.Span
}
