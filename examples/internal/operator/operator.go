// Package operator is the scaffolding that the kit's examples share.
package operator

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
)

// An Operator is one executable.
type Operator struct {
	Name  string
	API   schema.GroupVersion
	Types []runtime.Object
	Cache cache.Options
	Setup func(context.Context, ctrl.Manager) error
}

// Namespace is where the operator runs.
func Namespace() string { return os.Getenv("POD_NAMESPACE") }

// Main reads the flags of a Kubebuilder project, and runs until a signal.
func (o Operator) Main() {
	ctrl.SetLogger(logr.FromSlogHandler(slog.NewTextHandler(os.Stderr, nil)))
	if err := o.run(ctrl.SetupSignalHandler()); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", o.Name, err)
		os.Exit(1)
	}
}

func (o Operator) run(ctx context.Context) error {
	options := ctrl.Options{Cache: o.Cache, LeaderElectionID: o.Name, LeaderElectionNamespace: Namespace(), LeaderElectionReleaseOnCancel: true}
	flag.BoolVar(&options.LeaderElection, "leader-elect", false, "work only while holding the lease")
	flag.StringVar(&options.Metrics.BindAddress, "metrics-bind-address", "0", "address of the metrics; 0 is none")
	flag.StringVar(&options.HealthProbeBindAddress, "health-probe-bind-address", "0", "address of the probes; 0 is none")
	flag.Parse()
	if Namespace() == "" {
		return errors.New("POD_NAMESPACE is not set")
	}
	scheme.Scheme.AddKnownTypes(o.API, o.Types...)
	metav1.AddToGroupVersion(scheme.Scheme, o.API)
	config, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	mgr, err := ctrl.NewManager(config, options)
	if err != nil {
		return err
	}
	if err := errors.Join(mgr.AddHealthzCheck("ping", healthz.Ping), mgr.AddReadyzCheck("ping", healthz.Ping), o.Setup(ctx, mgr)); err != nil {
		return err
	}
	return mgr.Start(ctx)
}
