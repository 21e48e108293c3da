package validation

import (
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestWhatTheAPIServerRejects(t *testing.T) {
	workload := func(kind, container string) string {
		return "{apiVersion: apps/v1, kind: " + kind + ", metadata: {name: a}, spec: {selector: {matchLabels: {a: b}}, " +
			"template: {metadata: {labels: {a: b}}, spec: {containers: [{name: a, " + container + "}]}}}}"
	}
	binding := func(kind string) string {
		return "{apiVersion: rbac.authorization.k8s.io/v1, kind: " + kind + ", metadata: {name: a, namespace: b}, " +
			"roleRef: {kind: ClusterRole, name: a}, subjects: [{kind: ServiceAccount, name: a}]}"
	}
	crd := func(schema string) string {
		return "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: stores.example.com}, spec: {group: example.com, " +
			"scope: Cluster, names: {kind: Store, plural: stores}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: " + schema + "}}]}}"
	}
	for name, test := range map[string]struct {
		object  string
		lenient bool
		says    string
	}{
		"a doubled variable":            {object: workload("Deployment", "image: a, env: [{name: A}, {name: A}]")},
		"a privileged container":        {object: workload("DaemonSet", "image: a, securityContext: {privileged: true}")},
		"a StatefulSet":                 {object: workload("StatefulSet", "image: a")},
		"no image":                      {object: workload("Deployment", "args: []"), says: "containers[0].image: Required"},
		"a number for a string":         {object: workload("Deployment", "image: a, env: [{name: A, value: 1}]"), lenient: true, says: "cannot unmarshal number"},
		"an unknown field":              {object: workload("Deployment", "image: a, colour: red"), says: "unknown field"},
		"an unknown field in a chart":   {object: workload("Deployment", "image: a, colour: red"), lenient: true},
		"another fault beside that":     {object: workload("Deployment", "colour: red"), lenient: true, says: "image: Required"},
		"a RoleBinding's bare subject":  {object: binding("RoleBinding")},
		"a cluster-wide bare subject":   {object: binding("ClusterRoleBinding"), says: "subjects[0].namespace: Required"},
		"a CRD":                         {object: crd("{type: object}")},
		"a schema that lacks a type":    {object: crd("{type: object, properties: {spec: {}}}"), says: "properties[spec].type: Required"},
		"a Job":                         {object: "{apiVersion: batch/v1, kind: Job, metadata: {name: a}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}"},
		"a Namespace":                   {object: "{apiVersion: v1, kind: Namespace, metadata: {name: a}}"},
		"a Secret with stringData":      {object: "{apiVersion: v1, kind: Secret, type: kubernetes.io/tls, metadata: {name: a}, stringData: {tls.crt: a, tls.key: b}}"},
		"a headless Service":            {object: "{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {clusterIP: None}}"},
		"a custom kind of a known name": {object: "{apiVersion: example.com/v1, kind: Job, metadata: {name: a}, colour: red}"},
	} {
		document, err := yaml.YAMLToJSON([]byte(test.object))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if err := Create(document, !test.lenient); (err == nil) != (test.says == "") || err != nil && !strings.Contains(err.Error(), test.says) {
			t.Errorf("%s: got %v, want %q", name, err, test.says)
		}
	}
}
