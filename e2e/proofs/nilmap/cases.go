// Package nilmap proves the rule of that name.
package nilmap

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
	"github.com/ctrlvet/ctrlvet/e2e/internal/proof"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/nilmap/faulty"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/nilmap/sound"
)

type mark = func(context.Context, client.Client, client.ObjectKey) error

// The outcomes: the panic, or the stored mark.
const (
	panics = "assignment to entry in nil map"
	marked = "set"
)

// Cases has code mark an object that has no labels or annotations.
var Cases = []proof.Case{
	proof.Fault[mark, string]{
		Name: "made before the Get", Reported: "Annotate", Says: "has no Annotations",
		Faulty: faulty.Annotate, Scenario: existingSecret, Harm: panics, Cure: marked,
	},
	proof.Fault[mark, string]{
		Name: "from a getter", Reported: "Label", Says: "has no Labels",
		Faulty: faulty.Label, Scenario: existingSecret, Harm: panics, Cure: marked,
	},
	proof.Fault[mark, string]{
		Name: "string data", Reported: "StringData", Says: "never has StringData",
		Faulty: faulty.StringData, Scenario: existingSecret, Harm: panics, Cure: marked,
	},
	proof.Fault[mark, string]{
		Name: "in a callback", Reported: "Upsert", Says: "does not exist yet",
		Faulty: faulty.Upsert, Scenario: newSecret, Harm: panics, Cure: marked,
	},
	proof.Fault[mark, string]{
		Name: "made before the Create", Reported: "AfterCreate", Says: "replaces the empty map",
		Faulty: faulty.AfterCreate, Scenario: newSecret, Harm: panics, Cure: marked,
	},
	proof.Quiet[mark, string]{Name: "labels of a namespace", Code: sound.LabelNamespace, Scenario: namespace, Want: marked},
}

func existingSecret(s *cluster.Sandbox, code mark) string {
	cluster.Create(s, &corev1.Secret{ObjectMeta: s.Meta("token"), StringData: map[string]string{"user": "me"}})
	return newSecret(s, code)
}

func newSecret(s *cluster.Sandbox, code mark) string {
	return run(s, code, &corev1.Secret{ObjectMeta: s.Meta("token")}, func(secret *corev1.Secret) string {
		return cmp.Or(secret.Annotations["mark"], secret.Labels["mark"], string(secret.Data["mark"]))
	})
}

func namespace(s *cluster.Sandbox, code mark) string {
	own := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.Meta("").Namespace}}
	return run(s, code, own, func(stored *corev1.Namespace) string { return stored.Labels["mark"] })
}

func run[T client.Object](s *cluster.Sandbox, code mark, obj T, markOf func(T) string) (outcome string) {
	defer func() {
		if cause := recover(); cause != nil {
			outcome = fmt.Sprint(cause)
		}
	}()
	s.Must(code(s.Context(), s.Client, client.ObjectKeyFromObject(obj)))
	return markOf(cluster.Stored(s, obj))
}
