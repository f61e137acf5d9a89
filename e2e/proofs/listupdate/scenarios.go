package listupdate

import (
	"context"
	"fmt"
	"net/http"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
)

type (
	// An upgrade returns how many objects it believes it has upgraded.
	upgrade   = func(*cluster.Sandbox) (int, error)
	scheduler = func(ctx context.Context, c client.Client, namespace string, reserveNode func() string) error
)

// A tally is the state of 40 objects, of which another writer touched 10 after the List.
type tally struct {
	Done, Conflicts, TouchesKept int
	Failed                       bool
}

// race touches the first object too, so that even code which reads each object again meets one conflict.
func (k kind[T]) race(s *cluster.Sandbox, run func() error, done func(T) bool) tally {
	objects := make([]T, 40)
	for i := range objects {
		objects[i] = k.create(s, fmt.Sprintf("item-%02d", i))
	}
	s.BeforeNextWrite(func() {
		for i := 0; i < len(objects); i += 4 {
			cluster.Touch(s, objects[i])
		}
	})
	result := tally{Failed: run() != nil}
	for _, obj := range objects {
		stored := cluster.Stored(s, obj)
		if done(stored) {
			result.Done++
		}
		if cluster.Touched(stored) {
			result.TouchesKept++
		}
	}
	for _, answer := range s.Answers() {
		if answer == http.StatusConflict {
			result.Conflicts++
		}
	}
	return result
}

func (k kind[T]) tenOfFortyTouched(s *cluster.Sandbox, code upgrade) tally {
	return k.race(s, func() error {
		_, err := code(s)
		return err
	}, k.upgraded)
}

func orphanAll(s *cluster.Sandbox, newRunnable func(client.Client, string) manager.Runnable) tally {
	return widgets.race(s,
		func() error { return newRunnable(s.Client, s.Namespace).Start(s.Context()) },
		func(w *api.Widget) bool { return w.Status.Phase == "Orphaned" })
}

func reconcileAll(s *cluster.Sandbox, controller cluster.Controller) tally {
	return widgets.race(s, func() error {
		cluster.Reconcile(s, controller, &api.Widget{ObjectMeta: s.Meta("item-00")})
		return nil
	}, widgets.upgraded)
}

type schedule struct {
	Tally        tally
	Reservations int
}

func scheduleAll(s *cluster.Sandbox, code scheduler) schedule {
	var result schedule
	reserveNode := func() string {
		result.Reservations++
		return fmt.Sprint("node-", result.Reservations)
	}
	result.Tally = widgets.race(s,
		func() error { return code(s.Context(), s.Client, s.Namespace, reserveNode) },
		func(w *api.Widget) bool { return w.Spec.Node != "" })
	return result
}

// fates holds the image of each object at the end, by what happened to it after the List.
type fates struct {
	Touched, Untouched string
	Deleted            string // empty while it stays deleted
	Recreated          string
	Pinned             string // fails the loop's own test
	Relabelled         string // fails the List's selector
	Counted            int    // by the code, as upgraded
}

func (k kind[T]) someNoLongerQualify(s *cluster.Sandbox, code upgrade) fates {
	// The pinned object is listed first, so it stops qualifying between two attempts.
	pinned, touched, untouched := k.create(s, "a-pinned"), k.create(s, "touched"), k.create(s, "untouched")
	deleted, recreated, relabelled := k.create(s, "deleted"), k.create(s, "recreated"), k.create(s, "relabelled")
	s.BeforeNextWrite(func() {
		cluster.Change(s, pinned, func(obj T) { k.setImage(obj, "app:pinned") })
		cluster.Touch(s, touched)
		cluster.Delete(s, deleted)
		cluster.Delete(s, recreated)
		k.create(s, recreated.GetName())
		cluster.Change(s, relabelled, func(obj T) { obj.SetLabels(map[string]string{"tier": "db"}) })
	})
	counted, err := code(s)
	s.Must(err)
	image := func(obj T) string {
		if !cluster.Exists(s, obj) {
			return ""
		}
		return k.image(cluster.Stored(s, obj))
	}
	return fates{
		Touched: image(touched), Untouched: image(untouched), Counted: counted,
		Deleted: image(deleted), Recreated: image(recreated), Pinned: image(pinned), Relabelled: image(relabelled),
	}
}
