package scheduler

import (
	"context"
	"hash/crc32"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
)

const pluginName = "Seatrial"

// The plugin breaks ties by the pod's name, where the scheduler would draw lots, since operators copy a pod's node to other
// objects. It also keeps a step from settling while a pod is being bound, which takes a second if its volumes wait for it.
type plugin struct {
	busy func() (done func())
	// binding has the done function of each pod's UID.
	binding sync.Map
}

var _ interface {
	fwk.ScorePlugin
	fwk.ReservePlugin
	fwk.PostBindPlugin
	fwk.SignPlugin
} = (*plugin)(nil)

func (*plugin) Name() string { return pluginName }

// SignPod lets no other pod reuse this one's scores.
func (*plugin) SignPod(_ context.Context, pod *corev1.Pod) ([]fwk.SignFragment, *fwk.Status) {
	return []fwk.SignFragment{{Key: "v1.Pod.ObjectMeta.Name", Value: pod.Name}}, nil
}

func (*plugin) Score(context.Context, fwk.CycleState, *corev1.Pod, fwk.NodeInfo) (int64, *fwk.Status) {
	return 0, nil
}

func (p *plugin) ScoreExtensions() fwk.ScoreExtensions { return p }

// NormalizeScore gives each node its own few points, of the hundred that a preference is worth.
func (*plugin) NormalizeScore(_ context.Context, _ fwk.CycleState, pod *corev1.Pod, scores fwk.NodeScoreList) *fwk.Status {
	const mostPoints = 10
	names := make([]string, len(scores))
	for i, score := range scores {
		names[i] = score.Name
	}
	ranked := byPreference(pod, names)
	for i := range scores {
		scores[i].Score = int64(max(0, mostPoints-slices.Index(ranked, scores[i].Name)))
	}
	return nil
}

// byPreference orders nodes in a way that depends only on their names and the pod's.
func byPreference(pod *corev1.Pod, nodes []string) []string {
	sorted := slices.SortedFunc(slices.Values(nodes), strings.Compare)
	first := crc32.ChecksumIEEE([]byte(pod.Name)) % uint32(len(sorted))
	return slices.Concat(sorted[first:], sorted[:first])
}

func (p *plugin) Reserve(_ context.Context, _ fwk.CycleState, pod *corev1.Pod, _ string) *fwk.Status {
	p.release(pod)
	p.binding.Store(pod.UID, p.busy())
	return nil
}

func (p *plugin) Unreserve(_ context.Context, _ fwk.CycleState, pod *corev1.Pod, _ string) {
	p.release(pod)
}

func (p *plugin) PostBind(_ context.Context, _ fwk.CycleState, pod *corev1.Pod, _ string) {
	p.release(pod)
}

func (p *plugin) release(pod *corev1.Pod) {
	if done, found := p.binding.LoadAndDelete(pod.UID); found {
		done.(func())()
	}
}
