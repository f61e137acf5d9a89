package defaulterfinalizer

import (
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/defaulterfinalizer/faulty"
)

const (
	ours   = faulty.CleanupFinalizer
	theirs = "example.com/backup"
)

type deletion struct {
	Held    bool // by the injected finalizer, after the delete request
	Removal int  // the answer to a controller that removes its finalizer
	Gone    bool
}

func deleteWidget(s *cluster.Sandbox, webhook cluster.Webhook) deletion {
	s.Install("finalizer", webhook, "widgets")
	return deleteAndRelease(s, cluster.CreateWidget(s), ours)
}

func deletePod(s *cluster.Sandbox, webhook cluster.Webhook) deletion {
	s.Install("finalizer", webhook, "pods")
	return deleteAndRelease(s, cluster.CreatePod(s), ours)
}

// deleteOlderWidget deletes a Widget that predates the webhook, and has only another controller's finalizer.
func deleteOlderWidget(s *cluster.Sandbox, webhook cluster.Webhook) deletion {
	widget := createWithTheirs(s)
	s.Install("finalizer", webhook, "widgets")
	return deleteAndRelease(s, widget, theirs)
}

func deleteAndRelease(s *cluster.Sandbox, obj client.Object, finalizer string) deletion {
	cluster.Delete(s, obj)
	terminating := cluster.Stored(s, obj)
	result := deletion{Held: controllerutil.ContainsFinalizer(terminating, ours)}
	controllerutil.RemoveFinalizer(terminating, finalizer)
	result.Removal = s.Answer(s.Client.Update(s.Context(), terminating))
	result.Gone = !cluster.Exists(s, obj)
	return result
}

type lifetime struct {
	Created, Updated []string // the finalizers after each step
	Gone             bool     // after both controllers have removed theirs
}

// shareWidget follows a Widget that is created with another controller's finalizer.
func shareWidget(s *cluster.Sandbox, webhook cluster.Webhook) lifetime {
	s.Install("finalizer", webhook, "widgets")
	widget := createWithTheirs(s)
	cluster.Touch(s, widget)
	result := lifetime{Created: widget.Finalizers, Updated: cluster.Stored(s, widget).Finalizers}

	cluster.Delete(s, widget)
	terminating := cluster.Stored(s, widget)
	terminating.Finalizers = nil
	s.Must(s.Client.Update(s.Context(), terminating))
	result.Gone = !cluster.Exists(s, widget)
	return result
}

func createWithTheirs(s *cluster.Sandbox) *api.Widget {
	widget := &api.Widget{ObjectMeta: s.Meta("widget")}
	widget.Finalizers = []string{theirs}
	return cluster.Create(s, widget)
}
