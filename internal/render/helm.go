package render

import (
	"fmt"
	"maps"
	"path"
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

// A File is one rendered template or CRD file, by its name in the chart.
type File struct{ Name, Text string }

// IsChart reports whether path is a chart's folder, its Chart.yaml or its archive.
func IsChart(path string) bool {
	return strings.HasSuffix(path, ".tgz") || filepath.Base(path) == chartutil.ChartfileName || exists(filepath.Join(path, chartutil.ChartfileName))
}

// Chart is `helm template --include-crds`, for a release in the namespace default that has the chart's name.
func Chart(location string, values Values, kubernetes string) (files []File, err error) {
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
	version, err := chartutil.ParseKubeVersion(kubernetes)
	if err != nil {
		return nil, err
	}
	capabilities := chartutil.DefaultCapabilities.Copy()
	capabilities.KubeVersion = *version
	release := chartutil.ReleaseOptions{Name: c.Name(), Namespace: metav1.NamespaceDefault, Revision: 1, IsInstall: true}
	input, err := chartutil.ToRenderValues(c, merged, release, capabilities)
	if err != nil {
		return nil, err
	}
	rendered, err := engine.Render(c, input)
	if err != nil {
		return nil, fmt.Errorf("%w; give values with --values or --set", err)
	}
	for _, crd := range c.CRDObjects() {
		files = append(files, File{crd.Filename, string(crd.File.Data)})
	}
	for _, name := range slices.Sorted(maps.Keys(rendered)) {
		if path.Base(name) != "NOTES.txt" {
			files = append(files, File{name, rendered[name]})
		}
	}
	return files, nil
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
