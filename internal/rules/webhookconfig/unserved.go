package webhookconfig

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/manifest"
	"github.com/ctrlvet/ctrlvet/internal/model/serving"
	"github.com/ctrlvet/ctrlvet/internal/project"
)

// unserved is a path that no code of the project serves. A manifest may be another program's or an old release's,
// so without a marker it takes a handler that is plainly meant.
type unserved struct {
	route   *serving.Route
	whole   serving.Survey
	project *project.Project
}

func (u unserved) conclude() []finding.Conclusion {
	hook := u.route.Hooks[0]
	harm := "every request that it matches is refused"
	if strings.EqualFold(hook.FailurePolicy, "Ignore") {
		harm = "the API server skips it in silence"
	}
	f := fault{Message: fmt.Sprintf("nothing serves %s, the path of %s, so %s", hook.Path, hook, harm), Says: "has the path " + hook.Path}
	meant := u.meant(hook)
	var endpoint *serving.Endpoint
	switch {
	case len(u.route.Endpoints) > 0 && (hook.Marker != nil || len(u.whole.Hooks) == 0 || u.route.Endpoints[0].Forgotten != nil):
		endpoint = u.route.Endpoints[0]
		f.Message += "; " + howToRegister(endpoint)
		f.Mend = withhold("the code has to change, or else the marker to go")
		if endpoint.Forgotten != nil && endpoint.Forgotten.At.Line != 0 {
			f.Trace = []finding.Step{{Pos: endpoint.Forgotten.At, Note: "nothing registers this method"}}
		}
	case len(meant) == 1:
		endpoint = meant[0]
		f.Message += "; change the path to " + endpoint.Path
		f.Mend = replace("path", endpoint.Path)
		if !u.route.InManifest() && u.isConfigured(endpoint.Path) {
			f.Level, f.Message = finding.Warning, "once the manifests are generated again, "+f.Message
		}
	case hook.Marker != nil && len(u.whole.Endpoints) > 0 && u.isInBinary(hook.Marker):
		f.Level, f.Message = finding.Warning, "unless a dependency registers it, "+f.Message+"; register a handler there, or remove the marker"
		f.Mend = withhold("no handler in sight is plainly meant")
	default:
		return nil
	}
	return []finding.Conclusion{f.conclude(u.route, endpoint)}
}

func howToRegister(e *serving.Endpoint) string {
	role, method := "validator", "WithValidator"
	if e.Duty == kube.Defaults {
		role, method = "defaulter", "WithDefaulter"
	}
	switch {
	case e.OldStyle:
		return fmt.Sprintf("since controller-runtime v0.20 the builder no longer finds %s, so give it a %s with %s", e.Forgotten.Name, role, method)
	case e.Forgotten != nil:
		return fmt.Sprintf("give the builder %s with %s", e.Forgotten.Name, method)
	}
	return fmt.Sprintf("give the builder for %s a %s with %s, or remove the webhook", e.Kind.Name, role, method)
}

// meant returns the handlers that nothing of the hook's sort calls, and that fit it.
func (u unserved) meant(hook *serving.Hook) []*serving.Endpoint {
	return slices.DeleteFunc(slices.Clone(u.whole.Endpoints), func(e *serving.Endpoint) bool {
		if !e.Served || e.Path == "" || e.Duty != 0 && hook.Mutating != (e.Duty == kube.Defaults) || e.Duty == 0 && len(e.Methods) == 1 && hook.Mutating != (len(e.Methods[0].Patch) > 0) {
			return true
		}
		if hook.Marker == nil {
			isOurs := e.Kind.Own || e.Built && strings.HasSuffix(hook.Path, "-"+strings.ToLower(e.Kind.Name))
			return u.isConfigured(e.Path) || !isOurs || !admits(hook, e, true) || slices.ContainsFunc(u.whole.Hooks, func(h *serving.Hook) bool { return e.Matches(h.Path) })
		}
		isBeside := e.At.File == hook.File || slices.ContainsFunc(e.Methods, func(m serving.Method) bool { return m.At.File == hook.File })
		return slices.ContainsFunc(u.whole.Hooks, func(h *serving.Hook) bool { return e.Matches(h.Path) }) ||
			!admits(hook, e, !isBeside) && !(isBeside && e.Duty == 0)
	})
}

// admits reports whether a hook is for the kind of an endpoint, and if exact is set, for its version.
func admits(hook *serving.Hook, e *serving.Endpoint, exact bool) bool {
	return e.Kind.Name != "" && hook.Has(func(r manifest.WebhookRule) bool {
		return slices.ContainsFunc(r.Resources, func(name string) bool { return name == e.Kind.Plural() || strings.EqualFold(name, e.Kind.Name) }) &&
			(!exact || slices.Contains(r.Groups, e.Kind.Group) && slices.Contains(r.Versions, e.Kind.Version))
	})
}

func (u unserved) isConfigured(path string) bool {
	return len(u.project.Manifests.WebhooksAt(path)) > 0 || u.project.Manifests.MightConfigure(path) != nil
}

// isInBinary is false for a library, whose users may serve the path.
func (u unserved) isInBinary(m *serving.Marker) bool {
	return slices.ContainsFunc(u.project.Binaries, func(b *project.Binary) bool {
		return slices.ContainsFunc(b.Packages, func(pkg *project.Package) bool { return pkg.Dir == filepath.Dir(m.At.File) })
	})
}
