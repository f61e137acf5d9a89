package inventory

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/project"
)

// A Binary is what a main package can come to do.
type Binary struct {
	*project.Binary
	Path string
	Span project.Span // of func main
	// Calls lists the calls that are requests, go to controller-runtime or a scheme, or load
	// a configuration. A call is there once for each set of arguments that its function runs with.
	Calls       []*Call
	Uses        []Use
	Gaps        []Gap
	Managers    []*Call
	Controllers []*Controller

	name string
}

// A Gap is a call that may need more than the uses say.
type Gap struct {
	Span project.Span
	Why  string
}

// A Controller is what a builder has been told when it completes.
type Controller struct {
	Call                *Call // of Complete or Build
	Manager, Reconciler Values
	Watches             []Watch
}

// A Watch is a call of For, Owns, or one of the builder's Watches methods.
type Watch struct {
	How      kube.Watch
	Call     *Call
	Kinds    []Kind
	AllKnown bool
}

// Binaries returns the inventory of each binary of a project.
func Binaries(p *project.Project) []*Binary {
	return project.Shared(p, func(p *project.Project) (binaries []*Binary) {
		var surveys []*survey
		for _, pkg := range p.Packages {
			if s := project.Noted[*survey](pkg, Analyzer); s != nil {
				surveys = append(surveys, s)
			}
		}
		if len(p.Binaries) == 0 {
			return nil
		}
		code := link(surveys)
		kinds := newCatalogue(code.types, p)
		for _, binary := range p.Binaries {
			if s := project.Noted[*survey](binary.Main, Analyzer); s != nil && slices.ContainsFunc(s.Functions, func(fn *function) bool { return fn.IsMain }) {
				r := &run{linked: code, heap: newHeap(), kinds: kinds, frames: map[frameKey]*frame{}, counts: map[*function]int{}, crowded: map[*function]bool{}, revisions: map[frameKey]int{}, boxes: map[string]*cell{}}
				binaries = append(binaries, r.binary(p, binary))
			}
		}
		return binaries
	})
}

func (r *run) binary(p *project.Project, of *project.Binary) *Binary {
	b := &Binary{Binary: of, Path: of.Main.Path, name: nameOf(of.Main.Path, of.Main.Dir, p.Root)}
	functions := project.Noted[*survey](of.Main, Analyzer).Functions
	main := functions[slices.IndexFunc(functions, func(fn *function) bool { return fn.IsMain })]
	b.Span = main.Span
	r.giveUp = sync.OnceFunc(func() {
		b.Gaps = append(b.Gaps, Gap{b.Span, "the binary is too large to follow"})
		finding.GiveUp(p, Analyzer, b.Span, "the binary "+b.name, "it is too large to follow its clients, kinds and schemes")
	})
	start := edge{from: &frame{}, op: &op{}}
	for _, pkg := range of.Packages {
		if s := project.Noted[*survey](pkg, Analyzer); s != nil {
			for _, fn := range s.Functions {
				if fn.Starts {
					r.enter(start, fn, none, nil, nil)
				}
			}
		}
	}
	r.enter(start, main, none, nil, nil)
	r.settle()
	r.add(&r.guessing, onlyUnknown)
	if r.settle(); r.isSpent() {
		return b
	}
	for fn := range r.crowded {
		name := cmp.Or(fn.Short, "a function literal")
		finding.GiveUp(p, Analyzer, fn.Span, name, fmt.Sprintf("it gets more than %d sets of arguments, so its clients and kinds are not all followed", maxFrames))
	}
	r.steps = 0                      // queries have a budget of their own
	slices.Reverse(start.from.edges) // routes start at main where they can
	b.Calls = callsOf(findRoutes(start.from))
	for _, c := range b.Calls {
		switch c.to.Making.Product {
		case kube.Manager:
			b.Managers = append(b.Managers, c)
		case kube.Controller:
			b.Controllers = append(b.Controllers, &Controller{Call: c, Manager: c.Arg(0).madeFrom(), Reconciler: c.Arg(1)})
		}
	}
	r.settleLoadedConfigs(b)
	b.findWatches()
	b.findUses()
	return b
}

