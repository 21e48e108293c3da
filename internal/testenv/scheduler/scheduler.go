// Package scheduler runs kube-scheduler inside a test cluster.
package scheduler

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/informers/core"
	"k8s.io/client-go/informers/internalinterfaces"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/events"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
	"k8s.io/kubernetes/pkg/scheduler/profile"
)

// Options configure the scheduler.
type Options struct {
	// AnyName has it stand in for whichever scheduler a pod names.
	AnyName bool
	// Busy keeps a step from settling until done is called.
	Busy func() (done func())
}

// Start returns once the scheduler takes pods.
func Start(ctx context.Context, client kubernetes.Interface, shared informers.SharedInformerFactory, opts Options) error {
	factory := withOwnPods{shared, scheduler.NewInformerFactory(client, 0, nil)}
	if opts.AnyName {
		if err := factory.Core().V1().Pods().Informer().SetTransform(toDefaultScheduler); err != nil {
			return err
		}
	}
	defaults, err := latest.Default()
	if err != nil {
		return err
	}
	plugins := &defaults.Profiles[0].Plugins.MultiPoint
	plugins.Enabled = append(plugins.Enabled, config.Plugin{Name: pluginName, Weight: 1})
	broadcaster := events.NewBroadcaster(&events.EventSinkImpl{Interface: client.EventsV1()})
	built, err := scheduler.New(ctx, client, factory, nil, profile.NewRecorderFactory(broadcaster),
		scheduler.WithProfiles(defaults.Profiles...),
		scheduler.WithFrameworkOutOfTreeRegistry(frameworkruntime.Registry{
			pluginName: func(context.Context, runtime.Object, fwk.Handle) (fwk.Plugin, error) {
				return &plugin{busy: opts.Busy}, nil
			},
		}),
		scheduler.WithParallelism(1),
		scheduler.WithPodInitialBackoffSeconds(0), scheduler.WithPodMaxBackoffSeconds(0), // a step would settle during a back-off
	)
	if err != nil {
		return err
	}
	for _, each := range []informers.SharedInformerFactory{factory.pods, shared} {
		each.Start(ctx.Done())
		each.WaitForCacheSync(ctx.Done())
	}
	if err := built.WaitForHandlersSync(ctx); err != nil {
		return err
	}
	go built.Run(ctx)
	return broadcaster.StartRecordingToSinkWithContext(ctx)
}

func toDefaultScheduler(object any) (any, error) {
	if pod, isPod := object.(*corev1.Pod); isPod {
		pod.Spec.SchedulerName = corev1.DefaultSchedulerName
	}
	return object, nil
}

// withOwnPods shares every informer but that of pods, where the scheduler must not see those that have ended.
type withOwnPods struct {
	informers.SharedInformerFactory
	pods informers.SharedInformerFactory
}

func (f withOwnPods) Core() core.Interface { return core.New(f, corev1.NamespaceAll, nil) }

func (f withOwnPods) InformerFor(object runtime.Object, create internalinterfaces.NewInformerFunc) cache.SharedIndexInformer {
	if _, isPod := object.(*corev1.Pod); isPod {
		return f.pods.InformerFor(object, create)
	}
	return f.SharedInformerFactory.InformerFor(object, create)
}
