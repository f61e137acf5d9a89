package scheme

import (
	"slices"

	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/model/inventory"
	"github.com/ctrlvet/ctrlvet/internal/project"
)

// A scheme is known by the call that makes it.
type scheme project.Span

var (
	global    = scheme{}         // client-go's
	anyScheme = scheme{Line: -1} // gets what is done to a scheme that cannot be told
)

// schemesOf returns the schemes that an expression may be, and whether that is all of them.
func schemesOf(values inventory.Values) (schemes []scheme, all bool) {
	return schemeSearch{}.ofValues(values)
}

// schemesOfClients is the same for the schemes of clients, managers and builders.
func schemesOfClients(clients []inventory.Client) (schemes []scheme, all bool) {
	return schemeSearch{}.ofClients(clients)
}

// A schemeSearch holds the values that are being followed.
type schemeSearch map[inventory.Value]bool

func (search schemeSearch) ofValues(values inventory.Values) (schemes []scheme, all bool) {
	all = len(values) > 0
	for _, v := range values {
		switch maker := v.Maker(); {
		case v.Global() == kube.GlobalScheme:
			schemes = append(schemes, global)
		case maker != nil && maker.Name == kube.NewScheme:
			schemes = append(schemes, scheme(maker.Span))
		case maker != nil && (maker.Method() == "GetScheme" || maker.Method() == "Scheme") && !search[v]:
			search[v] = true
			more, known := search.ofClients(maker.Arg(0).Clients())
			schemes, all = append(schemes, more...), all && known
			delete(search, v)
		default:
			all = false
		}
	}
	return schemes, all
}

func (search schemeSearch) ofClients(clients []inventory.Client) (schemes []scheme, all bool) {
	all = len(clients) > 0
	for _, client := range clients {
		options := client.Options
		if len(options) == 0 {
			all = false
			continue
		}
		given := options.Field("Scheme")
		if len(given) == 0 {
			schemes = append(schemes, global)
		}
		if given = slices.Concat(given, options.Field("Client", "Scheme"), options.Field("Cache", "Scheme")); len(given) > 0 {
			more, known := search.ofValues(given)
			schemes, all = append(schemes, more...), all && known
		}
	}
	return schemes, all
}

// A content is what may have been added to a scheme.
type content struct {
	types     map[goType]bool
	packages  map[string]bool // those that are installed
	anything  bool
	lent      bool // a dependency has had the scheme, and may have added any kind but the project's own
	installed []installation
}

// An installation is a call like AddToScheme that runs on one scheme for certain.
type installation struct {
	*inventory.Call
	in *project.Package
}

// A registry knows what the schemes of one binary may hold. It errs on the side of more, and ignores the order in which code runs.
type registry struct {
	contents     map[scheme]*content
	own          map[string]*survey
	offers       map[string][]registration // by package, with their hidden types found out
	dependencies dependencies
}

func newRegistry(b *inventory.Binary, sources dependencies) *registry {
	r := &registry{map[scheme]*content{}, map[string]*survey{}, map[string][]registration{}, sources}
	r.content(global).packages[kube.ClientGoSchemePath] = true
	r.content(global).lent = true // any dependency may add to it when it is initialised
	callsAt, installers := map[project.Span][]*inventory.Call{}, map[string]bool{}
	for _, c := range b.Calls {
		callsAt[c.Span] = append(callsAt[c.Span], c)
	}
	for _, pkg := range b.Packages {
		s := project.Noted[*survey](pkg, registrations)
		if s == nil {
			continue
		}
		r.own[pkg.Path] = s
		for _, registered := range s.Registrations {
			r.addRegistration(pkg, registered, callsAt[registered.Span])
		}
		for _, m := range s.Mentions {
			installers[m.Name] = true
			r.addMention(pkg, m, callsAt[m.Call])
		}
	}
	for _, c := range b.Calls {
		if !installers[c.Name] && !kube.LeavesSchemes(c.Name) {
			r.addUnseen(c)
		}
	}
	return r
}

func (r *registry) content(s scheme) *content {
	if r.contents[s] == nil {
		r.contents[s] = &content{types: map[goType]bool{}, packages: map[string]bool{}}
	}
	return r.contents[s]
}

// targets returns the schemes that calls act on. If it cannot tell them all, that is any scheme, unless the code only builds up an installer.
func targets(calls []*inventory.Call, operand func(*inventory.Call) inventory.Values, isWiring bool) (schemes []scheme) {
	all := len(calls) > 0
	for _, c := range calls {
		more, known := schemesOf(operand(c))
		schemes, all = append(schemes, more...), all && known
	}
	if !all && !isWiring {
		schemes = append(schemes, anyScheme)
	}
	return schemes
}

