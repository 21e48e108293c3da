package project

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/janitor"
	"github.com/seatrial/seatrial/internal/render"
)

func withInstall(path string) string { return strings.Replace(config, "install.yaml", path, 1) }

// replayed loads a project again from its config, as a finding file keeps it.
func replayed(t *testing.T, p *Project) *Project {
	t.Helper()
	var saved Config
	if err := DecodeStrictly(must(json.Marshal(p.Config.RelativeTo("out"))), &saved); err != nil {
		t.Fatal(err)
	}
	return must(Load(saved.Resolved("out")))
}

func TestAKustomizationIsBuilt(t *testing.T) {
	for _, path := range []string{"top", "top/kustomization.yaml"} {
		p := must(load(t, files{
			ConfigName:               withInstall(path),
			"top/kustomization.yaml": "\uFEFFnamePrefix: my-\r\nnamespace: ops\r\nbases: [../install.yaml]\r\n",
		}))
		if got := replayed(t, p).Current.Deployment; got.Namespace != "ops" || got.Name != "my-shop-operator" {
			t.Errorf("%s: got %+v", path, got)
		}
	}
}

func chart(more files) files {
	crd, deployment, _ := strings.Cut(install, "---")
	all := files{
		ConfigName:                      withInstall("chart"),
		"chart/Chart.yaml":              "{apiVersion: v2, name: shop, version: 1.0.0}",
		"chart/values.yaml":             "name: {a: own, b: own, c: own}",
		"chart/crds/crd.yaml":           crd,
		"chart/templates/NOTES.txt":     "Thanks.",
		"chart/templates/operator.yaml": strings.Replace(deployment, "shop-operator", `"{{.Release.Name}}-{{.Values.name.a}}-{{.Values.name.b}}-{{.Values.name.c}}"`, 1),
		"chart/templates/test.yaml":     "{apiVersion: v1, kind: Pod, metadata: {name: t, annotations: {helm.sh/hook: test}}}",
	}
	for name, content := range more {
		all[name] = content
	}
	return all
}

func TestAChartIsRenderedWithItsValuesInLayers(t *testing.T) {
	p := replayed(t, must(load(t, chart(files{
		ConfigName:  withInstall("chart") + "helm: {values: [mine.yaml], set: [name.c=set]}\n",
		"mine.yaml": "name: {b: file, c: file}",
	}))))
	if got := p.Current.Deployment.Name; got != "shop-own-file-set" || len(p.Current.Manifests) != 2 {
		t.Errorf("got the Deployment %s among %s", got, p.Current.Manifests)
	}
}

