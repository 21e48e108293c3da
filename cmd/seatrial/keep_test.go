package main

import (
	"context"
	"maps"
	"os"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
)

var wayIn = regexp.MustCompile(`process (\d+),.*\n  tail -f (.*)\n  export KUBECONFIG=(.*)\nCtrl-C`)

// lookAround replays the bug stale-annotations with --keep, and finds it in the cluster.
func lookAround(t *testing.T, file string) {
	replay := seatrial(t, t.TempDir(), "replay", "--keep", file, "--workers", "2").start()
	var printed []string
	if err := wait.PollUntilContextTimeout(t.Context(), 100*time.Millisecond, 5*time.Minute, true, func(context.Context) (bool, error) {
		printed = wayIn.FindStringSubmatch(replay.output.String())
		return printed != nil, nil
	}); err != nil {
		t.Fatal(err, replay.output.String())
	}
	config, err := clientcmd.BuildConfigFromFlags("", printed[3])
	must(t, err)
	depots := schema.GroupVersionResource{Group: "flawed.example.com", Version: "v1", Resource: "depots"}
	depot, err := dynamic.NewForConfigOrDie(config).Resource(depots).Namespace("default").Get(t.Context(), "north", metav1.GetOptions{})
	must(t, err)
	asked, _, err := unstructured.NestedStringMap(depot.Object, "spec", "service", "annotations")
	must(t, err)
	service, err := kubernetes.NewForConfigOrDie(config).CoreV1().Services("default").Get(t.Context(), "north", metav1.GetOptions{})
	must(t, err)
	// The edit that met the bug first may have set, changed or removed an annotation.
	maps.DeleteFunc(service.Annotations, func(key, _ string) bool { return strings.HasPrefix(key, depots.Group+"/") })
	if maps.Equal(asked, service.Annotations) {
		t.Errorf("the bug is not to be seen: the Depot asks for %v, and the Service has %v", asked, service.Annotations)
	}
	pid, _ := strconv.Atoi(printed[1])
	if syscall.Kill(pid, 0) != nil || strings.TrimSpace(read(t, printed[2])) == "" {
		t.Errorf("the operator %d does not run, or has no log", pid)
	}
	must(t, replay.Process.Signal(os.Interrupt))
	replay.expect(exitFindings, "as step 2 left it")
}
