package apiserver

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
)

// A Request is a client's call. The key of a List has no name.
type Request struct {
	Key
	Write, ToStatus bool
}

// A Server answers from its store.
type Server struct {
	Store *Store
	// Before sees each request first. It may change the store, or refuse the request.
	Before func(Request) error
	// Accepted sees each write that succeeds, with the answer.
	Accepted func(Request, *Object)
}

// RoundTrip implements [http.RoundTripper].
func (s *Server) RoundTrip(req *http.Request) (*http.Response, error) {
	var body []byte
	if req.Body != nil {
		var err error
		if body, err = io.ReadAll(req.Body); err != nil {
			return nil, err
		}
	}
	code := http.StatusOK
	answer, err := s.serve(req, body)
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
		status := refusal.Status()
		status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
		code, answer = int(status.Code), status
	} else if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(answer)
	if err != nil {
		return nil, err
	}
	header := http.Header{"Content-Type": {runtime.ContentTypeJSON}}
	return &http.Response{StatusCode: code, Header: header, Body: io.NopCloser(bytes.NewReader(encoded))}, nil
}

func (s *Server) serve(req *http.Request, body []byte) (any, error) {
	r, err := route(req)
	if err != nil {
		return nil, err
	}
	var sent *Object
	if req.Method == http.MethodPost || req.Method == http.MethodPut {
		if sent, err = Decode(body); err != nil {
			return nil, err
		}
		r.Name = sent.GetName()
	}
	if err := s.Before(r); err != nil {
		return nil, err
	}
	var answer *Object
	switch req.Method {
	case http.MethodGet:
		if r.Name == "" {
			return s.list(r.Kind, req.URL.Query())
		}
		return s.Store.Get(r.Key)
	case http.MethodPost:
		answer, err = s.Store.create(r.Key, sent)
	case http.MethodPut:
		answer, err = s.Store.update(r.Key, sent, r.ToStatus)
	case http.MethodPatch:
		answer, err = s.patch(r, types.PatchType(req.Header.Get("Content-Type")), body)
	default:
		err = apierrors.NewMethodNotSupported(r.resource(), req.Method)
	}
	if err == nil {
		s.Accepted(r, answer)
	}
	return answer, err
}

func route(req *http.Request) (Request, error) {
	path := strings.Split(req.URL.Path, "/")
	for _, kind := range Kinds {
		if i := slices.Index(path, kind.Resource().Resource); i >= 0 {
			name, subresource, _ := strings.Cut(strings.Join(path[i+1:], "/"), "/")
			return Request{Key: Key{kind, name}, Write: req.Method != http.MethodGet, ToStatus: subresource == "status"}, nil
		}
	}
	return Request{}, fmt.Errorf("no resource at %s", req.URL.Path)
}

func (s *Server) list(kind Kind, query url.Values) (any, error) {
	byLabel, err := labels.Parse(query.Get("labelSelector"))
	if err != nil {
		return nil, err
	}
	byField, err := fields.ParseSelector(query.Get("fieldSelector"))
	if err != nil {
		return nil, err
	}
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind.GroupVersionKind())
	list.SetKind(string(kind) + "List")
	for _, name := range s.Store.Names(kind) {
		obj, err := s.Store.Get(Key{kind, name})
		if err != nil {
			return nil, err
		}
		values := fields.Set{}
		for _, wanted := range byField.Requirements() {
			values[wanted.Field], _, _ = unstructured.NestedString(obj.Object, strings.Split(wanted.Field, ".")...)
		}
		if byLabel.Matches(labels.Set(obj.GetLabels())) && byField.Matches(values) {
			list.Items = append(list.Items, *obj)
		}
	}
	return list, nil
}

// patch needs no code for the optimistic lock: a version in the patch ends up in the object, where update checks it.
func (s *Server) patch(r Request, format types.PatchType, patch []byte) (*Object, error) {
	stored, ok := s.Store.objects[r.Key]
	if !ok {
		return nil, apierrors.NewNotFound(r.resource(), r.Name)
	}
	var patched []byte
	var err error
	switch {
	case format == types.MergePatchType:
		patched, err = jsonpatch.MergePatch([]byte(stored), patch)
	case format == types.StrategicMergePatchType && r.Kind != Widget:
		patched, err = strategicpatch.StrategicMergePatch([]byte(stored), patch, r.Kind.New())
		if err == nil {
			patched, err = jsonpatch.MergePatch([]byte("{}"), patched) // drops the nulls, as a typed object does
		}
	default:
		err = apierrors.NewGenericServerResponse(http.StatusUnsupportedMediaType, http.MethodPatch, r.resource(), r.Name, "", 0, false)
	}
	if err != nil {
		return nil, err
	}
	sent, err := Decode(patched)
	if err != nil {
		return nil, err
	}
	return s.Store.update(r.Key, sent, r.ToStatus)
}