func lastOperand(c *inventory.Call) inventory.Values { return c.Arg(max(len(c.Args())-1, 0)) }

// objectsIn returns the kinds of objects, or of the objects in slices.
func objectsIn(values inventory.Values) (types []goType, all bool) {
	kinds, all := values.Kinds()
	if len(kinds) == 0 {
		kinds, all = values.Elements().Kinds()
	}
	for _, kind := range kinds {
		types = append(types, goType{kind.Type, kind.List})
	}
	return types, all
}

func (r *registry) addRegistration(pkg *project.Package, registered registration, calls []*inventory.Call) {
	if registered.Hidden && len(calls) > 0 {
		registered.Hidden, registered.Types = false, slices.Clone(registered.Types)
		for _, c := range calls {
			types, all := objectsIn(lastOperand(c))
			registered.Types, registered.Hidden = append(registered.Types, types...), registered.Hidden || !all
		}
	}
	if registered.Offered {
		r.offers[pkg.Path] = append(r.offers[pkg.Path], registered)
	}
	for _, s := range targets(calls, func(c *inventory.Call) inventory.Values { return c.Arg(0) }, registered.Offered) {
		r.content(s).anything = r.content(s).anything || registered.Hidden
		for _, t := range registered.Types {
			r.content(s).types[t] = true
		}
	}
}

func (r *registry) addMention(pkg *project.Package, m mention, calls []*inventory.Call) {
	if m.Call == (project.Span{}) {
		calls = nil
	}
	schemes := targets(calls, lastOperand, m.Wiring)
	for _, s := range schemes {
		r.content(s).packages[m.Package] = true
	}
	if m.Always && !m.Wiring && len(slices.Compact(schemes)) == 1 && len(calls) > 0 {
		r.content(schemes[0]).installed = append(r.content(schemes[0]).installed, installation{calls[0], pkg})
	}
}

// addUnseen notes the schemes and managers that a call hands to a dependency, which can register the objects that come with them.
func (r *registry) addUnseen(c *inventory.Call) {
	var schemes []scheme
	var given []goType
	for _, arg := range c.Args() {
		more, _ := schemesOf(arg)
		ofManager, _ := schemesOfClients(slices.DeleteFunc(slices.Clone(arg), func(v inventory.Value) bool {
			return v.Maker() == nil || v.Maker().Product() != kube.Manager
		}).Clients())
		objects, _ := objectsIn(arg)
		schemes, given = slices.Concat(schemes, more, ofManager), append(given, objects...)
	}
	for _, s := range schemes {
		r.content(s).lent = true
		for _, t := range given {
			r.content(s).types[t] = true
		}
	}
}

// namesOf returns the ways in which a registration may name a kind or its list.
func namesOf(kind inventory.Kind) []goType {
	if kind.List {
		return []goType{{kind.Type, true}, {kind.Type + "List", false}}
	}
	return []goType{{kind.Type, false}}
}

func (r registration) has(kind inventory.Kind) bool {
	return r.Hidden || slices.ContainsFunc(namesOf(kind), func(t goType) bool { return slices.Contains(r.Types, t) })
}

// offerOf returns the registration of a kind that its own package offers, or nil.
func (r *registry) offerOf(kind inventory.Kind) *registration {
	offers := r.offers[kind.Package()]
	if i := slices.IndexFunc(offers, func(offer registration) bool { return offer.has(kind) }); i >= 0 {
		return &offers[i]
	}
	return nil
}

// mayHave reports whether anything in the binary may add a kind to a scheme.
func (r *registry) mayHave(s scheme, kind inventory.Kind) bool {
	isOwn := r.own[kind.Package()] != nil
	isInSight := isOwn && len(r.own[kind.Package()].Registrations) > 0 // or else its package may use a dependency's builder
	for _, c := range []*content{r.content(s), r.content(anyScheme)} {
		if c.anything || c.lent && !isInSight || slices.ContainsFunc(namesOf(kind), func(t goType) bool { return c.types[t] }) {
			return true
		}
		for path := range c.packages {
			if slices.ContainsFunc(r.offers[path], func(offer registration) bool { return offer.has(kind) }) ||
				r.own[path] == nil && !isOwn && r.dependencies.mayInstall(path, kind) {
				return true
			}
		}
	}
	return false
}
