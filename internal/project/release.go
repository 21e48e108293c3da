package project

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
)

// release finds the container that the operator's executable replaces.
func (p *Project) release(config ReleaseConfig, manifests []manifest) (protocol.Release, error) {
	release := protocol.Release{Args: config.Args, Env: config.Env}
	var deployments []appsv1.Deployment
	var kustomizeErr error
	for _, m := range manifests {
		release.Manifests = append(release.Manifests, m.encoded())
		if m.kustomizeErr != nil {
			p.Notes = append(p.Notes, "A folder's files are applied as they are, since "+m.kustomizeErr.Error())
			kustomizeErr = m.kustomizeErr
		}
		if m.GetKind() == "Deployment" {
			var deployment appsv1.Deployment
			if err := m.into(&deployment); err != nil {
				return release, err
			}
			deployments = append(deployments, deployment)
		}
	}
	if len(deployments) == 0 {
		p.Notes = append(p.Notes, "The manifests have no Deployment, so the operator runs with no arguments and as cluster-admin.")
		release.Manifests = append(release.Manifests, placeholderInstall...)
		release.Deployment = scenario.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "seatrial", Name: "operator"}
		release.Container, release.Unrestricted = "operator", true
		return release, nil
	}

	deployment, err := choose(deployments, func(d appsv1.Deployment) string { return d.Name }, config.Deployment, "deployment")
	if err != nil {
		return release, cmp.Or(kustomizeErr, err) // its patches look like more Deployments
	}
	template := deployment.Spec.Template
	container, err := choose(template.Spec.Containers, func(c corev1.Container) string { return c.Name },
		cmp.Or(config.Container, template.Annotations["kubectl.kubernetes.io/default-container"]), "container")
	release.Deployment = scenario.Ref{
		APIVersion: "apps/v1", Kind: "Deployment", Namespace: cmp.Or(deployment.Namespace, metav1.NamespaceDefault), Name: deployment.Name,
	}
	release.Container = container.Name
	return release, err
}

var (
	mainName = regexp.MustCompile(`manager|operator|controller`)
	sideName = regexp.MustCompile(`(proxy|webhooks?|exporter|metrics|sidecar)$`)
)

// choose picks the wanted one, or the only one, or the only one that is named like an operator.
func choose[T any](all []T, nameOf func(T) string, wanted, key string) (chosen T, err error) {
	candidates := slices.Clone(all)
	narrow := func(keep func(string) bool) {
		candidates = slices.DeleteFunc(candidates, func(candidate T) bool { return !keep(nameOf(candidate)) })
	}
	if wanted != "" {
		narrow(func(name string) bool { return name == wanted })
	}
	if len(candidates) > 1 {
		narrow(func(name string) bool { return !sideName.MatchString(name) })
	}
	if len(candidates) > 1 {
		narrow(mainName.MatchString)
	}
	if len(candidates) == 1 {
		return candidates[0], nil
	}
	var names []string
	for _, candidate := range all {
		names = append(names, nameOf(candidate))
	}
	return chosen, fmt.Errorf("cannot tell which %s is the operator's: set %s in %s to one of: %s", key, key, ConfigName, strings.Join(names, ", "))
}

// placeholderInstall installs an operator whose manifests are CRDs alone.
var placeholderInstall = []json.RawMessage{
	[]byte(`{"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRoleBinding", "metadata": {"name": "seatrial-operator"},
		"roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"},
		"subjects": [{"kind": "ServiceAccount", "name": "default", "namespace": "seatrial"}]}`),
	[]byte(`{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "operator", "namespace": "seatrial"},
		"spec": {"selector": {"matchLabels": {"app": "operator"}},
			"template": {"metadata": {"labels": {"app": "operator"}}, "spec": {"containers": [{"name": "operator", "image": "operator"}]}}}}`),
}
