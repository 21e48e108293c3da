// Command flawed is an operator with planted bugs, for seatrial to find. With
// no --bug it is correct, though odd in the ways that real operators are.
package main

import (
	"context"
	"flag"
	"log"
	"os"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

func main() {
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	r := reconciler{hasPassword: map[types.NamespacedName]bool{}}
	flag.Var(&r.bug, "bug", "the bug to plant; see bugs.go")
	flag.BoolVar(&r.previous, "previous", false, "behave as the previous release did")
	flag.BoolVar(&r.askApplication, "ask-application", false, "dial the depot before a change of shards, and after every reconcile")
	flag.StringVar(&r.agentKind, "agent-kind", "DaemonSet", "run the agent as a DaemonSet, Deployment or ReplicaSet")
	flag.DurationVar(&r.warmUp.interval, "warm-up-interval", defaultWarmUpInterval, "the time between the three steps of the warm-up")
	flag.DurationVar(&r.lookAgain, "look-again", 0, "reconcile each depot this long after its last time, if not 0")
	flag.DurationVar(&r.sleep, "sleep", 0, "sleep this long inside the reconcile of an edit to logLevel: debug")
	watchServices := flag.Bool("watch-services", true, "reconcile when a Service changes; without it only --look-again repairs one")
	webhooks := flag.Bool("webhooks", false, "serve a validating and a conversion webhook")
	namespace := flag.String("namespace", "", "the only namespace to watch")
	leaderElect := flag.Bool("leader-elect", false, "elect a leader")
	probes := flag.String("health-probe-bind-address", "0", "where to serve the probes")
	flag.Parse()
	if r.bug == believesOldList { // as client-go did before 0.35
		if err := os.Setenv("KUBE_FEATURE_WatchListClient", "false"); err != nil {
			return err
		}
	}
	ctrl.SetLogger(zap.New())
	addToScheme(scheme.Scheme)

	config, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	// Oddity: like older clients, it sleeps between requests in the middle of a reconcile.
	config.RateLimiter = flowcontrol.NewTokenBucketRateLimiter(20, 15)
	caches := cache.Options{DefaultNamespaces: map[string]cache.Config{*namespace: {}}}
	if r.bug == exitsOnWatchError {
		caches.DefaultWatchErrorHandler = func(context.Context, *toolscache.Reflector, error) { log.Fatal("a watch has failed") }
	}
	manager, err := ctrl.NewManager(config, ctrl.Options{
		Cache:                  caches,
		LeaderElection:         *leaderElect,
		LeaderElectionID:       "flawed.example.com",
		HealthProbeBindAddress: *probes,
		Metrics:                server.Options{BindAddress: "0"},
	})
	if err != nil {
		return err
	}
	r.Client, r.uncached = manager.GetClient(), manager.GetAPIReader()
	if *webhooks {
		serveWebhooks(manager.GetWebhookServer())
	}

	var filters []predicate.Predicate
	if r.bug == lateLabels {
		filters = append(filters, predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{}))
	}
	services := predicate.NewPredicateFuncs(func(client.Object) bool { return *watchServices })
	b := ctrl.NewControllerManagedBy(manager)
	if r.bug == countsFailedPod {
		b.Owns(&corev1.Pod{})
	}
	err = b.
		For(&Depot{}, builder.WithPredicates(filters...)).
		Owns(&corev1.Secret{}).Owns(&corev1.ConfigMap{}).Owns(&corev1.Service{}, builder.WithPredicates(services)).
		Owns(&appsv1.StatefulSet{}).Owns(r.emptyAgent()).Owns(&batchv1.CronJob{}).
		Watches(&corev1.ConfigMap{}, handler.EnqueueRequestsFromMapFunc(r.usersOfScripts)).
		Watches(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(r.usersOfLogin)).
		WithOptions(controller.Options{RecoverPanic: ptr.To(r.bug != nilService)}).
		Complete(&r)
	if err != nil {
		return err
	}
	return manager.Start(ctrl.SetupSignalHandler())
}
