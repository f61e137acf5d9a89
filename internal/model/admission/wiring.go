package admission

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/engine/program"
	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/is"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/manifest"
	"github.com/ctrlvet/ctrlvet/internal/marker"
	"github.com/ctrlvet/ctrlvet/internal/model/kinds"
)

// wiring is what a package says about how its handlers are served.
type wiring struct {
	*handlerSet
	pkg        *program.Package
	markers    []webhook
	skipped    []webhook                // by controller-gen, for where they stand. They register nothing, but hand-written YAML may follow them.
	routes     map[types.Object][]route // where a function or type is registered
	served     map[string]bool          // the paths whose handler is known
	bound      map[*Handler][]webhook
	configured []webhook                 // in YAML
	claims     map[finding.SourcePos]int // by marker: the number of handlers, other than callees, that it is bound to
}

// A route is a call that serves a handler at a path.
type route struct {
	path string
	pos  token.Pos
}

func (s *handlerSet) readWiring(pkg *program.Package) *wiring {
	w := &wiring{
		handlerSet: s, pkg: pkg, routes: map[types.Object][]route{},
		served: map[string]bool{}, bound: map[*Handler][]webhook{}, claims: map[finding.SourcePos]int{},
		configured: configuredWebhooks(s.pass.ResultOf[manifest.Analyzer].(*manifest.Set)),
	}
	for _, file := range pkg.Files {
		if pkg.InTestFile(file.Pos()) {
			continue
		}
		for _, m := range marker.Find(file, marker.Webhook) {
			if hook := markedWebhook(pkg.PosOf(m.Pos), m); m.Skipped == "" {
				w.markers = append(w.markers, hook)
			} else {
				w.skipped = append(w.skipped, hook)
			}
		}
		for node := range ast.Preorder(file) {
			if call, ok := node.(*ast.CallExpr); ok {
				w.noteRegistration(call)
			}
		}
	}
	s.each(pkg, func(h *Handler) {
		for _, route := range w.routesOf(h) {
			w.served[route.path] = true
		}
	})
	s.each(pkg, func(h *Handler) {
		if w.bound[h] = w.markersOf(h); len(h.Callers) == 0 {
			for _, m := range w.bound[h] {
				w.claims[m.at]++
			}
		}
		if deployed := w.configurationsOf(h); len(deployed) > 0 {
			w.bound[h] = deployed
		}
	})
	return w
}

// noteRegistration recognises a call such as Register("/mutate", handler).
func (w *wiring) noteRegistration(call *ast.CallExpr) {
	if len(call.Args) != 2 {
		return
	}
	value := w.pkg.Info.Types[call.Args[0]].Value
	if value == nil || value.Kind() != constant.String || !strings.HasPrefix(constant.StringVal(value), "/") {
		return
	}
	note := func(obj types.Object) {
		w.routes[obj] = append(w.routes[obj], route{constant.StringVal(value), call.Pos()})
	}
	ast.Inspect(call.Args[1], func(node ast.Node) bool {
		expr, ok := node.(ast.Expr)
		if !ok || w.pkg.Info.TypeOf(expr) == nil {
			return true
		}
		if selector, ok := expr.(*ast.SelectorExpr); ok {
			expr = selector.Sel // of server.mutate, only the method is registered
		}
		if id, ok := expr.(*ast.Ident); ok && is.A[*types.Func](w.pkg.Info.Uses[id]) {
			note(w.pkg.Info.Uses[id])
		} else if name := kube.Named(w.pkg.Info.TypeOf(expr)); name != nil {
			note(name)
		}
		return !is.A[*ast.SelectorExpr](node)
	})
}

// A registration is what the webhooks that are bound to a handler say. Those that mutate outrank the others.
type registration struct {
	mutating, validating bool
	verbs                RequestKinds
	ambiguous            bool // some of them are for create only, and it is unclear which are this handler's
	conditional          bool
	steps                []finding.Step
}

func (w *wiring) registrationOf(h *Handler) (r registration) {
	r.mutating = slices.ContainsFunc(w.bound[h], func(m webhook) bool { return m.mutating })
	var shown *webhook
	var shared, createOnly bool
	for _, m := range w.bound[h] {
		if r.validating = r.validating || !m.mutating; m.mutating == r.mutating {
			if shown == nil || m.verbs.Has(updates) && !shown.verbs.Has(updates) {
				shown = &m
			}
			r.verbs, r.conditional = r.verbs|m.verbs, r.conditional || m.conditional
			shared, createOnly = shared || m.inYAML || w.claims[m.at] > 1, createOnly || !m.verbs.Has(updates)
		}
	}
	if r.ambiguous = shared && createOnly && r.verbs.Has(updates); shown != nil && !r.ambiguous {
		r.steps = []finding.Step{shown.step()}
		for _, route := range w.routesOf(h) {
			if route.path == shown.path {
				r.steps = append(r.steps, h.stepAt(route.pos, "the handler is served at the "+shown.source()+"'s path here"))
				break
			}
		}
	}
	return r
}

