// Package apiserver is a Kubernetes API server in memory, which real clients reach as an [http.RoundTripper].
package apiserver

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strconv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// An Object is of any kind.
type Object = unstructured.Unstructured

// A Key names an object. There is only one namespace.
type Key struct {
	Kind Kind
	Name string
}

func (k Key) String() string { return string(k.Kind) + " " + k.Name }

func (k Key) resource() schema.GroupResource { return k.Kind.Resource().GroupResource() }

// A Store holds objects as JSON, so that no two readers share memory.
type Store struct {
	objects map[Key]string
	version int

	// OnChange, if set, feeds a cache.
	OnChange func(Key)
}

// NewStore returns an empty store.
func NewStore() *Store { return &Store{objects: map[Key]string{}} }

// Clone returns a store with the same objects.
func (s *Store) Clone() *Store { return &Store{objects: maps.Clone(s.objects), version: s.version} }

// Snapshot returns the JSON of every object.
func (s *Store) Snapshot() map[Key]string { return maps.Clone(s.objects) }

// Names lists the objects of a kind in order.
func (s *Store) Names(kind Kind) []string {
	var names []string
	for key := range s.objects {
		if key.Kind == kind {
			names = append(names, key.Name)
		}
	}
	slices.Sort(names)
	return names
}

// Get returns a copy of an object.
func (s *Store) Get(key Key) (*Object, error) {
	stored, ok := s.objects[key]
	if !ok {
		return nil, apierrors.NewNotFound(key.resource(), key.Name)
	}
	return Decode([]byte(stored))
}

// Put stores obj under a new version, with no checks. It gets a UID if it has none.
func (s *Store) Put(key Key, obj *Object) {
	s.version++
	obj.SetGroupVersionKind(key.Kind.GroupVersionKind())
	obj.SetResourceVersion(strconv.Itoa(s.version))
	if obj.GetUID() == "" {
		obj.SetUID(types.UID("uid-" + obj.GetResourceVersion()))
	}
	encoded, err := json.Marshal(obj.Object)
	utilruntime.Must(err)
	s.objects[key] = string(encoded)
	s.changed(key)
}

// Remove deletes an object at once, whatever its finalizers.
func (s *Store) Remove(key Key) {
	delete(s.objects, key)
	s.changed(key)
}

func (s *Store) changed(key Key) {
	if s.OnChange != nil {
		s.OnChange(key)
	}
}

func (s *Store) create(key Key, sent *Object) (*Object, error) {
	if _, exists := s.objects[key]; exists {
		return nil, apierrors.NewAlreadyExists(key.resource(), key.Name)
	}
	if sent.GetResourceVersion() != "" {
		return nil, apierrors.NewBadRequest("resourceVersion should not be set on objects to be created")
	}
	delete(sent.Object, "status")
	s.Put(key, sent)
	return sent, nil
}

func (s *Store) update(key Key, sent *Object, toStatus bool) (*Object, error) {
	stored, err := s.Get(key)
	if err != nil {
		return nil, err
	}
	if err := checkPreconditions(key, stored, sent); err != nil {
		return nil, err
	}
	next := acceptedPart(key.Kind, stored, sent, toStatus)
	terminating := stored.GetDeletionTimestamp() != nil
	isNew := func(finalizer string) bool { return !slices.Contains(stored.GetFinalizers(), finalizer) }
	switch {
	case terminating && slices.ContainsFunc(next.GetFinalizers(), isNew):
		return nil, invalid(key, "finalizers", "no new finalizers can be added if the object is being deleted")
	case terminating && len(next.GetFinalizers()) == 0:
		s.Remove(key)
	case !reflect.DeepEqual(next, stored):
		s.Put(key, next)
	}
	return next, nil
}

func checkPreconditions(key Key, stored, sent *Object) error {
	version, uid := sent.GetResourceVersion(), sent.GetUID()
	switch {
	case version == "" && key.Kind == Widget:
		return invalid(key, "resourceVersion", "must be specified for an update")
	case version != "" && version != stored.GetResourceVersion(), uid != "" && uid != stored.GetUID():
		return apierrors.NewConflict(key.resource(), key.Name, errors.New("the object has been modified"))
	}
	return nil
}

// acceptedPart returns what is stored once the server has ignored all that this write cannot change.
func acceptedPart(kind Kind, stored, sent *Object, toStatus bool) *Object {
	next, statusFrom := sent, stored
	if toStatus {
		next, statusFrom = stored.DeepCopy(), sent
		if kind != Widget { // Pods and Nodes also take metadata through their status.
			next.Object["metadata"] = sent.Object["metadata"]
		}
	}
	delete(next.Object, "status")
	if status, ok := statusFrom.Object["status"]; ok {
		next.Object["status"] = status
	}
	next.SetGroupVersionKind(kind.GroupVersionKind())
	next.SetUID(stored.GetUID())
	next.SetResourceVersion(stored.GetResourceVersion())
	next.SetDeletionTimestamp(stored.GetDeletionTimestamp())
	return next
}

func invalid(key Key, metadataField, reason string) error {
	problem := field.Forbidden(field.NewPath("metadata", metadataField), reason)
	return apierrors.NewInvalid(key.Kind.GroupVersionKind().GroupKind(), key.Name, field.ErrorList{problem})
}

// Decode parses the JSON of an object, which need not name its kind.
func Decode(encoded []byte) (*Object, error) {
	obj := &Object{}
	return obj, json.Unmarshal(encoded, &obj.Object)
}
