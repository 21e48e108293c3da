package testenv

import (
	"errors"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/seatrial/seatrial/internal/testenv/container"
	"github.com/seatrial/seatrial/internal/testenv/container/supervisor"
	"github.com/seatrial/seatrial/internal/testenv/outside"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

// startOutside comes before the operator, which may call a service as it starts.
func (tc *testCluster) startOutside() error {
	options := outside.Options{
		Outside: tc.setup.Outside, Dir: filepath.Join(tc.setup.Dir, "outside"), Janitor: tc.janitor, Authority: tc.Authority, Cluster: tc, Patience: outside.Patience,
	}
	if tc.setup.Isolated { // a worker is root in its namespace, and a database refuses to run as that
		const nobody = 65534
		if options.User = (&supervisor.User{UID: tc.setup.UID, GID: tc.setup.GID}); tc.setup.UID == 0 {
			options.User = &supervisor.User{UID: nobody, GID: nobody}
		}
	}
	world, err := outside.Start(options)
	if err != nil {
		return err
	}
	if tc.outside = world; len(options.Services) == 0 {
		return nil
	}
	file := filepath.Join(tc.runtime.Root(), container.CAFile)
	return errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, tc.Authority.PEM, 0o644), tc.runtime.Reach(world))
}

// emptyOutside ends an operator that may have logged in or made its tables as it started, so that it does so again.
func (tc *testCluster) emptyOutside() error {
	if !tc.used && tc.outside.Err() == nil {
		tc.setsUpOutside = tc.setsUpOutside || tc.outside.IsUsed()
		return nil
	}
	if tc.setsUpOutside {
		tc.stopOperator()
	}
	return tc.outside.Empty()
}

// NameOf implements [outside.Cluster].
func (tc *testCluster) NameOf(address netip.Addr) (name string, found bool) {
	switch core := tc.Informers.Core().V1(); {
	case trace.PodRange.Contains(address):
		// A cache of ours may be behind the operator's.
		for _, o := range tc.interceptor.Since(0) {
			if o.Ref.Kind == "Pod" && (&objects.Object{Version: o.Version}).Pod().Status.PodIP == address.String() {
				return o.Ref.Name, true
			}
		}
	case trace.ServiceRange.Contains(address):
		services, _ := core.Services().Lister().List(labels.Everything()) // a cache cannot fail
		for _, service := range services {
			if service.Spec.ClusterIP == address.String() {
				return service.Name + "." + service.Namespace, true
			}
		}
	}
	return "", false
}

// CallOutside implements [outside.Cluster].
func (tc *testCluster) CallOutside(r *http.Request, record trace.Request, service http.RoundTripper) (*http.Response, error) {
	return tc.interceptor.CallOutside(r, record, service)
}

// blameOutside puts a service's failure in the place of whatever followed from it.
func (tc *testCluster) blameOutside(err error) error {
	if tc.outside != nil && err != nil {
		if failure := tc.outside.Err(); failure != nil {
			return failure
		}
	}
	return err
}
