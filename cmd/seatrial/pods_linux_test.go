package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/prometheus/procfs"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/transport/spdy"
	"sigs.k8s.io/yaml"

	"github.com/seatrial/seatrial/internal/image"
	"github.com/seatrial/seatrial/internal/image/imagetest"
	"github.com/seatrial/seatrial/internal/project"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

// A liveCluster has the image tools, from a registry that needs a password.
type liveCluster struct {
	*command
	config *rest.Config
	client kubernetes.Interface
}

func startLiveCluster(t testing.TB, asRoot bool) *liveCluster {
	if !canIsolate() {
		t.Skip("live pods need user namespaces")
	}
	layer := append(withLibraries(t, "bin/kv", built(t, filepath.Join(examples, "kv", "server"))), "etc/passwd = app:x:1234:99::/home/app:", `etc/kv/settings.json = {"greeting": "ahoy"}`)
	for _, name := range []string{"bash", "cat", "sleep", "id", "chown", "chroot"} {
		path, err := exec.LookPath(name)
		must(t, err)
		layer = append(layer, withLibraries(t, "bin/"+name, path)...)
	}
	reference, dockerConfig := imagetest.Push(t, imagetest.New(t, v1.Config{Entrypoint: []string{"bash", "-c"}, User: "app", Env: []string{"FROM=image"}}, layer))
	c := seatrial(t, projectDir(t, project.Config{Version: 1, Own: project.Own{Images: image.Replacements{"tools": reference}}}), "cluster", "--pods", "live")
	cache := t.TempDir()
	c.Env = append(c.Env, "DOCKER_CONFIG="+dockerConfig, "XDG_CACHE_HOME="+cache)
	if os.Geteuid() == 0 && !asRoot {
		const nobody = 65534
		must(t, exec.Command("chown", "-R", fmt.Sprint(nobody), filepath.Dir(cache)).Run())
		copied := filepath.Join(t.TempDir(), "seatrial") // its own folder is root's alone
		must(t, exec.Command("install", c.Path, copied).Run())
		c.Path, c.SysProcAttr = copied, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	config := c.restConfig()
	return &liveCluster{c, config, kubernetes.NewForConfigOrDie(config)}
}

func decoded[T any](t testing.TB, text string) *T {
	object := new(T)
	must(t, yaml.UnmarshalStrict([]byte(text), object))
	return object
}

// create fills in the image and the name of each container that has none.
func (c *liveCluster) create(t testing.TB, name, spec string) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": name}}, Spec: *decoded[corev1.PodSpec](t, spec)}
	for sort, containers := range map[string][]corev1.Container{"init": pod.Spec.InitContainers, "main": pod.Spec.Containers} {
		for i := range containers {
			containers[i].Name, containers[i].Image = strings.TrimSuffix(fmt.Sprint(sort, i), "0"), "tools"
		}
	}
	_, err := c.client.CoreV1().Pods("default").Create(t.Context(), pod, metav1.CreateOptions{})
	must(t, err)
}

func (c *liveCluster) await(t testing.TB, name string, holds func(corev1.Pod) bool) (pod *corev1.Pod) {
	t.Helper()
	defer func() {
		if t.Failed() {
			t.Logf("%+v", pod.Status)
		}
	}()
	eventually(t, func() bool {
		pod, _ = c.client.CoreV1().Pods("default").Get(t.Context(), name, metav1.GetOptions{})
		return holds(*pod)
	})
	return pod
}

