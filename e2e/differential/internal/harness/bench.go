package harness

import (
	"fmt"
	"net/http"
	"reflect"
	"testing"
	"testing/synctest"

	"k8s.io/apimachinery/pkg/runtime"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/differential/internal/apiserver"
	"github.com/ctrlvet/ctrlvet/e2e/differential/internal/trace"
)

// A bench runs one program at a time. Its clients serve every run, because they are slow to make.
type bench struct {
	t      *testing.T
	server *apiserver.Server
	client client.Client
	typed  typedcorev1.CoreV1Interface
	runs   int
}

func newBench(t *testing.T) *bench {
	b := &bench{t: t, server: &apiserver.Server{}}
	transport := &http.Client{Transport: b.server}
	config := &rest.Config{Host: "http://memory.invalid", QPS: -1, ContentConfig: rest.ContentConfig{ContentType: runtime.ContentTypeJSON}}
	var err error
	if b.client, err = client.New(config, client.Options{HTTPClient: transport, Scheme: api.Scheme, Mapper: apiserver.RESTMapper()}); err != nil {
		t.Fatal(err)
	}
	if b.typed, err = typedcorev1.NewForConfigAndClient(config, transport); err != nil {
		t.Fatal(err)
	}
	return b
}

// conduct is what any run shows, be it of a controller or of a webhook.
type conduct struct {
	effects []trace.Effect
	crash   string   // a panic or a hang
	held    []string // what was not released at the end
}

// observe runs a program on a fake clock, so that a retry does not sleep and a hang is seen at once.
func (b *bench) observe(skip bool, program func(*world)) (c conduct) {
	b.runs++
	var w *world
	defer func() {
		if recover() != nil { // synctest's answer to a deadlock
			c.crash = "hangs"
		}
		c.effects, c.held = w.trace.Effects(), w.held()
	}()
	synctest.Test(b.t, func(*testing.T) {
		w = newWorld(skip)
		defer func() {
			if cause := recover(); cause != nil {
				c.crash = fmt.Sprint("panics: ", cause)
			}
		}()
		program(w)
	})
	return c
}

// A supplier returns the value for a parameter or a field.
type supplier func(reflect.Type) any

// oneOf supplies the first value that fits.
func oneOf(values ...any) supplier {
	return func(t reflect.Type) any {
		for _, value := range values {
			if reflect.TypeOf(value).AssignableTo(t) {
				return value
			}
		}
		return nil
	}
}

// instantiate returns a new value of the type that entry points to, with its fields filled in.
func instantiate(entry Entry, supply supplier) Entry {
	instance := reflect.New(reflect.TypeOf(entry).Elem())
	for field, value := range instance.Elem().Fields() {
		value.Set(reflect.ValueOf(supply(field.Type)))
	}
	return instance.Interface()
}
