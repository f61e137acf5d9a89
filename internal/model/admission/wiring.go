package admission

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/engine/flow"
	"github.com/ctrlvet/ctrlvet/internal/kube"
)

// A marker is a +kubebuilder:webhook comment.
type marker struct {
	pos       token.Pos
	mutating  bool
	path      string
	resources []string
	verbs     Cases
}

var (
	markerLine   = regexp.MustCompile(`^//\s*\+kubebuilder:webhook:(.*)`)
	markerOption = regexp.MustCompile(`(\w+)=(\{[^}]*\}|"[^"]*"|[^,]*)`)
)

func parseMarker(comment *ast.Comment) (m marker, ok bool) {
	line := markerLine.FindStringSubmatch(comment.Text)
	if line == nil {
		return marker{}, false
	}
	m.pos = comment.Pos()
	for _, option := range markerOption.FindAllStringSubmatch(line[1], -1) {
		values := strings.FieldsFunc(option[2], func(r rune) bool { return strings.ContainsRune("{}\";, \t\r", r) })
		for _, value := range values {
			switch option[1] {
			case "mutating":
				m.mutating = value == "true"
			case "path":
				m.path = value
			case "resources":
				m.resources = append(m.resources, value)
			case "verbs":
				if m.verbs |= operations[strings.ToUpper(value)]; value == "*" {
					m.verbs = anyCase
				}
			}
		}
	}
	return m, true
}

// wiring is what a package says about how its handlers are served.
type wiring struct {
	pkg     *flow.Package
	markers []marker
	paths   map[types.Object][]string          // where a function or type is registered
	docs    map[types.Object]*ast.CommentGroup // of functions and types
}

func readWiring(pkg *flow.Package) *wiring {
	w := &wiring{pkg: pkg, paths: map[types.Object][]string{}, docs: map[types.Object]*ast.CommentGroup{}}
	for _, file := range pkg.Files {
		if pkg.InTestFile(file.Pos()) {
			continue
		}
		for _, group := range file.Comments {
			for _, comment := range group.List {
				if m, ok := parseMarker(comment); ok {
					w.markers = append(w.markers, m)
				}
			}
		}
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.FuncDecl:
				w.docs[pkg.Info.Defs[node.Name]] = node.Doc
			case *ast.GenDecl:
				if node.Tok == token.TYPE && len(node.Specs) == 1 {
					w.docs[pkg.Info.Defs[node.Specs[0].(*ast.TypeSpec).Name]] = node.Doc
				}
			case *ast.CallExpr:
				w.noteRegistration(node)
			}
		}
	}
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
	note := func(obj types.Object) { w.paths[obj] = append(w.paths[obj], constant.StringVal(value)) }
	ast.Inspect(call.Args[1], func(node ast.Node) bool {
		expr, ok := node.(ast.Expr)
		if !ok || w.pkg.Info.TypeOf(expr) == nil {
			return true
		}
		if selector, ok := expr.(*ast.SelectorExpr); ok {
			expr = selector.Sel // of server.mutate, only the method is registered
		}
		if id, ok := expr.(*ast.Ident); ok && is[*types.Func](w.pkg.Info.Uses[id]) {
			note(w.pkg.Info.Uses[id])
		} else if name := kube.Named(w.pkg.Info.TypeOf(expr)); name != nil {
			note(name)
		}
		return !is[*ast.SelectorExpr](node)
	})
}

// A registration is what the markers and paths that are bound to a handler say.
type registration struct {
	mutating, validating bool
	verbs                Cases // of the mutating markers
}

// registrationOf binds markers to a handler by the path that it is served at, or else by standing in its comment.
func (w *wiring) registrationOf(h *Handler) (r registration) {
	var paths []string
	var docs []*ast.CommentGroup
	if fn := h.Func.Top().Object(); fn != nil {
		paths, docs = w.paths[fn], append(docs, w.docs[fn])
		if t := receiver(h.Func); t != nil && fn.Name() == "Handle" {
			paths, docs = slices.Concat(paths, w.paths[t]), append(docs, w.docs[t])
		}
	}
	bound := w.markersThat(func(m marker) bool { return slices.Contains(paths, m.path) })
	if len(bound) == 0 && len(paths) > 0 {
		return registration{mutating: slices.ContainsFunc(paths, mutatingPath.MatchString), validating: slices.ContainsFunc(paths, validatorName.MatchString)}
	}
	byPath := len(bound) > 0
	if !byPath {
		bound = w.markersThat(func(m marker) bool {
			return slices.ContainsFunc(docs, func(doc *ast.CommentGroup) bool { return doc != nil && doc.Pos() <= m.pos && m.pos < doc.End() })
		})
	}
	if len(bound) == 0 && h.Func.Name() == "Handle" {
		// A marker that floats free speaks for the handler only if the file has no other kind.
		if bound = w.markersThat(func(m marker) bool { return w.inFileOf(h, m) }); w.handleMethodsBeside(h) > 1 {
			bound = nil
		}
	}
	for _, m := range bound {
		if r.validating = r.validating || !m.mutating; m.mutating {
			r.mutating, r.verbs = true, r.verbs|m.verbs
		}
	}
	if r.mutating && r.validating && !byPath {
		return registration{}
	}
	return r
}

var mutatingPath = regexp.MustCompile(`(^|[^a-z])mutat`)

// handleMethodsBeside counts the Handle and Default methods in the file of h.
func (w *wiring) handleMethodsBeside(h *Handler) (n int) {
	file := w.pkg.Fset.File(h.Defect())
	for f, other := range h.eval.pkg.handlers {
		if (f.Name() == "Handle" || other.Kind == Defaulter) && w.pkg.Fset.File(other.Defect()) == file {
			n++
		}
	}
	return n
}

// verbsOf returns the requests that a mutating handler is registered for. It is empty if no marker says.
func (w *wiring) verbsOf(h *Handler, r registration) Cases {
	if r.verbs != 0 && h.Kind != Defaulter {
		return r.verbs
	}
	candidates := w.markersThat(func(m marker) bool {
		return m.mutating && slices.ContainsFunc(h.news, func(object holder) bool { return m.names(object.variable.Type()) })
	})
	if near := slices.DeleteFunc(slices.Clone(candidates), func(m marker) bool { return !w.inFileOf(h, m) }); len(near) > 0 {
		candidates = near
	} else if len(candidates) == 0 && w.handleMethodsBeside(h) == 1 {
		candidates = w.markersThat(func(m marker) bool { return m.mutating && w.inFileOf(h, m) })
	}
	verbs := r.verbs
	for _, m := range candidates {
		verbs |= m.verbs
	}
	return verbs
}

func (w *wiring) markersThat(match func(marker) bool) []marker {
	return slices.DeleteFunc(slices.Clone(w.markers), func(m marker) bool { return !match(m) })
}

func (w *wiring) inFileOf(h *Handler, m marker) bool {
	return w.pkg.Fset.File(m.pos) == w.pkg.Fset.File(h.Defect())
}

// names reports whether one of the marker's resources is the plural of the kind t.
func (m marker) names(t types.Type) bool {
	name := kube.Named(t)
	if name == nil {
		return false
	}
	kind := strings.ToLower(name.Name())
	return slices.ContainsFunc(m.resources, func(resource string) bool {
		return slices.Contains([]string{kind, kind + "s", kind + "es", strings.TrimSuffix(kind, "y") + "ies"}, resource)
	})
}
