package project

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/kubernetes/scheme"
	sigsjson "sigs.k8s.io/json"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/plan"
	"github.com/seatrial/seatrial/internal/scenario"
)

func (p *Project) loadSamples(crds []apiextensionsv1.CustomResourceDefinition) error {
	tested, err := Tested(crds, p.Config.CRDs)
	if err != nil {
		return err
	}
	if len(p.Config.Samples) > 0 {
		p.Samples, err = ReadSamples(p.Config.Samples, crds, tested)
		return err
	}
	if len(tested) == 0 {
		return errors.New("the manifests have no CRD; add the operator's with --install")
	}
	var made []manifest
	for _, crd := range tested {
		object, err := MinimalSample(crd)
		if err != nil {
			return err
		}
		made = append(made, manifest{Unstructured: &unstructured.Unstructured{Object: object}, place: "the sample made from the schema"})
		p.Notes = append(p.Notes, fmt.Sprintf("There is no sample, so a %s with only its required fields is tested. Your own sample would test more: pass --sample.", crd.Spec.Names.Kind))
	}
	p.madeSamples = true
	p.Samples, err = samplesOf(made, crds, tested)
	return err
}

// AddExamples gives each sample the resources of its kind in these files. What cannot be read is no example.
func (p *Project) AddExamples(paths []string) {
	for _, path := range paths {
		manifests, _ := readPlain(path)
		for _, m := range manifests {
			for i, sample := range p.Samples {
				if ref := m.ref(); ref.APIVersion == sample.Ref.APIVersion && ref.Kind == sample.Ref.Kind && !reflect.DeepEqual(m.Object["spec"], sample.Object["spec"]) {
					p.Samples[i].Examples = append(sample.Examples, m.Object)
					p.Secrets().AddCredentials(m.Object)
				}
			}
		}
	}
}

// Tested returns the CRDs with these names, or all if none is named.
func Tested(crds []apiextensionsv1.CustomResourceDefinition, names []string) ([]apiextensionsv1.CustomResourceDefinition, error) {
	var known []string
	for _, crd := range crds {
		known = append(known, crd.Name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("%s: the manifests have no CRD %q, which is listed under crds; %schoose from: %s",
				ConfigName, name, didYouMean(name, known), strings.Join(known, ", "))
		}
	}
	return slices.DeleteFunc(slices.Clone(crds), func(crd apiextensionsv1.CustomResourceDefinition) bool {
		return len(names) > 0 && !slices.Contains(names, crd.Name)
	}), nil
}

// MinimalSample makes a resource of the stored version that has only what the schema requires.
func MinimalSample(crd apiextensionsv1.CustomResourceDefinition) (field.Object, error) {
	for _, version := range crd.Spec.Versions {
		if !version.Storage || version.Schema == nil {
			continue
		}
		object, err := plan.Minimal(version.Schema.OpenAPIV3Schema, field.Object{
			"apiVersion": crd.Spec.Group + "/" + version.Name, "kind": crd.Spec.Names.Kind,
			"metadata": field.Object{"name": "sample-" + strings.ToLower(crd.Spec.Names.Kind)},
		})
		if err != nil {
			return nil, fmt.Errorf("there is no sample, and none can be made from the schema of %s (%w); write one and pass --sample", crd.Name, err)
		}
		return object, nil
	}
	return nil, fmt.Errorf("there is no sample, and %s has no stored version with a schema to make one from; pass --sample", crd.Name)
}

// ReadSamples checks every resource in paths against crds, and returns those of the tested ones.
func ReadSamples(paths []string, crds, tested []apiextensionsv1.CustomResourceDefinition) ([]Sample, error) {
	manifests, err := readAll(paths, readPlain)
	if err != nil {
		return nil, err
	}
	samples, err := samplesOf(manifests, crds, tested)
	if err == nil && len(samples) == 0 {
		err = fmt.Errorf("%s: no object is a resource of the operator's CRDs (%s); add one", DisplayPath(paths[0]), kindsOf(tested))
	}
	return samples, err
}

func samplesOf(manifests []manifest, crds, tested []apiextensionsv1.CustomResourceDefinition) (samples []Sample, err error) {
	var all []json.RawMessage
	places := map[scenario.Ref]string{}
	for _, m := range manifests {
		if first, doubled := places[m.ref()]; doubled {
			return nil, fmt.Errorf("%s: %s is also at %s. All samples are applied together: rename one, or test them in two runs", m.place, m.ref(), first)
		}
		places[m.ref()], all = m.place, append(all, m.encoded())
	}
	for i, m := range manifests {
		kind := m.GroupVersionKind()
		if scheme.Scheme.Recognizes(kind) || kind.Group == "cert-manager.io" {
			continue
		}
		sample, err := sampleOf(m, crds)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", m.place, maskSampleError(err, manifests))
		}
		if slices.ContainsFunc(tested, func(crd apiextensionsv1.CustomResourceDefinition) bool {
			return crd.Spec.Group == kind.Group && crd.Spec.Names.Kind == kind.Kind
		}) {
			sample.Before, sample.After = all[:i], all[i+1:]
			samples = append(samples, sample)
		}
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
	if err := checkMetadata(m); err != nil {
		return Sample{}, err
	}
	var served []string
	for _, version := range crd.Spec.Versions {
		if !version.Served || version.Schema == nil || version.Schema.OpenAPIV3Schema == nil {
			continue
		}
		if served = append(served, version.Name); version.Name != kind.Version {
			continue
		}
		if err := plan.Validate(version.Schema.OpenAPIV3Schema, m.Object); err != nil {
			return Sample{}, fmt.Errorf("the schema of %s rejects %s: %w", crd.Name, m.ref(), err)
		}
		return Sample{
			Ref: m.ref(), Object: m.Object, Schema: version.Schema.OpenAPIV3Schema,
			Resource: schema.GroupResource{Group: crd.Spec.Group, Resource: crd.Spec.Names.Plural},
		}, nil
	}
	return Sample{}, fmt.Errorf("%s does not serve version %q with a schema; use one of: %s", crd.Name, kind.Version, strings.Join(served, ", "))
}

// checkMetadata covers what a CRD's schema does not. The API server would drop a mistyped key in silence.
func checkMetadata(m manifest) error {
	encoded, _ := json.Marshal(m.Object["metadata"]) // it was decoded from JSON
	strict, err := sigsjson.UnmarshalStrict(encoded, &metav1.ObjectMeta{})
	if err := errors.Join(append(strict, err)...); err != nil {
		return fmt.Errorf("the metadata of %s: %w; correct the key, or quote the value", m.ref(), err)
	}
	if problems := validation.IsDNS1123Subdomain(m.GetName()); len(problems) > 0 {
		return fmt.Errorf("the name %q: %s", m.GetName(), problems[0])
	}
	return nil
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
