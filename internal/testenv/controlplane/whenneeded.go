package controlplane

import (
	"bytes"
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiserver/pkg/quota/v1/generic"
	"k8s.io/client-go/util/keyutil"
	"k8s.io/klog/v2"
	kubecontroller "k8s.io/kubernetes/pkg/controller"
	"k8s.io/kubernetes/pkg/controller/cronjob"
	"k8s.io/kubernetes/pkg/controller/replication"
	"k8s.io/kubernetes/pkg/controller/resourcequota"
	tokens "k8s.io/kubernetes/pkg/controller/serviceaccount"
	"k8s.io/kubernetes/pkg/controller/tainteviction"
	"k8s.io/kubernetes/pkg/controller/ttlafterfinished"
	"k8s.io/kubernetes/pkg/controller/volume/ephemeral"
	quotainstall "k8s.io/kubernetes/pkg/quota/v1/install"
	"k8s.io/kubernetes/pkg/serviceaccount"

	"github.com/seatrial/seatrial/internal/trace"
)

// startWhenNeeded has the controllers that few operators need. Each starts when the first object of its kind is stored that has its
// mark. The mark is only looked for in the JSON, since a controller that starts for nothing does no harm.
func (c *ControlPlane) startWhenNeeded(ctx context.Context) {
	core, batch := c.Informers.Core().V1(), c.Informers.Batch().V1()
	for _, each := range []struct {
		kind, mark string
		build      func() (controller, error)
	}{
		{"Job", `"ttlSecondsAfterFinished"`, func() (controller, error) {
			return ttlafterfinished.New(ctx, batch.Jobs(), c.Client("ttl-after-finished-controller")), nil
		}},
		{"CronJob", "", func() (controller, error) {
			return cronjob.NewControllerV2(ctx, batch.Jobs(), batch.CronJobs(), c.Client(ControllerOf("CronJob")))
		}},
		{"ReplicationController", "", func() (controller, error) {
			return replication.NewReplicationManager(ctx, core.Pods(), core.ReplicationControllers(), c.Client("replication-controller"), replication.BurstReplicas), nil
		}},
		{"Pod", `"ephemeral":`, func() (controller, error) {
			return ephemeral.NewController(ctx, c.Client("ephemeral-volume-controller"), core.Pods(), core.PersistentVolumeClaims())
		}},
		{"Node", string(corev1.TaintEffectNoExecute), func() (controller, error) {
			const name = "taint-eviction-controller"
			built, err := tainteviction.New(ctx, c.Client(name), core.Pods(), core.Nodes(), name)
			return runFunc(built.Run), err
		}},
		{"Secret", string(corev1.SecretTypeServiceAccountToken), func() (controller, error) { return c.tokensController(ctx) }},
		{"ResourceQuota", "", func() (controller, error) { return c.quotaController(ctx) }},
	} {
		c.WhenNeeded(func(v trace.Version) bool {
			return v.Ref.Kind == each.kind && bytes.Contains(v.Object, []byte(each.mark))
		}, func() error {
			built, err := each.build()
			if err == nil {
				c.run(ctx, built)
			}
			return err
		})
	}
}

// WhenNeeded calls start when the first version is stored that needs it. No step settles until it has taken effect.
func (c *ControlPlane) WhenNeeded(needs func(trace.Version) bool, start func() error) {
	const cachePolls = 250 * time.Millisecond // a controller looks every 100 ms whether its caches have synced
	c.interceptor.OnFirst(needs, func() {
		if err := start(); err != nil { // no verdict could be trusted, so the worker ends as a lost one
			panic(fmt.Errorf("starting a controller: %w", err))
		}
		time.Sleep(cachePolls)
	})
}

func (c *ControlPlane) tokensController(ctx context.Context) (controller, error) {
	key, err := keyutil.PrivateKeyFromFile(tokenKeyFile)
	if err != nil {
		return nil, err
	}
	generator, err := serviceaccount.JWTTokenGenerator(serviceaccount.LegacyIssuer, key)
	if err != nil {
		return nil, err
	}
	core := c.Informers.Core().V1()
	return tokens.NewTokensController(klog.FromContext(ctx), core.ServiceAccounts(), core.Secrets(), c.Client("tokens-controller"),
		tokens.TokensControllerOptions{TokenGenerator: generator, RootCA: c.Authority.PEM})
}

func (c *ControlPlane) quotaController(ctx context.Context) (controller, error) {
	client := c.Client("resourcequota-controller")
	discover := client.Discovery().ServerPreferredNamespacedResources
	configuration, err := quotainstall.NewQuotaConfigurationForControllers(generic.ListerFuncForResourceFunc(c.Informers.ForResource), c.Informers)
	if err != nil {
		return nil, err
	}
	built, err := resourcequota.NewController(ctx, &resourcequota.ControllerOptions{
		QuotaClient: client.CoreV1(), ResourceQuotaInformer: c.Informers.Core().V1().ResourceQuotas(), InformerFactory: c.anyKind, InformersStarted: closed(),
		ResyncPeriod: kubecontroller.StaticResyncPeriodFunc(5 * time.Minute), ReplenishmentResyncPeriod: kubecontroller.NoResyncPeriodFunc,
		DiscoveryFunc: discover, IgnoredResourcesFunc: configuration.IgnoredResources,
		Registry: generic.NewRegistry(configuration.Evaluators()), UpdateFilter: quotainstall.DefaultUpdateFilter(),
	})
	if err != nil {
		return nil, err
	}
	go built.Sync(ctx, discover, 30*time.Second)
	return built, nil
}

func closed() <-chan struct{} {
	done := make(chan struct{})
	close(done)
	return done
}
