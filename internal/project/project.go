// Package project reads what the user gives: the config, the manifests, the
// samples and the operator. Every input error is raised here, before a cluster starts.
package project

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/seatrial/seatrial/internal/check"
	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/gocover"
	"github.com/seatrial/seatrial/internal/render"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/secret"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
)

// A Project is an operator with the samples to test it on.
type Project struct {
	Config   Config
	Current  protocol.Release
	Previous *protocol.Release
	Samples  []Sample
	// Code is set once the operator has been built with counters.
	Code *gocover.Map
	// Emulated is the older Kubernetes to test on, such as 1.35, or empty.
	Emulated string
	// Notes are things about the input that the user should know.
	Notes []string

	// These are the manifests as they were read. Only a release with a chart has its own for an upgrade.
	current, previous, upgrade []manifest

	madeSamples bool
	secrets     *secret.Set
}

// A Sample is a resource of one of the operator's CRDs.
type Sample struct {
	Ref      scenario.Ref
	Resource schema.GroupResource
	Object   field.Object
	Schema   *apiextensionsv1.JSONSchemaProps
	// Before and After are the other objects of the sample files, in their order.
	Before, After []json.RawMessage
	// Examples are other resources of its kind and version in the project. They are never applied as they are.
	Examples []field.Object
	// Scenarios are the user's own that are about it.
	Scenarios []check.Scenario
}

// Load reads and checks everything that the config names. [Project.Build] then builds the operator.
func Load(config Config) (*Project, error) {
	config, err := config.withSecretsFromFlags()
	if err != nil {
		return nil, err
	}
	p, err := loadUnmasked(config)
	if err != nil {
		return nil, SecretsOf(config).MaskError(err)
	}
	p.Notes = p.Secrets().MaskAll(p.Notes)
	return p, nil
}

func loadUnmasked(config Config) (*Project, error) {
	switch {
	case len(config.Install) == 0:
		return nil, errors.New("no manifests: pass --install (-f), or list them under install in " + ConfigName)
	case !config.HasOperator():
		return nil, errors.New("no operator: pass --operator or --operator-image, or set operator in " + ConfigName)
	case config.Previous != nil && !config.previous().HasOperator():
		return nil, errors.New("the previous release has no operator: pass --previous-ref with the operator's source, --previous-operator or --previous-operator-image, or set one under previous in " + ConfigName)
	case config.hasTwoOperators() || config.Previous != nil && config.Previous.hasTwoOperators():
		return nil, errors.New("a release has both an image and an operator, for which a command also counts; take one out of the flags or of " + ConfigName)
	}
	p := &Project{Config: config}
	var err error
	if p.Emulated, err = emulated(config.KubernetesVersion); err != nil {
		return nil, err
	}
	target := render.Target{Kubernetes: p.Emulated}
	if p.current, err = readRelease(&p.Config.ReleaseConfig, target); err != nil {
		return nil, err
	}
	crds, err := crdsOf(p.current)
	if err != nil {
		return nil, err
	}
	if err := p.loadSamples(crds); err != nil {
		return nil, err
	}
	if err := p.checkOwn(); err != nil {
		return nil, err
	}
	if p.Current, err = p.release(config.ReleaseConfig, p.current); err != nil {
		return nil, err
	}
	if config.Previous == nil {
		return p, nil
	}
	old := config.previous()
	p.previous = p.current
	if old.Ref != "" || len(config.Previous.Install) > 0 {
		if p.previous, err = readRelease(&old, target); err != nil {
			return nil, fmt.Errorf("in the previous release: %w", err)
		}
		p.Config.Previous = new(*config.Previous)
		p.Config.Previous.Ref = old.Ref
	}
	previous, err := p.release(old, p.previous)
	if err != nil {
		return nil, fmt.Errorf("in the previous release (the keys under previous): %w", err)
	}
	p.Previous = &previous
	if p.Current.Upgrade, err = p.helmUpgrade(); err != nil {
		return nil, fmt.Errorf("in an upgrade from the previous release: %w", err)
	}
	return p, nil
}

func (p *Project) note(texts ...string) {
	for _, text := range texts {
		if text != "" && !slices.Contains(p.Notes, text) {
			p.Notes = append(p.Notes, text)
		}
	}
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
		if scope := crd.Spec.Scope; scope != apiextensionsv1.NamespaceScoped && scope != apiextensionsv1.ClusterScoped {
			return nil, fmt.Errorf("%s: %s has the scope %q; write Namespaced or Cluster", m.place, crd.Name, scope)
		}
		crds = append(crds, crd)
	}
	return crds, nil
}
