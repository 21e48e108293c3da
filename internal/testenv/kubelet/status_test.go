package kubelet

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	podutil "k8s.io/kubernetes/pkg/api/v1/pod"
	"sigs.k8s.io/yaml"
)

func podOf(t *testing.T, spec string) *corev1.Pod {
	t.Helper()
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "web", Namespace: "shop"}, Status: corev1.PodStatus{Phase: corev1.PodPending}}
	pod.Spec.RestartPolicy = corev1.RestartPolicyAlways
	if err := yaml.UnmarshalStrict([]byte("{"+spec+"}"), &pod.Spec); err != nil {
		t.Fatal(err)
	}
	return pod
}

// present has one object of each kind, named "there", and the claim "unbound".
var present = sources{
	configMap: func(_, name string) (*corev1.ConfigMap, error) {
		return &corev1.ConfigMap{Data: map[string]string{"key": ""}, BinaryData: map[string][]byte{"bytes": nil}}, unlessNamed("configmaps", name, "there")
	},
	secret: func(_, name string) (*corev1.Secret, error) {
		return &corev1.Secret{Data: map[string][]byte{"key": nil}}, unlessNamed("secrets", name, "there")
	},
	claim: func(_, name string) (*corev1.PersistentVolumeClaim, error) {
		if name == "unbound" {
			return &corev1.PersistentVolumeClaim{}, nil
		}
		return &corev1.PersistentVolumeClaim{Status: corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimBound}}, unlessNamed("persistentvolumeclaims", name, "there")
	},
}

func unlessNamed(resource, name, want string) error {
	if name == want {
		return nil
	}
	return apierrors.NewNotFound(corev1.Resource(resource), name)
}

// summary is the phase, whether the pod is ready, and each container's state.
func summary(pod *corev1.Pod) string {
	words := []string{string(pod.Status.Phase)}
	if podutil.IsPodReady(pod) {
		words[0] += " and ready"
	}
	for _, c := range append(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses...) {
		state := "running"
		if waiting := c.State.Waiting; waiting != nil {
			state = strings.TrimSuffix(waiting.Reason+": "+waiting.Message, ": ")
		} else if ended := c.State.Terminated; ended != nil {
			state = fmt.Sprint("exit ", ended.ExitCode)
		}
		words = append(words, c.Name+" "+state)
	}
	return strings.Join(words, "; ")
}

func expectSync(t *testing.T, pod *corev1.Pod, runtime Runtime, want string) {
	t.Helper()
	if syncContainers(pod, runtime, obstaclesOf(pod, present)); summary(pod) != want {
		t.Errorf("got  %s\nwant %s", summary(pod), want)
	}
}

