package project

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/field"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
)

func nameOf(document json.RawMessage) string {
	name, _ := field.Get(decode(document), field.Keys("metadata", "name"))
	return fmt.Sprint(name)
}

// named returns the object of that name, as JSON.
func named(documents []json.RawMessage, name string) string {
	if i := slices.IndexFunc(documents, func(d json.RawMessage) bool { return nameOf(d) == name }); i >= 0 {
		return string(documents[i])
	}
	return ""
}

func configMap(name, annotations string) string {
	return "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + ", annotations: {" + annotations + "}}}\n"
}

// describe writes a hook that is deleted before or after it runs as -name or name-.
func describe(hooks []protocol.Hook) string {
	var words []string
	for _, hook := range hooks {
		dash := map[bool]string{true: "-"}
		words = append(words, dash[hook.DeleteBefore]+nameOf(hook.Manifest)+dash[hook.DeleteAfter])
	}
	return strings.Join(words, " ")
}

func TestHooksRunAsInHelm(t *testing.T) {
	p := must(load(t, chart(files{
		ConfigName: withInstall("chart") + "previous: {operator: old}\n",
		"chart/templates/hooks.yaml": configMap("b", "helm.sh/hook: 'pre-install, Pre-Upgrade'") +
			configMap("a", "helm.sh/hook: pre-install, helm.sh/hook-delete-policy: hook-succeeded") +
			configMap("late", "helm.sh/hook: pre-install, helm.sh/hook-weight: '10', helm.sh/hook-delete-policy: hook-failed") +
			configMap("soon", "helm.sh/hook: pre-install, helm.sh/hook-weight: '-1', helm.sh/hook-delete-policy: 'before-hook-creation,hook-succeeded'") +
			configMap("revision{{.Release.Revision}}", "helm.sh/hook: 'post-install,post-upgrade'") +
			configMap("clean", "helm.sh/hook: 'pre-delete,post-rollback'") + configMap("unknown", "helm.sh/hook: crd-install") +
			"---\n{apiVersion: v1, kind: Pod, metadata: {generateName: nameless-, annotations: {helm.sh/hook: test-success}}}\n" +
			"---\n{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: webhook, annotations: {helm.sh/hook: post-install}}}",
	})))
	for name, test := range map[string]struct {
		hooks []protocol.Hook
		want  string
	}{
		"pre-install":  {p.Current.PreHooks, "-soon- a- -b late"},
		"post-install": {p.Current.PostHooks, "-revision1"},
		"pre-upgrade":  {p.Current.Upgrade.PreHooks, "-b"},
		"post-upgrade": {p.Current.Upgrade.PostHooks, "-revision2"},
	} {
		if got := describe(test.hooks); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
	if got := p.Current.Manifests; len(got) != 3 || named(got, "webhook") == "" {
		t.Errorf("want the CRD, the Deployment and the webhook: %s", got)
	}
}

func TestAnUpgradeOfAChart(t *testing.T) {
	crd, _, _ := strings.Cut(install, "---")
	p := must(load(t, chart(files{
		ConfigName:               withInstall("chart") + "previous: {operator: old, install: [old]}\n",
		"chart/templates/a.yaml": configMap("both", "") + configMap("random", "key: a{{randAlpha 30}}") + "{{if .Release.IsUpgrade}}\n" + configMap("new", "") + "{{end}}",
		"old/Chart.yaml":         "{apiVersion: v2, name: shop, version: 0.9.0}",
		"old/crds/a.yaml":        strings.ReplaceAll(crd, "stores", "shops"),
		"old/templates/a.yaml": configMap("both", "") + configMap("gone", "") +
			configMap("kept", "helm.sh/resource-policy: keep") + configMap("hook", "helm.sh/hook: pre-install"),
	})))
	fresh, upgrade := p.Current.Manifests, p.Current.Upgrade
	if len(upgrade.Removed) != 1 || upgrade.Removed[0].Name != "gone" {
		t.Errorf("it removes %v", upgrade.Removed)
	}
	if named(fresh, "new") != "" || named(upgrade.Manifests, "new") == "" || named(fresh, "random") != named(upgrade.Manifests, "random") {
		t.Errorf("an install has %s\nand an upgrade %s", fresh, upgrade.Manifests)
	}
}

func TestAChartsOutputIsReadAsByHelm(t *testing.T) {
	has := func(api string) string { return configMap("a", `has: '{{.Capabilities.APIVersions.Has "`+api+`"}}'`) }
	for name, test := range map[string]struct{ template, want string }{
		"a doubled key":          {configMap("a", "key: first, key: last"), `"key":"last"`},
		"a trimmed separator":    {configMap("b", "") + "---apiVersion: v1\nkind: Secret\nmetadata: {name: a}", "Secret"},
		"a block at the end":     {"apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  a: |\n    text\n", `"text\n"`},
		"the emulated version":   {configMap("a", "version: {{.Capabilities.KubeVersion.Version}}"), "v1.35.0"},
		"a kind":                 {has("policy/v1/PodDisruptionBudget"), "true"},
		"a removed version":      {has("policy/v1beta1"), "false"},
		"a kind that came later": {has("admissionregistration.k8s.io/v1/MutatingAdmissionPolicy"), "false"},
		"the chart's own CRD":    {has("example.com/v1/Store"), "true"},
		"an earlier CRD":         {has("example.org/v1"), "true"},
		"another project's CRD":  {has("route.openshift.io/v1"), "false"},
	} {
		crd, _, _ := strings.Cut(install, "---")
		p, err := load(t, chart(files{
			ConfigName:               withInstall("install.yaml, chart") + "kubernetesVersion: '1.35'\n",
			"install.yaml":           strings.ReplaceAll(crd, "example.com", "example.org"),
			"chart/Chart.yaml":       "{apiVersion: v2, name: shop, version: 1.0.0, kubeVersion: '>=1.35.0-0 <1.36.0-0'}",
			"chart/templates/a.yaml": test.template,
		}))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := named(p.Current.Manifests, "a"); !strings.Contains(got, test.want) {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}
