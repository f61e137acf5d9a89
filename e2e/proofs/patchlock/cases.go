// Package patchlock proves the rule of that name.
package patchlock

import (
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
	"github.com/ctrlvet/ctrlvet/e2e/internal/proof"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/patchlock/faulty"
	"github.com/ctrlvet/ctrlvet/e2e/proofs/patchlock/sound"
)

type fault = proof.Fault[writer, outcome]

var (
	lostOnAdd    = outcome{Answers: []int{200}, Entries: []string{ours}}
	keptOnAdd    = outcome{Answers: []int{409, 200}, Entries: []string{ours, theirs}}
	lostOnRemove = outcome{Answers: []int{200}}
	keptOnRemove = outcome{Answers: []int{409, 200}, Entries: []string{theirs}}
)

// Cases has another writer add to the same list between the read and the patch.
var Cases = []proof.Case{
	fault{
		Name: "finalizer added", Reported: "Protector.Reconcile", Says: "replaces all",
		Faulty:   reconciling(func(c client.Client) reconcile.Reconciler { return &faulty.Protector{Client: c} }),
		Scenario: finalizersOf(&api.Widget{}),
		Harm:     lostOnAdd, Cure: keptOnAdd,
	},
	fault{
		Name: "finalizer removed", Reported: "Releaser.Reconcile", Says: "replaces all",
		Faulty:   reconciling(func(c client.Client) reconcile.Reconciler { return &faulty.Releaser{Client: c} }),
		Scenario: finalizersOf(&api.Widget{}, ours),
		Harm:     lostOnRemove, Cure: keptOnRemove,
	},
	fault{
		Name: "last finalizer removed by a strategic patch", Reported: "ConfigReleaser.Reconcile", Says: "replaces all",
		Faulty:   reconciling(func(c client.Client) reconcile.Reconciler { return &faulty.ConfigReleaser{Client: c} }),
		Scenario: finalizersOf(&corev1.ConfigMap{}, ours),
		Harm:     lostOnRemove, Cure: keptOnRemove,
	},
	fault{
		Name: "owner references", Reported: "Adopter.Reconcile", Says: "replaces all",
		Faulty:   reconciling(func(c client.Client) reconcile.Reconciler { return &faulty.Adopter{Client: c} }),
		Scenario: owners,
		Harm:     outcome{Answers: []int{200}, Entries: []string{"ours"}},
		Cure:     outcome{Answers: []int{409, 200}, Entries: []string{"ours", "theirs"}},
	},
	fault{
		Name: "taints in a strategic patch", Reported: "Tainter.Reconcile", Says: "replaces all",
		Faulty:   reconciling(func(c client.Client) reconcile.Reconciler { return &faulty.Tainter{Client: c} }),
		Scenario: taints,
		Harm:     lostOnAdd, Cure: keptOnAdd,
	},
	fault{
		Name: "node conditions", Reported: "NodeChecker.Reconcile", Says: "replaces all",
		Faulty:   reconciling(func(c client.Client) reconcile.Reconciler { return &faulty.NodeChecker{Client: c} }),
		Scenario: nodeConditions,
		Harm:     lostOnAdd, Cure: keptOnAdd,
	},
	fault{
		Name: "pod conditions in a retry", Reported: "OpenGate", Says: "replaces all",
		Faulty: func(s *cluster.Sandbox, pod client.Object) {
			s.Must(faulty.OpenGate(s.Context(), s.Client, client.ObjectKeyFromObject(pod)))
		},
		Scenario: podConditions,
		Harm:     lostOnAdd, Cure: outcome{Answers: []int{200}, Entries: []string{ours, theirs}},
	},
	fault{
		Name: "raw merge patch", Reported: "RawProtector.Reconcile", Says: "replaces all",
		Faulty:   reconciling(func(c client.Client) reconcile.Reconciler { return &faulty.RawProtector{Client: c} }),
		Remedy:   reconciling(func(c client.Client) reconcile.Reconciler { return &sound.RawProtector{Client: c} }),
		Scenario: finalizersOf(&api.Widget{}),
		Harm:     lostOnAdd, Cure: keptOnAdd,
	},
	fault{
		Name: "old snapshot and no retry", Reported: "Protect", Says: "replaces all",
		Faulty:   func(s *cluster.Sandbox, obj client.Object) { faulty.Protect(s.Context(), s.Client, obj.(*api.Widget)) },
		Remedy:   func(s *cluster.Sandbox, obj client.Object) { sound.Protect(s.Context(), s.Client, obj.(*api.Widget)) },
		Scenario: finalizersOf(&api.Widget{}),
		Harm:     lostOnAdd, Cure: keptOnAdd,
	},
	proof.Quiet[writer, outcome]{
		Name: "finalizer added by a strategic patch",
		Code: func(s *cluster.Sandbox, obj client.Object) {
			s.Must(sound.ProtectConfig(s.Context(), s.Client, obj.(*corev1.ConfigMap)))
		},
		Scenario: finalizersOf(&corev1.ConfigMap{}),
		Want:     outcome{Answers: []int{200}, Entries: []string{ours, theirs}},
	},
	fault{
		Name: "finalizer removed from a terminating object", Reported: "Finisher.Reconcile", Says: "rejects the patch",
		Faulty:   reconciling(func(c client.Client) reconcile.Reconciler { return &faulty.Finisher{Client: c} }),
		Scenario: terminating,
		Harm:     outcome{Answers: []int{422, 200}, Entries: []string{slow}},
		Cure:     outcome{Answers: []int{409, 200}, Entries: []string{slow}},
	},
	fault{
		Name: "patch from a library", Reported: "Fence", Says: "replaces all",
		Faulty: byKey(faulty.Fence), Remedy: byKey(sound.Fence), Scenario: taints, Harm: lostOnAdd, Cure: keptOnAdd,
	},
	fault{
		Name: "callback of CreateOrPatch", Reported: "Upsert", Says: "replaces all",
		Faulty: byKey(faulty.Upsert), Remedy: byKey(sound.Upsert), Scenario: finalizersOf(&api.Widget{}), Harm: lostOnAdd, Cure: keptOnAdd,
	},
	fault{
		Name: "helper for any kind", Reported: "AnyKind", Says: "replaces all",
		Faulty: withObject(faulty.AnyKind), Remedy: withObject(sound.AnyKind), Scenario: finalizersOf(&api.Widget{}, ours), Harm: lostOnRemove, Cure: keptOnRemove,
	},
}

func reconciling(controller cluster.Controller) writer {
	return func(s *cluster.Sandbox, obj client.Object) { cluster.Reconcile(s, controller, obj) }
}
