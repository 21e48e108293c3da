package testenv

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"

	"github.com/seatrial/seatrial/internal/trace"
)

// Each shortcut must end as the long way does.

func testFirstApply(t *testing.T, record recorder) {
	requests := record(t, 2, startScript("applies"))[0].Requests
	if !slices.ContainsFunc(requests, func(r trace.Request) bool { return strings.Contains(r.Error, `conflict with "maker"`) }) {
		t.Errorf("the apply meets no conflict with the field's owner: %+v", requests)
	}
}

func testOpenAPI(t *testing.T, record recorder) {
	var got []string
	for _, r := range record(t, 1, startScript("openapi"))[0].Requests {
		if r.Code >= 300 {
			got = append(got, fmt.Sprint(r.Name, " ", r.Code))
		}
	}
	expectLines(t, got)
}

func testRollout(t *testing.T, record recorder) {
	set := func(image string) string {
		return `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {replicas: 3, selector: {matchLabels: {app: db}},
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: db, image: ` + image + `}]}}}}`
	}
	budget := "{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: db}, spec: {minAvailable: 2, selector: {matchLabels: {app: db}}}}"
	steps := record(t, 0, applying(set("old"), budget), applying(set("new")))
	if status := named[appsv1.StatefulSet](t, steps, "StatefulSet", "db").Status; status.UpdatedReplicas != 3 || status.ReadyReplicas != 3 || status.CurrentRevision != status.UpdateRevision {
		t.Errorf("the rollout ends with %+v", status)
	}
	if status := named[policyv1.PodDisruptionBudget](t, steps, "PodDisruptionBudget", "db").Status; status.CurrentHealthy != 3 || status.DisruptionsAllowed != 1 {
		t.Errorf("the budget ends with %+v", status)
	}
}

func TestOnlyACRDWithFreeNamesIsEstablishedAtOnce(t *testing.T) {
	var c cluster
	for _, test := range []struct {
		plural, kind, shortName string
		want                    bool
	}{{"shops", "Shop", "sh", true}, {"shelves", "Shelf", "sh", false}, {"tills", "Till", "ti", true}} {
		crd := &apiextensions.CustomResourceDefinition{Spec: apiextensions.CustomResourceDefinitionSpec{Group: "example.com", Names: apiextensions.CustomResourceDefinitionNames{
			Plural: test.plural, Singular: strings.ToLower(test.kind), Kind: test.kind, ListKind: test.kind + "List", ShortNames: []string{test.shortName},
		}}}
		crd.Name = test.plural + ".example.com"
		if c.fastForwardInstallation(t.Context(), crd); apiextensions.IsCRDConditionTrue(crd, apiextensions.Established) != test.want {
			t.Errorf("%s has the conditions %+v", crd.Name, crd.Status.Conditions)
		}
	}
}
