package testenv

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"sigs.k8s.io/yaml"
)

// operatorEnv makes the test binary an operator. When a ConfigMap is created that has the name of
// a script, it runs that script, and then creates the Secret "done".
const operatorEnv = "SEATRIAL_TEST_OPERATOR"

func documents(all ...string) (encoded []json.RawMessage) {
	for _, document := range all {
		encoded = append(encoded, must(yaml.YAMLToJSON([]byte(document))))
	}
	return encoded
}

var operatorManifests = documents(
	`{apiVersion: apps/v1, kind: Deployment, metadata: {name: operator}, spec: {selector: {matchLabels: {app: operator}},
  template: {metadata: {labels: {app: operator}}, spec: {containers: [{name: operator, image: operator,
    env: [{name: CORES, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}]}]}}}}`,
	`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: operator}, rules: [
  {apiGroups: [""], resources: [configmaps, endpoints, secrets, services, pods, pods/exec, pods/log], verbs: ["*"]},
  {apiGroups: [""], resources: [serviceaccounts], verbs: [patch]},
  {apiGroups: [rbac.authorization.k8s.io, apiextensions.k8s.io, sea.example.com, cert-manager.io, monitoring.coreos.com], resources: ["*"], verbs: [create]}]}`,
	`{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: operator},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: operator}, subjects: [{kind: ServiceAccount, name: default, namespace: default}]}`,
	`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: banned}, spec: {
  matchConstraints: {resourceRules: [{apiGroups: [rbac.authorization.k8s.io], apiVersions: [v1], resources: [roles], operations: [CREATE]}]},
  validations: [{expression: "object.metadata.name != 'banned'", reason: Forbidden, message: 'User "operator" cannot use that name'}]}}`,
	`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: banned},
  spec: {policyName: banned, validationActions: [Deny]}}`,
)

type scriptedOperator struct{ kubernetes.Interface }

