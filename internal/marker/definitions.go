package marker

// A Definition is a marker that controller-gen knows.
type Definition struct {
	name      string
	ofType    bool
	arguments map[string]valueKind
	// required lists what every version of controller-gen demands.
	required []string
}

type valueKind int

const (
	text valueKind = iota + 1
	list
	boolean
	integer
)

// The markers that bear on what a program may do and what it serves.
var (
	RBAC = &Definition{name: "kubebuilder:rbac", required: []string{"verbs"}, arguments: map[string]valueKind{
		"groups": list, "resources": list, "resourceNames": list, "verbs": list, "urls": list, "namespace": text, "roleName": text,
	}}
	Webhook = &Definition{name: "kubebuilder:webhook", required: []string{"mutating", "failurePolicy", "groups", "resources", "verbs", "versions", "name"}, arguments: map[string]valueKind{
		"mutating": boolean, "failurePolicy": text, "matchPolicy": text, "sideEffects": text, "timeoutSeconds": integer,
		"groups": list, "resources": list, "verbs": list, "versions": list, "name": text,
		"serviceName": text, "serviceNamespace": text, "servicePort": integer, "path": text, "url": text,
		"webhookVersions": list, "admissionReviewVersions": list, "reinvocationPolicy": text, "patch": text,
	}}
	Resource = &Definition{name: "kubebuilder:resource", ofType: true, arguments: map[string]valueKind{
		"path": text, "shortName": list, "categories": list, "singular": text, "scope": text,
	}}
	Status = &Definition{name: "kubebuilder:subresource:status", ofType: true}
	// The value of GroupName and of VersionName has the name "".
	GroupName   = &Definition{name: "groupName", arguments: map[string]valueKind{"": text}}
	VersionName = &Definition{name: "versionName", arguments: map[string]valueKind{"": text}}
)
