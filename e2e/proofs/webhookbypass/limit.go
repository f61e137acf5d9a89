package webhookbypass

import (
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
)

type limit struct {
	Raise, Mend int // the answers to an update past the limit, and to the next one, which keeps it
	Replicas    int32
}

func raiseReplicas(s *cluster.Sandbox, validator admission.Validator[*api.Widget]) limit {
	s.Install("limit", cluster.Webhook{Handler: admission.WithValidator(api.Scheme, validator), Validating: true}, "widgets")
	widget := cluster.CreateWidget(s)
	scale := func(replicas int32) int {
		stored := cluster.Stored(s, widget)
		stored.Spec.Replicas = replicas
		return s.Answer(s.Client.Update(s.Context(), stored))
	}
	return limit{Raise: scale(9), Mend: scale(2), Replicas: cluster.Stored(s, widget).Spec.Replicas}
}
