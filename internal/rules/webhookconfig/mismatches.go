package webhookconfig

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ctrlvet/ctrlvet/internal/finding"
	"github.com/ctrlvet/ctrlvet/internal/kube"
	"github.com/ctrlvet/ctrlvet/internal/manifest"
	"github.com/ctrlvet/ctrlvet/internal/model/serving"
)

// A pair is a path with its first hook and its one handler.
type pair struct {
	route     *serving.Route
	hook      *serving.Hook
	endpoint  *serving.Endpoint
	survey    serving.Survey
	manifests *manifest.Set
}

var versionName = regexp.MustCompile(`^(v\d.*|\*)$`)

// wrongTarget finds rules that name the handler's kind wrongly, and so match no request.
func (p pair) wrongTarget() (faults []fault) {
	kind := p.endpoint.Kind
	if kind.Name == "" || !p.route.All(func(h *serving.Hook) bool { return len(h.Rules) == 1 }) {
		return nil
	}
	report := func(argument string, of func(manifest.WebhookRule) []string, right string, isWrong func(string) bool) {
		names := of(p.hook.Rules[0])
		if len(names) > 0 && p.route.All(func(h *serving.Hook) bool { return all(of(h.Rules[0]), isWrong) }) {
			faults = append(faults, fault{
				Message: fmt.Sprintf("%s is never called for the kind %s, because its %s lack %q; name that in place of %q", p.hook, kind.Name, argument, right, names[0]),
				Says:    fmt.Sprintf("names only %q", strings.Join(names, ";")), Mend: replace(argument, right),
			})
		}
	}
	// A raw handler may look at other kinds than the one that it admits, so there only a slip in this kind's name counts.
	var plurals, versions []string
	for _, crd := range p.manifests.CRDsOf(kind.Group, kind.Name) {
		plurals = append(plurals, crd.Plural)
		for _, v := range crd.Versions {
			versions = append(versions, v.Name)
		}
	}
	isSure := len(plurals) > 0 || kind.BuiltIn || kind.Resource != ""
	if len(plurals) == 0 || kind.Resource != "" {
		plurals = slices.Insert(plurals, 0, kind.Plural())
	}
	isTyped := p.endpoint.Duty != 0
	report("resources", func(r manifest.WebhookRule) []string { return r.Resources }, plurals[0], func(name string) bool {
		name, _, _ = strings.Cut(name, "/")
		isSlip := strings.EqualFold(name, plurals[0]) || strings.EqualFold(name, kind.Name) && !strings.HasSuffix(name, "s")
		return name != "*" && !slices.Contains(plurals, name) && (isSure && isTyped || isSlip && (isSure || kind.Own))
	})
	if kind.Version != "" && isTyped {
		report("groups", func(r manifest.WebhookRule) []string { return r.Groups }, kind.Group, func(name string) bool {
			return name != "*" && name != kind.Group && !(kind.BuiltIn && name == "extensions")
		})
		// A request is converted to any version that the server has.
		report("versions", func(r manifest.WebhookRule) []string { return r.Versions }, kind.Version, func(name string) bool {
			return name != kind.Version && name != "*" && !slices.Contains(versions, name) && (len(versions) > 0 || !versionName.MatchString(name))
		})
	}
	return faults
}

func all(names []string, match func(string) bool) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !match(name) })
}

// validatingDefaulter finds mutating=false on a handler that answers with a patch.
func (p pair) validatingDefaulter() []fault {
	methods := p.endpoint.Methods
	if len(methods) != 1 || len(methods[0].Patch) == 0 || !p.route.All(func(h *serving.Hook) bool { return !h.Mutating }) || p.hasOtherPath() {
		return nil
	}
	f := fault{
		Message: fmt.Sprintf("the API server takes no patch from a validating webhook, so the changes of %s are never stored; make %s a mutating one", methods[0].Name, p.hook),
		Says:    "is for a validating webhook", Trace: methods[0].Patch, Mend: replace("mutating", "true"),
	}
	if slices.ContainsFunc(p.survey.Endpoints, func(e *serving.Endpoint) bool {
		return e.Served && e.Duty == kube.Validates && e.At == p.endpoint.At && !slices.ContainsFunc(p.survey.Hooks, func(h *serving.Hook) bool { return e.Matches(h.Path) })
	}) {
		f.Mend = withhold("the marker may be meant for the kind's validator, which has none")
	}
	return []fault{f}
}

