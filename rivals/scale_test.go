package rivals

import (
	"fmt"
	"maps"
	"runtime"
	"strconv"
	"syscall"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/seatrial/seatrial/kit/internal/hazard"
	"github.com/seatrial/seatrial/kit/internal/testcluster"
)

// BenchmarkOwners takes owners of three children each through their life, once: run
// it with -benchtime 1x. Figures are per owner, and times are multiples of the kit's
// at 100 owners in the same run.
func BenchmarkOwners(b *testing.B) {
	units := map[string]time.Duration{}
	for _, owners := range []int{100, 1000} {
		for _, library := range []hazard.Library{kit, merging, plainApply, flux} {
			b.Run(fmt.Sprintf("%s/%d", library.Name, owners), func(b *testing.B) {
				f := newFleet(b, library)
				empty := heap()
				f.createOwners(owners)
				for _, phase := range []struct {
					name, value string
					changed     int64
				}{{"create", "1", 3}, {"rest", "1", 0}, {"edit", "2", 1}} {
					requests, writes := f.Requests.Load(), f.Writes.Load()
					wall, cpu := f.reconcileAll(phase.value)
					requests, writes = f.Requests.Load()-requests, f.Writes.Load()-writes
					for metric, spent := range map[string]time.Duration{phase.name + "-wall": wall, phase.name + "-cpu": cpu} {
						each := spent / time.Duration(owners)
						if units[metric] == 0 {
							units[metric] = each
							b.ReportMetric(float64(each.Microseconds()), metric+"-µs")
						}
						b.ReportMetric(float64(each)/float64(units[metric]), metric)
					}
					b.ReportMetric(float64(requests)/float64(owners), phase.name+"-requests")
					b.ReportMetric(float64(writes)/float64(owners), phase.name+"-writes")
					if library.Name == kit.Name && (writes != phase.changed*int64(owners) || phase.changed == 0 && requests > 0) {
						b.Errorf("%s: %d requests and %d writes, for %d changed children", phase.name, requests, writes, phase.changed*int64(owners))
					}
					f.awaitCache()
				}
				b.ReportMetric((heap()-empty)/float64(owners), "heap-B")
				f.deleteOwners()
				b.ReportMetric((heap()-empty)/float64(owners), "heap-left-B")
				b.ReportMetric(0, "ns/op")
				runtime.KeepAlive(f)
			})
		}
	}
}

func heap() float64 {
	runtime.GC()
	runtime.GC() // the first leaves what was in a sync.Pool
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// A fleet is a library with a namespace of owners, and a cache of that namespace.
type fleet struct {
	*hazard.Process
	b         *testing.B
	sync      hazard.Sync
	admin     client.Client
	namespace string
	owners    int
}

func newFleet(b *testing.B, library hazard.Library) *fleet {
	f := &fleet{b: b, admin: testcluster.Client(b)}
	f.namespace = testcluster.Namespace(b, f.admin)
	f.Process = hazard.StartProcess(b, cache.Options{DefaultNamespaces: map[string]cache.Config{f.namespace: {}}})
	var err error
	f.sync, err = library.Start(f.Process)
	testcluster.Must(b, err)
	return f
}

func (f *fleet) createOwners(n int) {
	f.owners = n
	for i := range n {
		owner := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: f.namespace, Name: "owner-" + strconv.Itoa(i)}}
		testcluster.Must(f.b, f.admin.Create(f.b.Context(), owner))
	}
	f.awaitCache()
}

// reconcileAll returns the time that it took, by the clock and of this process's CPU.
// The second leaves out the API server, and whatever else the machine is doing.
func (f *fleet) reconcileAll(value string) (wall, cpu time.Duration) {
	var requests []hazard.Request
	for i := range f.owners {
		name := strconv.Itoa(i)
		in := fmt.Sprintf(`metadata: {namespace: %s, name: child-%s}`, f.namespace, name)
		request := hazard.Request{Owner: &corev1.ConfigMap{}, Children: []*unstructured.Unstructured{
			hazard.Parse(f.b, `{apiVersion: v1, kind: ConfigMap, data: {a: "`+value+`"}}`, in),
			hazard.Parse(f.b, `{apiVersion: v1, kind: Secret, data: {a: MQ==}}`, in),
			hazard.Parse(f.b, hazard.Deployment, in, "spec: {paused: true}"), // its controller is not what we measure
		}}
		testcluster.Must(f.b, f.GetCache().Get(f.b.Context(), client.ObjectKey{Namespace: f.namespace, Name: "owner-" + name}, request.Owner))
		requests = append(requests, request)
	}
	runtime.GC()
	start, before := time.Now(), f.cpu()
	for _, request := range requests {
		testcluster.Must(f.b, f.sync(f.b.Context(), request))
	}
	return time.Since(start), f.cpu() - before
}

func (f *fleet) cpu() time.Duration {
	var usage syscall.Rusage
	testcluster.Must(f.b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// awaitCache waits until every Deployment is observed, and the cache is up to date.
func (f *fleet) awaitCache() {
	f.poll(func() error {
		var deployments appsv1.DeploymentList
		testcluster.Must(f.b, f.GetCache().List(f.b.Context(), &deployments))
		for _, d := range deployments.Items {
			if d.Status.ObservedGeneration != d.Generation {
				return fmt.Errorf("%s is not observed", d.Name)
			}
		}
		for _, list := range []client.ObjectList{&corev1.ConfigMapList{}, &corev1.SecretList{}, &appsv1.DeploymentList{}} {
			if !maps.Equal(f.versions(f.admin, list), f.versions(f.GetCache(), list)) {
				return fmt.Errorf("the cache of %T lags", list)
			}
		}
		return nil
	})
}

func (f *fleet) versions(from client.Reader, list client.ObjectList) map[string]string {
	testcluster.Must(f.b, from.List(f.b.Context(), list, client.InNamespace(f.namespace)))
	items, err := meta.ExtractList(list)
	testcluster.Must(f.b, err)
	versions := map[string]string{}
	for _, item := range items {
		versions[item.(client.Object).GetName()] = item.(client.Object).GetResourceVersion()
	}
	return versions
}

func (f *fleet) deleteOwners() {
	testcluster.Must(f.b, f.admin.DeleteAllOf(f.b.Context(), &corev1.ConfigMap{}, client.InNamespace(f.namespace)))
	f.poll(func() error {
		if n := len(f.versions(f.admin, &appsv1.DeploymentList{})) + len(f.versions(f.admin, &corev1.SecretList{})); n > 0 {
			return fmt.Errorf("%d objects are left for the garbage collector", n)
		}
		return nil
	})
	f.awaitCache()
}

// poll is slow, since each check lists thousands of objects.
func (f *fleet) poll(check func() error) {
	testcluster.Eventually(f.b, func() error {
		time.Sleep(300 * time.Millisecond)
		return check()
	})
}
