package project

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
)

func TestWhatThePodNeedsIsCheckedBeforeTheBuild(t *testing.T) {
	const mounted = "volumes: [{name: v, secret: {secretName: tls}}], containers: [{name: a, volumeMounts: [{name: v}]}]"
	crd, _, _ := strings.Cut(install, "---")
	for name, test := range map[string]struct{ pod, other, says string }{
		"no account":            {pod: "serviceAccountName: op, containers: [{name: a}]", says: "install.yaml:18: the operator's Deployment op needs the ServiceAccount op"},
		"the default account":   {pod: "serviceAccountName: default, containers: [{name: a}]"},
		"no Secret":             {pod: mounted, says: "needs the Secret tls in the namespace default, which the manifests lack; add it with --install"},
		"a Secret":              {pod: mounted, other: "{apiVersion: v1, kind: Secret, metadata: {name: tls, namespace: default}}"},
		"one elsewhere":         {pod: mounted, other: "{apiVersion: v1, kind: Secret, metadata: {name: tls, namespace: b}}", says: "needs the Secret tls"},
		"a Certificate":         {pod: mounted, other: "{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: a}, spec: {secretName: tls}}"},
		"an optional one":       {pod: strings.Replace(mounted, "tls", "tls, optional: true", 1)},
		"a variable's source":   {pod: "containers: [{name: a, env: [{name: A, valueFrom: {configMapKeyRef: {name: c}}}]}]", says: "needs the ConfigMap c"},
		"a volume of a sidecar": {pod: strings.Replace(mounted, "{name: a,", "{name: manager}, {name: proxy,", 1)},
	} {
		p := must(load(t, files{"install.yaml": crd + "---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: op}, spec: {template: {spec: {" + test.pod + "}}}}\n---\n" + test.other}))
		err := p.CheckManifests(func(json.RawMessage, bool) error { return nil })
		if (err == nil) != (test.says == "") || err != nil && !strings.Contains(err.Error(), test.says) {
			t.Errorf("%s: got %v, want %q", name, err, test.says)
		}
	}
}

func TestOnlyAChartMayHaveUnknownFields(t *testing.T) {
	validate := func(object json.RawMessage, strict bool) error {
		if strict && nameOf(object) == "odd" {
			return errors.New("unknown field")
		}
		return nil
	}
	p := must(load(t, chart(files{
		ConfigName:               withInstall("chart") + "previous: {operator: old, install: [install.yaml]}\n",
		"chart/templates/a.yaml": configMap("odd", ""), "install.yaml": configMap("odd", ""),
	})))
	const want = "in the previous release: install.yaml:2: the API server would reject the ConfigMap odd: unknown field"
	if err := p.CheckManifests(validate); err == nil || !strings.HasPrefix(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestASubjectFollowsItsAccountIntoDefault(t *testing.T) {
	for name, test := range map[string]struct {
		binding, account string
		completed        bool
	}{
		"an account with no namespace": {"ClusterRoleBinding", "name: op", true},
		"an account that has one":      {"ClusterRoleBinding", "name: op, namespace: b", false},
		"another account":              {"ClusterRoleBinding", "name: other", false},
		"a RoleBinding":                {"RoleBinding", "name: op", false},
	} {
		p := must(load(t, files{"install.yaml": install + "---\n{apiVersion: v1, kind: ServiceAccount, metadata: {" + test.account + "}}\n---\n" +
			"{apiVersion: rbac.authorization.k8s.io/v1, kind: " + test.binding + ", metadata: {name: a}, subjects: [{kind: ServiceAccount, name: op}]}"}))
		if got := named(p.Current.Manifests, "a"); strings.Contains(got, `"namespace":"default"`) != test.completed || (len(p.Notes) == 1) != test.completed {
			t.Errorf("%s: got %s and the notes %q", name, got, p.Notes)
		}
	}
}
