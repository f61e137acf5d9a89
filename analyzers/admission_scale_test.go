package analyzers_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ctrlvet/ctrlvet/analyzers"
)

const largeHandler = `package handler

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

// A comparison is found behind 10,000 statements and at the end of 1,000 calls. It is fixed unless the handler is too long.
func TestLargeHandlers(t *testing.T) {
	t.Parallel()
	const calls = 1000
	var chain strings.Builder
	for i := range calls {
		fmt.Fprintf(&chain, "func check%d(old, w *api.Widget) error { if err := check%d(old, w); err != nil { return err }; return nil }\n", i, i+1)
	}
	dir, overlay := currentFixtures(t), map[string][]byte{}
	for name, source := range map[string]string{
		"denials":  fmt.Sprintf(largeHandler, repeat(5000, "if w.Spec.Size == %d { return admission.Denied(w.Name) }\n"), "", 0),
		"branches": fmt.Sprintf(largeHandler, repeat(5000, "if w.Spec.Size == %d { w.Status.Ready++ }\n"), "", 0),
		"loop":     fmt.Sprintf(largeHandler, "for range w.Spec.Members {\n"+repeat(5000, "if w.Spec.Size == %d { continue }\n")+"}", "", 0),
		"chain":    fmt.Sprintf(largeHandler, "", &chain, calls),
	} {
		overlay[filepath.Join(dir, "handlers", name, "handler.go")] = []byte(source)
	}
	findings := lintPackages(t, dir, "./handlers/...", analyzers.Options{}, overlay).Findings
	for _, f := range findings {
		if delete(overlay, f.Start.Filename); f.Rule != "webhookconflict" || f.Fix == nil && !strings.Contains(f.NoFix, "longer than") {
			t.Errorf("%s: want webhookconflict with a fix, got %s (%s)", f.Start, f.Message, f.NoFix)
		}
	}
	for name := range overlay {
		t.Errorf("%s: no finding", name)
	}
}

// Past a bound of the admission model, the handler is named as not checked.
func TestHandlersPastABound(t *testing.T) {
	t.Parallel()
	var shifts strings.Builder
	for i := range 120 {
		fmt.Fprintf(&shifts, "v%d = v%d\n", i, i+1)
	}
	dir, overlay, causes := currentFixtures(t), map[string][]byte{}, map[string]string{}
	for cause, parts := range map[string][2]string{
		"parameters":  {"many(" + strings.Repeat("w, ", 70) + ")", "func many(" + repeat(70, "p%d *api.Widget, ") + ") {}"},
		"loop":        {repeat(121, "var v%d bool\n") + "for range 200 {\n" + shifts.String() + "v120 = w.Spec.Size > 0\n}\nif v0 { w.Spec.Size++ }", ""},
		"finalizer":   {repeat(300, "w.Finalizers = append(w.Finalizers, \"f%d\")\n"), ""},
		"comparisons": {repeat(70, "if w.ResourceVersion != old.ResourceVersion { w.Spec.Size = %d }\n"), ""},
	} {
		name := filepath.Join(dir, "handlers", cause, "handler.go")
		overlay[name], causes[name] = fmt.Appendf(nil, largeHandler, parts[0], parts[1], 0), cause
	}
	for _, f := range lintPackages(t, dir, "./handlers/...", analyzers.Options{}, overlay).Findings {
		if f.Category == analyzers.CategoryUnchecked && strings.Contains(f.Message, causes[f.Start.Filename]) {
			delete(causes, f.Start.Filename)
		}
	}
	for _, cause := range causes {
		t.Errorf("%s: the handler is not named", cause)
	}
}
