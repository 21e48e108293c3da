package testenv

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"net/rpc"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/net/dns/dnsmessage"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/application"
	"github.com/seatrial/seatrial/internal/testenv/live"
	"github.com/seatrial/seatrial/internal/testenv/live/launcher"
	"github.com/seatrial/seatrial/internal/testenv/podnet"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
	"github.com/seatrial/seatrial/internal/trace"
	"github.com/seatrial/seatrial/internal/trace/objects"
)

// prepareLive is for a worker that was started to run pods, and comes before it starts anything else.
func (tc *testCluster) prepareLive() (livePods, error) {
	syscall.CloseOnExec(protocol.ImagesFD)
	tc.janitor.IsContained = true
	images, dir := rpc.NewClient(os.NewFile(protocol.ImagesFD, "images")), filepath.Join(tc.setup.Dir, "pods")
	if err := launcher.Prepare(dir); err != nil {
		return livePods{}, live.Unsupported(err)
	}
	return livePods{except: podsOf(tc.manifests()), Options: &live.Options{Dir: dir, AllIDs: tc.setup.Live.AllIDs, Image: func(reference string) (*protocol.Image, error) {
		var image protocol.Image
		return &image, images.Call(protocol.GetImage, reference, &image)
	}}}, nil
}

// manifests are those of both releases.
func (tc *testCluster) manifests() []json.RawMessage {
	if tc.setup.Previous == nil {
		return tc.setup.Current.Objects()
	}
	return slices.Concat(tc.setup.Current.Objects(), tc.setup.Previous.Objects())
}

// podsOf matches the pods that come with the operator. Its own container runs outside its pod, and the rest are no part of the application.
func podsOf(manifests []json.RawMessage) func(*corev1.Pod) bool {
	installed := sets.New[scenario.Ref]()
	for _, manifest := range manifests {
		var head metav1.PartialObjectMetadata
		if json.Unmarshal(manifest, &head) == nil {
			installed.Insert(scenario.Ref{Kind: head.Kind, Namespace: cmp.Or(head.Namespace, metav1.NamespaceDefault), Name: head.Name})
		}
	}
	return func(pod *corev1.Pod) bool {
		has := func(kind, name string) bool {
			return installed.Has(scenario.Ref{Kind: kind, Namespace: pod.Namespace, Name: name})
		}
		owner := metav1.GetControllerOfNoCopy(pod)
		if owner == nil {
			return has("Pod", pod.Name)
		}
		deployment, isOfOne := strings.CutSuffix(owner.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
		return has(owner.Kind, owner.Name) || isOfOne && has("Deployment", deployment)
	}
}

func (c *cluster) isLive() bool { return c.live != nil && c.live.IsOn() }

// resolveLive is the operator's view of the cluster's DNS, which has no names while pods are simulated.
func (tc *testCluster) resolveLive(name string, sort dnsmessage.Type) ([]dnsmessage.ResourceBody, bool) {
	if tc.cluster == nil || !tc.isLive() {
		return nil, false
	}
	return tc.live.Services().Resolve(name, sort)
}

// beginLive has the pods of a scenario run their images.
func (r *run) beginLive() {
	r.interceptor.MarkRead("endpointslices")
	r.live.Begin(r.Pace.FastForward)
	r.application = application.New(*r.setup.Live, r.live, r.livePods)
}

// livePods are in the order of their names.
func (c *cluster) livePods() []*corev1.Pod {
	pods, _ := c.Informers.Core().V1().Pods().Lister().List(labels.Everything()) // a cache cannot fail
	pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return !c.kubelet.IsLive(pod) })
	slices.SortFunc(pods, byName)
	return pods
}

func byName(a, b *corev1.Pod) int { return strings.Compare(a.Name, b.Name) }

// watchData comes before a step's action. The function that it returns is for the step's end, and must be called.
func (r *run) watchData(ctx context.Context) (audit func(trace.End) *trace.Data) {
	if r.application == nil {
		return func(trace.End) *trace.Data { return nil }
	}
	r.application.Rest(r.quiet)
	stop := r.application.Watch(ctx)
	return func(end trace.End) *trace.Data {
		downtime, patience := stop(), r.Pace.Patience
		if end != trace.Settled {
			return nil
		}
		if !r.isUp(ctx, r.livePods(), false) { // the step has waited already
			patience = 0
		}
		data := r.application.Audit(ctx, r.quiet, patience)
		if data != nil {
			data.Downtime = downtime
		}
		return data
	}
}

// examine adds what the application says to a step that has ended.
func (r *run) examine(ctx context.Context, record *trace.Step) {
	// A pod that is away for now does not block the operator, as one that is simulated does.
	record.Live, record.Dials = true, slices.DeleteFunc(record.Dials, r.isInCluster)
	for _, pod := range r.livePods() {
		if name := objects.UnreadyContainer(*pod); name != "" && record.PodLog == nil {
			for _, line := range r.live.LastLines(pod, name) {
				record.PodLog = append(record.PodLog, fmt.Sprintf("%s/%s: %s", pod.Name, name, line))
			}
		}
	}
	if record.End == trace.Settled {
		r.application.Observe(ctx, record)
	}
}

func (r *run) isInCluster(dialled string) bool {
	host, _, _ := strings.Cut(dialled, ":")
	if address, err := netip.ParseAddr(host); err == nil {
		return trace.PodRange.Contains(address) || trace.ServiceRange.Contains(address)
	}
	parts := strings.Split(host, ".")
	_, err := r.Informers.Core().V1().Namespaces().Lister().Get(parts[len(parts)-1])
	return err == nil || len(parts) == 1 || slices.Contains(parts, "svc") || strings.HasSuffix(host, podnet.Domain)
}

// serveWithoutOperator is for `seatrial cluster --pods live`.
func (tc *testCluster) serveWithoutOperator(ctx context.Context) *trace.Trace {
	tc.live.Begin(false)
	kept, err := tc.keep(func(text string) string { return text })
	if err := errors.Join(err, tc.awaitNamespace(ctx, metav1.NamespaceDefault)); err != nil {
		return &trace.Trace{Broken: err.Error()}
	}
	return &trace.Trace{Kept: kept}
}
