package project

import (
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	"github.com/seatrial/seatrial/internal/podspec"
)

// A Validator returns the API server's objection to an object. If strict, an unknown field is one.
// It is passed in because it links much of Kubernetes, which most importers of this package do not need.
type Validator func(object json.RawMessage, strict bool) error

// CheckManifests finds, without a cluster or a build, what would keep a release from being installed.
func (p *Project) CheckManifests(validate Validator) error {
	// Releases share most of their objects, and a large CRD is slow to validate.
	valid := map[string]bool{}
	once := func(object json.RawMessage, strict bool) error {
		digest := Digest([]any{object, strict})
		if valid[digest] {
			return nil
		}
		valid[digest] = true
		return validate(object, strict)
	}
	if err := checkManifests(p.Config.ReleaseConfig, p.current, once); err != nil || p.Previous == nil {
		return p.Secrets().MaskError(err)
	}
	if err := checkManifests(p.Config.previous(), p.previous, once); err != nil {
		return p.Secrets().MaskError(fmt.Errorf("in the previous release: %w", err))
	}
	if err := checkObjects(p.upgrade, once); err != nil {
		return p.Secrets().MaskError(fmt.Errorf("in an upgrade from the previous release: %w", err))
	}
	return nil
}

// Check is [Project.CheckManifests] for manifests that are not yet part of a project.
func (c Contents) Check(validate Validator) error {
	if err := checkManifests(c.config.ReleaseConfig, c.manifests, validate); err != nil {
		return secretsIn(c.config, c.manifests).MaskError(err)
	}
	return nil
}

func checkManifests(config ReleaseConfig, manifests []manifest, validate Validator) error {
	if err := checkObjects(manifests, validate); err != nil {
		return err
	}
	// Load says if it cannot tell which is the operator's. That is no fault of the manifests.
	if operator, found, _ := findOperator(config, manifests); found {
		return operator.checkPod(manifests)
	}
	return nil
}

func checkObjects(manifests []manifest, validate Validator) error {
	for _, m := range manifests {
		// kubectl rejects an unknown field, and Helm lets the API server drop it.
		if err := validate(m.encoded(), !m.fromChart()); err != nil {
			return fmt.Errorf("%s: the API server would reject the %s: %w; correct that in the manifests", m.place, m.ref(), err)
		}
	}
	return nil
}

// checkPod fails if the operator's container could never start.
func (o operatorDeployment) checkPod(manifests []manifest) error {
	if ptr.Deref(o.spec.Replicas, 1) == 0 {
		return fmt.Errorf("%s: the operator's %s has 0 replicas; give it 1", o.place, o.ref())
	}
	for _, need := range o.needs() {
		if !slices.ContainsFunc(manifests, func(m manifest) bool { return m.namespace() == o.namespace() && m.provides(need) }) {
			return fmt.Errorf("%s: the operator's %s needs the %s %s in the namespace %s, which the manifests lack; add it with --install",
				o.place, o.ref(), need.kind, need.name, o.namespace())
		}
	}
	return nil
}

// A need is an object in the operator's namespace.
type need struct{ kind, name string }

// Kubernetes makes these in every namespace.
var alwaysThere = []need{{"ServiceAccount", "default"}, {"ConfigMap", "kube-root-ca.crt"}}

func (o operatorDeployment) needs() (needs []need) {
	pod := o.spec.Template.Spec
	var references []podspec.Reference
	for _, volume := range pod.Volumes {
		if slices.ContainsFunc(o.container.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == volume.Name }) {
			references = append(references, podspec.VolumeReferences(volume)...)
		}
	}
	needs = []need{{"ServiceAccount", pod.ServiceAccountName}}
	for _, ref := range append(references, podspec.EnvReferences(o.container)...) {
		if !ref.Optional {
			needs = append(needs, need{ref.Kind, ref.Name})
		}
	}
	return slices.DeleteFunc(needs, func(n need) bool { return n.name == "" || slices.Contains(alwaysThere, n) })
}

func (m manifest) provides(n need) bool {
	if m.is("cert-manager.io", "Certificate") {
		secret, _, _ := unstructured.NestedString(m.Object, "spec", "secretName")
		return n == need{"Secret", secret}
	}
	return m.is(corev1.GroupName, n.kind) && m.GetName() == n.name
}
