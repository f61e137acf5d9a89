// Package statussubresource proves the rule of that name.
package statussubresource

import (
	"context"
	"net/http"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
	"github.com/ctrlvet/ctrlvet/e2e/internal/proof"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/statussubresource/faulty"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/statussubresource/sound"
)

// Cases lists the proofs.
var Cases = []proof.Case{
	proof.Fault[shipper, outcome]{
		Name: "ignored", Reported: "Update", Says: "fails with NotFound",
		Faulty: faulty.Update, Remedy: sound.Update, Scenario: ship, Harm: outcome{Answer: http.StatusOK}, Cure: shipped,
	},
	proof.Fault[shipper, outcome]{
		Name: "CreateOrPatch", Reported: "Upsert", Says: "fails with NotFound",
		Faulty: faulty.Upsert, Remedy: sound.Update, Scenario: ship, Harm: outcome{Answer: http.StatusNotFound}, Cure: shipped,
	},
}

type shipper = func(context.Context, client.Client, *faulty.Parcel) error

type outcome struct {
	Answer int
	Stage  string
}

var (
	shipped = outcome{http.StatusOK, "Shipped"}
	post    = schema.GroupVersion{Group: "post.example.com", Version: "v1"}
)

func init() {
	utilruntime.Must(apiextensionsv1.AddToScheme(api.Scheme))
	api.Scheme.AddKnownTypes(post, &faulty.Parcel{})
	metav1.AddToGroupVersion(api.Scheme, post)
}

func ship(s *cluster.Sandbox, code shipper) outcome {
	crd := api.CRD()
	crd.Name, crd.Spec.Group, crd.Spec.Versions[0].Subresources = "parcels."+post.Group, post.Group, nil
	crd.Spec.Names = apiextensionsv1.CustomResourceDefinitionNames{Kind: "Parcel", Plural: "parcels"}
	s.Must(client.IgnoreAlreadyExists(s.Client.Create(s.Context(), crd)))
	parcel := &faulty.Parcel{ObjectMeta: s.Meta("parcel")}
	s.Await("the server to take parcels", func() bool { return s.Client.Create(s.Context(), parcel) == nil })

	answer := s.Answer(code(s.Context(), s.Client, parcel))
	return outcome{answer, cluster.Stored(s, parcel).Status.Stage}
}
