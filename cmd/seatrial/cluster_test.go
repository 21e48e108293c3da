package main

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

func startCluster(t testing.TB) (*command, kubernetes.Interface) {
	cluster := seatrial(t, t.TempDir(), "cluster")
	return cluster, cluster.connect()
}

func (c *command) connect() kubernetes.Interface { return kubernetes.NewForConfigOrDie(c.restConfig()) }

// restConfig starts a command that prints a kubeconfig.
func (c *command) restConfig() *rest.Config {
	c.Stdout = nil
	stdout, err := c.StdoutPipe()
	must(c.t, err)
	c.start()
	kubeconfig, err := io.ReadAll(stdout)
	must(c.t, err)
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	if err != nil {
		c.t.Fatal(err, c.output.String())
	}
	config.QPS = -1
	return config
}

func eventually(t testing.TB, holds func() bool) {
	t.Helper()
	must(t, wait.PollUntilContextTimeout(t.Context(), 20*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) { return holds(), nil }))
}

func (c *command) interrupt() {
	must(c.t, c.Process.Signal(os.Interrupt))
	c.expect(exitPassed)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestACommandRunsAgainstTheCluster(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "suite"), "#!/bin/sh\ngrep -q 'server: https://127.0.0.1' \"$KUBECONFIG\" && echo \"existing=$USE_EXISTING_CLUSTER $1\"\nexit 7\n")
	seatrial(t, dir, "cluster", "--", "./suite", "--verbose").expect(7, "existing=true --verbose")
	seatrial(t, dir, "cluster", "./suite").expect(exitCouldNotTest, "put -- before it")
	seatrial(t, dir, "cluster", "--", "no-such-program").expect(exitCouldNotTest, "not found")
}

func TestCluster(t *testing.T) {
	t.Parallel()
	cluster, client := startCluster(t)
	defer cluster.interrupt()
	ctx, create := t.Context(), metav1.CreateOptions{}
	awaitPods := func(t *testing.T, app string, holds func([]corev1.Pod) bool) {
		eventually(t, func() bool {
			pods, err := client.CoreV1().Pods("default").List(ctx, metav1.ListOptions{LabelSelector: "app=" + app})
			must(t, err)
			return holds(pods.Items)
		})
	}
	template := func(app, image string) corev1.PodTemplateSpec {
		return corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Name: app, Labels: map[string]string{"app": app}},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: image}}},
		}
	}

	t.Run("version is that of go.mod", func(t *testing.T) {
		version, err := client.Discovery().ServerVersion()
		must(t, err)
		if want := regexp.MustCompile(`k8s.io/kubernetes (\S+)`).FindStringSubmatch(read(t, "../../go.mod"))[1]; version.GitVersion != want {
			t.Errorf("/version says %s, want %s", version.GitVersion, want)
		}
	})
	t.Run("a DaemonSet runs on each node and is collected", func(t *testing.T) {
		pods := template("agent", "agent")
		_, err := client.AppsV1().DaemonSets("default").Create(ctx, &appsv1.DaemonSet{
			ObjectMeta: pods.ObjectMeta, Spec: appsv1.DaemonSetSpec{Selector: &metav1.LabelSelector{MatchLabels: pods.Labels}, Template: pods},
		}, create)
		must(t, err)
		awaitPods(t, "agent", func(pods []corev1.Pod) bool { return len(pods) == 3 && pods[2].Status.Phase == corev1.PodRunning })
		must(t, client.AppsV1().DaemonSets("default").Delete(ctx, "agent", metav1.DeleteOptions{}))
		awaitPods(t, "agent", func(pods []corev1.Pod) bool { return len(pods) == 0 })
	})
	t.Run("a Job's pod succeeds", func(t *testing.T) {
		pods := template("job", "job")
		pods.Spec.RestartPolicy = corev1.RestartPolicyNever
		_, err := client.BatchV1().Jobs("default").Create(ctx, &batchv1.Job{ObjectMeta: pods.ObjectMeta, Spec: batchv1.JobSpec{Template: pods}}, create)
		must(t, err)
		awaitPods(t, "job", func(pods []corev1.Pod) bool { return len(pods) == 1 && pods[0].Status.Phase == corev1.PodSucceeded })
	})
	t.Run("a pod that cannot run says why", func(t *testing.T) {
		unplaced, unpulled := template("unplaced", "fine"), template("unpulled", "example.com/does-not-exist")
		unplaced.Spec.NodeSelector = map[string]string{"example.com/disk": "tape"}
		for _, pod := range []corev1.PodTemplateSpec{unplaced, unpulled} {
			_, err := client.CoreV1().Pods("default").Create(ctx, &corev1.Pod{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}, create)
			must(t, err)
		}
		awaitPods(t, "unplaced", func(pods []corev1.Pod) bool {
			return len(pods[0].Status.Conditions) == 1 && pods[0].Status.Conditions[0].Reason == corev1.PodReasonUnschedulable
		})
		awaitPods(t, "unpulled", func(pods []corev1.Pod) bool {
			statuses := pods[0].Status.ContainerStatuses
			return len(statuses) == 1 && statuses[0].State.Waiting != nil && statuses[0].State.Waiting.Reason == "ImagePullBackOff"
		})
	})
}