// findRoutes returns the frames that the latest runs lead to. Others have run with arguments that were not yet complete.
func findRoutes(start *frame) []*frame {
	reached := []*frame{start}
	for _, guessing := range []bool{false, true} {
		for i := 0; i < len(reached); i++ {
			for j := range reached[i].edges {
				if e := &reached[i].edges[j]; e.to.arrival == nil && (guessing || !e.guess) {
					e.to.arrival, e.to.guessed, e.to.steered = e, guessing, e.steering()
					reached = append(reached, e.to)
				}
			}
		}
	}
	return reached
}

// steering says what stands between the code that spells the kind of an object and the function that an edge hands it to.
func (e *edge) steering() steering {
	if at := e.op.Site; at != nil && (e.to.Name == "" || slices.ContainsFunc(at.Hands, func(h handover) bool { return h.Relayed })) {
		return max(at.Steered, e.from.steered)
	}
	return unsteered
}

func callsOf(frames []*frame) (calls []*Call) {
	seen := map[*Call]bool{}
	for _, f := range frames {
		for _, c := range f.calls {
			if !seen[c] {
				seen[c], calls = true, append(calls, c)
			}
		}
	}
	slices.SortStableFunc(calls, func(a, b *Call) int { return a.Span.Compare(b.Span) })
	return calls
}

func (b *Binary) findWatches() {
	byBuilder := map[Value][]*Controller{}
	for _, c := range b.Controllers {
		for _, builder := range c.Call.Arg(0) {
			byBuilder[builder] = append(byBuilder[builder], c)
		}
	}
	for _, call := range b.Calls {
		if how := kube.WatchOf(call.to.Short); how != 0 && len(call.args) > 1 {
			kinds, all := call.Arg(1).Kinds()
			for _, builder := range call.Arg(0) {
				for _, c := range byBuilder[builder] {
					c.Watches = append(c.Watches, Watch{how, call, kinds, all})
				}
			}
		}
	}
}

// A Call is a call of a function without a body, by a function that runs with one set of arguments.
type Call struct {
	Name string // as [kube.DeclaredName] spells it
	Span project.Span

	callKey
	run    *run
	frame  *frame
	args   []set
	result id
}

// Method returns the bare name of what is called.
func (c *Call) Method() string { return c.to.Short }

// Product says what the call makes.
func (c *Call) Product() kube.Product { return c.to.Making.Product }

// Arg returns an operand. A receiver is the first, and variadic arguments are one slice.
// Strings and bools are followed only where they name a kind, a resource or an option.
func (c *Call) Arg(i int) Values {
	if i >= len(c.args) {
		return c.run.public(onlyUnknown)
	}
	return c.run.public(c.args[i])
}

// Result returns the first result.
func (c *Call) Result() Value { return Value{c.run, c.result} }

// IsGuessed reports whether the call is reached only through an interface whose dynamic type is unknown.
func (c *Call) IsGuessed() bool { return c.frame.guessed }

// Route returns the calls that lead from main, or from the initialisation of a package, to the function of c.
func (c *Call) Route() (steps []finding.Step) {
	for e := c.frame.arrival; e != nil; e = e.from.arrival {
		name := cmp.Or(e.to.Short, "a function literal")
		switch {
		case e.op.Site == nil && e.to.Short == "main":
			steps = append(steps, finding.StepAt(e.to.Span, "the binary starts here"))
		case e.op.Site == nil || e.to.Name == "" || e.op.Site.Span.File == "":
		case e.callback:
			steps = append(steps, finding.StepAt(e.op.Site.Span, "this hands "+name+" to a library, which calls it"))
		default:
			steps = append(steps, finding.StepAt(e.op.Site.Span, "this calls "+name))
		}
	}
	slices.Reverse(steps)
	return steps
}
