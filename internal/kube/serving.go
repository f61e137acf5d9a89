package kube

import (
	"go/types"
	"slices"
	"strings"
)

// A Duty is what a webhook's handler is there for.
type Duty uint8

// The duties. With the zero value, a handler answers requests by itself.
const (
	Defaults Duty = iota + 1
	Validates
)

// PathPrefix returns how the path starts that the webhook builder makes up for a duty.
func (d Duty) PathPrefix() string {
	if d == Defaults {
		return "/mutate-"
	}
	return "/validate-"
}

// Methods returns the methods that controller-runtime calls on a handler, each with the one operation that it is for, or "".
func (d Duty) Methods() [][2]string {
	switch d {
	case Defaults:
		return [][2]string{{"Default", ""}}
	case Validates:
		return [][2]string{{"ValidateCreate", "CREATE"}, {"ValidateUpdate", "UPDATE"}, {"ValidateDelete", "DELETE"}}
	}
	return [][2]string{{"Handle", ""}}
}

// IsHandlerName reports whether a method of this name does any duty.
func IsHandlerName(name string) bool {
	return slices.ContainsFunc(slices.Concat(Defaults.Methods(), Validates.Methods(), Duty(0).Methods()), func(m [2]string) bool { return m[0] == name })
}

// IsWebhookBuilder reports whether t is what NewWebhookManagedBy returns.
func IsWebhookBuilder(t types.Type) bool { return Is(t, runtimeRoot+"/pkg/builder", "WebhookBuilder") }

// FindsMethods reports whether a webhook builder takes a kind's own Default and Validate methods unasked. That ended in v0.20, as custom paths came.
func FindsMethods(builder types.Type) bool {
	return Method(builder, "WithCustomPath") == nil && Method(builder, "WithDefaulterCustomPath") == nil
}

// DutiesOf says which handlers a method of the webhook builder, or a constructor of the admission package, is about.
// It is given their path, or else the handler.
func DutiesOf(fn types.Object) (duties []Duty, isPath bool) {
	if PathOf(fn) != AdmissionPath && !IsWebhookBuilder(receiverOf(fn)) {
		return nil, false
	}
	switch fn.Name() {
	case "WithDefaulter", "WithCustomDefaulter", "DefaultingWebhookFor", "WithDefaulterCustomPath":
		duties = []Duty{Defaults}
	case "WithValidator", "WithCustomValidator", "ValidatingWebhookFor", "WithValidatorCustomPath":
		duties = []Duty{Validates}
	case "WithCustomPath":
		duties = []Duty{Defaults, Validates}
	}
	return duties, strings.HasSuffix(fn.Name(), "CustomPath")
}

// IsWebhook reports whether t is the struct that serves the admission handler in its field Handler over HTTP.
func IsWebhook(t types.Type) bool { return Is(t, AdmissionPath, "Webhook") }

// ServesPath reports whether a function takes a path and a handler, as a webhook server's Register does.
func ServesPath(sig *types.Signature) bool {
	params := sig.Params()
	return params.Len() == 2 && types.Identical(params.At(0).Type(), types.Typ[types.String]) && Is(params.At(1).Type(), "net/http", "Handler")
}

// IsServerRegister reports whether fn is the Register method of a webhook server, or of an interface for one.
func IsServerRegister(fn types.Object, sig *types.Signature) bool {
	return fn != nil && fn.Name() == "Register" && ServesPath(sig)
}

// TellsDryRun reports whether obj shows that a request is a dry run, or makes a write one.
func TellsDryRun(obj types.Object) bool {
	return IsDryRun(obj) || obj.Name() == "DryRun" && strings.HasPrefix(PathOf(obj), ReviewPath)
}

// TellsCreation reports whether obj is a field or method by which a handler can tell a create from an update.
func TellsCreation(obj types.Object) bool {
	name := strings.TrimPrefix(obj.Name(), "Get")
	switch PathOf(obj) {
	case ReviewPath, betaReviewPath:
		return name == "Operation" || name == "OldObject"
	case MetaPath:
		return name == "CreationTimestamp" || name == "ResourceVersion"
	}
	return PathOf(obj) == "k8s.io/api/core/v1" && name == "Phase"
}

// IsQuery reports whether a kind of this name is created only for the answer, and never stored.
func IsQuery(kind string) bool {
	return strings.HasSuffix(kind, "AccessReview") || slices.Contains([]string{"TokenReview", "SelfSubjectReview", "SelfSubjectRulesReview"}, kind)
}

// IsFixedInPod reports whether no update may change a field of a Pod, which is given by the names that lead to it.
func IsFixedInPod(names []string) bool {
	return len(names) > 1 && names[0] == Spec && names[len(names)-1] != "Image" &&
		!slices.Contains([]string{"ActiveDeadlineSeconds", "Tolerations", "SchedulingGates"}, names[1])
}
