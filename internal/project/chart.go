package project

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/seatrial/seatrial/internal/render"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
)

func readChart(path string, values render.Values, target render.Target) (manifests []manifest, err error) {
	objects, err := render.Chart(path, values, target)
	if err != nil {
		return nil, fmt.Errorf("the chart %s does not render: %w", DisplayPath(path), maskChartError(err, values))
	}
	for _, object := range objects {
		found, err := manifestsOf(object.Document, "the output of "+object.File)
		if err != nil {
			return nil, fmt.Errorf("the chart %s: %w", DisplayPath(path), maskChartError(err, values))
		}
		for _, m := range found {
			m.chart = new(object.Role)
			manifests = append(manifests, m)
		}
	}
	return manifests, nil
}

func (m manifest) fromChart() bool { return m.chart != nil }

func (m manifest) inStage(stage render.Stage) bool { return m.fromChart() && m.chart.Stage == stage }

// installationOf sets a chart's hooks apart from the other manifests.
func (p *Project) installationOf(manifests []manifest) (installation protocol.Installation) {
	for _, m := range manifests {
		isHook, kind := m.inStage(render.PreHook) || m.inStage(render.PostHook), m.GetKind()
		switch {
		// Helm deletes no CRD, and all else needs its namespace.
		case !isHook || kind == "CustomResourceDefinition" || kind == "Namespace":
			installation.Manifests = append(installation.Manifests, m.encoded())
		// A webhook has to wait for the operator's pod, which it would reject.
		case m.isWebhookConfiguration():
			if !m.chart.DeleteAfter {
				installation.Manifests = append(installation.Manifests, m.encoded())
			}
		case m.inStage(render.PreHook):
			installation.PreHooks = append(installation.PreHooks, m.asHook())
		default:
			installation.PostHooks = append(installation.PostHooks, m.asHook())
		}
		if isHook && (kind == "Job" || kind == "Pod") {
			p.note(fmt.Sprintf("The chart's hook %s is simulated, so what its container would do is not done.", m.ref()))
		}
	}
	return installation
}

func (m manifest) asHook() protocol.Hook {
	return protocol.Hook{Manifest: m.encoded(), DeleteBefore: m.chart.DeleteBefore, DeleteAfter: m.chart.DeleteAfter}
}

// helmUpgrade returns what an upgrade to the current release does, or nil if that has no chart and so is applied as ever.
func (p *Project) helmUpgrade() (*protocol.Installation, error) {
	if !slices.ContainsFunc(p.current, manifest.fromChart) {
		return nil, nil
	}
	config := p.Config.ReleaseConfig
	again, err := readRelease(&config, render.Target{Kubernetes: p.Emulated})
	if err != nil {
		return nil, err
	}
	if p.upgrade, err = readRelease(&config, render.Target{Kubernetes: p.Emulated, Upgrade: true}); err != nil {
		return nil, err
	}
	// An upgraded cluster is compared with a fresh one, so both must get the same random passwords and certificates.
	for i, m := range p.upgrade {
		first, second := slices.IndexFunc(p.current, m.isSameObject), slices.IndexFunc(again, m.isSameObject)
		if first >= 0 && second >= 0 && !reflect.DeepEqual(p.current[first].Object, again[second].Object) {
			p.upgrade[i].Unstructured = p.current[first].Unstructured
		}
	}
	release, err := p.release(config, p.upgrade)
	release.Removed = removed(p.previous, p.upgrade)
	return &release.Installation, err
}

func (m manifest) isSameObject(other manifest) bool { return m.ref() == other.ref() }

// removed returns what `helm upgrade` deletes. It ignores namespaces, since only a cluster knows which kinds have none.
func removed(previous, current []manifest) (refs []scenario.Ref) {
	for _, old := range previous {
		stays := slices.ContainsFunc(current, func(m manifest) bool {
			return m.is(old.GroupVersionKind().Group, old.GetKind()) && m.GetName() == old.GetName()
		})
		if !stays && old.inStage(render.Resources) && old.GetAnnotations()["helm.sh/resource-policy"] != "keep" {
			refs = append(refs, old.ref())
		}
	}
	return refs
}
