package testenv

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

// These tests share the cluster of TestTracesOfARealCluster. Each looks at where a step has settled.

func applying(all ...string) scenario.Step {
	return scenario.Step{Verb: scenario.Apply, Objects: documents(all...)}
}

func atEnd(steps []trace.Step, kind string) objects.List {
	return objects.AtEnd(&trace.Trace{Steps: steps}).Where(func(o *objects.Object) bool { return o.Ref.Kind == kind })
}

func named[T any](t *testing.T, steps []trace.Step, kind, name string) (object T) {
	t.Helper()
	found := atEnd(steps, kind).Where(func(o *objects.Object) bool { return o.Ref.Name == name })
	if len(found) != 1 || json.Unmarshal(found[0].Object, &object) != nil {
		t.Fatalf("there is no %s %s", kind, name)
	}
	return object
}

func pod(name, spec string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {containers: [{name: app, image: app, volumeMounts: [{name: v, mountPath: /v}]}], %s}}", name, spec)
}

func claim(name, spec string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s}, spec: {accessModes: [ReadWriteOnce], %s}}", name, spec)
}

const oneGi = "resources: {requests: {storage: 1Gi}}"

func expectPhases(t *testing.T, steps []trace.Step, want ...string) {
	t.Helper()
	var got []string
	for _, o := range slices.Concat(atEnd(steps, "Pod"), atEnd(steps, "PersistentVolumeClaim")) {
		var object struct{ Status struct{ Phase string } }
		_ = json.Unmarshal(o.Object, &object)
		got = append(got, cmp.Or(o.Meta.GenerateName, o.Ref.Name)+" "+object.Status.Phase)
	}
	expectLines(t, slices.Sorted(slices.Values(got)), want...)
}

func testScheduling(t *testing.T, record recorder) {
	apart := `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: apart}, spec: {replicas: 6, podManagementPolicy: Parallel, selector: {matchLabels: {app: apart}},
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], ` + oneGi + `}}],
  template: {metadata: {labels: {app: apart}}, spec: {schedulerName: another, containers: [{name: app, image: app}],
    affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: apart}}}]}}}}}}`
	cordon := scenario.Step{Verb: scenario.Tamper, Patches: []scenario.Patch{{
		Target: scenario.Ref{APIVersion: "v1", Kind: "Node", Name: "node-2"}, Patch: documents("{spec: {unschedulable: true}}")[0],
	}}}
	placed := func(steps []trace.Step) sets.Set[string] {
		nodes := sets.New[string]()
		for _, o := range atEnd(steps, "Pod") {
			if pod := o.Pod(); objects.IsReady(pod) {
				nodes.Insert(pod.Spec.NodeName)
			}
		}
		return nodes
	}
	if nodes := placed(record(t, 0, cordon, applying(apart))); nodes.Len() != 5 || nodes.Has("node-2") {
		t.Errorf("with node-2 cordoned, the pods run on %v", sets.List(nodes))
	}
	if nodes := placed(record(t, 0, applying(apart))); nodes.Len() != 6 {
		t.Errorf("in the next scenario the pods run on %v", sets.List(nodes))
	}
}

func testWaitingPods(t *testing.T, record recorder) {
	steps := record(t, 0,
		applying(pod("keyed", "volumes: [{name: v, secret: {secretName: late, items: [{key: b, path: b}]}}]"), "{apiVersion: v1, kind: Secret, metadata: {name: late}, stringData: {a: a}}",
			claim("classless", "storageClassName: late, "+oneGi), pod("claiming", "volumes: [{name: v, persistentVolumeClaim: {claimName: classless}}]"),
			pod("misfit", "volumes: [{name: v, emptyDir: {}}], nodeName: node-1, nodeSelector: {kubernetes.io/os: windows}")),
		applying("{apiVersion: v1, kind: Secret, metadata: {name: late}, stringData: {a: a, b: b}}"),
		applying("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: late}, provisioner: example.com/disks}"))
	expectPhases(t, steps[:1], "claiming Pending", "classless Pending", "keyed Pending", "misfit Failed")
	expectPhases(t, steps[:2], "claiming Pending", "classless Pending", "keyed Running", "misfit Failed")
	expectPhases(t, steps, "claiming Running", "classless Bound", "keyed Running", "misfit Failed")
}

func testVolumes(t *testing.T, record recorder) {
	steps := record(t, 0,
		applying("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: local}, provisioner: example.com/disks, volumeBindingMode: WaitForFirstConsumer}",
			claim("plain", oneGi), claim("waiting", "storageClassName: local, "+oneGi)),
		applying(claim("plain", "resources: {requests: {storage: 2Gi}}"), pod("consumer", "volumes: [{name: v, persistentVolumeClaim: {claimName: waiting}}]"),
			pod("scratch", "volumes: [{name: v, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], "+oneGi+"}}}}]")),
		scenario.Step{Verb: scenario.Delete, Target: &scenario.Ref{APIVersion: "v1", Kind: "PersistentVolumeClaim", Name: "plain"}})
	expectPhases(t, steps[:1], "plain Bound", "waiting Pending")
	expectPhases(t, steps, "consumer Running", "scratch Running", "scratch-v Bound", "waiting Bound")
	grown := named[corev1.PersistentVolumeClaim](t, steps[:2], "PersistentVolumeClaim", "plain")
	if size := grown.Status.Capacity.Storage().String(); size != "2Gi" {
		t.Errorf("the claim has %s", size)
	}
	for _, volume := range atEnd(steps, "PersistentVolume").Where(func(o *objects.Object) bool { return o.Ref.Name == grown.Spec.VolumeName }) {
		t.Errorf("the volume outlives its claim: %s", volume.Object)
	}
	if waiting := named[corev1.PersistentVolumeClaim](t, steps, "PersistentVolumeClaim", "waiting"); named[corev1.PersistentVolume](t, steps, "PersistentVolume", waiting.Spec.VolumeName).Spec.ClaimRef.UID != waiting.UID {
		t.Error("the volume is another claim's")
	}
}