func hasEnded(pod corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

func (c *liveCluster) log(t testing.TB, name string, options corev1.PodLogOptions) string {
	text, _ := c.client.CoreV1().Pods("default").GetLogs(name, &options).DoRaw(t.Context())
	return strings.Join(strings.Fields(string(text)), " ")
}

func (c *liveCluster) into(name, subresource string) *rest.Request {
	return c.client.CoreV1().RESTClient().Post().Namespace("default").Resource("pods").Name(name).SubResource(subresource)
}

// shell returns what a script prints, and then how it failed.
func (c *liveCluster) shell(t testing.TB, name, script string) string {
	options := &corev1.PodExecOptions{Command: []string{"bash"}, Container: "main", Stdin: true, Stdout: true, Stderr: true}
	executor, err := remotecommand.NewWebSocketExecutor(c.config, http.MethodGet, c.into(name, "exec").VersionedParams(options, scheme.ParameterCodec).URL().String())
	must(t, err)
	var output bytes.Buffer
	staysOpen, input := io.Pipe()
	defer func() { _ = input.Close() }()
	if err := executor.StreamWithContext(t.Context(), remotecommand.StreamOptions{Stdin: io.MultiReader(strings.NewReader(script+"\nexit\n"), staysOpen), Stdout: &output, Stderr: io.Discard}); err != nil {
		output.WriteString(err.Error())
	}
	return strings.Join(strings.Fields(output.String()), " ")
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

const (
	smallClaim = "{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}"
	// withClaim begins the spec of a pod that mounts it.
	withClaim = `{volumes: [{name: v, persistentVolumeClaim: {claimName: data}}], restartPolicy: Never, containers: [{volumeMounts: [{name: v, mountPath: /data}], `
)

func TestLivePods(t *testing.T) {
	t.Parallel()
	c, mark := startLiveCluster(t, false), rand.Text()
	core, create := c.client.CoreV1(), metav1.CreateOptions{}
	var running sync.WaitGroup
	run := func(name string, test func(*testing.T)) { running.Go(func() { t.Run(name, test) }) }

	run("a command, its variables, its user and its end", func(t *testing.T) {
		c.create(t, "task", `{restartPolicy: Never, containers: [{env: [{name: OWN, valueFrom: {fieldRef: {fieldPath: metadata.name}}}], workingDir: /work,
  args: ['echo $(OWN) $FROM $HOME $PWD $HOSTNAME $$$$ $(id -u) $(id -g); echo why > /dev/termination-log; exit 3']}]}`)
		end := c.await(t, "task", hasEnded).Status.ContainerStatuses[0].State.Terminated
		wantText(t, fmt.Sprint(end.ExitCode, " ", end.Message), "3 why\n")
		wantText(t, c.log(t, "task", corev1.PodLogOptions{}), "task image /home/app /work task 1 1234 99")
	})
	run("init containers come first, and a sidecar ends last", func(t *testing.T) {
		const mount = "volumeMounts: [{name: shared, mountPath: /shared}]"
		c.create(t, "staged", `{restartPolicy: Never, volumes: [{name: shared, emptyDir: {}}], initContainers: [
  {securityContext: {runAsUser: 0}, args: ['sleep 0.2; chown 1234 /shared && echo first > /shared/order'], `+mount+`},
  {restartPolicy: Always, args: ['trap "cat /shared/order; exit" TERM; echo second >> /shared/order; sleep 99 & wait'], `+mount+`,
   startupProbe: {periodSeconds: 1, timeoutSeconds: 60, failureThreshold: 60, exec: {command: [bash, -c, '[[ $(cat /shared/order) = *second ]]']}}}],
 containers: [{args: ['echo third >> /shared/order'], `+mount+`}]}`)
		wantText(t, string(c.await(t, "staged", hasEnded).Status.Phase), "Succeeded")
		wantText(t, c.log(t, "staged", corev1.PodLogOptions{Container: "init1"}), "first second third")
	})
	run("an init container that fails ends its pod", func(t *testing.T) {
		c.create(t, "stillborn", `{restartPolicy: Never, initContainers: [{command: [missing]}], containers: [{args: ['true']}]}`)
		status := c.await(t, "stillborn", hasEnded).Status
		wantText(t, fmt.Sprint(status.Phase, status.InitContainerStatuses[0].State.Terminated.Reason, status.ContainerStatuses[0].ContainerID), "FailedStartError")
	})
	run("a subPath stays inside its volume, and a deadline ends the wait", func(t *testing.T) {
		c.create(t, "stray", `{activeDeadlineSeconds: 3, volumes: [{name: v, emptyDir: {}}], containers: [{args: ['true'], env: [{name: UP, value: ..}],
  volumeMounts: [{name: v, mountPath: /v, subPathExpr: $(UP)}]}]}`)
		status := c.await(t, "stray", hasEnded).Status
		wantText(t, status.Reason+status.ContainerStatuses[0].ContainerID, "DeadlineExceeded")
	})
	run("a volume follows its source, and a subPath does not", func(t *testing.T) {
		settings := decoded[corev1.ConfigMap](t, "{metadata: {name: settings}, data: {size: old}}")
		_, err := core.ConfigMaps("default").Create(t.Context(), settings, create)
		must(t, err)
		c.create(t, "reader", `{volumes: [{name: v, configMap: {name: settings}}], containers: [{args: ['sleep 999; : `+mark+`'], securityContext: {readOnlyRootFilesystem: true},
  volumeMounts: [{name: v, mountPath: /all}, {name: v, mountPath: /etc/size, subPath: size}]}]}`)
		c.await(t, "reader", objects.IsReady)
		_, err = core.ConfigMaps("default").Patch(t.Context(), "settings", types.MergePatchType, []byte(`{"data": {"size": "new"}}`), metav1.PatchOptions{})
		must(t, err)
		eventually(t, func() bool { return c.shell(t, "reader", "cat /all/size /etc/size") == "newold" })
		wantText(t, c.shell(t, "reader", "for f in /all/x /x /proc/sys/kernel/hostname; do echo > $f || echo no; done; exit 4"), "no no no command terminated with exit code 4")
	})
	run("a claim outlives its pod, and a preStop hook comes before the signal", func(t *testing.T) {
		_, err := core.PersistentVolumeClaims("default").Create(t.Context(), decoded[corev1.PersistentVolumeClaim](t, smallClaim), create)
		must(t, err)
		c.create(t, "writer", withClaim+`args: ['trap "echo signal >> /data/log; exit" TERM; : > /data/up; sleep 99 & wait'], lifecycle: {
  postStart: {exec: {command: [bash, -c, 'until [ -e /data/up ]; do sleep 0.1; done; echo started >> /data/log']}}, preStop: {exec: {command: [bash, -c, 'echo hook >> /data/log']}}}}]}`)
		c.await(t, "writer", objects.IsReady)
		must(t, core.Pods("default").Delete(t.Context(), "writer", metav1.DeleteOptions{}))
		c.await(t, "writer", func(pod corev1.Pod) bool { return pod.Name == "" })
		c.create(t, "heir", withClaim+`args: [cat /data/log]}]}`)
		c.await(t, "heir", hasEnded)
		wantText(t, c.log(t, "heir", corev1.PodLogOptions{}), "started hook signal")
	})
	run("probes make it unready, and restart it with new files", func(t *testing.T) {
		probe := func(file string) string {
			return "{periodSeconds: 1, timeoutSeconds: 60, failureThreshold: 1, exec: {command: [bash, -c, '[ ! -e " + file + " ]']}}"
		}
		c.create(t, "probed", `{terminationGracePeriodSeconds: 1, containers: [{args: ['echo one; echo two; exec sleep 99'], readinessProbe: `+probe("/busy")+`, livenessProbe: `+probe("/dead")+`}]}`)
		c.await(t, "probed", objects.IsReady)
		c.shell(t, "probed", ": > /busy")
		c.await(t, "probed", func(pod corev1.Pod) bool { return !objects.IsReady(pod) })
		c.shell(t, "probed", ": > /dead")
		status := c.await(t, "probed", objects.IsReady).Status.ContainerStatuses[0]
		wantText(t, fmt.Sprint(status.RestartCount, status.LastTerminationState.Terminated.ExitCode), "1 137")
		wantText(t, c.log(t, "probed", corev1.PodLogOptions{Previous: true, TailLines: new(int64(1))}), "two")
	})
	run("a probe gets its variables, and one that cannot run restarts nothing", func(t *testing.T) {
		c.create(t, "misprobed", `{containers: [{args: ['sleep 1.5; : > /up; exec sleep 99'], env: [{name: FILE, value: /up}],
  readinessProbe: {periodSeconds: 1, timeoutSeconds: 60, exec: {command: [cat, $(FILE)]}},
  livenessProbe: {periodSeconds: 1, failureThreshold: 1, terminationGracePeriodSeconds: 1, exec: {command: [missing]}}}]}`)
		wantText(t, fmt.Sprint(c.await(t, "misprobed", objects.IsReady).Status.ContainerStatuses[0].RestartCount), "0")
	})
	run("an exec leaves what it starts in the background", func(t *testing.T) {
		c.create(t, "host", `{containers: [{args: [exec sleep 999]}]}`)
		c.await(t, "host", objects.IsReady)
		wantText(t, c.shell(t, "host", "sleep 999 & echo $! > /pid; echo left"), "left")
		wantText(t, c.shell(t, "host", "cat /proc/$(cat /pid)/comm"), "sleep")
	})
	run("a probe that takes too long fails", func(t *testing.T) {
		c.create(t, "slow", `{restartPolicy: Never, terminationGracePeriodSeconds: 1, containers: [{args: ['exec sleep 99'], livenessProbe: {failureThreshold: 1, exec: {command: [sleep, '99']}}}]}`)
		wantText(t, fmt.Sprint(c.await(t, "slow", hasEnded).Status.ContainerStatuses[0].State.Terminated.ExitCode), "137")
	})
	run("a postStart hook writes to the log, and holds the next container back", func(t *testing.T) {
		const mount = "volumeMounts: [{name: shared, mountPath: /shared}]"
		c.create(t, "proxied", `{volumes: [{name: shared, emptyDir: {}}], containers: [
  {args: [sleep 99], lifecycle: {postStart: {exec: {command: [bash, -c, 'sleep 0.5; echo hook > /proc/1/fd/1 && echo first > /shared/order']}}}, `+mount+`},
  {args: ['cat /shared/order; exec sleep 99'], `+mount+`}]}`)
		c.await(t, "proxied", objects.IsReady)
		eventually(t, func() bool { return c.log(t, "proxied", corev1.PodLogOptions{Container: "main1"}) != "" })
		wantText(t, c.log(t, "proxied", corev1.PodLogOptions{Container: "main"})+" "+c.log(t, "proxied", corev1.PodLogOptions{Container: "main1"}), "hook first")
	})
	run("a pod that is deleted by force still gets its signal", func(t *testing.T) {
		const mounts = `{nodeName: node-1, volumes: [{name: v, hostPath: {path: /saved}}], containers: [{volumeMounts: [{name: v, mountPath: /data}], `
		c.create(t, "forced", mounts+`args: ['trap "echo saved > /data/log; exit" TERM; : > /up; sleep 99 & wait'], readinessProbe: {periodSeconds: 1, timeoutSeconds: 60, exec: {command: [cat, /up]}}}]}`)
		c.create(t, "witness", mounts+`args: [sleep 99]}]}`)
		c.await(t, "forced", objects.IsReady)
		must(t, core.Pods("default").Delete(t.Context(), "forced", *metav1.NewDeleteOptions(0)))
		eventually(t, func() bool { return c.shell(t, "witness", "cat /data/log") == "saved" })
	})
	run("a Service is reached by its name, and the machine is not", func(t *testing.T) {
		c.create(t, "web", `{containers: [{command: [kv, run], readinessProbe: {periodSeconds: 1, httpGet: {port: 8080, path: /settings}}}]}`)
		c.create(t, "visitor", `{containers: [{args: [sleep 99]}]}`)
		_, err := core.Services("default").Create(t.Context(), decoded[corev1.Service](t, "{metadata: {name: shop}, spec: {selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}}"), create)
		must(t, err)
		crowd := decoded[corev1.Service](t, "{metadata: {name: crowd}, spec: {selector: {app: web}}}")
		for port := range int32(400) { // more rules than the kernel takes in one batch
			crowd.Spec.Ports = append(crowd.Spec.Ports, corev1.ServicePort{Name: fmt.Sprint("p", port), Port: 1000 + port, TargetPort: intstr.FromInt32(8080)})
		}
		_, err = core.Services("default").Create(t.Context(), crowd, create)
		must(t, err)
		c.await(t, "visitor", objects.IsReady)
		eventually(t, func() bool { return c.shell(t, "visitor", ": <>/dev/tcp/crowd/1399 && echo open") == "open" })
		for _, from := range []string{"visitor", "web"} {
			eventually(t, func() bool {
				return strings.Contains(c.shell(t, from, `exec 3<>/dev/tcp/shop/80 && printf 'GET /settings HTTP/1.0\r\n\r\n' >&3 && cat <&3`), "ahoy")
			})
		}
		onMachine := strings.Replace(strings.TrimPrefix(c.config.Host, "https://"), ":", "/", 1)
		wantText(t, c.shell(t, "visitor", "(: <>/dev/tcp/"+onMachine+") || echo refused; [ -e "+c.Dir+" ] || echo hidden"), "refused hidden")

		transport, upgrader, err := spdy.RoundTripperFor(c.config)
		must(t, err)
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		dialer := spdy.NewDialer(upgrader, &http.Client{Transport: transport}, http.MethodPost, c.into("web", "portforward").URL())
		forwarder, err := portforward.NewOnAddresses(dialer, []string{"127.0.0.1"}, []string{":8080"}, ctx.Done(), make(chan struct{}), nil, nil)
		must(t, err)
		go func() { _ = forwarder.ForwardPorts() }()
		eventually(t, func() bool {
			ports, _ := forwarder.GetPorts()
			return slices.ContainsFunc(ports, func(port portforward.ForwardedPort) bool {
				response, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d/settings", port.Local))
				return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
			})
		})
	})
	running.Wait()

	executors := slices.DeleteFunc(processes("seatrial-executor"), func(pid int) bool {
		process, _ := procfs.NewProc(pid)
		stat, _ := process.Stat()
		return !slices.Contains(processes(c.temp), stat.PPID)
	})
	if len(executors) != 1 {
		t.Fatalf("its executors are %v", executors)
	}
	running.Go(func() { c.shell(t, "host", ": > /busy; sleep 999") })
	eventually(t, func() bool { return c.shell(t, "host", "cat /busy") == "" })
	must(t, syscall.Kill(executors[0], syscall.SIGKILL))
	running.Wait()
	must(t, core.Pods("default").Delete(t.Context(), "host", *metav1.NewDeleteOptions(1)))
	c.await(t, "host", func(pod corev1.Pod) bool { return pod.Name == "" })
	eventually(t, func() bool { return c.shell(t, "reader", "echo replaced") == "replaced" })

	if len(processes(mark)) == 0 {
		t.Error("the test does not see a container's process")
	}
	must(t, c.Process.Kill())
	eventually(t, func() bool { return len(processes(mark))+len(processes(c.temp)) == 0 })
	if c.finish(); strings.Contains(read(t, "/proc/self/mountinfo"), c.temp) {
		t.Error("a mount is left")
	}
}

func TestAnEntryPointChangesFromRootToAnotherUser(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("only root is sure to have more than one user id")
	}
	c := startLiveCluster(t, true)
	defer c.interrupt()
	c.create(t, "drops", `{restartPolicy: Never, securityContext: {runAsUser: 0}, containers: [{args: [
  '[ -w /proc/sys/vm/swappiness ] || echo shielded; chroot --userspec 999:999 --groups "" / bash -c "id -u > /dev/stdout; [ -O /etc ] || echo denied"']}]}`)
	c.await(t, "drops", hasEnded)
	wantText(t, c.log(t, "drops", corev1.PodLogOptions{}), "shielded 999 denied")

	_, err := c.client.CoreV1().PersistentVolumeClaims("default").Create(t.Context(), decoded[corev1.PersistentVolumeClaim](t, smallClaim), metav1.CreateOptions{})
	must(t, err)
	c.create(t, "writer", withClaim+`securityContext: {runAsUser: 0}, args: ['exec chroot --userspec 999:999 / bash -c "umask 77; echo mine > /data/file; sleep 99; :"']}]}`)
	c.await(t, "writer", objects.IsReady)
	eventually(t, func() bool { return c.shell(t, "writer", "kill -0 1 && cat /data/file") == "mine" })
	c.create(t, "heir", withClaim+`securityContext: {runAsUser: 999}, args: [cat /data/file]}]}`)
	c.await(t, "heir", hasEnded)
	wantText(t, c.log(t, "heir", corev1.PodLogOptions{}), "mine")
}

// BenchmarkLivePod is the time from the creation of a pod, whose image is cached, until it is ready.
func BenchmarkLivePod(b *testing.B) {
	c := startLiveCluster(b, false)
	defer c.interrupt()
	start := func() {
		name := strings.ToLower(rand.Text())
		c.create(b, name, `{containers: [{args: [sleep 99]}]}`)
		c.await(b, name, objects.IsReady)
	}
	var longest time.Duration
	for start(); b.Loop(); {
		began := time.Now()
		start()
		longest = max(longest, time.Since(began))
	}
	b.ReportMetric(longest.Seconds(), "longest-s")
}
