package controlplane

import (
	"context"
	"errors"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/scale"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/controller/certificates/rootcacertpublisher"
	"k8s.io/kubernetes/pkg/controller/clusterroleaggregation"
	"k8s.io/kubernetes/pkg/controller/daemon"
	"k8s.io/kubernetes/pkg/controller/deployment"
	"k8s.io/kubernetes/pkg/controller/disruption"
	"k8s.io/kubernetes/pkg/controller/endpoint"
	"k8s.io/kubernetes/pkg/controller/endpointslice"
	"k8s.io/kubernetes/pkg/controller/job"
	"k8s.io/kubernetes/pkg/controller/namespace"
	"k8s.io/kubernetes/pkg/controller/podgc"
	"k8s.io/kubernetes/pkg/controller/replicaset"
	"k8s.io/kubernetes/pkg/controller/serviceaccount"
	"k8s.io/kubernetes/pkg/controller/statefulset"
	"k8s.io/kubernetes/pkg/controller/volume/pvcprotection"
	"k8s.io/kubernetes/pkg/controller/volume/pvprotection"

	"github.com/seatrial/seatrial/internal/trace"
)

// ControllerOf is the client name of the controller for a kind of workload.
func ControllerOf(kind string) trace.Client {
	return trace.Client(strings.ToLower(kind) + "-controller")
}

const (
	workersPerController = 2

	disruptionController trace.Client = "disruption-controller"
)

type controller interface {
	Run(ctx context.Context, workers int)
}

// runFunc is a controller that takes no number of workers.
type runFunc func(context.Context)

func (run runFunc) Run(ctx context.Context, _ int) { run(ctx) }

// StartControllers starts Kubernetes' own controllers, and every informer asked of Informers so far. The volume binder leaves alone each claim that isBound.
func (c *ControlPlane) StartControllers(ctx context.Context, isBound func(*corev1.PersistentVolumeClaim) bool) error {
	job.SyncJobBatchPeriod = time.Millisecond // with the default of a second, a step would settle before the Job is synced

	var controllers []controller
	var errs []error
	add := func(built controller, err error) {
		controllers, errs = append(controllers, built), append(errs, err)
	}
	core, apps, logger := c.Informers.Core().V1(), c.Informers.Apps().V1(), klog.FromContext(ctx)
	pods, claims := core.Pods(), core.PersistentVolumeClaims()
	discovery := c.Client("discovery").Discovery()
	mapper := restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(discovery))
	scales, err := scale.NewForConfig(c.Config(disruptionController), mapper,
		dynamic.LegacyAPIPathResolverFunc, scale.NewDiscoveryScaleKindResolver(discovery))
	if err != nil {
		return err
	}

	add(deployment.NewDeploymentController(ctx, apps.Deployments(), apps.ReplicaSets(), pods, c.Client(ControllerOf("Deployment"))))
	add(replicaset.NewReplicaSetController(ctx, apps.ReplicaSets(), pods, c.Client(ControllerOf("ReplicaSet")), replicaset.BurstReplicas), nil)
	add(statefulset.NewStatefulSetController(ctx, pods, apps.StatefulSets(), claims, apps.ControllerRevisions(), c.Client(ControllerOf("StatefulSet"))), nil)
	add(daemon.NewDaemonSetsController(ctx, apps.DaemonSets(), apps.ControllerRevisions(), pods, core.Nodes(),
		c.Client(ControllerOf("DaemonSet")), flowcontrol.NewBackOff(time.Second, time.Minute)))
	add(job.NewController(ctx, c.Client("job-controller"), pods, c.Informers.Batch().V1().Jobs(), nil, nil))
	add(namespace.NewNamespaceController(ctx, c.Client("namespace-controller"), metadata.NewForConfigOrDie(c.Config("namespace-controller")),
		discovery.ServerPreferredNamespacedResources, core.Namespaces(), 0, corev1.FinalizerKubernetes), nil)
	add(serviceaccount.NewServiceAccountsController(logger, core.ServiceAccounts(), core.Namespaces(),
		c.Client("service-account-controller"), serviceaccount.DefaultServiceAccountsControllerOptions()))
	add(rootcacertpublisher.NewPublisher(core.ConfigMaps(), core.Namespaces(), c.Client("root-ca-publisher"), c.Authority.PEM))
	add(clusterroleaggregation.NewClusterRoleAggregation(c.Informers.Rbac().V1().ClusterRoles(), c.Client("role-aggregation-controller").RbacV1()), nil)
	add(c.onceRead("endpointslices", c.endpointSliceController(ctx)), nil)
	add(c.onceRead("endpoints", endpoint.NewEndpointController(ctx, pods, core.Services(), core.Endpoints(), c.Client("endpoints-controller"), 0)), nil)
	add(disruption.NewDisruptionController(ctx, pods, c.Informers.Policy().V1().PodDisruptionBudgets(), core.ReplicationControllers(),
		apps.ReplicaSets(), apps.Deployments(), apps.StatefulSets(), c.Client(disruptionController), mapper, scales, discovery), nil)
	// A worker of this one sleeps for a second whenever it finds its batch taken, and a step would settle if all of them did.
	const protectionWorkers = 64
	protection, err := pvcprotection.NewPVCProtectionController(logger, claims, pods, c.Client("pvc-protection-controller"))
	add(runFunc(func(ctx context.Context) { protection.Run(ctx, protectionWorkers) }), err)
	add(pvprotection.NewPVProtectionController(logger, core.PersistentVolumes(), c.Client("pv-protection-controller")))
	add(c.volumeBinder(ctx, isBound))
	const mostTerminatedPods = 12500 // kube-controller-manager's default
	add(runFunc(podgc.NewPodGC(ctx, c.Client("pod-gc-controller"), pods, core.Nodes(), mostTerminatedPods).Run), nil)
	if err := errors.Join(errs...); err != nil {
		return err
	}
	if err := c.startGarbageCollector(ctx, mapper); err != nil {
		return err
	}
	c.run(ctx, controllers...)
	c.startWhenNeeded(ctx)
	return nil
}

// endpointSliceController gets its own informer of slices. Its constructor adds a handler before
// it has what that needs, and the API server's informer would call it at once for the Service kubernetes.
func (c *ControlPlane) endpointSliceController(ctx context.Context) controller {
	const endpointsPerSlice = 100
	client, core := c.Client("endpointslice-controller"), c.Informers.Core().V1()
	own := informers.NewSharedInformerFactory(client, 0)
	built := endpointslice.NewController(ctx, core.Pods(), core.Services(), core.Nodes(), own.Discovery().V1().EndpointSlices(), endpointsPerSlice, client, 0)
	return runFunc(func(ctx context.Context) {
		own.Start(ctx.Done())
		built.Run(ctx, workersPerController)
	})
}

func (c *ControlPlane) run(ctx context.Context, controllers ...controller) {
	c.Informers.Start(ctx.Done())
	c.Informers.WaitForCacheSync(ctx.Done())
	for _, built := range controllers {
		go built.Run(ctx, workersPerController)
	}
}