func testRareControllers(t *testing.T, record recorder) {
	steps := record(t, 0, applying(
		"{apiVersion: batch/v1, kind: Job, metadata: {name: brief}, spec: {ttlSecondsAfterFinished: 0, template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}",
		"{apiVersion: v1, kind: Secret, metadata: {name: token, annotations: {kubernetes.io/service-account.name: default}}, type: kubernetes.io/service-account-token}",
		"{apiVersion: v1, kind: ResourceQuota, metadata: {name: few}, spec: {hard: {services: 5}}}"))
	if jobs := atEnd(steps, "Job"); len(jobs) > 0 {
		t.Errorf("the Job outlives its TTL: %s", jobs[0].Object)
	}
	if len(named[corev1.Secret](t, steps, "Secret", "token").Data["token"]) == 0 {
		t.Error("the Secret gets no token")
	}
	if used := named[corev1.ResourceQuota](t, steps, "ResourceQuota", "few").Status.Used[corev1.ResourceServices]; used.Value() != 1 {
		t.Errorf("the quota counts %s Services", used.String())
	}
}

func testCertManager(t *testing.T, record recorder) {
	certManager := func(kind, name, spec string) string {
		return fmt.Sprintf("{apiVersion: cert-manager.io/v1, kind: %s, metadata: {name: %s}, spec: {%s}}", kind, name, spec)
	}
	leaf := func(host string) string {
		return certManager("Certificate", "leaf", "secretName: leaf, issuerRef: {name: ca}, dnsNames: ["+host+"], secretTemplate: {labels: {team: blue}}")
	}
	steps := record(t, 0,
		applying(`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: hook, annotations: {cert-manager.io/inject-ca-from: default/leaf}},
  webhooks: [{name: hook.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {namespace: default, name: hook}}}]}`,
			leaf("old.example.com"),
			certManager("Certificate", "root", "secretName: root, issuerRef: {name: self}, commonName: root, isCA: true, privateKey: {algorithm: ECDSA, encoding: PKCS8}")),
		applying(certManager("Issuer", "ca", "ca: {secretName: root}"), certManager("Issuer", "self", "selfSigned: {}")),
		applying(leaf("new.example.com")),
		scenario.Step{Verb: scenario.Delete, Target: &scenario.Ref{APIVersion: "v1", Kind: "Secret", Name: "leaf"}})

	root, secret := named[corev1.Secret](t, steps, "Secret", "root"), named[corev1.Secret](t, steps, "Secret", "leaf")
	rootPair, pair := must(tls.X509KeyPair(root.Data["tls.crt"], root.Data["tls.key"])), must(tls.X509KeyPair(secret.Data["tls.crt"], secret.Data["tls.key"]))
	if err := rootPair.Leaf.CheckSignatureFrom(rootPair.Leaf); err != nil {
		t.Errorf("the root came before its Issuer, and is not self-signed: %v", err)
	}
	roots := x509.NewCertPool()
	roots.AddCert(rootPair.Leaf)
	if _, err := pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: "new.example.com"}); err != nil || secret.Labels["team"] != "blue" {
		t.Errorf("the leaf has the labels %v: %v", secret.Labels, err)
	}
	_, isECDSA := rootPair.PrivateKey.(*ecdsa.PrivateKey)
	if _, isRSA := pair.PrivateKey.(*rsa.PrivateKey); !isRSA || !isECDSA || !strings.Contains(string(root.Data["tls.key"]), "BEGIN PRIVATE KEY") {
		t.Errorf("the keys are %T and %T", rootPair.PrivateKey, pair.PrivateKey)
	}
	if hook := atEnd(steps, "ValidatingWebhookConfiguration")[0].Object; !strings.Contains(string(hook), base64.StdEncoding.EncodeToString(root.Data["tls.crt"])) {
		t.Errorf("the CA is not injected: %s", hook)
	}
	for _, o := range slices.Concat(atEnd(steps, "Issuer"), atEnd(steps, "Certificate")) {
		if !strings.Contains(string(o.Object), `"status":"True","type":"Ready"`) {
			t.Errorf("not ready: %s", o.Object)
		}
	}
}

func testWhatTheOperatorSees(t *testing.T, record recorder) {
	steps := record(t, 2, startScript("looks", pod("logged", "volumes: [{name: v, emptyDir: {}}]")))
	seen := named[corev1.Secret](t, steps, "Secret", "seen").Data
	if host := string(seen["hostname"]); !strings.HasPrefix(host, "operator-") || string(seen["cores"]) != "64" {
		t.Errorf("its host is %q, with %s cores", host, seen["cores"])
	}
	var got []string
	for _, r := range steps[0].Requests {
		if !r.Writes() && r.Name != "logged" || r.Subresource != "" || r.Kind == "PodMonitor" {
			got = append(got, fmt.Sprint(r.Name, " ", cmp.Or(r.Subresource, r.Resource), " ", r.Code))
		}
	}
	expectLines(t, got, "logged log 200", "logged exec 500", "kubernetes endpoints 200", "extension-apiserver-authentication configmaps 200", "metrics podmonitors 201", "/apis/route.example.com/v1  404")
}
