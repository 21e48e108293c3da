package discover

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/seatrial/seatrial/internal/project"
)

type files map[string]string

func crd(kind string) string {
	const schema = "served: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer}}}}}}"
	plural := strings.ToLower(kind) + "s"
	return "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: " + plural + ".example.com}\n" +
		"spec: {group: example.com, scope: Namespaced, names: {kind: " + kind + ", plural: " + plural + "},\n" +
		"  versions: [{name: v1beta1, storage: false, " + schema + "}, {name: v1, storage: true, " + schema + "}]}\n---\n"
}

func sample(kind, version, spec string) string {
	return "apiVersion: example.com/" + version + "\nkind: " + kind + "\nmetadata: {name: a}\nspec: " + spec + "\n"
}

const (
	manager = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: manager}\nspec: {selector: {matchLabels: {app: a}},\n" +
		"  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: manager, image: manager}]}}}\n---\n"
	binding = "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRoleBinding\nmetadata: {name: manager}\nroleRef: {kind: ClusterRole, name: view}\n---\n"
	whole   = "resources: [../crd, ../rbac, ../manager]"
	samples = "config/samples/"
)

// scaffold writes a project with these files changed, and the empty ones left out.
func scaffold(t *testing.T, changed files) string {
	all := files{
		"config/default/kustomization.yaml": whole,
		"config/crd/kustomization.yaml":     "resources: [bases/all.yaml]",
		"config/crd/bases/all.yaml":         crd("Coupon") + crd("Store"),
		"config/rbac/kustomization.yaml":    "resources: [binding.yaml]",
		"config/rbac/binding.yaml":          binding,
		"config/manager/kustomization.yaml": "resources: [manager.yaml]",
		"config/manager/manager.yaml":       manager,
		samples + "coupon.yaml":             sample("Coupon", "v1", "{size: 1}"),
		samples + "store.yaml":              sample("Store", "v1", "{size: 1}"),
		"cmd/main.go":                       "package main\nfunc main() { ctrl.NewManager() }",
		"backup/main.go":                    "package main\nfunc main() {}",
		"internal/store.go":                 "package internal\nvar _ = b.For(&v1.Store{})",
	}
	maps.Copy(all, changed)
	dir := t.TempDir()
	for name, content := range all {
		if file := filepath.Join(dir, name); content != "" {
			if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(content), 0o644)); err != nil {
				t.Fatal(err)
			}
		}
	}
	return dir
}

func TestWhatIsFound(t *testing.T) {
	const top, broken = "config/default/kustomization.yaml", "resources: [gone.yaml]"
	const install, store = "config/default", samples + "store.yaml"
	example := sample("Store", "v1", "{size: 2}")
	for name, test := range map[string]struct {
		changed         files
		install, sample string
	}{
		"as scaffolded":           {nil, install, store},
		"a top of another name":   {files{top: "resources: [../manager]", "config/release/kustomization.yaml": whole}, "config/release", store},
		"a broken top":            {files{top: broken}, "config/crd, config/rbac, config/manager", store},
		"a broken top and a file": {files{top: broken, "dist/all.yaml": crd("Store") + binding + manager}, "dist/all.yaml", store},
		"broken parts":            {files{"config/manager/kustomization.yaml": broken}, "config/crd/bases", store},
		"an invalid sample":       {files{store: sample("Store", "v1", "{foo: bar}"), "docs/a.yaml": example}, install, "docs/a.yaml"},
		"a blank sample":          {files{store: sample("Store", "v1", "# add fields"), "docs/a.yaml": example}, install, "docs/a.yaml"},
		"an old version":          {files{store: sample("Store", "v1beta1", "{size: 1}"), "docs/a.yaml": example}, install, "docs/a.yaml"},
		"many examples":           {files{store: "", "e2e/a.yaml": example, "docs/more/a.yaml": example, "docs/z.yaml": example}, install, "docs/z.yaml"},
		"a listed sample":         {files{samples + "a.yaml": example, samples + "kustomization.yaml": "resources: [store.yaml]"}, install, store},
		"no sample of its kind":   {files{store: ""}, install, ""},
	} {
		layout, err := Complete(scaffold(t, test.changed), project.Config{})
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if layout.Install.Taken != test.install || layout.Sample.Taken != test.sample || layout.Operator.Taken != "cmd" {
			t.Errorf("%s: got %q", name, layout.Summary())
		}
		if p, err := project.Load(layout.Config); err != nil || len(p.Samples) != 1 || p.Samples[0].Ref.Kind != "Store" {
			t.Errorf("%s: it does not load with one Store: %v", name, err)
		}
	}
}