// configurationsOf binds the YAML to a handler by path: that of a route, of a marker, or the one that the builder makes of its kind.
// Other programs may use the same path, so the resource must match too if the handler shows it.
func (w *wiring) configurationsOf(h *Handler) []webhook {
	resources := w.resourcesOf(h)
	isBuilt := func(m webhook) bool {
		return (strings.HasPrefix(m.path, "/mutate-") || strings.HasPrefix(m.path, "/validate-")) &&
			slices.ContainsFunc(h.Admits(), func(kind *types.TypeName) bool { return strings.HasSuffix(m.path, "-"+strings.ToLower(kind.Name())) })
	}
	var served []string
	for _, r := range w.routesOf(h) {
		served = append(served, r.path)
	}
	for _, m := range w.bound[h] {
		served = append(served, m.path)
	}
	return slices.DeleteFunc(slices.Clone(w.configured), func(m webhook) bool {
		isAtPath := slices.Contains(served, m.path) || len(served) == 0 && h.Kind.isMethod() && isBuilt(m)
		return !isAtPath || !h.Kind.fits(m) || len(resources) > 0 && !m.isForAny(resources)
	})
}

// isMethod reports whether controller-runtime finds such a handler on a type, which may have one of each.
func (k Kind) isMethod() bool { return k == Defaulter || k == Validator }

// fits reports whether a webhook can be that of such a handler.
func (k Kind) fits(m webhook) bool { return !k.isMethod() || m.mutating == (k == Defaulter) }

func (w *wiring) resourcesOf(h *Handler) (resources []string) {
	for _, kind := range h.Admits() {
		resources = append(resources, w.pass.ResultOf[kinds.Analyzer].(kinds.Catalog).Of(kind.Type()).Plural())
	}
	return resources
}

// servedAs returns the declarations by which a package can register h: its function and, for a method that controller-runtime calls, its type.
func servedAs(h *Handler) (objects []types.Object) {
	if fn := h.Func.Top().Object(); fn != nil {
		if objects = append(objects, fn); h.Kind.isMethod() || isHandleMethod(h.Func.Top()) {
			objects = append(objects, h.Func.Receiver())
		}
	}
	return objects
}

func isHandleMethod(f *program.Func) bool { return f.Receiver() != nil && f.Name() == "Handle" }

func (w *wiring) routesOf(h *Handler) (routes []route) {
	for _, object := range servedAs(h) {
		routes = append(routes, w.routes[object]...)
	}
	return routes
}

// markersOf binds markers to a handler by the path that it is served at, or else by where they stand.
// One whose role is known also gets those that name its kind.
func (w *wiring) markersOf(h *Handler) []webhook {
	routes := w.routesOf(h)
	bound := w.markersThat(func(m webhook) bool {
		return h.Kind.fits(m) && slices.ContainsFunc(routes, func(r route) bool { return r.path == m.path })
	})
	if len(routes) == 0 {
		bound = w.markersBeside(h)
	}
	if len(bound) == 0 && (h.Kind.isMethod() || h.mutation != nil) {
		return w.markersOfKind(h)
	}
	return bound
}

// markersBeside returns the markers in a file that has no other handler. They must agree on its role.
func (w *wiring) markersBeside(h *Handler) []webhook {
	bound := w.markersThat(func(m webhook) bool { return w.inFileOf(h, m) })
	if !isHandleMethod(h.Func) || w.methodsBeside(h) != 1 || slices.ContainsFunc(bound, func(m webhook) bool { return m.mutating != bound[0].mutating }) {
		return nil
	}
	return bound
}

// markersOfKind returns the markers of h's role for the resource that it admits, and of those the nearest.
func (w *wiring) markersOfKind(h *Handler) []webhook {
	resources, mutating := w.resourcesOf(h), h.Kind != Validator
	candidates := w.markersThat(func(m webhook) bool {
		return m.mutating == mutating && (len(h.Callers) > 0 || !w.served[m.path]) && m.isForAny(resources)
	})
	if near := slices.DeleteFunc(slices.Clone(candidates), func(m webhook) bool { return !w.inFileOf(h, m) }); len(near) > 0 {
		return near
	} else if len(candidates) == 0 && (h.Kind == Validator || (h.Kind == Defaulter || isHandleMethod(h.Func)) && w.methodsBeside(h) == 1) {
		return w.markersThat(func(m webhook) bool { return m.mutating == mutating && w.inFileOf(h, m) })
	}
	return candidates
}

// hasStrayCreateMarker reports whether a marker for create alone that fits h is bound to no handler, and so may be its own.
func (w *wiring) hasStrayCreateMarker(h *Handler) bool {
	return slices.ContainsFunc(slices.Concat(w.markers, w.skipped), func(m webhook) bool { return h.Kind.fits(m) && !m.verbs.Has(updates) && w.claims[m.at] == 0 })
}

// methodsBeside counts the Handle and Default methods in the file of h.
func (w *wiring) methodsBeside(h *Handler) (n int) {
	file := w.pkg.Fset.File(h.Defect())
	for f, other := range w.handlers {
		if (isHandleMethod(f) || other.Kind == Defaulter) && w.pkg.Fset.File(other.Defect()) == file {
			n++
		}
	}
	return n
}

func (w *wiring) markersThat(match func(webhook) bool) []webhook {
	return slices.DeleteFunc(slices.Clone(w.markers), func(m webhook) bool { return !match(m) })
}

func (w *wiring) inFileOf(h *Handler, m webhook) bool {
	return m.at.File == w.pkg.PosOf(h.Defect()).File
}
