// Package legacy holds fixtures on the oldest supported libraries. This file
// keeps in go.mod the packages that only fixed code imports.
package legacy

import (
	_ "k8s.io/api/core/v1"
	_ "k8s.io/apimachinery/pkg/api/errors"
	_ "k8s.io/client-go/util/retry"
	_ "sigs.k8s.io/controller-runtime"
)