func TestWhichSkippedManifestsAreMentioned(t *testing.T) {
	const top, notWhole = "config/default/kustomization.yaml", "resources: [../manager]"
	const patch = "patches: [{patch: '{apiVersion: v1, kind: Service, metadata: {name: elsewhere}}'}]"
	for name, test := range map[string]struct {
		changed files
		skipped string
	}{
		"a component":               {files{top: notWhole, "config/tls/kustomization.yaml": "kind: Component\nresources: [../manager]\n" + patch}, ""},
		"one with no Deployment":    {files{top: notWhole, "config/tls/kustomization.yaml": "resources: [../rbac]\n" + patch}, ""},
		"an overlay":                {files{top: notWhole, "config/tls/kustomization.yaml": whole + "\n" + patch}, "config/tls does not build"},
		"the scaffolded one":        {files{top: "resources: [gone.yaml]"}, "config/default does not build"},
		"an invalid object":         {files{"config/rbac/binding.yaml": strings.Replace(binding, "---", "subjects: [{kind: ServiceAccount, name: a}]", 1)}, "subjects[0].namespace: Required"},
		"an operator lacks its key": {files{"config/manager/manager.yaml": strings.Replace(manager, "image:", "envFrom: [{secretRef: {name: key}}], image:", 1)}, "needs the Secret key"},
		"a part of another": {files{
			top: notWhole, "config/part/kustomization.yaml": "resources: [../manager]\n" + patch, "config/z/kustomization.yaml": "kind: Component\nresources: [../part]",
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			test.changed["dist/all.yaml"] = crd("Store") + binding + manager
			layout, err := Complete(scaffold(t, test.changed), project.Config{})
			if err != nil {
				t.Fatal(err)
			}
			said := strings.Join(layout.Install.Broken, "\n")
			if layout.Install.Taken != "dist/all.yaml" || !strings.Contains(said, test.skipped) || test.skipped == "" && said != "" {
				t.Errorf("got %q, want dist/all.yaml after %q", layout.Summary(), test.skipped)
			}
		})
	}
}

func TestWhatIsNotFoundNamesItsFlag(t *testing.T) {
	for flag, dir := range map[string]string{"--install": t.TempDir(), "--operator": scaffold(t, files{"cmd/main.go": "", "backup/main.go": ""})} {
		if _, err := Complete(dir, project.Config{}); err == nil || !strings.Contains(err.Error(), flag) {
			t.Errorf("got %v, want %s", err, flag)
		}
	}
}

func TestTheCommentedConfigReadsBack(t *testing.T) {
	dir := scaffold(t, files{"docs/a\nargs: [x].yaml": sample("Store", "v1", "{size: 2}")})
	layout, err := Survey(dir, project.Config{Version: 1, Focus: []string{"spec.size"}})
	if err != nil {
		t.Fatal(err)
	}
	text := layout.Commented([]string{"a remark"})
	var got project.Config
	if err := project.DecodeStrictly(text, &got); err != nil || !reflect.DeepEqual(got.Resolved(dir), layout.Config) {
		t.Errorf("got %+v (%v), want %+v", got, err, layout.Config)
	}
	for _, line := range []string{"#   backup", "#   config/samples/coupon.yaml", "# a remark", `operator: "cmd"`} {
		if !slices.Contains(strings.Split(string(text), "\n"), line) {
			t.Errorf("there is no line %q in:\n%s", line, text)
		}
	}
}
