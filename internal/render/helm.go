package render

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	"helm.sh/helm/v3/pkg/strvals"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Values are laid over a chart's own, first the files and then Set.
type Values struct {
	Files []string `json:"values,omitempty"`
	// Set has entries in the syntax of helm --set.
	Set []string `json:"set,omitempty"`
}

// A Target is the cluster that a chart is rendered for.
type Target struct {
	// Kubernetes is its version, such as 1.35.
	Kubernetes string
	// CRDs are those that are installed before the chart.
	CRDs []json.RawMessage
	// Upgrade is set if it has an earlier revision of the release.
	Upgrade bool
}

// IsChart reports whether path is a chart's folder, its Chart.yaml or its archive.
func IsChart(path string) bool {
	return strings.HasSuffix(path, ".tgz") || filepath.Base(path) == chartutil.ChartfileName || exists(filepath.Join(path, chartutil.ChartfileName))
}

// Chart renders what `helm install` or `helm upgrade` would, for a release in the namespace default that has the chart's name.
func Chart(location string, values Values, target Target) (objects []Object, err error) {
	defer silenceOutput()()
	c, err := loadChart(strings.TrimSuffix(location, string(filepath.Separator)+chartutil.ChartfileName))
	if err != nil {
		return nil, err
	}
	merged, err := values.Merged()
	if err != nil {
		return nil, err
	}
	if err := chartutil.ProcessDependenciesWithMerge(c, merged); err != nil {
		return nil, err
	}
	if objects, err = crdsOf(c); err != nil {
		return nil, err
	}
	crds := slices.Clone(target.CRDs)
	for _, object := range objects {
		crds = append(crds, object.JSON)
	}
	capabilities, err := capabilitiesOf(target.Kubernetes, crds)
	if err != nil {
		return nil, err
	}
	if wanted, has := c.Metadata.KubeVersion, capabilities.KubeVersion.Version; wanted != "" && !chartutil.IsCompatibleRange(wanted, has) {
		return nil, fmt.Errorf("its Chart.yaml has kubeVersion %q, and the test cluster is %s; choose another with --kubernetes-version, or widen the range", wanted, has)
	}
	release := chartutil.ReleaseOptions{Name: c.Name(), Namespace: metav1.NamespaceDefault, Revision: 1, IsInstall: !target.Upgrade, IsUpgrade: target.Upgrade}
	if target.Upgrade {
		release.Revision++
	}
	input, err := chartutil.ToRenderValues(c, merged, release, capabilities)
	if err != nil {
		return nil, err
	}
	rendered, err := engine.Render(c, input)
	if err != nil {
		return nil, fmt.Errorf("%w; give values with --values or --set", err)
	}
	templated, err := objectsOf(rendered)
	if err != nil {
		return nil, err
	}
	templated, err = inHelmsOrder(templated, target.Upgrade)
	return append(objects, templated...), err
}

func loadChart(location string) (*chart.Chart, error) {
	if own := filepath.Join(location, chartutil.ValuesfileName); exists(own) {
		if _, err := readChecked(own); err != nil {
			return nil, err
		}
	}
	c, err := loader.Load(location)
	if err != nil {
		return nil, err
	}
	for _, wanted := range c.Metadata.Dependencies {
		if !slices.ContainsFunc(c.Dependencies(), func(has *chart.Chart) bool { return has.Name() == wanted.Name }) {
			return nil, fmt.Errorf("its dependency %s is not in its charts folder; run helm dependency build", wanted.Name)
		}
	}
	return c, nil
}

// Merged lays the values over each other.
func (v Values) Merged() (chartutil.Values, error) {
	merged := chartutil.Values{}
	for _, file := range v.Files {
		text, err := readChecked(file)
		if err != nil {
			return nil, err
		}
		layer, err := chartutil.ReadValues(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		merged = chartutil.MergeTables(layer, merged)
	}
	for i, entry := range v.Set {
		if strvals.ParseInto(entry, merged) != nil { // the error quotes what follows a comma in a password
			which := fmt.Sprint("number ", i+1)
			if key, _, found := strings.Cut(entry, "="); found {
				which = fmt.Sprintf("of %q", key)
			}
			return nil, fmt.Errorf("cannot read the value %s under --set or helm.set; write key=value, and a comma in a value as \\,", which)
		}
	}
	return merged, nil
}
