package child_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"pgregory.net/rapid"

	"github.com/seatrial/seatrial/kit/internal/hazard"
	"github.com/seatrial/seatrial/kit/internal/testcluster"
)

// Each inner list is one feature, of which a spec has one variant or none.
var (
	metadataFeatures = [][]string{
		{"metadata: {annotations: {a: one}}", `metadata: {annotations: {a: "", b: two}}`},
		{"metadata: {labels: {tier: front}}"},
	}
	serviceFeatures = [][]string{
		{
			"spec: {type: null}", "spec: {type: NodePort}", "spec: {type: LoadBalancer}", "spec: {type: ExternalName, externalName: example.org}",
			"spec: {type: LoadBalancer, externalTrafficPolicy: Local, loadBalancerSourceRanges: [192.0.2.0/24]}",
		},
		{
			"spec: {ports: [{name: http, port: 81, targetPort: web}]}", "spec: {ports: [{port: 80}]}",
			"spec: {ports: [{name: udp, port: 80, protocol: UDP}, {name: http, port: 80}]}",
		},
		{"spec: {sessionAffinity: ClientIP}", "spec: {sessionAffinity: ClientIP, sessionAffinityConfig: {clientIP: {timeoutSeconds: 5}}}"},
		{"spec: {selector: {zone: a}}", "spec: {selector: null}"},
	}
	deploymentFeatures = [][]string{
		{"spec: {strategy: {type: Recreate}}", "spec: {strategy: {type: RollingUpdate}}", "spec: {strategy: {rollingUpdate: {maxSurge: 0}}}"},
		{"spec: {revisionHistoryLimit: 0}"},
		{"spec: {template: {metadata: {annotations: {checksum: a}}}}"},
		inPod("serviceAccountName: a", "serviceAccountName: b"),
		inPod("terminationGracePeriodSeconds: 0", "automountServiceAccountToken: false"),
		inPod("securityContext: {runAsUser: 0}", "securityContext: {runAsNonRoot: false}", "securityContext: {}"),
		inPod("tolerations: [{operator: Exists, effect: NoExecute}]", "tolerations: [{operator: Exists, effect: NoExecute, tolerationSeconds: 0}]"),
		inPod("volumes: [{name: v, emptyDir: {}}]", "volumes: [{name: v, emptyDir: {medium: Memory}}]",
			"volumes: [{name: w, secret: {secretName: s}}, {name: v, configMap: {name: c}}]"),
		inPod(
			`containers: [{name: web, image: "web:2", args: [a, b], env: [{name: A, value: a}, {name: B}], resources: {limits: {cpu: 1}}}]`,
			`containers: [{name: web, image: "web:2", env: [{name: B, value: b}, {name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]}]`,
			`containers: [{name: web, image: "web:1", ports: [{name: p, containerPort: 1}], readinessProbe: {httpGet: {port: 1}}}]`,
			`containers: [{name: side, image: "side:1"}, {name: web, image: "web:1", ports: [{name: p, containerPort: 2}], readinessProbe: {tcpSocket: {port: 2}}}]`,
		),
	}
)

func inPod(variants ...string) []string {
	for i, fields := range variants {
		variants[i] = "spec: {template: {spec: {" + fields + "}}}"
	}
	return variants
}

// A spec has the patches of each child that is wanted, by its base.
type spec map[string][]string

func drawSpec(t *rapid.T) spec {
	s := spec{}
	for i, base := range []string{hazard.Service, hazard.Deployment} {
		if rapid.IntRange(0, 9).Draw(t, "left out") == 9 {
			continue
		}
		s[base] = []string{}
		for _, variants := range append([][][]string{serviceFeatures, deploymentFeatures}[i], metadataFeatures...) {
			s[base] = append(s[base], rapid.SampledFrom(append([]string{"{}"}, variants...)).Draw(t, "patch"))
		}
	}
	return s
}

func TestAnySequenceEndsLikeItsLastSpec(t *testing.T) {
	testcluster.Seed(t, 25)
	subject := hazard.Start(t, hazard.Kit(hazard.Typed))
	rapid.Check(t, func(r *rapid.T) {
		specs := rapid.SliceOfN(rapid.Custom(drawSpec), 2, 4).Draw(r, "specs")
		end := func(specs []spec) map[string]any {
			x := subject.NewTrial(t)
			var children []*unstructured.Unstructured
			for _, s := range specs {
				children = nil
				for base, patches := range s {
					children = append(children, x.Object(base, patches...))
				}
				if err := x.Try(children...); err != nil {
					r.Fatal(err)
				}
			}
			before := subject.Process.Requests.Load()
			if err := x.Try(children...); err != nil || subject.Process.Requests.Load() != before {
				r.Fatalf("at rest: %d requests, error %v", subject.Process.Requests.Load()-before, err)
			}
			return map[string]any{"Service": essence(t, x.Get(x.Object(hazard.Service))), "Deployment": essence(t, x.Get(x.Object(hazard.Deployment)))}
		}
		if diff := cmp.Diff(end(specs[len(specs)-1:]), end(specs)); diff != "" {
			r.Fatalf("-alone +after the others:\n%s", diff)
		}
	})
}

// essence leaves out what identifies an object, and what the API server allocates.
func essence(t *testing.T, u *unstructured.Unstructured) any {
	if u == nil {
		return nil
	}
	annotations := u.GetAnnotations()
	for key := range annotations {
		if strings.Contains(key, "/") {
			delete(annotations, key)
		}
	}
	typed, err := hazard.Typed(u)
	testcluster.Must(t, err)
	spec := u.Object["spec"]
	if service, ok := typed.(*corev1.Service); ok {
		s := &service.Spec
		s.ClusterIP, s.ClusterIPs, s.HealthCheckNodePort = fmt.Sprint(s.ClusterIP != ""), nil, min(s.HealthCheckNodePort, 1)
		for i := range s.Ports {
			s.Ports[i].NodePort = min(s.Ports[i].NodePort, 1)
		}
		if s.Type == corev1.ServiceTypeExternalName {
			s.InternalTrafficPolicy = nil // a default of the other types, which the API server keeps
		}
		spec = s
	}
	return []any{u.GetLabels(), annotations, spec}
}
