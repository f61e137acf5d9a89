package cluster

import (
	"context"
	"errors"
	"net/http"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlvet/ctrlvet/e2e/api"
)

// A Sandbox is one run of a scenario, in a namespace of its own.
type Sandbox struct {
	testing.TB
	Namespace string

	// Client and Clientset are for the code under proof. Their writes pass the tap.
	Client    client.Client
	Clientset kubernetes.Interface
	*Tap

	// rival plays everybody else: the user, other controllers and the observer.
	rival  client.Client
	access Access
}

// NewSandbox creates a namespace and the clients for it.
func NewSandbox(t testing.TB, access Access) *Sandbox {
	s := &Sandbox{TB: t, Tap: new(Tap), access: access}
	tapped := access.config()
	tapped.Wrap(s.wrap)

	var err error
	s.rival, err = client.New(access.config(), client.Options{Scheme: api.Scheme})
	s.Must(err)
	s.Client, err = client.New(tapped, client.Options{Scheme: api.Scheme, Mapper: s.rival.RESTMapper()})
	s.Must(err)
	s.Clientset, err = kubernetes.NewForConfig(tapped)
	s.Must(err)
	s.Namespace = Create(s, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "proof-"}}).Name
	return s
}

// Must ends the test if a step that only sets the scene has failed.
func (s *Sandbox) Must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

// Await waits for something to start up. Competing writes never need it: see [Tap].
func (s *Sandbox) Await(what string, done func() bool) {
	s.Helper()
	condition := func(context.Context) (bool, error) { return done(), nil }
	if err := wait.PollUntilContextTimeout(s.Context(), 10*time.Millisecond, patience, true, condition); err != nil {
		s.Fatalf("waiting for %s: %v", what, err)
	}
}

// Meta names an object in the sandbox's namespace.
func (s *Sandbox) Meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.Namespace, Name: name}
}

// Answer returns the HTTP status behind the result of a request, with 200 for any success.
func (s *Sandbox) Answer(err error) int {
	s.Helper()
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		return int(status.Status().Code)
	}
	s.Must(err)
	return http.StatusOK
}
