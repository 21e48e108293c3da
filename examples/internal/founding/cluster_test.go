package founding

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

const examples = "../.."

var (
	bin        string
	kubeconfig []byte
	admin      client.WithWatch
)

func TestMain(m *testing.M) {
	log.SetLogger(logr.Discard())
	if err := withCluster(m.Run); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func withCluster(tests func() int) (err error) {
	if bin, err = os.MkdirTemp("", "founding"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(bin)) }()
	build := exec.Command("go", "build", "-o", bin, "./zookeeper", "./tenant", "./flagdproxy", "./flagdproxy/previous")
	if os.Getenv("SEATRIAL") == "" {
		build.Args = append(build.Args, "github.com/seatrial/seatrial/cmd/seatrial")
	}
	build.Dir, build.Stderr = examples, os.Stderr
	if err := build.Run(); err != nil {
		return err
	}
	cluster := tethered(cmp.Or(os.Getenv("SEATRIAL"), filepath.Join(bin, "seatrial")), "cluster")
	stdout, err := cluster.StdoutPipe()
	if err != nil {
		return err
	}
	stop, messages, err := start(cluster)
	if err != nil {
		return err
	}
	defer stop()
	if kubeconfig, err = io.ReadAll(stdout); err != nil || len(kubeconfig) == 0 {
		stop()
		return fmt.Errorf("the cluster printed no kubeconfig:\n%s", messages)
	}
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	if err != nil {
		return err
	}
	config.QPS = -1
	if admin, err = client.NewWithWatch(config, client.Options{}); err == nil {
		tests()
	}
	return err
}

// tethered is a command that ends when its standard input closes, and so with this
// process, however that ends.
func tethered(args ...string) *exec.Cmd {
	return exec.Command("sh", append([]string{"-c", `"$0" "$@" & exec >&-; read -r _; kill $!; wait`}, args...)...)
}

// start returns cmd's standard error, to be read after stop.
func start(cmd *exec.Cmd) (stop func(), messages *bytes.Buffer, err error) {
	messages = &bytes.Buffer{}
	cmd.Stderr = messages
	tether, err := cmd.StdinPipe()
	if err != nil {
		return nil, nil, err
	}
	return sync.OnceFunc(func() { _, _ = tether.Close(), cmd.Wait() }), messages, cmd.Start()
}

// operate installs the example in dir and runs it until stop, or the end of the test.
func operate(t *testing.T, dir string) (stop func()) {
	t.Helper()
	// go test caches a result until a file changes that the test itself has looked at.
	for _, sources := range []string{examples, examples + "/../kit"} {
		must(t, filepath.WalkDir(sources, func(_ string, _ fs.DirEntry, err error) error { return err }))
	}
	manifests, err := filepath.Glob(filepath.Join(examples, dir, "deploy", "*.yaml"))
	must(t, err)
	for _, file := range manifests {
		for _, u := range load(t, file) {
			must(t, admin.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(u), client.FieldOwner("install")))
			if u.GetKind() == "CustomResourceDefinition" {
				await(t, u, `{.status.conditions[?(@.type=="Established")].status}`, "True")
			}
		}
	}
	name, _, _ := strings.Cut(dir, "/")
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: name + "-system", Name: name + "-operator"}}
	token := &authenticationv1.TokenRequest{}
	must(t, admin.SubResource("token").Create(t.Context(), account, token))
	config, err := clientcmd.Load(kubeconfig)
	must(t, err)
	for user := range config.AuthInfos {
		config.AuthInfos[user] = &clientcmdapi.AuthInfo{Token: token.Status.Token}
	}
	path := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, clientcmd.WriteToFile(*config, path))
	sample := load(t, filepath.Join(examples, name, "sample.yaml"))[0]
	eventually(t, func() error { _, err := admin.IsObjectNamespaced(sample); return err })

	cmd := tethered(filepath.Join(bin, filepath.Base(dir)), "--leader-elect")
	cmd.Env = []string{"KUBECONFIG=" + path, "POD_NAMESPACE=" + account.Namespace}
	stop, messages, err := start(cmd)
	must(t, err)
	t.Cleanup(func() {
		if stop(); t.Failed() || strings.Contains(messages.String(), "forbidden") || strings.Contains(messages.String(), "panic") {
			t.Errorf("the log of %s:\n%s", dir, messages)
		}
	})
	return stop
}