func TestWhatDoesNotRenderSaysWhy(t *testing.T) {
	kustomization := func(text string) files {
		return files{ConfigName: withInstall("."), "kustomization.yaml": text, "loop.yaml": "&a [*a]"}
	}
	for says, replaced := range map[string]files{
		"gone.yaml":                            kustomization("resources: [gone.yaml]"),
		"loop.yaml: line 1":                    kustomization("resources: [loop.yaml]"),
		"seatrial downloads nothing":           kustomization("bases: ['file:///no/such/repo.git']"),
		"give values with --values":            chart(files{"chart/templates/a.yaml": `{{required "a key is needed" .Values.key}}`}),
		"the output of shop/templates/":        chart(files{"chart/templates/a.yaml": "a: ["}),
		`kubeVersion "<1.20"`:                  chart(files{"chart/Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0, kubeVersion: '<1.20'}"}),
		"shop/templates/a.yaml:5: this is not": chart(files{"chart/templates/a.yaml": "\n" + configMap("a", "") + "---\nb: 1"}),
		"run helm dependency build":            chart(files{"chart/Chart.yaml": "{apiVersion: v2, name: shop, version: 1.0.0, dependencies: [{name: db}]}"}),
	} {
		if _, err := load(t, replaced); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestManifestsFromStandardInput(t *testing.T) {
	real := os.Stdin
	os.Stdin = must(os.Open("testdata/v1/install.yaml"))
	t.Cleanup(func() { os.Stdin = real })
	if p := replayed(t, must(load(t, files{ConfigName: withInstall(`"-"`), "install.yaml": ""}))); len(p.Current.Manifests) != 2 {
		t.Errorf("got %s", p.Current.Manifests)
	}
}

func TestWithNoSampleOneIsMadeFromTheSchema(t *testing.T) {
	p := replayed(t, must(load(t, files{
		ConfigName:     strings.Replace(config, "samples: [sample.yaml]\n", "", 1),
		"install.yaml": strings.Replace(install, "properties: {size:", "required: [size, tier], properties: {note: {type: string}, tier: {type: string, enum: [gold]}, size:", 1),
	})))
	spec := p.Samples[0].Object["spec"].(map[string]any)
	if len(spec) != 2 || spec["tier"] != "gold" || len(p.Notes) != 1 {
		t.Errorf("got %v and the notes %q", spec, p.Notes)
	}
}

func git(t *testing.T, args ...string) string {
	t.Helper()
	output, err := exec.Command("git", slices.Concat([]string{"-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgSign=false"}, args)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return strings.TrimSpace(string(output))
}

func TestThePreviousReleaseIsBuiltFromGit(t *testing.T) {
	const main = "package main\nvar build string\nfunc main() { print(\"old \", build) }\n"
	must(load(t, files{"manager/go.mod": "module m\n", "manager/main.go": main}))
	git(t, "init")
	git(t, "add", ".")
	git(t, "commit", "-m", "first")
	git(t, "tag", "v1")
	write(t, files{
		ConfigName:        config + "buildFlags: [-ldflags=-X main.build=flagged]\nargs: [--new]\nprevious: {ref: v1, args: []}\n",
		"install.yaml":    strings.Replace(install, "shop-operator", "new-operator", 1),
		"manager/main.go": strings.Replace(main, "old", "new", 1),
	})
	before := git(t, "status", "--porcelain")

	p := replayed(t, must(Load(must(ReadConfig(".")))))
	cleanup := must(janitor.Start())
	defer cleanup.Close()
	if err := p.Build(t.Context(), cleanup, func(string) {}); err != nil {
		t.Fatal(err)
	}
	for want, executable := range map[string]string{"new flagged": p.Current.Executable, "old flagged": p.Previous.Executable} {
		if got := string(must(exec.Command(executable).CombinedOutput())); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if p.Previous.Deployment.Name != "shop-operator" || len(p.Previous.Args) > 0 || p.Config.Previous.Ref != git(t, "rev-parse", "v1") {
		t.Errorf("got %s with %q at %s", p.Previous.Deployment, p.Previous.Args, p.Config.Previous.Ref)
	}
	if after := git(t, "status", "--porcelain"); after != before {
		t.Errorf("the work tree went from %q to %q", before, after)
	}

	for says, previous := range map[string]ReleaseConfig{`no tag or commit "--all"`: {Ref: "--all"}, "v1 has no cmd": {Ref: "v1", Operator: must(filepath.Abs("cmd"))}} {
		if _, err := Load(p.Config.Overridden(Config{Previous: &previous})); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestACommandSeesItsFolderAndItsInterpreter(t *testing.T) {
	p := must(load(t, files{
		ConfigName:      strings.Replace(config, "operator: manager", "command: [venv/bin/run, main.rb]", 1),
		"venv/bin/run":  "",
		"venv/lib/a.rb": "",
		"venv/token":    "",
	}))
	if err := p.Build(t.Context(), &janitor.Janitor{}, nil); err == nil || !strings.Contains(err.Error(), "cannot run") {
		t.Errorf("before chmod, got %v", err)
	}
	if err := os.Chmod("venv/bin/run", 0o755); err != nil {
		t.Fatal(err)
	}
	if err := p.Build(t.Context(), &janitor.Janitor{}, nil); err != nil {
		t.Fatal(err)
	}
	here, got := must(os.Getwd()), p.Current.Program
	if got.Dir != here || !slices.Equal(got.Words, []string{"main.rb"}) || !slices.Contains(got.Files, here+"/venv/lib") || slices.Contains(got.Files, here+"/venv") {
		t.Errorf("got %+v", got)
	}
}

func TestAFolderWhoseKustomizationDoesNotBuildIsReadAsItIs(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"kustomization.yaml": "resources: [gone.yaml]",
		"account.yaml":       "{apiVersion: v1, kind: ServiceAccount, metadata: {name: operator}}",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	manifests, err := readInstall(ReleaseConfig{Install: []string{dir}}, render.Target{})
	if err != nil || len(manifests) != 1 || manifests[0].kustomizeErr == nil {
		t.Errorf("got %v and %v", manifests, err)
	}
}

func TestPatchesOfAKustomizationThatDoesNotBuildAreNoChoiceOfDeployments(t *testing.T) {
	const deployment = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: operator}}"
	_, err := load(t, files{
		ConfigName:                   withInstall("install.yaml, default"),
		"default/kustomization.yaml": "resources: [gone.yaml]",
		"default/proxy-patch.yaml":   deployment,
		"default/config-patch.yaml":  deployment,
	})
	if err == nil || !strings.Contains(err.Error(), "does not build") {
		t.Errorf("got %v", err)
	}
}

func TestThePreviousReleaseOfACommand(t *testing.T) {
	script := strings.Replace(config, "operator: manager", "operator: src\ncommand: [ruby, main.rb]", 1)
	t.Chdir(t.TempDir())
	for previous, want := range map[string]string{
		"{operator: old}": "old ruby main.rb", "{operator: go}": "go ", "{ref: v1, command: [ruby, old.rb]}": "src ruby old.rb",
	} {
		write(t, files{ConfigName: script + "previous: " + previous, "old/main.rb": "", "go/main.go": ""})
		old := must(ReadConfig(".")).previous()
		if got := DisplayPath(old.Operator) + " " + strings.Join(old.Command, " "); got != want {
			t.Errorf("%s gives %q, want %q", previous, got, want)
		}
	}
}