// hasOtherPath reports whether a raw handler is served twice. Its fields may tell it which part to play.
func (p pair) hasOtherPath() bool {
	return p.endpoint.Duty == 0 && slices.ContainsFunc(p.survey.Endpoints, func(e *serving.Endpoint) bool {
		return e != p.endpoint && len(e.Methods) == 1 && e.Methods[0].At == p.endpoint.Methods[0].At
	})
}

// podUpdate finds a handler that gets the updates of Pods, and changes what only a create can set.
func (p pair) podUpdate() []fault {
	kind, methods := p.endpoint.Kind, p.endpoint.Methods
	if !kind.BuiltIn || kind.Name != "Pod" || len(methods) != 1 || len(methods[0].PodChange) == 0 || len(methods[0].Patch) == 0 || methods[0].TellsCreation {
		return nil
	}
	getsUpdates := func(h *serving.Hook) bool {
		return h.Mutating && !h.Conditional && h.Has(func(r manifest.WebhookRule) bool {
			return slices.Contains(r.Resources, "pods") && (slices.Contains(r.Operations, "UPDATE") || slices.Contains(r.Operations, "*"))
		})
	}
	if !p.route.All(getsUpdates) {
		return nil
	}
	m := methods[0]
	f := fault{
		Message: fmt.Sprintf("%s sets %s also when a Pod is updated, where that is immutable, so any update in which it changes the value is refused; let %s get only creates, or test the operation", m.Name, m.PodField, p.hook),
		Says:    "asks for updates of Pods", Trace: m.PodChange, Mend: remove("verbs", "update"),
	}
	if p.endpoint.Duty == 0 || m.ChangesMore || len(m.Refusal) > 0 {
		f.Mend = withhold(m.Name + " may also deny an update or change something else in it, which would stop")
	}
	return []fault{f}
}

// omittedOperations finds a check that no request reaches.
func (p pair) omittedOperations() (faults []fault) {
	for _, m := range p.endpoint.Methods {
		// One that always fails only stands in for a method that is not meant to run.
		if m.Operation == "" || len(m.Refusal) == 0 || !m.Accepts || !p.route.All(func(h *serving.Hook) bool { return !h.Receives(m.Operation) }) {
			continue
		}
		verb := strings.ToLower(m.Operation)
		f := fault{
			Level:   finding.Warning,
			Message: fmt.Sprintf("%s never runs, because %s does not get %ss; add %s to its verbs if the check is meant to apply", m.Name, p.hook, verb, verb),
			Says:    "does not ask for " + verb + "s", Trace: m.Refusal, Mend: add("verbs", verb),
		}
		if slices.ContainsFunc(p.endpoint.Methods, func(other serving.Method) bool {
			return other.Operation != m.Operation && len(other.Refusal) > 0 && other.Refusal[len(other.Refusal)-1].Pos == m.Refusal[len(m.Refusal)-1].Pos
		}) {
			f.Mend = withhold(m.Name + " shares its check with another operation, and may do so only to fill the interface")
		}
		faults = append(faults, f)
	}
	return faults
}

// sideEffects finds a handler that writes on a dry run, which the API server sends only to those that promise not to.
func (p pair) sideEffects() []fault {
	for _, m := range p.endpoint.Methods {
		promises := func(h *serving.Hook) bool { return strings.HasPrefix(strings.ToLower(h.SideEffects), "none") }
		isCalled := m.Operation == "" || slices.ContainsFunc(p.route.Hooks, func(h *serving.Hook) bool { return h.Receives(m.Operation) })
		if len(m.Write) > 0 && !m.TellsDryRun && !p.survey.HasDryRunClient && isCalled && p.route.All(promises) && !p.hasOtherPath() {
			return []fault{{
				Level:   finding.Warning,
				Message: fmt.Sprintf("%s writes to the cluster even for a dry run, although %s has sideEffects=%s; skip the write if the request's DryRun is set, and declare NoneOnDryRun", m.Name, p.hook, p.hook.SideEffects),
				Says:    "promises that a dry run has no side effects", Trace: m.Write, Mend: withhold("only the author knows what a dry run should answer without the write"),
			}}
		}
	}
	return nil
}
