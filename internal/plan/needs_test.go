package plan

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trace/tracetest"
)

func TestNeeds(t *testing.T) {
	for spec, want := range map[string]string{
		"tls: {secretName: secret-bcdfg-ref}":                             "Secret secret-bcdfg-ref []",
		"auth: {secretKeyRef: {name: more-name-bcdfg-ref, key: k-bcdfg}}": "Secret more-name-bcdfg-ref [k-bcdfg]",
		"imagePullSecrets: [{name: secrets-bcdfg-ref}]":                   "Secret secrets-bcdfg-ref []",
		"credentials: {name: name-bcdfg}":                                 "Secret name-bcdfg []",
		"extraConfigMaps: [config-bcdfg-ref]":                             "ConfigMap config-bcdfg-ref []",
		"password: {name: name-bcdfg-ref, key: k}":                        "Secret name-bcdfg-ref [k], ConfigMap name-bcdfg-ref [k]",
		"secretName: the-users-own":                                       "",
		"secretRef: {name: name-bcdfg-ref, optional: true}":               "",
		"secret: {namespace: space-bcdfg}":                                "",
		"secretName: a-bcdfg, topologyKey: example.com/zone":              "Secret a-bcdfg []",
		"configMap: {name: a-bcdfg, items: [{key: k}, {key: l}]}":         "ConfigMap a-bcdfg [k l]",
		"secrets: [{name: a-bcdfg, key: l}, {name: a-bcdfg, key: k}]":     "Secret a-bcdfg [k l]",
		"secretKeyRef: {name: own, key: key-bcdfg}":                       "Secret own [key-bcdfg]",
		"secretKeyRef: {name: own, key: password}":                        "",
		"ingress: {className: nginx}, storage: {storageClass: gp3}":       "IngressClass nginx [], StorageClass gp3 []",
		"priorityClassName: high, runtimeClassName: kata":                 "PriorityClass high [], RuntimeClass kata []",
		"volumeAttributesClassName: gold, storageClassName: '-'":          "VolumeAttributesClass gold []",
		"serviceAccountName: app":                                         "ServiceAccount app [] if missing",
		"serviceAccount: {name: app, create: true}":                       "ServiceAccount app [] by the operator",
		"persistentVolumeClaim: {claimName: a-bcdfg}":                     "PersistentVolumeClaim a-bcdfg []",
		"persistentVolumeClaim: {claimName: data}":                        "",
		"backup: {claimName: a-bcdfg}":                                    "PersistentVolumeClaim a-bcdfg [] if missing",
	} {
		var got []string
		for _, need := range Needs(tracetest.Store(spec)) {
			got = append(got, fmt.Sprintf("%s %s %s%s", need.Kind, need.Name, need.Keys, map[Maker]string{ByEither: " if missing", ByOperator: " by the operator"}[need.Maker]))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s needs %q, want %s", spec, got, want)
		}
	}
}

func TestAllThatAGeneratedPodNamesIsNeeded(t *testing.T) {
	schema := resourceSchema(props{Type: "object", Properties: properties{"pod": schemaOf(reflect.TypeFor[corev1.PodSpec]())}})
	plan := mustGenerate(t, schema, resource(t, `{}`), Options{Focus: []string{
		"spec.pod.volumes.secret", "spec.pod.volumes.configMap", "spec.pod.volumes.projected", "spec.pod.volumes.persistentVolumeClaim",
		"spec.pod.containers.env", "spec.pod.containers.envFrom", "spec.pod.serviceAccountName", "spec.pod.runtimeClassName",
	}})
	checked := map[string]bool{}
	for _, generated := range resourcesOf(plan) {
		var pod corev1.Pod
		spec, _ := at(generated, "spec.pod").(field.Object)
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(spec, &pod.Spec); err != nil {
			t.Fatal(err)
		}
		if strings.Contains(string(field.Encode(spec)), `"optional":true`) {
			continue
		}
		needs := Needs(generated)
		isNeeded := func(kind string) podutil.Visitor {
			return func(name string) bool {
				if checked[kind] = true; !slices.ContainsFunc(needs, func(need Need) bool { return need.Kind == kind && need.Name == name }) {
					t.Errorf("%v lacks the %s %s", spec, kind, name)
				}
				return true
			}
		}
		podutil.VisitPodSecretNames(&pod, isNeeded("Secret"))
		podutil.VisitPodConfigmapNames(&pod, isNeeded("ConfigMap"))
		for path, leaf := range field.Leaves(spec) {
			kind := map[string]string{"claimName": "PersistentVolumeClaim", "serviceAccountName": "ServiceAccount", "runtimeClassName": "RuntimeClass"}[path.LastKey()]
			if text, _ := leaf.(string); text != "" && kind != "" {
				isNeeded(kind)(text)
			} else if text != "" && path.LastKey() == "key" {
				if checked["key"] = true; !slices.ContainsFunc(needs, func(need Need) bool { return slices.Contains(need.Keys, text) }) {
					t.Errorf("%v lacks the key %s", spec, text)
				}
			}
		}
	}
	if len(checked) != 6 {
		t.Errorf("the pods name only %v", checked)
	}
}
