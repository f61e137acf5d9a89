package analyzers_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ctrlvet/ctrlvet/analyzers"
	"github.com/ctrlvet/ctrlvet/internal/check"
	"github.com/ctrlvet/ctrlvet/internal/load"
)

const largeHandler = `package framework

import (
	"errors"

	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"example.com/fixtures/api"
)

func handle(decoder admission.Decoder, req admission.Request) admission.Response {
	w, old := &api.Widget{}, &api.Widget{}
	if err := errors.Join(decoder.Decode(req, w), decoder.DecodeRaw(req.OldObject, old)); err != nil {
		return admission.Denied("malformed")
	}
	%s
	if err := check0(old, w); err != nil {
		return admission.Denied(err.Error())
	}
	return admission.Patched("")
}

%s

func check%d(old, w *api.Widget) error {
	if old.Spec.Size != w.Spec.Size {
		return errors.New("the size cannot change")
	}
	return nil
}
`

// A comparison is found, and fixed, behind 10,000 statements and at the end of 1,000 calls.
func TestLargeHandlers(t *testing.T) {
	repeat := func(n int, format string) string {
		var text strings.Builder
		for i := range n {
			fmt.Fprintf(&text, format+"\n", i, i+1)
		}
		return text.String()
	}
	const link = "func check%d(old, w *api.Widget) error { if err := check%d(old, w); err != nil { return err }; return nil }"
	for name, source := range map[string]string{
		"denials":  fmt.Sprintf(largeHandler, repeat(5000, `if w.Labels["%d"] == "%d" { return admission.Denied("") }`), "", 0),
		"branches": fmt.Sprintf(largeHandler, repeat(5000, `if w.Spec.Size == %d { w.Status.Ready = %d }`), "", 0),
		"loop":     fmt.Sprintf(largeHandler, "for range w.Spec.Members {\n"+repeat(5000, `if w.Spec.Size == %d+%d { continue }`)+"}", "", 0),
		"chain":    fmt.Sprintf(largeHandler, "", repeat(1000, link), 1000),
	} {
		t.Run(name, func(t *testing.T) {
			suite, err := analyzers.New(analyzers.Options{Enable: []string{"webhookconflict", "webhookbypass", "defaulterfinalizer"}})
			if err != nil {
				t.Fatal(err)
			}
			dir, err := filepath.Abs(filepath.Join("..", "testdata", "fixtures", "webhookconflict", "framework"))
			if err != nil {
				t.Fatal(err)
			}
			overlay := map[string][]byte{filepath.Join(dir, "framework.go"): []byte(source)}
			result, err := check.Run(load.Config{Dir: dir, Patterns: []string{"."}, Overlay: overlay}, suite, nil)
			if err != nil {
				t.Fatal(err)
			}
			if found := result.Findings; len(result.Failures) > 0 || len(found) != 1 || found[0].Rule != "webhookconflict" || found[0].Fix == nil {
				t.Errorf("want one webhookconflict finding with a fix, got %v and failures %v", found, result.Failures)
			}
		})
	}
}
