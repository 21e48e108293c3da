package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	utilversion "k8s.io/apimachinery/pkg/util/version"

	"github.com/seatrial/seatrial/internal/finding"
	"github.com/seatrial/seatrial/internal/testenv/protocol"
)

func read(t testing.TB, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// withOldVersion adds a version v1alpha1 to the CRD, which a webhook converts.
func withOldVersion(crd string) string {
	_, version, _ := strings.Cut(crd, "  versions:\n")
	crd = strings.Replace(crd, "metadata:\n", "metadata:\n  annotations: {cert-manager.io/inject-ca-from: flawed-system/serving}\n", 1)
	return crd + strings.NewReplacer("name: v1\n", "name: v1alpha1\n", "storage: true", "storage: false").Replace(version) + `  conversion:
    strategy: Webhook
    webhook:
      conversionReviewVersions: [v1]
      clientConfig: {service: {name: webhooks, namespace: flawed-system, path: /convert}}
`
}

// Each way of installing the operator must still lead to its planted bug.
func TestWaysOfInstalling(t *testing.T) {
	t.Parallel()
	crd, operator := read(t, examples, "flawed/deploy/crd.yaml"), read(t, examples, "flawed/deploy/operator.yaml")
	sample := read(t, examples, "flawed/sample.yaml")
	const secret = "apiVersion: v1\nkind: Namespace\nmetadata: {name: flawed-system}\n---\n" +
		"apiVersion: v1\nkind: Secret\nmetadata: {name: licence}\nstringData: {key: north-is-cold}\n---\n"
	for name, test := range map[string]struct {
		manifests, sample string
		args, says        []string
		namespace         string
		debugLevel        finding.Reach
	}{
		"webhooks and a sidecar": {
			manifests: withOldVersion(crd) + "---\n" + operator + read(t, "testdata/webhooks.yaml"),
			sample:    strings.Replace(sample, "/v1", "/v1alpha1", 1),
			args:      []string{"--webhooks"},
			says:      []string{"ServiceMonitor flawed was skipped", "debug logs are not for production"},
			namespace: "default", debugLevel: finding.Refused,
		},
		"one namespace and a prerequisite": {
			manifests: crd + "---\n" + operator,
			sample:    secret + strings.Replace(sample, "service: {}", "service: {annotations: {note: north-is-cold}}", 1),
			args:      []string{"--namespace=flawed-system"},
			namespace: "flawed-system", debugLevel: finding.Effect,
		},
		"cluster scope": {
			manifests: strings.Replace(crd, "Namespaced", "Cluster", 1) + "---\n" + operator, sample: sample,
			namespace: "flawed-system", debugLevel: finding.Effect,
		},
		"CRDs alone": {
			manifests: crd, sample: sample, says: []string{"as cluster-admin"},
			namespace: "default", debugLevel: finding.Effect,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, config := t.TempDir(), flawedConfig(t, append(test.args, "--bug=stale-annotations")...)
			config.Install[0] = writeFile(t, filepath.Join(dir, "install.yaml"), test.manifests)
			config.Samples[0] = writeFile(t, filepath.Join(dir, "sample.yaml"), test.sample)
			writeConfig(t, dir, config)
			run := seatrial(t, dir, "run", "--checks", "update", "--focus", "spec.service.annotations,spec.logLevel", "--workers", "1", "--trace")
			run.Env = append(run.Env, "HTTPS_PROXY=http://127.0.0.1:1") // which no test cluster may use
			run.expect(exitFindings, test.says...)
			r := run.report()
			if len(r.Findings) != 1 || r.Findings[0].Objects[0].Namespace != test.namespace || coverageOf(r, "spec.logLevel").Outcome != test.debugLevel {
				t.Errorf("want one finding in %s, and spec.logLevel %s:\n%s", test.namespace, test.debugLevel, run.output.String())
			}
			if slices.ContainsFunc([]string{run.output.String(), read(t, dir, "seatrial-out/report.json"), read(t, dir, "seatrial-out/trace.txt")},
				func(text string) bool { return strings.Contains(text, "north-is-cold") }) {
				t.Error("the value of a Secret is shown")
			}
		})
	}
}

func TestTheOldestKubernetesThatCanBeEmulated(t *testing.T) {
	t.Parallel()
	linked := utilversion.MustParse(protocol.KubernetesVersion)
	oldest := utilversion.MajorMinor(linked.Major(), linked.Minor()-3).String()
	seatrial(t, projectDir(t, flawedConfig(t)), "run", "--checks", "update", "--focus", "spec.logLevel", "--workers", "2", "--kubernetes-version", oldest).expect(exitPassed)
}
