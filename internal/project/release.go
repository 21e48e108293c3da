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

	"github.com/seatrial/seatrial/internal/render"
	"github.com/seatrial/seatrial/internal/scenario"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
)

// release says how to install the manifests, and which container the operator's executable replaces.
func (p *Project) release(config ReleaseConfig, manifests []manifest) (protocol.Release, error) {
	release := protocol.Release{Args: config.Args, Env: config.Env}
	operator, found, err := findOperator(config, manifests)
	if err != nil {
		return release, err
	}
	if found {
		var notes []string
		manifests, notes = withoutForeignWebhooks(manifests, operator)
		p.note(notes...)
	}
	for _, m := range manifests {
		if p.note(m.note); m.kustomizeErr != nil {
			p.note("A folder's files are applied as they are, since " + m.kustomizeErr.Error())
		}
	}
	release.Installation = p.installationOf(manifests)
	if !found {
		p.note("The manifests have no Deployment, so the operator runs with no arguments and as cluster-admin.")
		release.Manifests = append(release.Manifests, placeholderInstall...)
		release.Deployment = scenario.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "seatrial", Name: "operator"}
		release.Container, release.Unrestricted = "operator", true
		return release, nil
	}
	release.Deployment = scenario.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: operator.namespace(), Name: operator.GetName()}
	release.Container = operator.container.Name
	return release, nil
}

// An operatorDeployment is the Deployment and the container in which the operator runs.
type operatorDeployment struct {
	manifest
	spec      appsv1.DeploymentSpec
	container corev1.Container
}

// findOperator finds nothing if the manifests have no Deployment.
func findOperator(config ReleaseConfig, manifests []manifest) (operator operatorDeployment, found bool, err error) {
	if operator, found, err = findDeployment(config, manifests); !found {
		return operator, false, err
	}
	template := operator.spec.Template
	operator.container, err = choose(template.Spec.Containers, func(c corev1.Container) string { return c.Name },
		cmp.Or(config.Container, template.Annotations["kubectl.kubernetes.io/default-container"]), "container")
	return operator, err == nil, err
}

func findDeployment(config ReleaseConfig, manifests []manifest) (operator operatorDeployment, found bool, err error) {
	var all, withContainer []operatorDeployment
	var kustomizeErr error
	for _, m := range manifests {
		if kustomizeErr = cmp.Or(m.kustomizeErr, kustomizeErr); m.GetKind() != "Deployment" {
			continue
		}
		var deployment appsv1.Deployment
		if err := m.into(&deployment); err != nil {
			return operator, false, err
		}
		candidate := operatorDeployment{manifest: m, spec: deployment.Spec}
		all = append(all, candidate)
		if slices.ContainsFunc(deployment.Spec.Template.Spec.Containers, func(c corev1.Container) bool { return c.Name == config.Container }) {
			withContainer = append(withContainer, candidate)
		}
	}
	switch {
	case len(all) == 0:
		return operator, false, nil
	case config.Deployment == "" && len(withContainer) > 0:
		all = withContainer
	}
	if operator, err = choose(all, operatorDeployment.GetName, config.Deployment, "deployment"); err != nil {
		return operator, false, cmp.Or(kustomizeErr, err) // its patches look like more Deployments
	}
	return operator, true, nil
}

// FindDeployment returns the name of the operator's Deployment among a release's manifests, or "" if they have none.
func FindDeployment(release ReleaseConfig) (string, error) {
	manifests, err := readRelease(&release, render.Target{})
	if err != nil {
		return "", err
	}
	operator, found, err := findDeployment(release, manifests)
	if !found {
		return "", err
	}
	return operator.GetName(), nil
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