// The scripts ignore errors, since the tests look for them in the trace.
var scripts = map[string]func(context.Context, scriptedOperator){
	"writes": func(ctx context.Context, o scriptedOperator) {
		secrets := o.CoreV1().Secrets("default")
		_, _ = secrets.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "child"}}, metav1.CreateOptions{})
		for range 2 {
			_, _ = secrets.Patch(ctx, "child", types.MergePatchType, []byte(`{"stringData": {"a": "b"}}`), metav1.PatchOptions{})
		}
		_ = secrets.Delete(ctx, "child", metav1.DeleteOptions{})
		_, _ = o.CoreV1().Services("default").Create(ctx, &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: "protobuf"}}, metav1.CreateOptions{})
		_ = o.create(ctx, "/api/v1/namespaces/default/services", `{metadata: {name: json}}`)
	},
	"crd": func(ctx context.Context, o scriptedOperator) {
		_ = o.create(ctx, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", `{metadata: {name: octopodes.sea.example.com},
  spec: {group: sea.example.com, scope: Cluster, names: {kind: Octopus, plural: octopodes},
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`)
		poll(func() bool {
			return o.create(ctx, "/apis/sea.example.com/v1/octopodes", `{apiVersion: sea.example.com/v1, kind: Octopus, metadata: {name: paul}}`) == nil
		})
	},
	"forbidden": func(ctx context.Context, o scriptedOperator) {
		const rbac = "/apis/rbac.authorization.k8s.io/v1/namespaces/default/"
		_, _ = o.CoreV1().Nodes().Get(ctx, "node-1", metav1.GetOptions{})
		_, _ = o.CoreV1().ServiceAccounts("default").Patch(ctx, "applied", types.ApplyPatchType,
			[]byte(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: applied}}`), metav1.PatchOptions{FieldManager: "operator"})
		_ = o.create(ctx, rbac+"roles", `{metadata: {name: escalating}, rules: [{apiGroups: [apps], resources: [deployments], verbs: [get]}]}`)
		_ = o.create(ctx, rbac+"rolebindings", `{metadata: {name: escalating}, roleRef: {kind: ClusterRole, name: cluster-admin}}`)
		_ = o.create(ctx, "/api/v1/namespaces/default/pods", `{metadata: {name: no-account}, spec: {serviceAccountName: missing, containers: [{name: a, image: a}]}}`)
		poll(func() bool { // the API server loads a policy with some delay
			return o.create(ctx, rbac+"roles?dryRun=All", `{metadata: {name: banned}}`) != nil
		})
	},
	"looks": func(ctx context.Context, o scriptedOperator) {
		pods := o.CoreV1().Pods("default")
		poll(func() bool {
			pod, err := pods.Get(ctx, "logged", metav1.GetOptions{})
			return err == nil && podutil.IsPodReady(pod)
		})
		pods.GetLogs("logged", &corev1.PodLogOptions{}).Do(ctx)
		_ = o.create(ctx, "/api/v1/namespaces/default/pods/logged/exec?command=ls&stdout=true", "{}")
		_, _ = o.CoreV1().Endpoints("default").Get(ctx, "kubernetes", metav1.GetOptions{})
		_, _ = o.CoreV1().ConfigMaps("kube-system").Get(ctx, "extension-apiserver-authentication", metav1.GetOptions{})
		_ = o.create(ctx, "/apis/monitoring.coreos.com/v1/namespaces/default/podmonitors", "{apiVersion: monitoring.coreos.com/v1, kind: PodMonitor, metadata: {name: metrics}}")
		_, _ = o.Discovery().ServerResourcesForGroupVersion("route.example.com/v1")
		_ = o.create(ctx, "/api/v1/namespaces/default/secrets", fmt.Sprintf("{metadata: {name: seen}, stringData: {hostname: %q, cores: %q}}", must(os.Hostname()), os.Getenv("CORES")))
	},
	"openapi": func(ctx context.Context, o scriptedOperator) {
		o.Discovery().RESTClient().Get().RequestURI("/openapi/v2").Do(ctx)
		o.Discovery().RESTClient().Get().RequestURI("/openapi/v3/apis/apps/v1").Do(ctx)
	},
	"applies": func(ctx context.Context, o scriptedOperator) {
		secrets := o.CoreV1().Secrets("default")
		_, _ = secrets.Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "child"}, StringData: map[string]string{"a": "b"}}, metav1.CreateOptions{FieldManager: "maker"})
		_, _ = secrets.Patch(ctx, "child", types.ApplyPatchType, []byte(`{apiVersion: v1, kind: Secret, metadata: {name: child}, data: {a: Yw==}}`), metav1.PatchOptions{FieldManager: "applier"})
	},
	"timer": func(ctx context.Context, o scriptedOperator) {
		poll(func() bool {
			pod, err := o.CoreV1().Pods("default").Get(ctx, "held", metav1.GetOptions{})
			return err == nil && podutil.IsPodReady(pod)
		})
		time.Sleep(time.Second)
	},
}

func (o scriptedOperator) create(ctx context.Context, uri, object string) error {
	return o.Discovery().RESTClient().Post().RequestURI(uri).SetHeader("Content-Type", "application/json").Body([]byte(documents(object)[0])).Do(ctx).Error()
}

func poll(done func() bool) {
	for !done() {
		time.Sleep(50 * time.Millisecond)
	}
}

func runScriptedOperator(ctx context.Context) {
	config := must(clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG")))
	config.QPS = -1
	o := scriptedOperator{kubernetes.NewForConfigOrDie(config)}
	for event := range must(o.CoreV1().ConfigMaps("default").Watch(ctx, metav1.ListOptions{})).ResultChan() {
		if script := scripts[event.Object.(*corev1.ConfigMap).Name]; script != nil && event.Type == watch.Added {
			script(ctx, o)
			_ = o.create(ctx, "/api/v1/namespaces/default/secrets", `{metadata: {name: done}}`)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
