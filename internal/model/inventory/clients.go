package inventory

import (
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A Cluster says whose credentials a client has.
type Cluster uint8

// The clusters.
const (
	Unknown   Cluster = iota
	Home              // those of the process
	Elsewhere         // another cluster's, or another user's
	Fake
)

// Reads says where a client's Get and List go.
type Reads uint8

// The answers.
const (
	Either Reads = iota
	Live
	Cached
)

// A Client is a client, a cache, a recorder or a builder, followed back to where it was made.
type Client struct {
	Cluster Cluster
	Made    *Call // GetClient, client.New, NewForConfig and the like; nil if unknown
	Manager *Call // that it belongs to, or nil
	// Options are those of its manager or of client.New. They are nil for a client that needs no scheme, or whose options are unknown.
	Options Values

	reads         kube.Product
	subresource   Values // the argument of SubResource
	status        bool
	throughConfig bool   // it has a manager's configuration, and nothing else of it
	resource      Values // of a dynamic client
}

// Clients follows the values back to where they were made.
func (vs Values) Clients() (clients []Client) {
	seen := map[Value]bool{}
	var follow func(Values, Client)
	follow = func(vs Values, so Client) {
		for _, v := range vs {
			if seen[v] {
				continue
			}
			seen[v] = true
			if c, from := v.client(so); len(from) > 0 {
				follow(from, c)
			} else {
				clients = append(clients, c)
			}
			delete(seen, v)
		}
	}
	follow(vs, Client{})
	return clients
}

// client adds what v tells of a client, and returns what v has been made from, if the search is to go on.
func (v Value) client(c Client) (Client, Values) {
	if slices.ContainsFunc([]string{"Host", "BearerToken", "Impersonate"}, func(name string) bool { return len(v.assigned(name)) > 0 }) || len(v.assigned("Impersonate", "UserName")) > 0 {
		c.Cluster = Elsewhere
		return c, nil
	}
	if wrapped := v.embedded(); len(wrapped) > 0 {
		return c, wrapped
	}
	maker := v.Maker()
	if d := v.described(); d.sort == isPart && d.foreign { // the client that a library's struct embeds
		return c, Values{{v.run, d.base}}
	} else if maker == nil {
		return c, slices.Concat(v.originals(), v.assigned("Interface")) // a copied configuration, or a sink for events
	}
	switch product := maker.Product(); product {
	case kube.StatusClient:
		c.status = true
	case kube.SubresourceClient:
		c.subresource = maker.Arg(1)
	case kube.ResourceClient:
		c.resource = maker.Arg(1)
	case kube.ManagerClient, kube.LiveReader, kube.CacheReader, kube.Client:
		if c.reads == 0 {
			c.reads, c.Made = product, maker
		}
		if product == kube.Client {
			c.Options = maker.Arg(1)
		}
	case kube.Manager:
		if c.reads != kube.Client && !c.throughConfig {
			c.Manager, c.Options = maker, maker.Arg(1)
		}
	case kube.SameCluster, kube.Cluster, kube.Controller:
		c.throughConfig = c.throughConfig || maker.Method() == "GetConfig"
		if c.reads == 0 && !c.throughConfig {
			c.Made = maker
		}
	default:
		c.Cluster = map[kube.Product]Cluster{kube.OwnConfig: Home, kube.ForeignConfig: Elsewhere, kube.Fake: Fake}[product]
		if v.run.loadsOwn[maker] {
			c.Cluster = Home
		}
		return c, nil
	}
	return c, maker.Arg(maker.to.Making.Operand)
}

// embedded returns the client or manager that one of the project's types has its methods from.
func (v Value) embedded() (inner Values) {
	if box := v.run.values[v.id]; box.sort == isTyped {
		for _, name := range []string{"Get", "Create", "DeleteAllOf", "Scheme", "GetClient"} {
			if via := v.run.types[box.name].methods[name].Via; len(via) > 0 && len(inner) == 0 {
				var fields []string
				for _, step := range via {
					fields = append(fields, step.Field)
				}
				inner = Values{v}.Field(fields...)
			}
		}
	}
	return inner
}

// settleLoadedConfigs takes a configuration from a file or a library for that of the process if the binary has no other, or gives it to its only manager.
func (r *run) settleLoadedConfigs(b *Binary) {
	r.loadsOwn = map[*Call]bool{}
	var loaders []*Call
	sites := map[*op]bool{}
	for _, c := range b.Calls {
		if c.Product() == kube.LoadedConfig || c.Product() == kube.OwnConfig {
			sites[c.op], loaders = true, append(loaders, c)
		}
	}
	for _, c := range loaders {
		r.loadsOwn[c] = len(sites) == 1
	}
	if len(b.Managers) == 1 {
		for configs := b.Managers[0].Arg(0); len(configs) == 1 && configs[0].Maker() != nil && !r.loadsOwn[configs[0].Maker()]; configs = configs.madeFrom() {
			r.loadsOwn[configs[0].Maker()] = true
		}
	}
}

// Reads says whether the client reads a kind from a cache.
func (c Client) Reads(kind Kind) Reads {
	cache := c.Options.Field("Client", "Cache")
	switch c.reads {
	case kube.LiveReader:
		return Live
	case kube.CacheReader:
		return Cached
	case kube.Client:
		if cache = c.Options.Field("Cache"); len(cache.Field("Reader")) == 0 {
			return Live
		}
	case kube.ManagerClient:
		if c.Manager == nil || len(c.Options.Field("NewClient"))+len(c.Options.Field("ClientBuilder")) > 0 {
			return Either
		}
	default:
		return Either
	}
	uncached := slices.Concat(cache.Field("DisableFor"), c.Options.Field("ClientDisableCacheFor")).Elements()
	kinds, all := uncached.Kinds()
	switch {
	case slices.ContainsFunc(kinds, func(other Kind) bool { return other.Group == kind.Group && other.Name == kind.Name }):
		return Live
	case !all && len(uncached) > 0 || slices.ContainsFunc(cache.Field("Reader"), Value.IsUnknown):
		return Either
	case kind.Unstructured:
		if texts, all := cache.Field("Unstructured").Strings(); !all || len(texts) > 1 {
			return Either
		} else if !slices.Contains(texts, "true") {
			return Live
		}
	}
	return Cached
}

// WatchesEverywhere reports whether the client's manager is seen to keep the default cache, which spans all namespaces.
func (c Client) WatchesEverywhere() bool {
	return c.Manager != nil && !slices.ContainsFunc([][]string{{"Namespace"}, {"NewCache"}, {"Cache", "Namespaces"}, {"Cache", "DefaultNamespaces"}, {"Cache", "ByObject"}}, func(path []string) bool {
		return len(c.Options.Field(path...)) > 0
	})
}
