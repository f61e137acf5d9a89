package inventory

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A Use is one verb that a call needs on one resource, through one client.
type Use struct {
	Call        *Call
	Verb        string
	Kind        Kind
	Subresource string
	Client      Client
	Cause       Cause
	// Unsure is set if the call may never get this kind together with this client.
	Unsure bool
	// Steered is set in a helper for several kinds, if a condition other than an error decides whether this one gets to the call.
	Steered bool
}

// Resource returns the resource as a role spells it.
func (u Use) Resource() string { return strings.TrimSuffix(u.Kind.Plurals[0]+"/"+u.Subresource, "/") }

// A Cause says why a call needs a verb.
type Cause uint8

// The causes.
const (
	Request      Cause = iota // the call sends it
	CachedRead                // the call starts an informer
	LiveIfNot                 // the call sends it unless its client has a cache, which is not known
	CachedIfSo                // and these are for the informer if it has one
	Watching                  // the call sets up a watch
	Recording                 // of an event
	Applying                  // an apply creates an object that is absent
	StatusChange              // CreateOrPatch sends it if its callback changes the status
	Electing                  // a leader
	MayElect                  // the same, if an option says so at run time
	Authorising               // the clients of the metrics endpoint
	Blocking                  // the deletion of an owner, where admission enforces the right to
)

func (b *Binary) findUses() {
	hasClient := map[*op]bool{}
	for _, c := range b.Calls {
		hasClient[c.op] = hasClient[c.op] || len(c.Arg(c.to.Request.Client)) > 0
	}
	for _, c := range b.Calls {
		request := c.to.Request
		clients := c.Arg(request.Client).Clients()
		switch {
		case c.to.Lends:
			b.gap(c, "it gives a client to "+c.Method()+", whose requests are out of sight")
		case c.Product() == kube.Manager:
			b.addManager(c)
		case request.Channel == kube.AsBlockOwner:
			b.addRequest(c, Client{Cluster: Home}, false)
		case request.Channel != 0 && !hasClient[c.op]:
			b.addRequest(c, Client{}, false)
		case request.Channel != 0:
			mixed := slices.ContainsFunc(clients, func(client Client) bool {
				return client.Cluster == Elsewhere || client.Cluster == Unknown
			})
			for _, client := range clients {
				if client.Cluster != Fake {
					b.addRequest(c, client, mixed && client.Cluster == Home)
				}
			}
		}
	}
	b.markShared()
	slices.SortFunc(b.Gaps, func(x, y Gap) int { return cmp.Or(x.Span.Compare(y.Span), cmp.Compare(x.Why, y.Why)) })
	b.Gaps = slices.Compact(b.Gaps)
}

func (b *Binary) gap(c *Call, why string) { b.Gaps = append(b.Gaps, Gap{c.Span, why}) }

func (b *Binary) addRequest(c *Call, client Client, mixed bool) {
	request := c.to.Request
	kinds, subresource, known := c.target(client)
	if !known && client.Cluster != Elsewhere {
		b.gap(c, "the resource of this "+c.Method()+" is not known")
	}
	for _, kind := range kinds {
		use := Use{Call: c, Kind: kind, Subresource: subresource, Client: client, Unsure: mixed || c.IsGuessed()}
		add := func(cause Cause, verbs ...string) {
			for _, use.Verb = range verbs {
				use.Cause = cause
				b.Uses = append(b.Uses, use)
			}
		}
		for i, verb := range request.Verbs {
			switch reads := client.Reads(kind); {
			case request.Channel == kube.AsEvent || request.Channel == kube.AsNewEvent:
				add(Recording, verb)
			case request.Channel == kube.AsBlockOwner:
				add(Blocking, verb)
			case slices.Contains(request.Verbs, "list") && len(request.Verbs) > 1:
				add(Watching, verb)
			case verb == "create" && i > 0 && request.Verbs[0] == "patch":
				if subresource == "" {
					add(Applying, verb)
				}
			case request.Channel != kube.ByObject || subresource != "" || verb != "get" && verb != "list" || reads == Live:
				add(Request, verb)
			case reads == Cached:
				add(CachedRead, "list", "watch")
			default:
				add(LiveIfNot, verb)
				add(CachedIfSo, "list", "watch")
			}
		}
		if request.Patch > 0 && subresource == "" && slices.ContainsFunc(c.Arg(request.Patch), func(v Value) bool { return v.Global() == kube.ApplyPatch }) {
			add(Applying, "create")
		}
		if request.MayPatchStatus && !kind.BuiltIn {
			use.Subresource = "status"
			add(StatusChange, "patch")
		}
	}
}

