package kube

import (
	"slices"
	"strings"
)

// IsAPI reports whether an import path is that of Kubernetes objects, clients or
// webhooks, and not of a general library such as klog.
func IsAPI(path string) bool {
	return slices.ContainsFunc([]string{
		runtimeRoot, "k8s.io/api", "k8s.io/apimachinery", "k8s.io/client-go", "k8s.io/apiserver", "k8s.io/apiextensions-apiserver",
	}, func(root string) bool { return strings.HasPrefix(path+"/", root+"/") })
}
