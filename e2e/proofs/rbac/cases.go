// Package rbac proves the rule of that name, and the command that prints roles.
package rbac

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/ctrlvet/ctrlvet/e2e/api"
	"github.com/ctrlvet/ctrlvet/e2e/internal/cluster"
	"github.com/ctrlvet/ctrlvet/e2e/internal/proof"
)

// Cases runs programs under service accounts of their own.
var Cases = []proof.Case{
	proof.Demonstration[map[string]string]{
		Name: "least role", Folder: "operator", Scenario: withoutEachVerb,
		Want: map[string]string{
			"nothing": "works", "list widgets": "refused", "watch widgets": "refused", "patch widgets/status": "refused",
			"list configmaps": "refused", "watch configmaps": "refused", "create configmaps": "refused", "update configmaps": "refused",
			"get secrets": "refused", "deletecollection pods": "refused", "create services": "refused", "patch services": "refused",
			"get leases": "refused", "create leases": "refused", "update leases": "refused", "create events": "refused", "patch events": "refused",
		},
	},
	proof.Project[string]{Name: "missing verb", Folder: "missing", Says: "lacks deletecollection on pods", Scenario: underMarkers, Harm: "refused", Cure: "works"},
	proof.Project[string]{Name: "misplaced marker", Folder: "misplaced", Says: "controller-gen skips", Scenario: underMarkers, Harm: "refused", Cure: "works"},
}

// withoutEachVerb runs the operator under the role that ctrlvet prints, and then without each verb of it in turn.
func withoutEachVerb(s *cluster.Sandbox, project *proof.Checkout) map[string]string {
	rules, binary := rulesIn(s, project.Ctrlvet(s, "rbac", "-format=yaml")), project.Build(s, ".")
	outcomes := map[string]string{"nothing": runUnder(s, project, binary, rules)}
	for i, rule := range rules {
		for j, verb := range rule.Verbs {
			fewer := slices.Clone(rules)
			fewer[i].Verbs = slices.Delete(slices.Clone(rule.Verbs), j, j+1)
			fewer = slices.DeleteFunc(fewer, func(r rbacv1.PolicyRule) bool { return len(r.Verbs) == 0 })
			outcomes[verb+" "+rule.Resources[0]] = runUnder(s, project, binary, fewer)
		}
	}
	return outcomes
}

// underMarkers runs a program under the role that controller-gen makes of its markers.
func underMarkers(s *cluster.Sandbox, project *proof.Checkout) string {
	role, err := os.ReadFile(filepath.Join(project.Generate(s, "rbac:roleName=generated"), "role.yaml"))
	s.Must(err)
	return runUnder(s, project, project.Build(s, "."), rulesIn(s, role))
}

func rulesIn(s *cluster.Sandbox, text []byte) []rbacv1.PolicyRule {
	var role rbacv1.ClusterRole
	s.Must(yaml.Unmarshal(text, &role))
	return role.Rules
}

// runUnder gives a program a namespace with a Widget and a service account with some rules, and returns what it prints.
func runUnder(s *cluster.Sandbox, project *proof.Checkout, binary string, rules []rbacv1.PolicyRule) string {
	name := cluster.Create(s, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "rbac-"}}).Name
	meta := metav1.ObjectMeta{Namespace: name, Name: name}
	cluster.Create(s, &api.Widget{ObjectMeta: meta})
	cluster.Create(s, &corev1.Secret{ObjectMeta: meta})
	cluster.Create(s, &corev1.ServiceAccount{ObjectMeta: meta})
	cluster.Create(s, &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: name}, Rules: rules})
	cluster.Create(s, &rbacv1.ClusterRoleBinding{
		ObjectMeta: metav1.ObjectMeta{Name: name}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name},
		Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: name, Name: name}},
	})
	s.Await("the binding", func() bool {
		return cluster.Create(s, &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User:               "system:serviceaccount:" + name + ":" + name,
			ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: rules[0].Verbs[0], Group: rules[0].APIGroups[0], Resource: rules[0].Resources[0]},
		}}).Status.Allowed
	})
	token, err := s.Clientset.CoreV1().ServiceAccounts(name).CreateToken(s.Context(), name, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	s.Must(err)

	var log bytes.Buffer
	cmd := project.Command(s, token.Status.Token, binary, name)
	// A client that streams its lists does without the verb list, but only on servers that offer that.
	cmd.Env, cmd.Stderr = append(cmd.Env, "KUBE_FEATURE_WatchListClient=false"), &log
	out, err := cmd.Output()
	if err != nil {
		s.Fatalf("%v\n%s", err, &log)
	}
	return strings.TrimSpace(string(out))
}