// target returns what a request goes to, and whether that is all.
func (c *Call) target(client Client) (kinds []Kind, subresource string, known bool) {
	request, catalogue := c.to.Request, c.run.kinds
	names := client.subresource
	switch request.Channel {
	case kube.ByType:
		kinds, known = []Kind{catalogue.ofType(c.to.Kind)}, true
		kinds[0].List = false
	case kube.ByResource:
		kinds, known = client.resource.Kinds()
	case kube.BySource:
		kinds, _ = slices.DeleteFunc(c.Arg(request.Object), func(v Value) bool { return v.Maker() != nil }).Kinds()
		known = true
	case kube.AsEvent:
		kinds, known = []Kind{catalogue.named("", "v1", "Event")}, true
	case kube.AsNewEvent:
		kinds, known = []Kind{catalogue.named(kube.EventsGroup, "v1", "Event")}, true
	case kube.ByURL: // only a Pod's streams are told, as other resources do not show their group
		names = c.Result().assigned(kube.SubresourceField).Elements()
		if resources, all := c.Result().assigned(kube.ResourceField).Strings(); all && slices.Equal(resources, []string{"pods"}) && len(names) > 0 && request.Verbs[0] != "" {
			kinds, known = []Kind{catalogue.named("", "v1", "Pod")}, true
		}
	default:
		kinds, known = c.Arg(request.Object).Kinds()
		known = known || request.Channel == kube.AsBlockOwner
	}
	if request.Subresources > 0 {
		names = c.Arg(request.Subresources).Elements()
	}
	switch texts, all := names.Strings(); {
	case !all || len(texts) > 1:
		return nil, "", false
	case len(texts) == 1:
		return kinds, texts[0], known
	case client.status:
		return kinds, "status", known
	}
	return kinds, request.Subresource, known
}

// addManager adds what a manager's options make it ask for.
func (b *Binary) addManager(c *Call) {
	options := c.Arg(1)
	add := func(cause Cause, group, kind string, verbs ...string) {
		for _, client := range (Values{c.Result()}).Clients() {
			for _, verb := range verbs {
				b.Uses = append(b.Uses, Use{Call: c, Verb: verb, Kind: c.run.kinds.named(group, "v1", kind), Client: client, Cause: cause, Unsure: c.IsGuessed()})
			}
		}
	}
	if slices.ContainsFunc(options.Field("Metrics", "FilterProvider"), func(v Value) bool { return v.Function() == kube.MetricsFilter }) {
		add(Authorising, "authentication.k8s.io", "TokenReview", "create")
		add(Authorising, "authorization.k8s.io", "SubjectAccessReview", "create")
	}
	elects, cause := options.Field("LeaderElection"), MayElect
	if texts, all := elects.Strings(); all && !slices.Contains(texts, "true") {
		return
	} else if all && len(texts) == 1 {
		cause = Electing
	}
	locks, all := options.Field("LeaderElectionResourceLock").Strings()
	switch {
	case len(options.Field("LeaderElectionResourceLockInterface"))+len(options.Field("LeaderElectionConfig")) > 0, !all:
		b.gap(c, "the lock for leader election is not known")
	case slices.Equal(locks, []string{"leases"}) || len(locks) == 0 && c.to.Leases:
		add(cause, kube.LeaseGroup, "Lease", "get", "create", "update")
		add(cause, "", "Event", "create", "patch")
	default:
		b.gap(c, "the lock for leader election is not a Lease alone")
	}
}

// markShared notes the uses in helpers for several kinds that may not be meant for all of them.
func (b *Binary) markShared() {
	first, shared := map[*op]string{}, map[*op]bool{}
	for _, use := range b.Uses {
		first[use.Call.op] = cmp.Or(first[use.Call.op], use.Kind.Plurals[0])
		shared[use.Call.op] = shared[use.Call.op] || first[use.Call.op] != use.Kind.Plurals[0]
	}
	for i, use := range b.Uses {
		if c := use.Call; shared[c.op] && c.Product() != kube.Manager {
			steered := max(c.frame.steered, c.op.Site.Steered)
			b.Uses[i].Steered = steered != unsteered
			b.Uses[i].Unsure = use.Unsure || steered == byKind || steered == byType && len(c.Arg(c.to.Request.Object)) > 1
		}
	}
}
