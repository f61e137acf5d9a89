package webhookconflict

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"sync/atomic"

	"k8s.io/client-go/util/retry"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
)

type outcome struct {
	Answers       []int // to the attempts of a correct RetryOnConflict loop
	SawStaleWrite bool  // the webhook was asked about the first attempt
	RealMove      int   // the answer to an up-to-date client that does change the node
	Spec          api.WidgetSpec
}

func staleClient(s *cluster.Sandbox, webhook cluster.Webhook) outcome {
	var sawStaleWrite atomic.Bool
	webhook.Handler = spy(s, webhook.Handler, func(w *api.Widget) {
		if w.Spec.Image == "app:2" && w.Spec.Node == "" {
			sawStaleWrite.Store(true)
		}
	})
	s.Install("guard", webhook, "widgets")
	widget := cluster.CreateWidget(s)

	s.BeforeNextWrite(func() { cluster.Change(s, widget, func(w *api.Widget) { w.Spec.Node = "node-1" }) })
	// Answers has the result of each attempt.
	s.Answer(retry.RetryOnConflict(retry.DefaultRetry, func() error {
		read := cluster.Stored(s, widget)
		read.Spec.Image = "app:2"
		return s.Client.Update(s.Context(), read)
	}))
	result := outcome{Answers: s.Answers(), SawStaleWrite: sawStaleWrite.Load()}

	moved := cluster.Stored(s, widget)
	moved.Spec.Node = "node-2"
	result.RealMove = s.Answer(s.Client.Update(s.Context(), moved))
	result.Spec = cluster.Stored(s, widget).Spec
	return result
}

// spy passes each admitted Widget to see before the handler gets it.
func spy(s *cluster.Sandbox, handler http.Handler, see func(*api.Widget)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review struct{ Request struct{ Object api.Widget } }
		var body bytes.Buffer
		if err := json.NewDecoder(io.TeeReader(r.Body, &body)).Decode(&review); err != nil {
			s.Error(err)
		}
		see(&review.Request.Object)
		r.Body = io.NopCloser(&body)
		handler.ServeHTTP(w, r)
	})
}
