package testenv

import (
	"context"
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/restmapper"

	"github.com/seatrial/seatrial/internal/gocover"
	"github.com/seatrial/seatrial/internal/janitor"
	"github.com/seatrial/seatrial/internal/testenv/container"
	"github.com/seatrial/seatrial/internal/testenv/controlplane"
	"github.com/seatrial/seatrial/internal/testenv/intercept"
	"github.com/seatrial/seatrial/internal/testenv/kubelet"
	"github.com/seatrial/seatrial/internal/testenv/outside"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
)

// A testCluster is a cluster with the operator installed and running.
type testCluster struct {
	*cluster
	setup   protocol.Setup
	janitor *janitor.Janitor
	notes   []string

	// The user's clients.
	client  kubernetes.Interface
	dynamic dynamic.Interface
	mapper  meta.ResettableRESTMapper
	kinds   kindResolver
	applier applier

	runtime container.Runtime
	outside *outside.World
	// setsUpOutside is set if the operator calls a service as it starts.
	setsUpOutside bool
	release       protocol.Release
	pod           atomic.Pointer[corev1.Pod]
	container     atomic.Pointer[container.Container]
	process       atomic.Pointer[container.Process]
	// serving is closed once the present process serves its webhooks.
	serving atomic.Pointer[chan struct{}]
	log     container.Log
	keptLog maskedLog
	// counters are those of the current release, if it has any.
	counters gocover.Counters
	// used is false until the first scenario, which needs no restart to get a new process.
	used            bool
	operatorStarted time.Time
	// operatorIsWarm is set once its process has been through a scenario.
	operatorIsWarm bool
	// lastSerial is the Serial of the previous task.
	lastSerial int

	// namespace is where a sample goes that names none.
	namespace string
	// installed separates the operator's installation from the objects that scenarios create.
	installed      intercept.Mark
	installedNodes []*corev1.Node
	// servedGroups has the answer for each API group that was looked up.
	servedGroups map[string]bool
	// learnedQuiet replaces the pace's quiet time once the operator has been seen to pause for longer.
	learnedQuiet time.Duration
	// asleep is the total idle time of the current scenario.
	asleep time.Duration
	meter  meter
}

func (tc *testCluster) start(ctx context.Context) (err error) {
	root, address := filepath.Join(tc.setup.Dir, "root"), "127.0.0.1:0"
	var pods livePods
	if tc.setup.Live != nil {
		if pods, err = tc.prepareLive(); err != nil {
			return err
		}
	}
	if tc.setup.Isolated {
		if tc.runtime, err = container.Isolate(root, controlplane.ServiceIP, tc.resolveLive, tc.janitor); err != nil {
			return err
		}
		address = controlplane.ServiceIP + ":443"
	}
	if count := tc.setup.BareNodes; count > 0 {
		tc.cluster, err = startCluster(ctx, address, controlplane.Options{Dir: tc.setup.Dir}, kubelet.NumberedNodes(count), pods)
		return err
	}
	nodes, err := nodesOf(tc.setup.Current.Manifests)
	if err != nil {
		return err
	}
	tc.servedGroups = map[string]bool{}
	tc.markAway()
	if tc.cluster, err = startCluster(ctx, address, controlplane.Options{Dir: tc.setup.Dir, Webhooks: tc, Lazy: true}, nodes, pods); err != nil {
		return err
	}
	if !tc.setup.Isolated {
		plain := container.Plain{Dir: root, Server: tc.Config(trace.User).Host}
		if tc.setup.Unconfined {
			tc.runtime = plain
		} else if tc.runtime, err = container.Confine(plain); err != nil {
			return err
		}
	}
	if blocks := tc.setup.Current.Blocks; blocks > 0 {
		if tc.counters, err = gocover.Share(filepath.Join(root, container.CountersFile), blocks); err != nil {
			return err
		}
	}
	tc.client, tc.dynamic = tc.Client(trace.User), dynamic.NewForConfigOrDie(tc.Config(trace.User))
	tc.mapper = restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(tc.client.Discovery()))
	tc.kinds = kindResolver{mapper: tc.mapper, crdsChanged: tc.interceptor.CRDsChanged}
	if err := tc.syncVolumes(ctx); err != nil {
		return err
	}

	if err := tc.startOutside(); err != nil {
		return err
	}

	first := tc.setup.Current
	if tc.setup.Previous != nil {
		first = *tc.setup.Previous
	}
	tc.interceptor.SetShortcuts(intercept.Shortcuts{FastForward: tc.fastForwardInstallation})
	if err := tc.installStandIns(ctx, slices.Concat(first.Objects(), tc.setup.Current.Objects())); err != nil {
		return err
	}
	tc.interceptor.Begin()
	if err := tc.deploy(ctx, first); err != nil {
		return err
	}
	tc.namespace = metav1.NamespaceDefault
	if only, _ := tc.watching(); only != "" {
		tc.namespace = only
	}
	tc.installed, tc.installedNodes = tc.interceptor.Mark(), tc.cachedNodes()
	setMemoryLimit()
	tc.meter.take(tc.process.Load())
	if tc.setup.OneCore { // otherwise spinning threads take cores from the other workers
		runtime.GOMAXPROCS(1)
	}
	return nil
}
