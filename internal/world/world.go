package world

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/restmapper"

	"github.com/seatrial/seatrial/internal/janitor"
	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/trial"
	"github.com/seatrial/seatrial/internal/world/container"
	"github.com/seatrial/seatrial/internal/world/controlplane"
	"github.com/seatrial/seatrial/internal/world/gate"
)

type world struct {
	*cluster
	setup   trial.Setup
	janitor *janitor.Janitor
	notes   []string

	// The user's clients.
	client  kubernetes.Interface
	dynamic dynamic.Interface
	mapper  meta.ResettableRESTMapper

	runtime   container.Runtime
	release   trial.Release
	pod       atomic.Pointer[corev1.Pod]
	container atomic.Pointer[container.Container]
	process   atomic.Pointer[container.Process]
	log       container.Log
	keptLog   maskedLog
	// used is false until the first case, which needs no restart to get a new process.
	used            bool
	operatorStarted time.Time
	// lastSerial is that of the order before the present one.
	lastSerial int

	// namespace is where a sample goes that names none.
	namespace string
	// installed divides the operator's installation from what cases make.
	installed gate.Mark
	// slack is a pause that turned out longer than the pace allowed for.
	slack time.Duration
	// asleep sums up the idle time of a case.
	asleep time.Duration
}

// A start decodes each CRD many times over, and would spend most of its time collecting under a tighter limit.
const startMemory, leastMemory = 700 << 20, 380 << 20

// fitMemory leaves room for garbage in proportion to what the installation keeps.
func fitMemory() {
	debug.FreeOSMemory()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	debug.SetMemoryLimit(max(leastMemory, 3*int64(stats.HeapAlloc)))
}

// ServeIfWorker never returns in a process that was started as a worker.
// Every program that starts workers calls it first, since they are copies of it.
func ServeIfWorker() {
	if os.Getenv(trial.WorkerEnv) == "" {
		return
	}
	for _, fd := range []int{trial.OrdersFD, trial.RepliesFD, trial.JanitorFD} {
		syscall.CloseOnExec(fd)
	}
	// The API server makes garbage fast, and keeps little.
	debug.SetGCPercent(250)
	debug.SetMemoryLimit(startMemory)
	w := &world{janitor: janitor.Inherit(os.NewFile(trial.JanitorFD, "janitor"))}
	w.exit(w.serve(gob.NewDecoder(os.NewFile(trial.OrdersFD, "orders")), gob.NewEncoder(os.NewFile(trial.RepliesFD, "replies"))))
}

func (w *world) serve(in *gob.Decoder, out *gob.Encoder) error {
	if err := in.Decode(&w.setup); err != nil {
		return err
	}
	if w.setup.Kept {
		syscall.CloseOnExec(trial.ListenerFD)
		w.log.Copy = &w.keptLog
	}
	orders := make(chan trial.Order, 1)
	go func() { // the end of the pipe is the end of the parent, and must not wait for a case
		for {
			var order trial.Order
			if in.Decode(&order) != nil {
				w.exit(nil)
			}
			orders <- order
		}
	}()

	ctx := context.Background()
	var ready trial.Ready
	if err := withHeartbeat(out, func() error { return nil }, func() error { return w.start(ctx) }); err != nil {
		ready.Error, ready.CannotIsolate = err.Error(), w.runtime == nil && w.setup.Isolated
		ready.Error = w.learnSecrets(secret.NewSet()).Mask(ready.Error)
		ready.Stalled = isStall(err)
	}
	ready.Notes = w.notes
	if err := out.Encode(trial.Reply{Ready: &ready}); err != nil || ready.Error != "" {
		return err
	}
	for order := range orders {
		recording := withHeartbeat(out, func() error { return w.PingStorage(ctx) }, func() *trial.Recording { return w.record(ctx, order) })
		if err := out.Encode(trial.Reply{Recording: recording}); err != nil {
			return err
		}
	}
	return nil
}

func (w *world) exit(err error) {
	w.stopOperator()
	if err != nil && !errors.Is(err, syscall.EPIPE) {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func (w *world) start(ctx context.Context) (err error) {
	root, address := filepath.Join(w.setup.Dir, "root"), "127.0.0.1:0"
	if w.setup.Isolated {
		if w.runtime, err = container.Isolate(root, controlplane.ServiceIP, w.janitor); err != nil {
			return err
		}
		address = controlplane.ServiceIP + ":443"
	}
	if w.cluster, err = startCluster(ctx, address, controlplane.Options{Dir: w.setup.Dir, Webhooks: w, Frugal: true}); err != nil {
		return err
	}
	if !w.setup.Isolated {
		plain := container.Plain{Dir: root, Server: w.Config(trial.User).Host}
		if w.setup.Unconfined {
			w.runtime = plain
		} else if w.runtime, err = container.Confine(plain); err != nil {
			return err
		}
	}
	w.client, w.dynamic = w.Client(trial.User), dynamic.NewForConfigOrDie(w.Config(trial.User))
	w.mapper = restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(w.client.Discovery()))
	if err := w.followVolumes(ctx); err != nil {
		return err
	}
	if err := w.StartControllers(ctx); err != nil {
		return err
	}

	first := w.setup.Current
	if w.setup.Previous != nil {
		first = *w.setup.Previous
	}
	if mentionsCertManager(first.Manifests) || mentionsCertManager(w.setup.Current.Manifests) {
		if err := w.startCertManager(ctx); err != nil {
			return err
		}
	}
	w.gate.Begin()
	if err := w.deploy(ctx, first); err != nil {
		return err
	}
	w.namespace = metav1.NamespaceDefault
	if only, _ := w.watching(); only != "" {
		w.namespace = only
	}
	w.installed = w.gate.Mark()
	fitMemory()
	if w.setup.OneCore { // no thread then spins, or wakes another, on a core that a second world needs
		runtime.GOMAXPROCS(1)
	}
	return nil
}
