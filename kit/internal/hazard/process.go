package hazard

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"

	"github.com/seatrial/seatrial/kit/internal/testcluster"
)

// Uncached is a label that keeps an object out of a Process's cache.
const Uncached = "uncached"

var scheme = runtime.NewScheme()

func init() {
	utilruntime.Must(errors.Join(clientgoscheme.AddToScheme(scheme), apiextensionsv1.AddToScheme(scheme)))
}

// Register gives a kind its Go type in every Process. None may be running.
func Register(kind schema.GroupVersionKind, empty runtime.Object) {
	scheme.AddKnownTypeWithName(kind, empty)
}

// Kinds returns the kinds of child that the rows use.
func Kinds() []client.Object {
	return []client.Object{
		&corev1.ConfigMap{}, &corev1.Secret{}, &corev1.Service{}, &corev1.PersistentVolumeClaim{},
		&appsv1.Deployment{}, &appsv1.StatefulSet{}, &rbacv1.ClusterRole{},
		&corev1.PersistentVolume{}, &corev1.Namespace{}, &apiextensionsv1.CustomResourceDefinition{},
	}
}

// A Process is what one run of an operator has: a cache and a client, here with
// their requests counted.
type Process struct {
	cluster.Cluster
	Stop func()

	// Requests counts all but watches. Writes counts those of them that are neither
	// a GET nor a dry run.
	Requests, Writes atomic.Int64

	intercept atomic.Pointer[func(*http.Request) error]
}

// StartProcess returns a Process whose cache is filled with Kinds.
func StartProcess(t testing.TB, options cache.Options) *Process {
	t.Helper()
	p, config := &Process{}, testcluster.Config(t)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return tap{p, next} })
	var err error
	options.DefaultLabelSelector, err = labels.Parse("!" + Uncached)
	testcluster.Must(t, err)
	p.Cluster, err = cluster.New(config, func(o *cluster.Options) { o.Cache, o.Scheme = options, scheme })
	testcluster.Must(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	for _, kind := range Kinds() {
		_, err := p.GetCache().GetInformer(ctx, kind)
		testcluster.Must(t, err)
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		if err := p.Start(ctx); err != nil {
			t.Error(err)
		}
	}()
	p.Stop = func() { cancel(); <-ended }
	t.Cleanup(p.Stop)
	p.GetCache().WaitForCacheSync(ctx)
	return p
}

// Intercept has before called ahead of each request. An error takes the request's
// place. Nil ends it.
func (p *Process) Intercept(before func(*http.Request) error) { p.intercept.Store(&before) }

type tap struct {
	*Process
	next http.RoundTripper
}

func (t tap) RoundTrip(r *http.Request) (*http.Response, error) {
	if !r.URL.Query().Has("watch") {
		if before := t.intercept.Load(); before != nil && *before != nil {
			if err := (*before)(r); err != nil {
				return nil, err
			}
		}
		t.Requests.Add(1)
		if isWrite(r) {
			t.Writes.Add(1)
		}
	}
	return t.next.RoundTrip(r)
}

func isWrite(r *http.Request) bool { return r.Method != http.MethodGet && !r.URL.Query().Has("dryRun") }
