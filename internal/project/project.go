// Package project reads what the user gives: the config, the manifests, the
// samples and the operator. Every input error is raised here, before a cluster starts.
package project

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/seatrial/seatrial/internal/cases"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/trial"
)

// A Project is an operator with the samples to test it on.
type Project struct {
	Config   Config
	Current  trial.Release
	Previous *trial.Release
	Samples  []Sample
	// Notes are things about the input that the user should know.
	Notes []string
}

// A Sample is a resource of one of the operator's CRDs.
type Sample struct {
	Ref      trial.Ref
	Resource schema.GroupResource
	Object   field.Object
	Schema   *apiextensionsv1.JSONSchemaProps
	// Before and After are the other objects of the sample files, in their order.
	Before, After []json.RawMessage
}

// Load reads and checks everything that the config names. [Project.Build] then builds the operator.
func Load(config Config) (*Project, error) {
	switch {
	case len(config.Install) == 0:
		return nil, errors.New("no manifests: pass --install (-f), or list them under install in " + ConfigName)
	case config.Operator == "":
		return nil, errors.New("no operator: pass --operator, or set operator in " + ConfigName)
	case len(config.Samples) == 0:
		return nil, errors.New("no sample: pass --sample, or list some under samples in " + ConfigName)
	case config.Previous != nil && config.Previous.Operator == "":
		return nil, errors.New("the previous release has no operator: pass --previous-operator, or set previous.operator in " + ConfigName)
	}
	p := &Project{Config: config}
	manifests, err := readManifests(config.Install)
	if err != nil {
		return nil, err
	}
	crds, err := crdsOf(manifests)
	if err != nil {
		return nil, err
	}
	if p.Samples, err = readSamples(config.Samples, crds); err != nil {
		return nil, err
	}
	if p.Current, err = p.release(config.ReleaseConfig, manifests); err != nil {
		return nil, err
	}
	if config.Previous == nil {
		return p, nil
	}
	old := *config.Previous
	if len(old.Install) == 0 { // the same manifests leave the same doubts
		old.Deployment, old.Container = cmp.Or(old.Deployment, config.Deployment), cmp.Or(old.Container, config.Container)
	} else if manifests, err = readManifests(old.Install); err != nil {
		return nil, err
	}
	previous, err := p.release(old, manifests)
	if err != nil {
		return nil, fmt.Errorf("in the previous release, whose keys stand under previous: %w", err)
	}
	p.Previous, p.Notes = &previous, slices.Compact(p.Notes)
	return p, nil
}

func crdsOf(manifests []manifest) (crds []apiextensionsv1.CustomResourceDefinition, err error) {
	for _, m := range manifests {
		if m.GetKind() != "CustomResourceDefinition" {
			continue
		}
		if m.GetAPIVersion() != apiextensionsv1.SchemeGroupVersion.String() {
			return nil, fmt.Errorf("%s: Kubernetes no longer serves %s; generate the CRD as %s", m.place, m.GetAPIVersion(), apiextensionsv1.SchemeGroupVersion)
		}
		var crd apiextensionsv1.CustomResourceDefinition
		if err := m.into(&crd); err != nil {
			return nil, err
		}
		crds = append(crds, crd)
	}
	return crds, nil
}

func readSamples(paths []string, crds []apiextensionsv1.CustomResourceDefinition) (samples []Sample, err error) {
	manifests, err := readManifests(paths)
	if err != nil {
		return nil, err
	}
	var all []json.RawMessage
	for i, m := range manifests {
		if first := slices.IndexFunc(manifests, func(other manifest) bool { return other.ref() == m.ref() }); first < i {
			return nil, fmt.Errorf("%s: %s is also at %s. All samples are applied together: rename one, or test them in two runs",
				m.place, m.ref(), manifests[first].place)
		}
		all = append(all, m.encoded())
	}
	for i, m := range manifests {
		kind := m.GroupVersionKind()
		if scheme.Scheme.Recognizes(kind) || kind.Group == "cert-manager.io" {
			continue
		}
		sample, err := sampleOf(m, crds)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", m.place, err)
		}
		sample.Before, sample.After = all[:i], all[i+1:]
		samples = append(samples, sample)
	}
	if len(samples) == 0 {
		return nil, fmt.Errorf("%s: no object is a resource of the operator's CRDs (%s); add one", shown(paths[0]), kindsOf(crds))
	}
	return samples, nil
}

func sampleOf(m manifest, crds []apiextensionsv1.CustomResourceDefinition) (Sample, error) {
	kind := m.GroupVersionKind()
	i := slices.IndexFunc(crds, func(crd apiextensionsv1.CustomResourceDefinition) bool {
		return crd.Spec.Group == kind.Group && crd.Spec.Names.Kind == kind.Kind
	})
	if i < 0 {
		return Sample{}, fmt.Errorf("the manifests have no CRD for %s (they have %s); add it with --install", kind.GroupKind(), kindsOf(crds))
	}
	crd := crds[i]
	if crd.Spec.Scope == apiextensionsv1.ClusterScoped {
		m.SetNamespace("")
	}
	var served []string
	for _, version := range crd.Spec.Versions {
		if !version.Served || version.Schema == nil || version.Schema.OpenAPIV3Schema == nil {
			continue
		}
		if served = append(served, version.Name); version.Name != kind.Version {
			continue
		}
		if err := cases.Validate(version.Schema.OpenAPIV3Schema, m.Object); err != nil {
			return Sample{}, fmt.Errorf("the schema of %s rejects %s: %w", crd.Name, m.ref(), err)
		}
		return Sample{
			Ref: m.ref(), Object: m.Object, Schema: version.Schema.OpenAPIV3Schema,
			Resource: schema.GroupResource{Group: crd.Spec.Group, Resource: crd.Spec.Names.Plural},
		}, nil
	}
	return Sample{}, fmt.Errorf("%s does not serve version %q with a schema; use one of: %s", crd.Name, kind.Version, strings.Join(served, ", "))
}

func kindsOf(crds []apiextensionsv1.CustomResourceDefinition) string {
	if len(crds) == 0 {
		return "none"
	}
	var kinds []string
	for _, crd := range crds {
		kinds = append(kinds, crd.Spec.Names.Kind+"."+crd.Spec.Group)
	}
	return strings.Join(kinds, ", ")
}