func TestAPodsFirstStatus(t *testing.T) {
	const app, ready = "containers: [{name: app}]", "Running and ready; app running"
	mounting := func(source string) string {
		return "containers: [{name: app, volumeMounts: [{name: v}]}], volumes: [{name: v, " + source + "}]"
	}
	reading := func(source string) string {
		return "containers: [{name: app, env: [{name: A, valueFrom: {" + source + "}}]}]"
	}
	const noMount = `Pending; app ContainerCreating: MountVolume.SetUp failed for volume "v": `
	for _, test := range []struct{ name, spec, want string }{
		{"a server", app, ready},
		{"an init container ends", app + ", initContainers: [{name: init}]", "Running and ready; init exit 0; app running"},
		{"a sidecar runs on", app + ", initContainers: [{name: side, restartPolicy: Always}]", "Running and ready; side running; app running"},
		{"a readiness gate", app + ", readinessGates: [{conditionType: example.com/joined}]", "Running; app running"},
		{"a bare pod that never restarts", app + ", restartPolicy: Never", ready},
		{"an image that cannot be pulled", "containers: [{name: app}, {name: bad, image: does-not-exist}]", `Pending; app running; bad ImagePullBackOff: Back-off pulling image "does-not-exist"`},
		{
			"an init container that cannot start", app + ", initContainers: [{name: init, envFrom: [{secretRef: {name: gone}}]}]",
			`Pending; init CreateContainerConfigError: secrets "gone" not found; app PodInitializing`,
		},
		{"a Secret's volume", mounting("secret: {secretName: there, items: [{key: key}]}"), ready},
		{"a binary key", mounting("configMap: {name: there, items: [{key: bytes}]}"), ready},
		{"a missing Secret", mounting("secret: {secretName: gone}"), noMount + `secrets "gone" not found`},
		{"an optional one", mounting("secret: {secretName: gone, optional: true}"), ready},
		{"one that no container mounts", app + ", volumes: [{name: v, secret: {secretName: gone}}]", ready},
		{"a missing item", mounting("projected: {sources: [{configMap: {name: there, items: [{key: other}]}}]}"), noMount + "couldn't find key other in ConfigMap shop/there"},
		{"a bound claim", mounting("persistentVolumeClaim: {claimName: there}"), ready},
		{"an unbound claim", mounting("persistentVolumeClaim: {claimName: unbound}"), noMount + "PVC shop/unbound is not bound"},
		{"an ephemeral volume's claim", mounting("ephemeral: {}"), noMount + `persistentvolumeclaims "web-v" not found`},
		{"a key in the environment", reading("secretKeyRef: {name: there, key: key}"), ready},
		{"a missing key", reading("secretKeyRef: {name: there, key: other}"), "Pending; app CreateContainerConfigError: couldn't find key other in Secret shop/there"},
		{"an optional key", reading("configMapKeyRef: {name: there, key: other, optional: true}"), ready},
	} {
		t.Run(test.name, func(t *testing.T) { expectSync(t, podOf(t, test.spec), &Simulated{}, test.want) })
	}
}

func TestAPodsLaterLife(t *testing.T) {
	const sidecar = "containers: [{name: app}], initContainers: [{name: side, restartPolicy: Always}], restartPolicy: Never"
	ofJob := func(t *testing.T) *corev1.Pod {
		pod := podOf(t, sidecar)
		pod.OwnerReferences = []metav1.OwnerReference{{Kind: "Job", Controller: new(true)}}
		return pod
	}
	t.Run("a Job's pod ends, with its sidecar", func(t *testing.T) { expectSync(t, ofJob(t), &Simulated{}, "Succeeded; side exit 0; app exit 0") })
	t.Run("so does a bare pod that is a task", func(t *testing.T) {
		var runtime Simulated
		runtime.SetTasks([]string{"app"})
		expectSync(t, podOf(t, sidecar), &runtime, "Succeeded; side exit 0; app exit 0")
	})
	t.Run("a task that is stopped fails", func(t *testing.T) {
		pod, runtime := ofJob(t), &Simulated{}
		runtime.Hold(true, "")
		expectSync(t, pod, runtime, "Running; side running; app running")
		if stopContainers(pod, runtime); summary(pod) != "Failed; side exit 0; app exit 143" {
			t.Error(summary(pod))
		}
	})
	t.Run("a gate opens", func(t *testing.T) {
		pod := podOf(t, "containers: [{name: app}], readinessGates: [{conditionType: joined}]")
		pod.Status.Conditions = []corev1.PodCondition{{Type: "joined", Status: corev1.ConditionTrue}}
		expectSync(t, pod, &Simulated{}, "Running and ready; app running")
	})
	t.Run("a container outlives its Secret, and restarts for a new image", func(t *testing.T) {
		pod, runtime := podOf(t, "containers: [{name: app, envFrom: [{secretRef: {name: there}}]}]"), &Simulated{}
		expectSync(t, pod, runtime, "Running and ready; app running")
		pod.Spec.Containers[0].EnvFrom[0].SecretRef.Name, pod.Spec.Containers[0].Image = "gone", "newer"
		if expectSync(t, pod, runtime, "Running and ready; app running"); pod.Status.ContainerStatuses[0].RestartCount != 1 {
			t.Errorf("got %+v", pod.Status.ContainerStatuses[0])
		}
	})
}
