// Package testcluster gives a test package one real API server: `seatrial cluster`.
package testcluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

var (
	cleanups   []func()
	kubeconfig = sync.OnceValues(start)
)

// Main runs the tests, and then ends the cluster if one of them asked for it.
func Main(m *testing.M) {
	log.SetLogger(logr.Discard())
	m.Run()
	for i := len(cleanups) - 1; i >= 0; i-- {
		cleanups[i]()
	}
}

// Kubeconfig returns the path of an administrator's kubeconfig.
func Kubeconfig(t testing.TB) string {
	t.Helper()
	path, err := kubeconfig()
	if err != nil {
		t.Fatalf("starting the cluster: %v", err)
	}
	return path
}

// RESTConfig returns an administrator's configuration, with no rate limit.
func RESTConfig() (*rest.Config, error) {
	path, err := kubeconfig()
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.BuildConfigFromFlags("", path)
	if err == nil {
		config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	}
	return config, err
}

// Config is RESTConfig for a test.
func Config(t testing.TB) *rest.Config {
	t.Helper()
	config, err := RESTConfig()
	Must(t, err)
	return config
}

// Client returns an administrator's client that has no cache.
func Client(t testing.TB) client.WithWatch {
	t.Helper()
	c, err := client.NewWithWatch(Config(t), client.Options{})
	Must(t, err)
	return c
}

// Namespace creates a namespace and returns its name.
func Namespace(t testing.TB, c client.Client) string {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	Must(t, c.Create(context.Background(), namespace))
	return namespace.Name
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually ends the test if check still returns an error after a generous while.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(2 * time.Millisecond) {
		if err := check(); err == nil || time.Now().After(deadline) {
			Must(t, err)
			return
		}
	}
}

func start() (string, error) {
	dir, err := os.MkdirTemp("", "testcluster")
	if err != nil {
		return "", err
	}
	cleanups = append(cleanups, func() { _ = os.RemoveAll(dir) })
	seatrial := os.Getenv("SEATRIAL")
	if seatrial == "" {
		seatrial = filepath.Join(dir, "seatrial")
		// Not runtime.Caller, which names no folder under -trimpath.
		kit, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/seatrial/seatrial/kit").Output()
		if err != nil {
			return "", fmt.Errorf("finding the checkout: %w", err)
		}
		build := exec.Command("go", "build", "-o", seatrial, "./cmd/seatrial")
		build.Dir, build.Env = filepath.Dir(strings.TrimSpace(string(kit))), append(os.Environ(), "GOWORK=")
		if output, err := build.CombinedOutput(); err != nil {
			return "", fmt.Errorf("%w\n%s", err, output)
		}
	}
	// The shell ends the cluster when its standard input closes, which happens
	// however this process ends.
	cmd := exec.Command("sh", "-c", `"$0" cluster & exec >&-; read -r _; kill $!; wait`, seatrial)
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return "", err
	}
	stop := func() { _, _ = stdin.Close(), cmd.Wait() }
	text, err := io.ReadAll(stdout)
	if err != nil || len(text) == 0 {
		stop()
		return "", fmt.Errorf("%s printed no kubeconfig:\n%s", seatrial, &stderr)
	}
	cleanups = append(cleanups, stop)
	path := filepath.Join(dir, "kubeconfig")
	return path, os.WriteFile(path, text, 0o600)
}
