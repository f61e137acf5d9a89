package controller

// The operator's role, which forgets that a finalizer comes off with an update.

// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=list;watch;patch
